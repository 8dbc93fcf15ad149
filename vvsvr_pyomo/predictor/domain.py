"""Where a predictor's training data lie, and so where it can be trusted."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._util.arrays import Array, Indices, Interval, evenly_spaced
from .envelope import Envelope
from .scaling import Scaling

# Beyond this many dimensions nearly every row is a vertex, and Qhull is slow to find that out.
MAX_HULL_DIMENSIONS = 5


@dataclass(frozen=True, eq=False)
class Domain:
    """In the user's units. After a save without the training rows, `inputs` are the centers."""

    inputs: Array
    rows: Indices | None  # the user's index of each training row in `inputs`; None for centers
    output_low: Array
    output_high: Array
    saved_envelope: Envelope | None = None

    @cached_property
    def envelope(self) -> Envelope:
        return self.saved_envelope or Envelope.of(self.inputs)

    @cached_property
    def box(self) -> Interval:
        if self.saved_envelope:
            return self.saved_envelope.low, self.saved_envelope.high
        return self.inputs.min(axis=0), self.inputs.max(axis=0)

    @cached_property
    def scaling(self) -> Scaling:
        """By the training rows' means and standard deviations."""
        if self.saved_envelope:
            return self.saved_envelope.scaling
        return Scaling.standardizing(self.inputs, np.ones(len(self.inputs)))

    @cached_property
    def _standard(self) -> Array:
        return self.scaling.to_standard(self.inputs)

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

    def nearest(self, point: Array) -> tuple[int | None, float]:
        """The user's index of the nearest row, and its distance in standard deviations."""
        distances = np.linalg.norm(self._standard - self.scaling.to_standard(point), axis=1)
        row = None if self.rows is None else int(self.rows[distances.argmin()])
        return row, float(distances.min())

    @cached_property
    def spacing(self) -> float:
        """The distance within which 95% of the rows have their nearest distinct neighbour."""
        from scipy.spatial import KDTree

        distinct = np.unique(self._standard, axis=0)
        if len(distinct) == 1:
            return 0.0
        sample = distinct[evenly_spaced(len(distinct), 500)]
        return float(np.quantile(KDTree(distinct).query(sample, k=2)[0][:, 1], 0.95))
