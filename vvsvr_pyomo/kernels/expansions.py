"""The Taylor series of RBF and polynomial expansions. docs/decisions.md derives the bounds."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .._util.arrays import Array, squared_norms
from ..errors import TooLargeError
from .taylor import MAX_TERMS, UNIT_ROUND_OFF, USUAL_TERMS, Expansion, Monomials, monomials

# The best order of a Gaussian's polynomials by experiment, up to and beyond this many inputs.
# Derivatives have larger remainders, and always want the higher one.
FEW_INPUTS, ORDER_IF_FEW, ORDER_IF_MANY = 4, 4, 3


class GaussianExpansion(Expansion):
    """k(u, z) = exp(-|u - z|^2 / 2). Errors are bounded through the norm sqrt(coef' K coef)."""

    def __init__(self, kernel: Any, centers: Array, coef: Array) -> None:
        """`kernel` has gamma = 1/2."""
        self._kernel, self._centers, self._coef = kernel, centers, coef
        self._reach = np.abs(centers).max(axis=0, initial=0)
        self._farthest = math.sqrt(squared_norms(centers).max(initial=0))
        self._sums, self._moments = np.abs(coef).sum(axis=0), dict[int, Array]()

    @cached_property
    def _products(self) -> Array:
        return self._coef.T @ self._kernel.expand(self._centers, self._centers, self._coef)

    def _relative_error(self, distance: Any) -> Any:
        """Of a sum over the centers of terms that hold the kernel, this far from the origin."""
        count, width = self._centers.shape
        return UNIT_ROUND_OFF * (count + 8 * (width + 8) * (1 + (distance + self._farthest) ** 2))

    def norm(self, weights: Array) -> Array:
        squares = (weights * (self._products @ weights)).sum(axis=0).clip(0)
        sums = self._sums @ np.abs(weights)
        norms = np.sqrt(squares + 2 * self._relative_error(self._farthest) * sums**2)
        return np.where(sums < 1e-140, sums, norms)  # squares that small underflow

    @cached_property
    def size(self) -> Array:  # type: ignore[override]
        return self.norm(np.eye(len(self._sums))) + self._relative_error(0) * self._sums

    def restricted(self, offset: Array, axes: Array, weights: Array) -> Expansion:
        inside = (self._centers - offset) @ axes
        away = squared_norms(self._centers - offset - inside @ axes.T)
        coef = np.exp(-away / 2)[:, None] * (self._coef @ weights)
        plane = GaussianExpansion(self._kernel, inside, coef)
        # The round-off of this very step counts with that of the later ones.
        plane._farthest = self._farthest + float(np.linalg.norm(offset))
        return plane

    def order_for(self, differentiations: int) -> int:
        width = self._centers.shape[1]
        order = ORDER_IF_FEW if width <= FEW_INPUTS or differentiations else ORDER_IF_MANY
        while order > 1 and math.comb(width + order + differentiations, width) > USUAL_TERMS:
            order -= 1
        _check_terms(width, order + differentiations)
        return order

    def _series(self, middle: Array, terms: Monomials) -> tuple[Array, Array]:
        """f(m + h) = exp(-m . h) sum_i coef_i k(m, z_i) exp(z_i . h - |h|^2 / 2)"""
        if terms.order not in self._moments:
            hermite = _times_series(
                terms.values(self._centers.T) / terms.factorials[:, None], terms, None
            )
            self._moments[terms.order] = (hermite[:, None] * self._coef.T).reshape(
                len(hermite) * len(self._sums), len(self._centers)
            )
        values = self._kernel.against(self._centers)(middle.T)
        sizes = np.abs(self._coef).T @ values.T + 1e-80 * self._sums[:, None]
        moments = self._moments[terms.order] @ values.T
        return _times_series(
            moments.reshape(len(terms.factors), len(self._sums), len(values)), terms, -middle
        ), sizes

    def _errors(
        self, middle: Array, radius: Array, sizes: Array, order: int, differentiations: int
    ) -> tuple[Array, Array]:
        length = np.sqrt((radius**2).sum(axis=0))
        odd_product = math.prod(range(1, 2 * (order + differentiations) + 2, 2))
        remainder = math.sqrt(odd_product) / math.factorial(order + 1) * length ** (order + 1)
        # The same series with every term made positive bounds what round-off can do to it.
        reach = self._reach[:, None] + np.abs(middle)
        exponent = (reach * radius).sum(axis=0) + length**2 / 2
        growth = sum(exponent**k / math.factorial(k) for k in range(order + 1))
        growth *= ((reach + radius).max(axis=0, initial=0) + differentiations) ** differentiations
        relative = self._relative_error(np.sqrt((middle**2).sum(axis=0)))
        return sizes * relative * growth, remainder * (1 + 1e-12)


def _times_series(series: Array, terms: Monomials, slopes: Array | None) -> Array:
    """The series times exp(slopes . h), or without slopes times exp(-|h|^2 / 2); in place."""
    for k, by_power in enumerate(terms.shifts):
        before = series[: len(by_power[0])].copy() if by_power else series
        for power, places in enumerate(by_power, start=1):
            if slopes is not None:
                series[places] += before[: len(places)] * (
                    slopes[k] ** power / math.factorial(power)
                )
            elif power % 2 == 0:
                series[places] += before[: len(places)] * (
                    (-0.5) ** (power // 2) / math.factorial(power // 2)
                )
    return series


class PolynomialExpansion(Expansion):
    """sum_i coef_i (z_i . u + constant_i)^degree, whose series is exact."""

    def __init__(self, degree: int, centers: Array, constants: Array, coef: Array) -> None:
        self._degree, self._centers, self._constants, self._coef = degree, centers, constants, coef
        self._constant_sizes, self.size = np.abs(constants), np.full(coef.shape[1], np.inf)

    def restricted(self, offset: Array, axes: Array, weights: Array) -> Expansion:
        constants = self._constants + self._centers @ offset
        plane = PolynomialExpansion(
            self._degree, self._centers @ axes, constants, self._coef @ weights
        )
        plane._constant_sizes = self._constant_sizes + np.abs(self._centers) @ np.abs(offset)
        return plane

    def order_for(self, differentiations: int) -> int:
        _check_terms(self._centers.shape[1], self._degree + differentiations)
        return self._degree

    def _series(self, middle: Array, terms: Monomials) -> tuple[Array, Array]:
        bases = self._centers @ middle + self._constants[:, None]
        moments = (terms.values(self._centers.T) / terms.factorials[:, None])[
            :, None
        ] * self._coef.T
        series = np.zeros((*moments.shape[:2], middle.shape[1]))
        for k in range(min(terms.order, self._degree) + 1):
            own = terms.degrees == k
            series[own] = math.perm(self._degree, k) * moments[own] @ bases ** (self._degree - k)
        return series, np.abs(self._coef).T

    def _errors(
        self, middle: Array, radius: Array, sizes: Array, order: int, differentiations: int
    ) -> tuple[Array, Array]:
        count, width = self._centers.shape
        lengths, power = (
            np.sqrt(squared_norms(self._centers))[:, None],
            max(self._degree - differentiations, 0),
        )
        bases = (
            lengths * np.linalg.norm(np.abs(middle) + radius, axis=0)
            + self._constant_sizes[:, None]
        )
        sizes = sizes @ (bases**power * (self._degree * lengths) ** differentiations)
        relative = UNIT_ROUND_OFF * (
            count + 4 * self._degree * (width + 8) + len(monomials(width, order).factors)
        )
        return sizes * relative, np.zeros(middle.shape[1])


def _check_terms(width: int, order: int) -> None:
    if math.comb(width + order, order) > MAX_TERMS:
        raise TooLargeError(
            f"bounds on this function need over {MAX_TERMS:,} terms; use fewer inputs"
        )
