"""Aggregated SVR: Brudnak's (4) once per output, in one model.

max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i - epsilon sum_ij alpha_ij
s.t. sum_i Gamma_i = 0,   |Gamma_ij| <= alpha_ij <= C
"""

import numpy as np
from pyomo.environ import ConcreteModel, Var

from ...expressions import total
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .dual_parts import add_bracket, add_dual_objective, bracket_duals, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    model.Gamma = Var(model.samples, model.outputs, doc="the coefficients")
    model.alpha = Var(
        model.samples,
        model.outputs,
        bounds={(i, j): (0, parts.cost(model, i)) for i, j in parts.cells},
        doc="|Gamma_ij|",
    )
    add_dual_objective(model, parts, parts.columns(model.Gamma), total(model.alpha.values()))
    add_bracket(model, model.Gamma, dict(model.alpha.items()))


def solution(optimum: Optimum) -> ModelValues:
    return dual_solution(optimum, {"alpha": np.abs(optimum.G)}, bracket_duals(optimum.E))
