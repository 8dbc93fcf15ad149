"""SCSVR for several outputs as a quadratic program, over directions u_k with |u_k|_2 = 1.

    min  tr(beta' K beta) + C |Y - K beta - b|^2 + D sum_k share_k
    s.t. beta_i = sum_k share_k u_k over row i's own directions,   share >= 0

The value is at least that of the cone program, and equal to it when each row has the direction of
its optimal beta_i. `fit` finds those.
"""

from pyomo.environ import ConcreteModel, Objective, Var

from ...expressions import total
from ...parts import Parts
from .scsvr_parts import add_bias
from .squared_errors import squared_errors


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    model.beta = Var(model.centers, model.outputs, doc="the coefficients")
    beta, alpha = parts.mixture(model, model.beta)
    add_bias(model, parts, beta)
    penalty = model.D * total(alpha.values())
    regulariser = parts.kernel_form(model, beta)
    model.objective = Objective(
        expr=regulariser + squared_errors(model, parts, beta) + penalty,
        doc="roughness, squared errors and the penalty",
    )
