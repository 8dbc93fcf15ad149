"""Drezet and Harrison, section 2.2: the l2 variant, with no constraints and no sparsity.

min  beta' K beta + C |y - K beta - b|^2 + D |beta|^2
"""

from pyomo.environ import ConcreteModel, Objective, Var

from ....problems.penalty import L2Penalty
from ...expressions import squares
from ...parts import Parts
from ...registry import register_formulation
from .scsvr_parts import add_bias, is_least_squares, scsvr_solution, squared_errors


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "D")
    model.beta = Var(model.centers, doc="the coefficients")
    penalty = squares(model.beta.values(), factor=model.D)
    beta = parts.columns(model.beta)
    add_bias(model, parts, beta)
    model.objective = Objective(
        expr=parts.kernel_form(model, beta) + squared_errors(model, parts, beta) + penalty,
        doc="the objective (4)",
    )


register_formulation(
    "unconstrained",
    build,
    fits=lambda form: is_least_squares(form) and isinstance(form.penalty, L2Penalty),
    needs='an SCSVRProblem with epsilon=0, loss="squared" and penalty="l2"',
    kind="QP",
    solution=scsvr_solution,
    rank=1,
)
