"""SCSVR with one output by the interior-point method: for the absolute loss, or a huge C.

The l1 penalty is treated as more rows, each with the target 0, no tube and the cost D.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from ..._util.arrays import Array, squared_norms
from ...kernels.gram import submatrix
from ...problems.form import Candidate
from ..central_path import Corrector, central_path
from ..constants import DEAR_CENTERS, GAP_HEADROOM
from ..dual.newton import best_iterate
from ..linalg import add_to_diagonal, cholesky, cholesky_solve, gram_product, stacked_root
from ..subsolver import Goal
from .regression import Regression

LEAST_PIVOT = 1e-13  # against its diagonal entry; refinement mends the digits lost so far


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

    @property
    def size(self) -> int:
        return len(self.hessian)

    def fitted(self, x: Array) -> Array:
        return np.append(x @ self.columns, x[: self.penalised])

    def pull(self, by_row: Array) -> Array:
        of_data, of_penalty = np.split(by_row, [self.columns.shape[1]])
        pull = self.columns @ of_data
        pull[: self.penalised] += of_penalty
        return pull

    def corrector(self, curvature: Array) -> Corrector:
        factor = self.factor(curvature)
        return lambda x, Z: cholesky_solve(factor, self.pull(Z) - self.hessian @ x)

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
    is_squared = (np.arange(len(y)) < rows) & form.loss.is_smooth
    for x, Z, _ in central_path(design, y, cost, tube, is_squared):
        yield Candidate(x[:size, None], x[size:], Z[:rows, None])
