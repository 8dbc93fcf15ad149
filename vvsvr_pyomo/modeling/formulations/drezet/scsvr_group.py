"""SCSVR for several outputs, which is in neither paper: a second-order cone program.

    min  tr(beta' K beta) + C |Y - K beta - b|^2 + D sum_i alpha_i
    s.t. beta_i . beta_i <= alpha_i^2,   alpha_i >= 0

A row of beta vanishes as a whole, so all outputs share one small support set.
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ....problems.norms import row_norms
from ...expressions import cones, total
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .scsvr_parts import add_bias, scsvr_solution
from .squared_errors import squared_errors


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    model.beta = Var(model.centers, model.outputs, doc="the coefficients")
    model.alpha = Var(model.centers, bounds=(0, None), initialize=1, doc="the 2-norm of beta_i")
    penalty = model.D * total(model.alpha.values())
    beta = parts.columns(model.beta)
    add_bias(model, parts, beta)
    regulariser = parts.kernel_form(model, beta)
    model.objective = Objective(
        expr=regulariser + squared_errors(model, parts, beta) + penalty,
        doc="roughness, squared errors and the penalty",
    )
    model.norm = Constraint(
        model.centers,
        rule=cones(model.beta, model.alpha, parts.outputs),
        doc="|beta_i|_2 <= alpha_i",
    )


def solution(optimum: Optimum) -> ModelValues:
    shared, alpha = scsvr_solution(optimum), row_norms(optimum.G, 2)
    norm = -optimum.form.D / np.where(alpha > 0, 2 * alpha, np.inf)
    return ModelValues(shared.values | {"alpha": alpha}, shared.duals | {"norm": norm[:, 0]})
