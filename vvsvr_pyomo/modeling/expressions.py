"""Dense sums, written in the shapes that Pyomo builds and writes fastest."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from pyomo.core.expr import LinearExpression, MonomialTermExpression, SumExpression
from pyomo.environ import SOSConstraint

from .._util.arrays import Array

Expr = Any  # Pyomo ships no types


def dot(coefficients: Array | Sequence[float], variables: Iterable[Expr]) -> Expr:
    """sum_k coefficients[k] * variables[k]"""
    numbers = coefficients.tolist() if isinstance(coefficients, np.ndarray) else coefficients
    terms = list(map(MonomialTermExpression, zip(numbers, variables)))
    if 0 in numbers:
        terms = [term for term, number in zip(terms, numbers) if number]
    # Some solver interfaces fail on a LinearExpression of one term.
    return LinearExpression(terms) if len(terms) > 1 else terms[0] if terms else 0


def total(terms: Iterable[Expr]) -> Expr:
    """The sum of expressions, without copying their terms."""
    listed = list(terms)
    return SumExpression(listed) if len(listed) > 1 else sum(listed)


def quadratic_form(matrix: Array, columns: Iterable[Sequence[Expr]], factor: Expr = 1) -> Expr:
    """The sum over `columns` x of factor * x' matrix x, from the upper triangle."""
    upper = 2 * matrix
    np.fill_diagonal(upper, matrix.diagonal())
    tails = [row[i:].tolist() for i, row in enumerate(upper)]
    return total(factor * x[i] * dot(tail, x[i:]) for x in columns for i, tail in enumerate(tails))


def squares(variables: Iterable[Expr], weights: Array | None = None, factor: Expr = 1) -> Expr:
    """factor * sum_k weights[k] * variables[k]^2

    The factor goes into each term: Pyomo classes a Param times a sum of squares as nonlinear.
    """
    numbers = repeat(1) if weights is None else weights.tolist()
    return total(factor * weight * x * x for weight, x in zip(numbers, variables))


def cones(vectors: Expr, radii: Expr, outputs: range) -> dict[int, Expr]:
    """|vectors_i|_2 <= radii_i for each i, squared as cone solvers want it."""
    return {i: squares(vectors[i, j] for j in outputs) - r**2 <= 0 for i, r in radii.items()}


def p_norm(sizes: Iterable[Expr], p: float) -> Expr:
    """The p-norm of expressions that are not negative."""
    return total(size**p for size in sizes) ** (1 / p)


def sos_set(level: int, items: Iterable[tuple[Expr, float]]) -> SOSConstraint:
    """From (variable, weight) pairs."""
    variables, weights = (dict(enumerate(part)) for part in zip(*items))
    return SOSConstraint(var=variables, weights=weights, sos=level)
