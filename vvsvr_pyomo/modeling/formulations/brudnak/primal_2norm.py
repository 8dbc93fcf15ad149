"""Brudnak (10) for p = 2, a second-order cone program.

min  1/2 tr(W W') + C sum_i xi_i
s.t. W phi(x_i) + b + delta_i - delta*_i = y_i,   delta, delta*, xi >= 0,
     sum_j (delta_ij^2 + delta*_ij^2) <= radius_i^2,   radius_i = epsilon + xi_i

Cone solvers want plain variables on both sides. One of delta and delta* ends at zero, so their
squares sum to the error's.
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Var

from ...expressions import squares
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .primal_parts import TUBE, add_primal, primal_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    add_primal(model, parts)
    r = model.radius = Var(model.samples, bounds=(0, None), initialize=1, doc="epsilon + xi")
    widths = {i: r[i] - model.xi[i] == model.epsilon for i in model.samples}
    model.width = Constraint(model.samples, rule=widths, doc="radius = epsilon + xi")
    halves = (model.delta, model.delta_star)
    rows = {i: squares(x[i, j] for x in halves for j in parts.outputs) - r[i] ** 2 <= 0 for i in r}
    model.tube = Constraint(model.samples, rule=rows, doc=TUBE)


def solution(optimum: Optimum) -> ModelValues:
    alpha, radius = (
        optimum.form.loss.dual_norm(optimum.G),
        optimum.form.loss.epsilon + optimum.form.loss.excess(optimum.E),
    )
    shared = primal_solution(optimum, -alpha / np.where(radius > 0, 2 * radius, np.inf))
    return ModelValues(shared.values | {"radius": radius}, shared.duals | {"width": -alpha})
