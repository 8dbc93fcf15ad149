"""The cross terms of a built objective's dense quadratic form, written into an .lp file.

They are nearly all of the file. Pyomo's writer sorts and formats each by itself, though they come
in order and all outputs share their numbers.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from pyomo.core.expr import (
    LinearExpression,
    MonomialTermExpression,
    NegationExpression,
    ProductExpression,
    SumExpression,
    is_potentially_variable,
)
from pyomo.environ import ConcreteModel, value

from ..expressions import Expr

# factor * x * sum of the terms, each a number times a variable
Row = tuple[float, Any, list[MonomialTermExpression]]


@contextmanager
def without_cross_terms(model: ConcreteModel) -> Iterator[list[Row]]:
    """For an unedited model of our own. The squares stay, so Pyomo declares every variable."""
    rows: list[Row] = []
    whole = model.objective.expr
    rest = _split(whole, 1.0, rows)
    if len({id(x) for _, x, _ in rows}) < len(rows):  # two forms overlap; Pyomo must add them up
        rest, rows = whole, []
    try:
        model.objective.expr = rest
        yield rows
    finally:
        model.objective.expr = whole


def _split(expr: Expr, factor: float, rows: list[Row]) -> Expr:
    """What is left once the rows that `quadratic_form` made have gone into `rows`."""
    if type(expr) is SumExpression:
        return SumExpression([_split(term, factor, rows) for term in expr.args])
    if type(expr) is NegationExpression:
        return -_split(expr.arg(0), -factor, rows)
    if type(expr) is not ProductExpression:
        return expr
    head, tail = expr.args
    if not is_potentially_variable(head):
        return head * _split(tail, factor * value(head), rows)
    weight, x = head.args if type(head) is MonomialTermExpression else (1, head)
    square, *others = tail.args if type(tail) is LinearExpression else [tail]
    if type(square) is not MonomialTermExpression or square.arg(1) is not x:
        return expr
    rows.append((factor * value(weight), x, others))
    return head * square


def with_cross_terms(text: bytes, rows: list[Row], label: Callable[[Any], str]) -> bytes:
    """The format halves the bracket that holds them."""
    if not rows:
        return text
    variables = {id(x): x for _, x, _ in rows}
    ends, number = {key: f" * {label(x)}\n" for key, x in variables.items()}, cache("{:+}".format)
    lines = []
    for factor, x, terms in rows:
        pairs, first, double = (term.args for term in terms), f" {label(x)}", 2 * factor
        lines += [number(double * k) + first + ends[id(z)] for k, z in pairs]
    return text.replace(b"\n] / 2\n", f"\n{''.join(lines)}] / 2\n".encode(), 1)
