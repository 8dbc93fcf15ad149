"""Aggregated SVR: Brudnak's (3) once per output, in one model.

min  1/2 tr(W W') + C sum_ij xi_ij
s.t. W phi(x_i) + b + delta_i - delta*_i = y_i,   delta, delta*, xi >= 0,
     delta_ij + delta*_ij <= epsilon + xi_ij
"""

from pyomo.environ import ConcreteModel, Constraint

from ...parts import Parts
from .primal_parts import TUBE, add_primal, primal_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    sizes = add_primal(model, parts, xi_per_output=True)
    rows = {(i, j): sizes[i][j] - model.xi[i, j] <= model.epsilon for i, j in parts.cells}
    model.tube = Constraint(model.samples, model.outputs, rule=rows, doc=TUBE)


solution = primal_solution
