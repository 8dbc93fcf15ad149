"""Drezet and Harrison, section 2.2: the l2 variant, with no constraints and no sparsity.

min  beta' K beta + C |y - K beta - b|^2 + D |beta|^2
"""

from pyomo.environ import ConcreteModel, Objective, Var

from ...expressions import squares
from ...parts import Parts
from .scsvr_parts import add_bias, scsvr_solution
from .squared_errors import squared_errors


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    model.beta = Var(model.centers, doc="the coefficients")
    penalty = squares(model.beta.values(), factor=model.D)
    beta = parts.columns(model.beta)
    add_bias(model, parts, beta)
    regulariser = parts.kernel_form(model, beta)
    model.objective = Objective(
        expr=regulariser + squared_errors(model, parts, beta) + penalty,
        doc="roughness, squared errors and the penalty",
    )


solution = scsvr_solution
