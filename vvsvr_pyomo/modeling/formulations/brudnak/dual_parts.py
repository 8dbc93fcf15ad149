"""What Brudnak's duals share: the objective of (19), the row (13), and |G| <= bound as rows."""

from collections.abc import Sequence

from pyomo.environ import ConcreteModel, Constraint, Objective, Var, maximize

from ...._util.arrays import Array
from ...expressions import Expr
from ...parts import Column, Parts, combine, combine_all
from ...readings import ModelValues, Optimum, positive


def add_dual_objective(
    model: ConcreteModel, parts: Parts, G: Sequence[Column], norms: Expr
) -> None:
    """max -1/2 tr(G' K G) + tr(Y' G) - epsilon * norms,  subject to  sum_i G_i = 0."""
    parts.refuse_at()
    G = parts.with_shape(model, G)
    model.objective = Objective(
        expr=-0.5 * parts.kernel_form(model, G)
        + combine_all(parts.whole.Y, G)
        - model.epsilon * norms,
        sense=maximize,
        doc="the dual objective (19)",
    )
    model.balance = Constraint(
        model.outputs,
        rule={j: combine(parts.whole.balance.shares, G[j]) == 0 for j in parts.outputs},
        doc="(13): the coefficients sum to zero; the multiplier is the bias",
    )


def add_bracket(model: ConcreteModel, variable: Var, bounds: dict[object, Expr]) -> None:
    """-bounds <= variable <= bounds, entry by entry."""
    index = variable.index_set()
    model.upper = Constraint(
        index,
        rule={key: variable[key] - bound <= 0 for key, bound in bounds.items()},
        doc="a coefficient is at most its bound; the multiplier is the error's positive part",
    )
    model.lower = Constraint(
        index,
        rule={key: -variable[key] - bound <= 0 for key, bound in bounds.items()},
        doc="and at least minus its bound; the multiplier is the error's negative part",
    )


def bracket_duals(errors: Array) -> dict[str, Array]:
    return {"upper": positive(errors), "lower": positive(-errors)}


def dual_solution(
    optimum: Optimum, values: dict[str, Array], duals: dict[str, Array]
) -> ModelValues:
    """A dual's own values and multipliers, with those of the shared components."""
    z = optimum.weights(optimum.G)
    shared = {"factor": -2 * optimum.form.h * z} if z.size else {}
    return ModelValues(
        {"Gamma": optimum.G, "mu": optimum.mu, "z": z} | values,
        {"balance": optimum.b} | shared | duals,
    )
