"""The Gaussian kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Array, Interval, as_number, squared_norms
from ..errors import InputError
from .base import Evaluator, Kernel


@dataclass(frozen=True)
class RBF(Kernel):
    """k(x, z) = exp(-gamma |x - z|^2). "scale" is 1 / (the sum of the inputs' variances)."""

    gamma: float | str = "scale"
    semidefinite = thread_safe = nonnegative = True

    def __post_init__(self) -> None:
        if not (isinstance(self.gamma, str) and self.gamma == "scale"):
            object.__setattr__(self, "gamma", as_number(self.gamma, "gamma", strict=True))

    def against(self, centers: Array) -> Evaluator:
        if isinstance(self.gamma, str):
            raise InputError('gamma="scale" has no value outside a problem; use problem.kernel')
        gamma, width = self.gamma, centers.shape[1]
        origin = np.full(len(centers), 1 / max(len(centers), 1)) @ centers
        right = np.ones((width + 2, len(centers)))
        right[:width] = (centers - origin).T
        right[width] = -gamma * np.einsum("ij,ij->j", right[:width], right[:width])
        right[:width] *= 2 * gamma
        has_far_centers = right[width].min(initial=0) < -100

        def evaluate(points: Array) -> Array:
            shifted = points - origin
            reach = gamma * squared_norms(shifted)
            left = np.ones((len(points), width + 2))
            left[:, :width] = shifted
            left[:, -1] = -reach
            exponent = left @ right
            far = reach > 16
            if has_far_points := far.any():
                # Many widths from the origin, the expanded square would cancel its digits.
                from scipy.spatial.distance import cdist

                exponent[far] = -gamma * cdist(points[far], centers, "sqeuclidean")
            if has_far_points or has_far_centers:
                # Subnormal values slow every later product down.
                exponent[exponent < -230] = -np.inf
            return np.exp(exponent, out=exponent)

        return evaluate

    def diagonal(self, points: Array) -> Array:
        return np.ones(len(points))

    def with_spread(self, total_variance: Callable[[], float]) -> Kernel:
        return RBF(1 / (total_variance() or 1.0)) if self.gamma == "scale" else self

    def expression(self, x: Sequence[Any], center: Sequence[float], functions: Any) -> Any:
        return functions.exp(-float(self.gamma) * sum((a - c) ** 2 for a, c in zip(x, center)))

    def value_range(self, centers: Array, box: Interval | None) -> Interval | None:
        return np.zeros(len(centers)), np.ones(len(centers))
