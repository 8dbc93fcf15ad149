"""Where a predictor's training data lie, and so where it can be trusted."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._util.arrays import Array, Indices, evenly_spaced
from .scaling import Scaling

# Beyond this many dimensions nearly every row is a vertex, and Qhull is slow to find that out.
MAX_HULL_DIMENSIONS = 5


@dataclass(frozen=True, eq=False)
class Domain:
    """In the user's units."""

    inputs: Array
    rows: Indices  # the user's index of each row of `inputs`
    output_low: Array
    output_high: Array

    @cached_property
    def _scaling(self) -> Scaling:
        return Scaling.standardizing(self.inputs, np.ones(len(self.inputs)))

    @cached_property
    def _standard(self) -> Array:
        return self._scaling.to_standard(self.inputs)

    @cached_property
    def vertices(self) -> Array:
        """Training rows that have the same convex hull as all of them."""
        from scipy.spatial import ConvexHull, QhullError

        _, singular, axes = np.linalg.svd(self._standard, full_matrices=False)
        flat = self._standard @ axes[singular > 1e-12 * singular[0]].T
        chosen: Indices | slice = slice(None)
        if flat.shape[1] == 1:
            chosen = np.array([flat.argmin(), flat.argmax()])
        elif 1 < flat.shape[1] <= MAX_HULL_DIMENSIONS:
            with suppress(QhullError):
                chosen = ConvexHull(flat).vertices
        return np.unique(self.inputs[chosen], axis=0)

    def nearest(self, point: Array) -> tuple[int, float]:
        """The user's index of the nearest row, and its distance in standard deviations."""
        distances = np.linalg.norm(self._standard - self._scaling.to_standard(point), axis=1)
        return int(self.rows[distances.argmin()]), float(distances.min())

    @cached_property
    def spacing(self) -> float:
        """The distance within which 95% of the rows have their nearest distinct neighbour."""
        from scipy.spatial import KDTree

        distinct = np.unique(self._standard, axis=0)
        if len(distinct) == 1:
            return 0.0
        sample = distinct[evenly_spaced(len(distinct), 500)]
        return float(np.quantile(KDTree(distinct).query(sample, k=2)[0][:, 1], 0.95))
