"""Brudnak (10) for p = 1, a quadratic program. With one output it is (3), for every p.

min  1/2 tr(W W') + C sum_i xi_i
s.t. W phi(x_i) + b + delta_i - delta*_i = y_i,   delta, delta*, xi >= 0,
     sum_j (delta_ij + delta*_ij) <= epsilon + xi_i
"""

from pyomo.environ import ConcreteModel, Constraint

from ...expressions import total
from ...parts import Parts
from .primal_parts import TUBE, add_primal, primal_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    sizes = add_primal(model, parts)
    rows = {i: total(sizes[i]) - model.xi[i] <= model.epsilon for i in model.samples}
    model.tube = Constraint(model.samples, rule=rows, doc=TUBE)


solution = primal_solution
