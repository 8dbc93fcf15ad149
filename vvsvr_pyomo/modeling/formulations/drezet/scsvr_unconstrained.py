"""Drezet and Harrison, section 2.2: the l2 variant, with no constraints and no sparsity.

min  beta' K beta + C |y - K beta - b|^2 + D |beta|^2
"""

from pyomo.environ import ConcreteModel, Var

from ...expressions import squares
from ...parts import Parts
from ...registry import register_formulation
from .scsvr_parts import add_least_squares, is_least_squares, scsvr_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    model.beta = Var(model.centers, doc="the coefficients")
    penalty = squares(model.beta.values(), factor=model.D)
    add_least_squares(model, parts, parts.columns(model.beta), penalty)


register_formulation(
    "unconstrained",
    build,
    fits=lambda form: is_least_squares(form) and form.penalty == "l2",
    needs='an SCSVRProblem with epsilon=0, loss="squared" and penalty="l2"',
    solution=scsvr_solution,
)
