"""Brudnak, section IV-B: the dual for p = 2, a second-order cone program.

max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i - epsilon sum_i alpha_i
s.t. sum_i Gamma_i = 0,   Gamma_i . Gamma_i <= alpha_i^2,   0 <= alpha_i <= C
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Var

from ...expressions import cones, total
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .dual_parts import add_dual_objective, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    model.Gamma = Var(model.samples, model.outputs, doc="the coefficients")
    model.alpha = Var(
        model.samples,
        bounds={i: (0, parts.cost(model, i)) for i in model.samples},
        initialize=min(1.0, float(parts.form.cost.min()) / 2),
        doc="the 2-norm of Gamma_i",
    )
    add_dual_objective(model, parts, parts.columns(model.Gamma), total(model.alpha.values()))
    model.norm = Constraint(
        model.samples,
        rule=cones(model.Gamma, model.alpha, parts.outputs),
        doc="|Gamma_i|_2 <= alpha_i",
    )


def solution(optimum: Optimum) -> ModelValues:
    alpha = optimum.form.loss.dual_norm(optimum.G)
    # At the cone's apex the row has no gradient, and so no multiplier.
    norm = optimum.form.loss.norm(optimum.E) / np.where(alpha > 0, 2 * alpha, np.inf)
    return dual_solution(optimum, {"alpha": alpha}, {"norm": norm[:, 0]})
