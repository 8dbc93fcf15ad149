"""Brudnak (19) for any p as a quadratic program, over directions u_d with |u_d|_q = 1.

    max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i - epsilon sum_d share_d
    s.t. sum_i Gamma_i = 0,   Gamma_i = sum_d share_d u_d,   sum_d share_d <= C,   share >= 0

The last two sums run over row i's own directions. The value is at most that of (19), and equal to
it when each row has the direction of its optimal Gamma_i. `fit` finds those.
"""

from pyomo.environ import ConcreteModel, Constraint, Var

from ...expressions import total
from ...parts import Parts
from .dual_parts import add_dual_objective


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    model.Gamma = Var(model.samples, model.outputs, doc="the coefficients")
    Gamma, alpha = parts.mixture(model, model.Gamma)
    add_dual_objective(model, parts, Gamma, total(alpha.values()))
    rows = {i: alpha[i] <= parts.cost(model, i) for i in alpha}
    model.norm = Constraint(model.samples, rule=rows, doc="a row's shares sum to at most C")
