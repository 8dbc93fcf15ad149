"""SCSVR with one output, by Mehrotra's interior-point method.

It is for problems whose kinks semismooth steps would cross one at a time: those with the absolute
loss, and those with a squared loss and a huge C. The l1 penalty is treated as more rows, each with
the target 0, no tube and the cost D. A row with the error r has three slacks,
(xi + epsilon - r, xi + epsilon + r, xi), and their multipliers sum to its cost. With a squared
loss there is no third slack, and the first two multipliers sum to 2 cost xi.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from ..._util.arrays import Array, Mask, squared_norms
from ...kernels.gram import submatrix
from ...problems.form import Candidate
from ..constants import DEAR_CENTERS, GAP_HEADROOM
from ..dual.newton import best_iterate
from ..linalg import add_to_diagonal, cholesky, cholesky_solve, gram_product, stacked_root
from ..subsolver import Goal
from .regression import Regression

LEAST_PIVOT = 1e-13  # against its diagonal entry; refinement mends the digits lost so far
SIDES = np.array([[1.0], [-1.0], [0.0]])


def solve_by_interior_point(regression: Regression, start: Candidate, goal: Goal) -> Candidate:
    """The method takes no warm start; `start` is only returned if time runs out at once."""
    wanted = goal.target  # of the answer with its zeros
    if goal.rough_gap:
        goal, wanted = replace(goal, target=goal.gap), max(goal.rough_gap, goal.gap)
    elif len(regression.K) > DEAR_CENTERS:
        goal, wanted = replace(goal, target=goal.gap / GAP_HEADROOM), goal.gap
    found = best_iterate(_iterates(regression), regression.gap, start, goal)
    form, B = regression.form, found.coef
    if not form.penalty.selects_rows or found.multipliers is None:
        return found
    slack = 1 - np.abs(regression.columns @ found.multipliers - 2 * regression.K @ B) / form.D
    is_used = np.abs(B) > 1e-2 * slack * max(np.abs(B).max(), 1e-3)
    sparse, used = replace(found, coef=B * is_used), np.flatnonzero(is_used)
    enough = max(goal.gap, regression.gap(found))
    if regression.gap(sparse) <= wanted or is_used.all():
        return sparse
    # Merely zeroing the noise would move rows out of the tube, at C per unit: solve without it.
    fewer = Regression(form, regression.columns[used], submatrix(regression.K, used))
    again = best_iterate(_iterates(fewer), fewer.gap, replace(found, coef=B[used]), goal)
    coef = np.zeros(B.shape)
    coef[used] = again.coef
    sparse = replace(again, coef=coef)
    return sparse if regression.gap(sparse) <= 2 * enough else found


@dataclass(eq=False)
class _Design:
    """x holds the coefficients and the bias. The penalty's rows follow those of the data."""

    columns: Array
    penalised: int
    hessian: Array
    needs_qr: bool = False

    def fitted(self, x: Array) -> Array:
        return np.append(x @ self.columns, x[: self.penalised])

    def pull(self, by_row: Array) -> Array:
        of_data, of_penalty = np.split(by_row, [self.columns.shape[1]])
        pull = self.columns @ of_data
        pull[: self.penalised] += of_penalty
        return pull

    def factor(self, curvature: Array) -> Array:
        """The Cholesky factor of the normal equations."""
        of_data, diagonal = curvature[: self.columns.shape[1]], np.zeros(len(self.hessian))
        diagonal[: self.penalised] = curvature[len(of_data) :]
        weighted = self.columns * np.sqrt(of_data)
        if not self.needs_qr:
            normal = add_to_diagonal(gram_product(weighted) + self.hessian, diagonal)
            sizes = normal.diagonal().copy()
            with suppress(np.linalg.LinAlgError):
                if ((factor := cholesky(normal)).diagonal() ** 2 > LEAST_PIVOT * sizes).all():
                    return factor
        # The normal equations have lost their digits; QR gives the same factor without them.
        self.needs_qr = True
        diagonal += (
            1e-30 * squared_norms(weighted) + 1e-16 * len(diagonal) * self.hessian.diagonal()
        )
        return stacked_root(cholesky(add_to_diagonal(self.hessian.copy(), diagonal)), weighted.T)


def _iterates(regression: Regression) -> Iterator[Candidate | None]:
    form, (size, rows) = regression.form, regression.columns.shape
    hessian, penalised = 2 * block_diag(regression.K, 0), size * form.penalty.selects_rows
    add_to_diagonal(hessian[:size, :size], 0 if penalised else 2 * form.D)
    design = _Design(np.vstack([regression.columns, np.ones(rows)]), penalised, hessian)
    y, cost, tube = (
        np.append(of_data, np.full(penalised, own))
        for of_data, own in ((form.Y, 0), (form.cost, form.D), ([form.loss.epsilon] * rows, 0))
    )
    is_paired = np.ones((3, len(y)), bool)  # where there is a slack with its multiplier
    is_paired[2, :rows] = not form.loss.is_smooth

    x = np.zeros(size + 1)
    xi = np.abs(y) + np.where(is_paired[2], cost.mean() / cost, 1)
    slacks = xi + np.abs(SIDES) * tube - SIDES * y
    # An unpaired entry has the ratio 2 cost, and never moves.
    multipliers = np.where(is_paired, np.where(is_paired[2], cost / 3, cost * xi), 2 * cost * xi)

    def mean_product(multipliers: Array, slacks: Array) -> float:
        return float((multipliers * slacks)[is_paired].mean())

    while (mu := mean_product(multipliers, slacks)) > 1e-20 * min(cost.min(), 1):
        system = _System(design, x, multipliers, slacks, is_paired)
        _, d_multipliers, d_slacks = system.direction(0.0)
        t = _longest_step(multipliers, d_multipliers, slacks, d_slacks)
        progress = mean_product(multipliers + t * d_multipliers, slacks + t * d_slacks) / mu
        dx, d_multipliers, d_slacks = system.direction(progress**3 * mu - d_multipliers * d_slacks)
        t = 0.99 * _longest_step(multipliers, d_multipliers, slacks, d_slacks)
        x, multipliers, slacks = x + t * dx, multipliers + t * d_multipliers, slacks + t * d_slacks

        yield Candidate(x[:size, None], x[size:], (multipliers[0] - multipliers[1])[:rows, None])


class _System:
    """The Newton equations at one point, with each row's six unknowns eliminated."""

    def __init__(
        self, design: _Design, x: Array, multipliers: Array, slacks: Array, is_paired: Mask
    ) -> None:
        self._design, self._x, self._is_paired = design, x, is_paired
        self._multipliers, self._slacks = multipliers, slacks
        self._ratios = over, under, outside = multipliers / slacks
        self._total = over + under + outside
        self._curvature = (4 * over * under + outside * (over + under)) / self._total
        self._factor = design.factor(self._curvature)

    def direction(self, products: Array | float) -> tuple[Array, Array, Array]:
        """Steps in x, the multipliers and the slacks, towards these complementarity products."""
        (over, under, _), design = self._ratios, self._design
        pulls = (products / self._slacks - self._multipliers) * self._is_paired
        d_xi = pulls.sum(axis=0) / self._total
        aimed = (SIDES * (self._multipliers + pulls)).sum(axis=0) - (over - under) * d_xi
        dx, d_errors = np.zeros_like(self._x), np.zeros_like(aimed)
        for _ in range(3):  # refinement, since the normal equations lose digits
            miss = design.pull(aimed + self._curvature * d_errors) - design.hessian @ (self._x + dx)
            correction = cholesky_solve(self._factor, miss)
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
