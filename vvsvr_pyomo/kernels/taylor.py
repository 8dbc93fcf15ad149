"""Taylor polynomials of kernel expansions over many boxes at once, with proven errors.

In a box, x = middle + radius * t with each t_k in [-1, 1]. Arrays end in the axis of the boxes.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from .._util.arrays import Array, Indices, Interval

UNIT_ROUND_OFF = 2.0**-53
# The most terms for which the order is not lowered, and beyond which an expansion is refused.
USUAL_TERMS, MAX_TERMS = 1000, 20_000

Derivative = tuple[int, ...]  # the inputs by which to differentiate: (0, 0) is twice by the first


class Monomials:
    """Those of up to `order` in `width` variables, by degree: 1, then t_0, t_1, and so on."""

    def __init__(self, width: int, order: int) -> None:
        self.width, self.order = width, order
        self.factors = [
            one for k in range(order + 1) for one in combinations_with_replacement(range(width), k)
        ]
        self.place = {one: k for k, one in enumerate(self.factors)}
        self.exponents = np.array(
            [np.bincount(np.array(one, int), minlength=width) for one in self.factors]
        )
        self.degrees = self.exponents.sum(axis=1)
        self.factorials = np.array(
            [math.prod(map(math.factorial, row)) for row in self.exponents.tolist()], float
        )
        self.is_even: Any = ~(self.exponents % 2).any(axis=1)

    def times(self, factors: Derivative, count: int) -> Indices:
        """The places of the first `count` monomials, each times these variables."""
        return np.array(
            [self.place[tuple(sorted(one + factors))] for one in self.factors[:count]], np.intp
        )

    def count(self, order: int) -> int:
        return math.comb(self.width + order, order)

    @cached_property
    def _parents(self) -> list[tuple[Indices, Indices]]:
        by_degree = [self.factors[self.count(k) : self.count(k + 1)] for k in range(self.order)]
        return [
            (
                np.array([self.place[one[:-1]] for one in own], np.intp),
                np.array([one[-1] for one in own], np.intp),
            )
            for own in by_degree
        ]

    def values(self, points: Array) -> Array:
        """By monomial and point, for points as columns."""
        values = np.ones((len(self.factors), points.shape[1]))
        for k, (parents, last) in enumerate(self._parents):
            values[self.count(k) : self.count(k + 1)] = values[parents] * points[last]
        return values

    @cached_property
    def shifts(self) -> list[list[Indices]]:
        """By variable and power, the places of the low monomials times that factor."""
        powers = range(1, self.order + 1)
        return [
            [self.times((k,) * s, self.count(self.order - s)) for s in powers]
            for k in range(self.width)
        ]


monomials = cache(Monomials)


@dataclass(frozen=True, eq=False)
class Polynomials:
    """Each function is within `error` of its polynomial in t, throughout its box."""

    terms: Monomials
    coef: Array  # by monomial, (function,) and box
    error: Array

    def least(self) -> Array:
        """A lower bound. Each variable's own parabola is minimised exactly."""
        width, coef = self.terms.width, self.coef
        slopes, rest = np.abs(coef[1 : 1 + width]), coef[1 + width :]
        even = self.terms.is_even[1 + width :]
        bound = (
            coef[0]
            - self.error
            - np.abs(rest[~even]).sum(axis=0)
            + np.minimum(rest[even], 0).sum(axis=0)
        )
        if self.terms.order < 2:
            return bound - slopes.sum(axis=0)
        squares = np.maximum(coef[self._squares], 0)
        t = slopes / np.maximum(2 * squares + 1e-300, slopes)
        return bound + (t * (squares * t - slopes)).sum(axis=0)

    @property
    def _squares(self) -> list[int]:
        return [self.terms.place[k, k] for k in range(self.terms.width)]

    def range(self) -> Interval:
        return self.least(), -Polynomials(self.terms, -self.coef, self.error).least()

    def affine(self) -> tuple[Array, Array, Array]:
        """A constant and slopes in t, and how far the function may be from them."""
        width = self.terms.width
        rest, even = self.coef[1 + width :], self.terms.is_even[1 + width :]
        error = self.error + np.tensordot(np.where(even, 0.5, 1), np.abs(rest), 1)
        return self.coef[0] + rest[even].sum(axis=0) / 2, self.coef[1 : 1 + width], error

    def curvature(self) -> Array:
        """By variable first: how much of the nonlinear terms each is in."""
        start = 1 + self.terms.width
        return np.tensordot(
            self.terms.exponents[start:].T.astype(float), np.abs(self.coef[start:]), 1
        )


@dataclass(frozen=True, eq=False)
class TaylorModel:
    """Of several functions. A weighted sum of them is known better than the sum of their errors."""

    terms: Monomials
    coef: Array  # by monomial, function and box
    round_off: Array  # by function and box
    remainder: Array  # by box, for a function of norm 1
    norm: Callable[[Array], Array]  # of the weighted sums, from weights by function and box

    def each(self) -> Polynomials:
        norms = self.norm(np.eye(self.coef.shape[1]))
        return Polynomials(self.terms, self.coef, self.round_off + norms[:, None] * self.remainder)

    def weighted(self, weights: Array) -> Polynomials:
        error = (np.abs(weights) * self.round_off).sum(axis=0) + self.norm(weights) * self.remainder
        return Polynomials(self.terms, np.einsum("tfb,fb->tb", self.coef, weights), error)


class Expansion(ABC):
    """The functions sum_i coef_ij k(center_i, u), for a kernel that rotations do not change."""

    size: Array  # a bound on each function's absolute value everywhere; it may be infinite

    @abstractmethod
    def restricted(self, offset: Array, axes: Array, weights: Array) -> Expansion:
        """The sums with these `weights` (function x sum) on the plane u = offset + axes @ v.

        `axes` has orthonormal columns. The new coordinates are v.
        """

    @abstractmethod
    def order_for(self, differentiations: int) -> int:
        """The order of polynomial that suits it."""

    @abstractmethod
    def _series(self, middle: Array, terms: Monomials) -> tuple[Array, Array]:
        """The Taylor coefficients in u - middle, and the sizes of what was summed for them."""

    @abstractmethod
    def _errors(
        self, middle: Array, radius: Array, sizes: Array, order: int, differentiations: int
    ) -> tuple[Array, Array]:
        """`round_off` and `remainder` of a model."""

    def norm(self, weights: Array) -> Array:
        return np.zeros(weights.shape[1])

    def tangents(self, points: Array) -> tuple[Array, Array]:
        """The values, and the slopes by coordinate, at points that are columns."""
        series = self._series(points, monomials(len(points), 1))[0]
        return series[0], series[1:]

    def models(
        self, middle: Array, radius: Array, derivatives: list[Derivative]
    ) -> list[TaylorModel]:
        """One for each derivative by u; () is the function itself. Boxes are columns."""
        most = max(map(len, derivatives))
        order = self.order_for(most)
        whole, terms = monomials(len(middle), order + most), monomials(len(middle), order)
        (series, sizes), powers, models = self._series(middle, whole), terms.values(radius), []
        for factors in derivatives:
            places, multiples = _differentiated(whole, factors, len(powers))
            coef = series[places] * (multiples[:, None] * powers)[:, None]
            models.append(
                TaylorModel(
                    terms,
                    coef,
                    *self._errors(middle, radius, sizes, order, len(factors)),
                    self.norm,
                )
            )
        return models


@cache
def _differentiated(whole: Monomials, factors: Derivative, count: int) -> tuple[Indices, Array]:
    places = whole.times(factors, count)
    return places, whole.factorials[places] / whole.factorials[:count]
