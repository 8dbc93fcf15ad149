"""SCSVR for several outputs, which is in neither paper: a second-order cone program.

    min  tr(beta' K beta) + C |Y - K beta - b|^2 + D sum_i alpha_i
    s.t. beta_i . beta_i <= alpha_i^2,   alpha_i >= 0

A row of beta vanishes as a whole, so all outputs share one small support set.
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Var

from ....problems.loss import row_norms
from ...expressions import cones, total
from ...parts import Parts
from ...readings import Optimum, Readings
from ...registry import register_formulation
from .scsvr_parts import add_least_squares, is_least_squares, scsvr_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    model.beta = Var(model.centers, model.outputs, doc="the coefficients")
    model.alpha = Var(model.centers, bounds=(0, None), initialize=1, doc="the 2-norm of beta_i")
    penalty = model.D * total(model.alpha.values())
    add_least_squares(model, parts, parts.columns(model.beta), penalty)
    model.norm = Constraint(
        model.centers,
        rule=cones(model.beta, model.alpha, parts.outputs),
        doc="|beta_i|_2 <= alpha_i",
    )


def solution(at: Optimum) -> Readings:
    shared, alpha = scsvr_solution(at), row_norms(at.G, 2)
    norm = -at.form.D / np.where(alpha > 0, 2 * alpha, np.inf)
    return Readings(shared.values | {"alpha": alpha}, shared.duals | {"norm": norm})


register_formulation(
    "group",
    build,
    fits=lambda form: is_least_squares(form) and form.penalty == "l1" and form.n_outputs > 1,
    needs="an SCSVRProblem with several outputs",
    solution=solution,
)
