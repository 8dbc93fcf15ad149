"""Pyomo expressions as JSON, so that another process can check a solution against them.

A formula is a number, ["linear", coefficients, variables], or [operation, formula, ...].
"""

import operator
from collections.abc import Callable
from typing import Any

import pyomo.environ
from pyomo.core.expr import LinearExpression, MonomialTermExpression
from pyomo.environ import value

from ...errors import UnsupportedModelError
from ..expressions import Expr, dot, total

Formula = Any

_FUNCTIONS = "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
_OPERATIONS: dict[str, Callable[..., Expr]] = {
    "sum": lambda *terms: total(terms),
    "prod": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "pow": operator.pow,
    "abs": abs,
    **{name: getattr(pyomo.environ, name) for name in [*_FUNCTIONS.split(), "ceil", "floor"]},
}


def to_formula(node: Any, places: dict[int, int]) -> Formula:
    """`places` gives each variable's position, by its id."""
    if not hasattr(node, "is_potentially_variable") or not node.is_potentially_variable():
        return float(value(node))
    if node.is_variable_type():
        return ["linear", [1.0], [places[id(node)]]]
    if node.is_named_expression_type():
        return to_formula(node.expr, places)
    if isinstance(node, MonomialTermExpression):
        return ["linear", [float(value(node.arg(0)))], [places[id(node.arg(1))]]]
    if isinstance(node, LinearExpression):
        coefficients = [float(value(number)) for number in node.linear_coefs]
        linear = ["linear", coefficients, [places[id(x)] for x in node.linear_vars]]
        return ["sum", float(value(node.constant)), linear]
    if (name := node.getname()) not in _OPERATIONS:
        raise UnsupportedModelError(f"export cannot store the operation {name!r} in this model")
    return [name, *(to_formula(argument, places) for argument in node.args)]


def to_expression(formula: Formula, variables: list[Any]) -> Expr:
    if not isinstance(formula, list):
        return float(formula)
    name, *arguments = formula
    if name == "linear":
        return dot(list(map(float, arguments[0])), [variables[k] for k in arguments[1]])
    return _OPERATIONS[name](*(to_expression(argument, variables) for argument in arguments))
