"""Drezet and Harrison (4), (5): SCSVR as a quadratic program with bounds alone.

min  beta' K beta + C |y - K beta - b|^2 + D sum_i (alpha_i + alpha*_i),   beta = alpha - alpha*
s.t. alpha, alpha* >= 0
"""

from pyomo.environ import ConcreteModel, Expression

from ...parts import Parts
from ...registry import register_formulation
from .scsvr_parts import add_halves, add_least_squares, is_least_squares, scsvr_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    penalty = model.D * add_halves(model, model.centers)
    model.beta = Expression(
        model.centers,
        rule={i: model.alpha[i] - model.alpha_star[i] for i in model.centers},
        doc="the coefficients",
    )
    add_least_squares(model, parts, parts.differences(model.alpha, model.alpha_star), penalty)


register_formulation(
    "bounded",
    build,
    fits=lambda form: is_least_squares(form) and form.penalty == "l1" and form.n_outputs == 1,
    needs='an SCSVRProblem with one output, epsilon=0, loss="squared" and penalty="l1"',
    solution=scsvr_solution,
)
