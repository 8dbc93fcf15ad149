"""The kernels of inner products: linear and polynomial."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Array, Interval, as_count, as_number, linear_range, squared_norms
from .base import Evaluator, Kernel
from .expansions import PolynomialExpansion
from .taylor import Expansion


@dataclass(frozen=True)
class Linear(Kernel):
    """k(x, z) = x . z"""

    semidefinite = thread_safe = immutable = linear = takes_shapes = True

    def against(self, centers: Array) -> Evaluator:
        return lambda points: points @ centers.T

    def diagonal(self, points: Array) -> Array:
        return squared_norms(points)

    def feature_count(self, inputs: int) -> float:
        return inputs

    def lengths(self, half_widths: Array) -> Array:
        return np.maximum(half_widths, 1)

    def derivative_vanishes(self, order: int) -> bool:
        return order > 1

    def expand(self, points: Array, centers: Array, coef: Array) -> Array:
        return points @ (centers.T @ coef)

    def gradient(self, points: Array, centers: Array, coef: Array) -> Array:
        return np.tile(coef.T @ centers, (len(points), 1, 1))

    def expansion(self, centers: Array, coef: Array) -> tuple[Expansion, Array, Array]:
        return Polynomial(1, 1, 0).expansion(np.eye(centers.shape[1]), centers.T @ coef)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """k(x, z) = (gamma x . z + coef0) ** degree"""

    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0
    semidefinite = thread_safe = immutable = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", as_count(self.degree, "degree"))
        object.__setattr__(self, "gamma", as_number(self.gamma, "gamma", strict=True))
        object.__setattr__(self, "coef0", as_number(self.coef0, "coef0"))

    def _of_products(self, products: Array) -> Array:
        base = self.gamma * products + self.coef0
        # Square and multiply: `**` calls pow() per entry, which is many times slower.
        values = base
        for bit in f"{self.degree:b}"[1:]:
            values = values * values
            if bit == "1":
                values *= base
        return values

    def against(self, centers: Array) -> Evaluator:
        return lambda points: self._of_products(points @ centers.T)

    def diagonal(self, points: Array) -> Array:
        return self._of_products(squared_norms(points))

    def feature_count(self, inputs: int) -> float:
        return math.comb(inputs + self.degree, self.degree)

    def lengths(self, half_widths: Array) -> Array:
        return np.maximum(half_widths, math.sqrt((self.coef0 or 1) / self.gamma / self.degree))

    @property
    def takes_shapes(self) -> bool:
        return self.coef0 > 0 or self.degree == 1

    def derivative_vanishes(self, order: int) -> bool:
        return order > self.degree

    def gradient(self, points: Array, centers: Array, coef: Array) -> Array:
        moments = self.degree * self.gamma * coef[:, :, None] * centers[:, None]
        if self.degree == 1:
            return np.tile(moments.sum(axis=0), (len(points), 1, 1))
        lower = Polynomial(self.degree - 1, self.gamma, self.coef0)
        return lower.expand(points, centers, moments.reshape(len(coef), -1)).reshape(
            -1, *moments.shape[1:]
        )

    def expansion(self, centers: Array, coef: Array) -> tuple[Expansion, Array, Array]:
        constants, width = np.full(len(centers), self.coef0), centers.shape[1]
        expansion = PolynomialExpansion(self.degree, self.gamma * centers, constants, coef)
        return expansion, np.zeros(width), np.ones(width)

    def expression(self, x: Sequence[Any], center: Sequence[float], functions: Any) -> Any:
        return (sum(self.gamma * c * a for a, c in zip(x, center)) + self.coef0) ** self.degree

    def value_range(self, centers: Array, box: Interval | None) -> Interval | None:
        if box is None:
            return None
        low, high = (self.gamma * end + self.coef0 for end in linear_range(centers.T, box))
        extremes = np.array([low, high, np.clip(0, low, high)]) ** self.degree
        return extremes.min(axis=0), extremes.max(axis=0)
