"""The points at which shape constraints are imposed: a primal's rows, and a dual's variables."""

from pyomo.environ import ConcreteModel, Constraint, RangeSet, Var

from .._util.arrays import Array
from ..problems.form import StandardForm
from .expressions import Expr, dot


def _add_index(model: ConcreteModel, form: StandardForm) -> None:
    model.cuts = RangeSet(0, len(form.limits) - 1, doc="the points that hold the shape, a")


def add_shape_rows(
    model: ConcreteModel, form: StandardForm, features: Array, W: list[list[Expr]]
) -> None:
    """W_j psi_a + share_a b_j >= level_a, where psi_a is a value or a difference of phi."""
    if not (limits := form.limits):
        return
    _add_index(model, form)
    sides = zip(features, limits.outputs.tolist(), limits.shares, limits.own(form.Y).tolist())
    rows = [dot([*psi, share], [*W[j], model.b[j]]) >= level for psi, j, share, level in sides]
    model.shape = Constraint(
        model.cuts, rule=dict(enumerate(rows)), doc="a value, slope or curvature has its margin"
    )


def add_shape_multipliers(model: ConcreteModel, form: StandardForm) -> list[Expr]:
    _add_index(model, form)
    model.mu = Var(model.cuts, bounds=(0, None), doc="the coefficient of psi_a")
    return list(model.mu.values())
