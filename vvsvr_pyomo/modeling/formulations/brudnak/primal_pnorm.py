"""Brudnak (10) for any other p, a nonlinear program.

min  1/2 tr(W W') + C sum_i xi_i
s.t. W phi(x_i) + b + delta_i - delta*_i = y_i,   delta, delta*, xi >= 0,
     |delta_i + delta*_i|_p <= epsilon + xi_i
"""

from pyomo.environ import ConcreteModel, Constraint

from ...expressions import p_norm
from ...parts import Parts
from .primal_parts import TUBE, add_primal, primal_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    sizes, p = add_primal(model, parts), parts.form.loss.p
    rows = {i: p_norm(sizes[i], p) - model.xi[i] <= model.epsilon for i in model.samples}
    model.tube = Constraint(model.samples, rule=rows, doc=TUBE)


solution = primal_solution
