"""Brudnak (4): the classic SVR's dual, which every p gives with one output.

max  -1/2 sum_ik beta_i beta_k K_ik + sum_i y_i beta_i - epsilon sum_i alpha_i
s.t. sum_i beta_i = 0,   |beta_i| <= alpha_i <= C
"""

import numpy as np
from pyomo.environ import ConcreteModel, Var

from ...expressions import total
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .dual_parts import add_bracket, add_dual_objective, bracket_duals, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    model.beta = Var(model.samples, doc="the coefficients")
    model.alpha = Var(
        model.samples, bounds={i: (0, parts.cost(model, i)) for i in model.samples}, doc="|beta_i|"
    )
    add_dual_objective(model, parts, parts.columns(model.beta), total(model.alpha.values()))
    add_bracket(model, model.beta, dict(model.alpha.items()))


def solution(optimum: Optimum) -> ModelValues:
    return dual_solution(
        optimum, {"beta": optimum.G, "alpha": np.abs(optimum.G)}, bracket_duals(optimum.E[:, 0])
    )
