"""The factor K = L L', whose rows stand in for the kernel's features phi(x_i)."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Indices
from ..kernels.gram import Gram, pivoted_cholesky


@dataclass(frozen=True, eq=False)
class Features:
    """`L` has a row per training row, then one per `at` point. Its `pivots` span all rows."""

    L: Array
    pivots: Indices

    @classmethod
    def of(cls, gram: Gram, max_rank: int) -> Features | None:
        """Orthogonal features, on which solvers do best. None if they exceed `max_rank`."""
        L, pivots, complete = pivoted_cholesky(gram, max_rank, give_up=True)
        if not complete:
            return None
        if not len(pivots):
            return cls(np.zeros((len(gram), 1)), pivots)
        return cls(L @ np.linalg.svd(L, full_matrices=False)[2].T, pivots)

    def coef_on_pivots(self, W: Array) -> Array:
        """Coefficients, one per row of `L`, of the function W phi(x)."""
        coef = np.zeros((len(self.L), len(W)))
        if len(self.pivots):
            coef[self.pivots] = np.linalg.solve(self.L[self.pivots].T, W.T)
        return coef

    def coef_on_rows(self, W: Array, rows: int) -> Array:
        """The same on the first `rows` rows, for a function that lies in their span."""
        if rows == len(self.L):
            return self.coef_on_pivots(W)
        return np.linalg.lstsq(self.L[:rows].T, W.T, rcond=1e-8)[0]
