"""Pyomo expressions as JSON, so that another process can check a solution against them.

A formula is a number, ["linear", coefficients, variables], or [operation, formula, ...].
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from pyomo.core.expr import LinearExpression, MonomialTermExpression
from pyomo.environ import value

from ..._util.arrays import Array
from ...errors import UnsupportedModelError

Formula = Any

_FUNCTIONS = "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"
_OPERATIONS: dict[str, Callable[..., float]] = {
    "sum": lambda *terms: math.fsum(terms),
    "prod": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "pow": math.pow,
    "abs": abs,
    **{name: getattr(math, name) for name in [*_FUNCTIONS.split(), "ceil", "floor"]},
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


def evaluate(formula: Formula, values: Array) -> float:
    """NaN where the formula is undefined."""
    if not isinstance(formula, list):
        return float(formula)
    name, *arguments = formula
    if name == "linear":
        return float(values[arguments[1]] @ arguments[0])
    numbers = [evaluate(argument, values) for argument in arguments]
    if name == "pow" and -1e-6 < numbers[0] < 0 and not numbers[1].is_integer():
        numbers[0] = 0.0  # solvers relax a bound at zero by a hair
    try:
        return _OPERATIONS[name](*numbers)
    except (ValueError, ArithmeticError):
        return math.nan
