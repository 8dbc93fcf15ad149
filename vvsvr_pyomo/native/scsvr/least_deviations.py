"""SCSVR with the absolute loss, by Mehrotra's interior-point method.

Loss and penalty both have kinks here, and semismooth steps would cross them one at a time. The
l1 penalty is treated as more rows, each with the target 0, no tube and the cost D. A row with
the error r has three slacks, (xi + epsilon - r, xi + epsilon + r, xi), and their multipliers
sum to its cost.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.linalg import block_diag, lapack, qr

from ..._util.arrays import Array
from ...kernels.gram import submatrix
from ...problems.form import Candidate
from ..dual.newton import best_iterate
from ..linalg import add_to_diagonal, cholesky_solve, gram_product
from ..subsolver import Goal
from .regression import Regression

SIDES = np.array([[1.0], [-1.0], [0.0]])


def solve_least_deviations(regression: Regression, start: Candidate, goal: Goal) -> Candidate:
    """The method takes no warm start; `start` is only returned if time runs out at once."""
    found = best_iterate(_iterates(regression), regression.gap, start, goal)
    form, B = regression.form, found.coef
    if not form.penalty.selects_rows or found.multipliers is None:
        return found
    slack = 1 - np.abs(regression.columns @ found.multipliers - 2 * regression.K @ B) / form.D
    used = np.flatnonzero(np.abs(B) > 1e-2 * slack * max(np.abs(B).max(), 1e-3))
    if len(used) == len(B):
        return found
    # Merely zeroing the noise would move rows out of the tube, at C per unit: solve without it.
    fewer = Regression(form, regression.columns[used], submatrix(regression.K, used))
    again = best_iterate(_iterates(fewer), fewer.gap, replace(found, coef=B[used]), goal)
    coef = np.zeros(B.shape)
    coef[used] = again.coef
    sparse = replace(again, coef=coef)
    return sparse if regression.gap(sparse) <= max(goal.gap, regression.gap(found)) else found


def _iterates(regression: Regression) -> Iterator[Candidate | None]:
    form, (size, rows) = regression.form, regression.columns.shape
    design = np.vstack([regression.columns, np.ones(rows)])
    hessian = 2 * block_diag(regression.K, 0)
    y, cost, tube = form.Y[:, 0], form.cost[:, 0], np.full(rows, form.loss.epsilon)
    if form.penalty.selects_rows:
        design = np.hstack([design, np.eye(size + 1, size)])
        y, cost, tube = (
            np.append(v, np.full(size, x)) for v, x in ((y, 0), (cost, form.D), (tube, 0))
        )
    else:
        add_to_diagonal(hessian[:size, :size], 2 * form.D)

    @cache
    def root() -> Array:
        values, vectors = np.linalg.eigh(hessian)
        return vectors * np.sqrt(values.clip(0))

    x = np.zeros(size + 1)
    multipliers = np.tile(cost / 3, (3, 1))
    slacks = np.abs(y) + cost.mean() / cost + np.abs(SIDES) * tube - SIDES * y
    while (mu := (multipliers * slacks).mean()) > 1e-20 * cost.min():
        system = _System(design, hessian, root, x, multipliers, slacks)
        _, d_multipliers, d_slacks = system.direction(0.0)
        t = _longest_step(multipliers, d_multipliers, slacks, d_slacks)
        progress = ((multipliers + t * d_multipliers) * (slacks + t * d_slacks)).mean() / mu
        dx, d_multipliers, d_slacks = system.direction(progress**3 * mu - d_multipliers * d_slacks)
        t = 0.99 * _longest_step(multipliers, d_multipliers, slacks, d_slacks)
        x, multipliers, slacks = x + t * dx, multipliers + t * d_multipliers, slacks + t * d_slacks

        yield Candidate(x[:size, None], x[size:], (multipliers[0] - multipliers[1])[:rows, None])


class _System:
    """The Newton equations at one point, with each row's six unknowns eliminated."""

    def __init__(
        self,
        design: Array,
        hessian: Array,
        root: Callable[[], Array],
        x: Array,
        multipliers: Array,
        slacks: Array,
    ) -> None:
        self._design, self._hessian, self._x = design, hessian, x
        self._multipliers, self._slacks = multipliers, slacks
        self._ratios = over, under, outside = multipliers / slacks
        self._total = over + under + outside
        self._curvature = (4 * over * under + outside * (over + under)) / self._total
        weighted = design * np.sqrt(self._curvature)
        normal = gram_product(weighted) + hessian
        self._factor, failed = lapack.dpotrf(normal, lower=True)
        if failed or (self._factor.diagonal() ** 2 < 1e-9 * normal.diagonal()).any():
            # The normal equations have lost their digits; QR gives the same factor without them.
            stacked = np.hstack([weighted, root(), 1e-15 * np.diag(np.sqrt(normal.diagonal()))])
            self._factor = qr(stacked.T, mode="raw", overwrite_a=True, check_finite=False)[1].T

    def direction(self, products: Array | float) -> tuple[Array, Array, Array]:
        """Steps in x, the multipliers and the slacks, towards these complementarity products."""
        (over, under, _), design = self._ratios, self._design
        pulls = products / self._slacks - self._multipliers
        d_xi = pulls.sum(axis=0) / self._total
        aimed = (SIDES * (self._multipliers + pulls)).sum(axis=0) - (over - under) * d_xi
        dx, d_errors = np.zeros_like(self._x), np.zeros_like(aimed)
        for _ in range(3):  # refinement, since the normal equations lose digits
            miss = design @ (aimed + self._curvature * d_errors) - self._hessian @ (self._x + dx)
            correction = cholesky_solve(self._factor, miss)
            dx += correction
            d_errors -= correction @ design
        d_slacks = d_xi + ((over - under) / self._total - SIDES) * d_errors
        # Taken from Z's own step, the multipliers' steps avoid the largest ratio's round-off.
        d_multipliers = pulls - self._ratios * d_slacks
        d_Z = aimed + self._curvature * d_errors - self._multipliers[0] + self._multipliers[1]
        drift = d_Z - d_multipliers[0] + d_multipliers[1]
        d_multipliers[:2] += SIDES[:2] * drift * self._ratios[:2] / (over + under)
        d_multipliers -= d_multipliers.sum(axis=0) * self._ratios / self._total
        return dx, d_multipliers, d_slacks


def _longest_step(
    multipliers: Array, d_multipliers: Array, slacks: Array, d_slacks: Array
) -> float:
    return 1 / max(1.0, (-d_multipliers / multipliers).max(), (-d_slacks / slacks).max())
