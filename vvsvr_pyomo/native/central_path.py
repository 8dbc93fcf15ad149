"""Mehrotra's interior-point method, for a quadratic plus the losses of one output's errors.

It takes about 30 steps where semismooth steps would cross the kinks one at a time. A row with the
error r has three slacks, (xi + epsilon - r, xi + epsilon + r, xi), and their multipliers sum to its
cost. With a squared loss there is no third slack, and the first two multipliers sum to 2 cost xi.
"""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from .._util.arrays import Array, Mask

SIDES = np.array([[1.0], [-1.0], [0.0]])

# From x and the multipliers Z of the errors, to the step in x that makes the point stationary.
Corrector = Callable[[Array, Array], Array]


class Design(Protocol):
    """The quadratic, and the linear map from its `size` unknowns to the rows."""

    @property
    def size(self) -> int: ...

    def fitted(self, x: Array) -> Array: ...

    def corrector(self, curvature: Array) -> Corrector:
        """Where each Z falls by `curvature` times the rise in its row's fitted value."""


def central_path(
    design: Design, y: Array, cost: Array, tube: Array | float, is_squared: Mask | bool
) -> Iterator[tuple[Array, Array, float]]:
    """After each step x, Z and the sum of the complementarity products, until that is round-off."""
    is_paired = np.ones((3, len(y)), bool)  # where there is a slack with its multiplier
    is_paired[2] = np.logical_not(is_squared)
    x, pairs = np.zeros(design.size), np.count_nonzero(is_paired)
    xi = np.abs(y) + np.where(is_paired[2], cost.mean() / cost, 1)
    slacks = xi + np.abs(SIDES) * tube - SIDES * y
    # An unpaired entry has the ratio 2 cost, and never moves.
    multipliers = np.where(is_paired, np.where(is_paired[2], cost / 3, cost * xi), 2 * cost * xi)

    def mean_product(multipliers: Array, slacks: Array) -> float:
        return float((multipliers * slacks)[is_paired].mean())

    mu = mean_product(multipliers, slacks)
    while mu > 1e-20 * min(cost.min(), 1):
        system = _System(design, x, multipliers, slacks, is_paired)
        _, d_multipliers, d_slacks = system.direction(0.0)
        t = _longest_step(multipliers, d_multipliers, slacks, d_slacks)
        progress = mean_product(multipliers + t * d_multipliers, slacks + t * d_slacks) / mu
        dx, d_multipliers, d_slacks = system.direction(progress**3 * mu - d_multipliers * d_slacks)
        t = 0.99 * _longest_step(multipliers, d_multipliers, slacks, d_slacks)
        x, multipliers, slacks = x + t * dx, multipliers + t * d_multipliers, slacks + t * d_slacks
        mu = mean_product(multipliers, slacks)
        yield x, multipliers[0] - multipliers[1], mu * pairs


class _System:
    """The Newton equations at one point, with each row's six unknowns eliminated."""

    def __init__(
        self, design: Design, x: Array, multipliers: Array, slacks: Array, is_paired: Mask
    ) -> None:
        self._design, self._x, self._is_paired = design, x, is_paired
        self._multipliers, self._slacks = multipliers, slacks
        self._ratios = over, under, outside = multipliers / slacks
        self._total = over + under + outside
        self._curvature = (4 * over * under + outside * (over + under)) / self._total
        self._correct = design.corrector(self._curvature)

    def direction(self, products: Array | float) -> tuple[Array, Array, Array]:
        """Steps in x, the multipliers and the slacks, towards these complementarity products."""
        (over, under, _), design = self._ratios, self._design
        pulls = (products / self._slacks - self._multipliers) * self._is_paired
        d_xi = pulls.sum(axis=0) / self._total
        aimed = (SIDES * (self._multipliers + pulls)).sum(axis=0) - (over - under) * d_xi
        dx, d_errors = np.zeros_like(self._x), np.zeros_like(aimed)
        for _ in range(3):  # refinement, since the normal equations lose digits
            correction = self._correct(self._x + dx, aimed + self._curvature * d_errors)
            dx += correction
            d_errors -= design.fitted(correction)
        d_slacks = d_xi + ((over - under) / self._total - SIDES) * d_errors
        # Taken from Z's own step, the multipliers' steps avoid the largest ratio's round-off.
        d_multipliers = pulls - self._ratios * d_slacks
        d_Z = aimed + self._curvature * d_errors - self._multipliers[0] + self._multipliers[1]
        drift = d_Z - d_multipliers[0] + d_multipliers[1]
        d_multipliers[:2] += SIDES[:2] * drift * self._ratios[:2] / (over + under)
        d_multipliers -= d_multipliers.sum(axis=0) * self._ratios / self._total
        return dx, d_multipliers * self._is_paired, d_slacks * self._is_paired


def _longest_step(
    multipliers: Array, d_multipliers: Array, slacks: Array, d_slacks: Array
) -> float:
    return 1 / max(1.0, (-d_multipliers / multipliers).max(), (-d_slacks / slacks).max())
