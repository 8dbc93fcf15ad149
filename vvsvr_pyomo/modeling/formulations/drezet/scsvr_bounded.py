"""Drezet and Harrison (4), (5): SCSVR as a quadratic program with bounds alone.

min  beta' K beta + C |y - K beta - b|^2 + D sum_i (alpha_i + alpha*_i),   beta = alpha - alpha*
s.t. alpha, alpha* >= 0
"""

from pyomo.environ import ConcreteModel, Expression, Objective

from ...parts import Parts
from .scsvr_parts import add_bias, add_halves, scsvr_solution
from .squared_errors import squared_errors


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    norm = add_halves(model, model.centers)
    model.beta = Expression(
        model.centers,
        rule={i: model.alpha[i] - model.alpha_star[i] for i in model.centers},
        doc="the coefficients",
    )
    beta = parts.differences(model.alpha, model.alpha_star)
    add_bias(model, parts, beta)
    regulariser = parts.kernel_form(model, beta)
    model.objective = Objective(
        expr=regulariser + squared_errors(model, parts, beta) + model.D * norm,
        doc="the objective (4)",
    )


solution = scsvr_solution
