"""Brudnak (10) for p = infinity, a quadratic program.

min  1/2 tr(W W') + C sum_i xi_i
s.t. W phi(x_i) + b + delta_i - delta*_i = y_i,   delta, delta*, xi >= 0,
     delta_ij + delta*_ij <= epsilon + xi_i
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint

from ...parts import Parts
from ...readings import ModelValues, Optimum
from .primal_parts import TUBE, add_primal, primal_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    sizes = add_primal(model, parts)
    rows = {(i, j): sizes[i][j] - model.xi[i] <= model.epsilon for i, j in parts.cells}
    model.tube = Constraint(model.samples, model.outputs, rule=rows, doc=TUBE)


def solution(optimum: Optimum) -> ModelValues:
    return primal_solution(optimum, -np.abs(optimum.G))
