"""Whether a model still is what was built."""

from dataclasses import dataclass
from typing import Any

from pyomo.core.expr.compare import compare_expressions
from pyomo.environ import ConcreteModel, Constraint, Expression, Objective, Var, value

from .program import foreign_types


@dataclass(frozen=True, eq=False)
class Snapshot:
    """References to a model's own expressions, which Pyomo replaces on any change.

    It is kept on the model, so `clone` and `pickle` copy both together.
    """

    statements: list[tuple[Any, Any]]
    definitions: list[tuple[Any, Any]]
    bounds: list[tuple[Any, Any, Any]]

    @classmethod
    def of(cls, model: ConcreteModel) -> Snapshot:
        return cls(
            _statements(model),
            [(named, named.expr) for named in model.component_data_objects(Expression)],
            [(x, x.lower, x.upper) for x in model.component_data_objects(Var)],
        )

    def has_same_objective(self, model: ConcreteModel) -> bool:
        built = [statement for statement in self.statements if statement[1] is not None]
        return _all_same([now for now in _statements(model) if now[1] is not None], built)

    def has_same_rows(self, constraint: Constraint) -> bool:
        built = {id(expr) for expr, _ in self.statements}
        return all(id(row.expr) in built for row in constraint.values())

    def matches(self, model: ConcreteModel) -> bool:
        if foreign_types(model):
            return False
        return (
            _all_same(_statements(model), self.statements)
            and all(same_expression(named.expr, expr) for named, expr in self.definitions)
            and all(
                not x.fixed and x.is_continuous() and x.bounds == (value(low), value(high))
                for x, low, high in self.bounds
            )
        )


def _statements(model: ConcreteModel) -> list[tuple[Any, Any]]:
    """(expression, sense) of each active objective and row; a row has no sense."""
    active = model.component_data_objects((Objective, Constraint), active=True)
    return [(item.expr, getattr(item, "sense", None)) for item in active]


def _all_same(now: list[tuple[Any, Any]], built: list[tuple[Any, Any]]) -> bool:
    pairs = zip(now, built)
    return len(now) == len(built) and all(
        a[1] == b[1] and same_expression(a[0], b[0]) for a, b in pairs
    )


def same_expression(new: Any, old: Any) -> bool:
    return new is old or compare_expressions(new, old)
