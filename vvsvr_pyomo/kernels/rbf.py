"""The Gaussian kernel."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Array, Indices, Interval, Mask, as_array, as_number, squared_norms
from ..errors import InputError
from .base import Evaluator, Kernel
from .expansions import GaussianExpansion
from .taylor import Expansion

# Exponents beyond which the expanded square cancels its digits, and values become subnormal.
FAR_POINT, ROUGHLY_FAR_POINT, NEGLIGIBLE, ROUGHLY_NEGLIGIBLE = 16, 100, 230, 60
# Past this one a term is zero in double precision, whatever its coefficient.
UNDERFLOW = 1600


@dataclass(frozen=True)
class RBF(Kernel):
    """k(x, z) = exp(-sum_k gamma_k (x_k - z_k)^2)

    `gamma` is one number, or one per input. "scale" is 1 / (the sum of the inputs' variances).
    """

    gamma: Any = "scale"
    semidefinite = thread_safe = immutable = nonnegative = takes_shapes = True

    def __post_init__(self) -> None:
        if hasattr(self.gamma, "keys"):
            raise InputError("gamma must be a number, or a list in the order of the inputs")
        if np.ndim(self.gamma):
            widths = as_array(self.gamma, "gamma")
            if widths.ndim != 1 or widths.min() < 0:
                raise InputError("gamma must be a number, or one that is at least 0 for each input")
            object.__setattr__(self, "gamma", tuple(widths.tolist()))
        elif not (isinstance(self.gamma, str) and self.gamma == "scale"):
            object.__setattr__(self, "gamma", as_number(self.gamma, "gamma", strict=True))

    def gammas(self, inputs: int) -> Array:
        """One for each input."""
        if isinstance(self.gamma, str):
            raise InputError('gamma="scale" has no value outside a problem; use problem.kernel')
        if np.ndim(self.gamma) and len(self.gamma) != inputs:
            raise InputError(f"gamma has {len(self.gamma)} entries, and there are {inputs} inputs")
        return np.full(inputs, self.gamma)

    def against(self, centers: Array) -> Evaluator:
        return self._against(centers, centers.dtype, FAR_POINT, NEGLIGIBLE)

    def roughly_against(self, centers: Array) -> Evaluator:
        return self._against(centers, np.float32, ROUGHLY_FAR_POINT, ROUGHLY_NEGLIGIBLE)

    def _against(self, centers: Array, precision: Any, far_point: int, least: int) -> Evaluator:
        width = centers.shape[1]
        roots = np.sqrt(self.gammas(width))
        origin = np.full(len(centers), 1 / max(len(centers), 1)) @ centers
        moved = (centers - origin) * roots
        right = np.ones((width + 2, len(centers)), precision)
        right[:width], right[width] = 2 * moved.T, -squared_norms(moved)
        # Points that are nearer than this to the origin have no negligible value.
        clear = least**0.5 - np.sqrt(-right[width].min(initial=0))

        def evaluate(points: Array) -> Array:
            shifted = (points - origin) * roots
            reach = squared_norms(shifted)
            farthest = reach.max(initial=0)
            left = np.ones((len(points), width + 2), precision)
            left[:, :width] = shifted
            left[:, -1] = -reach
            exponent = left @ right
            if farthest > far_point:
                far = reach > far_point
                exponent[far] = -_squared_distances(points[far], centers, roots)
            if farthest**0.5 > clear:
                exponent[exponent < -least] = -np.inf  # they slow every later product down
            return np.exp(exponent, out=exponent)

        return evaluate

    def diagonal(self, points: Array) -> Array:
        return np.ones(len(points))

    def for_inputs(self, count: int, total_variance: Callable[[], float]) -> Kernel:
        kernel = RBF(1 / (total_variance() or 1.0)) if self.gamma == "scale" else self
        kernel.gammas(count)
        return kernel

    def lengths(self, half_widths: Array) -> Array:
        with np.errstate(divide="ignore"):
            return 1 / np.sqrt(2 * self.gammas(len(half_widths)))

    def reaching(self, centers: Array, box: Interval) -> Mask:
        return (centers - centers.clip(*box)) ** 2 @ self.gammas(len(box[0])) < UNDERFLOW

    def reordered(self, order: Indices) -> Kernel:
        if not np.ndim(self.gamma):
            return self
        object.__setattr__(changed := copy(self), "gamma", tuple(self.gamma[k] for k in order))
        return changed

    def gradient(self, points: Array, centers: Array, coef: Array) -> Array:
        origin = centers.mean(axis=0)
        moments = (
            coef[:, :, None] * np.column_stack([centers - origin, np.ones(len(coef))])[:, None]
        )
        sums = self.expand(points, centers, moments.reshape(len(coef), -1)).reshape(
            -1, *moments.shape[1:]
        )
        return (
            2
            * self.gammas(len(origin))
            * (sums[..., :-1] - sums[..., -1:] * (points - origin)[:, None])
        )

    def expansion(self, centers: Array, coef: Array) -> tuple[Expansion, Array, Array]:
        origin = np.full(len(centers), 1 / max(len(centers), 1)) @ centers
        # An input without a width keeps a trace of one, so that u still says where x is.
        stretch = np.sqrt(2 * self.gammas(len(origin))).clip(1e-30)
        return GaussianExpansion(RBF(0.5), (centers - origin) * stretch, coef), origin, stretch

    def expression(self, x: Sequence[Any], center: Sequence[float], functions: Any) -> Any:
        terms = zip(self.gammas(len(x)).tolist(), x, center)
        return functions.exp(sum(-gamma * (a - c) ** 2 for gamma, a, c in terms if gamma))

    def value_range(self, centers: Array, box: Interval | None) -> Interval | None:
        return np.zeros(len(centers)), np.ones(len(centers))


def _squared_distances(points: Array, centers: Array, roots: Array) -> Array:
    if points.dtype == np.longdouble:  # SciPy would round them
        return (((points[:, None] - centers) * roots) ** 2).sum(axis=2)
    from scipy.spatial.distance import cdist

    return cdist(points, centers, "sqeuclidean", w=roots**2)
