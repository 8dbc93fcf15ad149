"""Kernels. Each is called on two arrays of points and returns the matrix of their values."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Array, as_columns, as_count, as_number, check_choice
from .._util.resources import one_blas_thread, worker_count
from ..errors import InputError

Evaluator = Callable[[Array], Array]

# Kernel values per block: few enough to stay in the processor's cache.
BLOCK_ENTRIES = 2**16


class Kernel:
    """Base of the kernels."""

    nonnegative = False

    def against(self, centers: Array) -> Evaluator:
        """A function from points to their (points x centers) kernel values, in a new array."""
        raise NotImplementedError

    def diagonal(self, points: Array) -> Array:
        """k(x, x) for each point."""
        blocks = (points[start : start + 128] for start in range(0, len(points), 128))
        return np.concatenate([np.diag(self.against(block)(block)) for block in blocks])

    def feature_count(self, inputs: int) -> float:
        """The dimension of the feature space, which bounds the rank of K."""
        return math.inf

    def __call__(self, A: Any, B: Any) -> Array:
        A, B = (as_columns(np.asarray(points, dtype=float)) for points in (A, B))
        return self.against(B)(A)

    def map_blocks(self, points: Array, centers: Array, reduce: Evaluator, width: int) -> Array:
        """Stack `reduce(values)` over blocks of points, never holding all kernel values."""
        out = np.zeros((len(points), width))
        if not len(centers):
            return out
        evaluate = self.against(centers)
        step = max(BLOCK_ENTRIES // len(centers), 32)

        def fill(starts: range) -> None:
            for start in starts:
                out[start : start + step] = reduce(evaluate(points[start : start + step]))

        starts = range(0, len(points), step)
        with one_blas_thread():
            # A user's function may not be safe to call from several threads.
            if len(starts) < 32 or isinstance(self, FunctionKernel):
                fill(starts)
            else:
                with ThreadPoolExecutor(worker_count()) as pool:
                    list(pool.map(fill, _batches(starts, 8)))
        return out

    def expand(self, points: Array, centers: Array, coef: Array) -> Array:
        """sum_i coef_i k(center_i, x) at each point."""
        return self.map_blocks(points, centers, lambda values: values @ coef, coef.shape[1])


def _batches(items: range, size: int) -> Iterator[range]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _squared_norms(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


@dataclass(frozen=True)
class Linear(Kernel):
    """k(x, z) = x . z"""

    def against(self, centers: Array) -> Evaluator:
        return lambda points: points @ centers.T

    def diagonal(self, points: Array) -> Array:
        return _squared_norms(points)

    def feature_count(self, inputs: int) -> float:
        return inputs

    def expand(self, points: Array, centers: Array, coef: Array) -> Array:
        return points @ (centers.T @ coef)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """k(x, z) = (gamma x . z + coef0) ** degree"""

    degree: int = 3
    gamma: float = 1.0
    coef0: float = 1.0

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
        return self._of_products(_squared_norms(points))

    def feature_count(self, inputs: int) -> float:
        return math.comb(inputs + self.degree, self.degree)


@dataclass(frozen=True)
class RBF(Kernel):
    """k(x, z) = exp(-gamma |x - z|^2). "scale" is 1 / (inputs * variance of all entries of X)."""

    gamma: float | str = "scale"
    nonnegative = True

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
            reach = gamma * _squared_norms(shifted)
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


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the Gram matrix, and `predict` takes (new x training) kernel values.

    A center is then the index of a training row, held in a column of its own.
    """

    def against(self, centers: Array) -> Evaluator:
        columns = centers[:, 0].astype(np.intp)
        return lambda values: values[:, columns]


@dataclass(frozen=True)
class FunctionKernel(Kernel):
    """A user's function of two arrays of points, with its answers checked."""

    function: Callable[[Array, Array], Any]

    def against(self, centers: Array) -> Evaluator:
        def evaluate(points: Array) -> Array:
            values = np.array(self.function(points, centers), dtype=float)
            if values.shape != (wanted := (len(points), len(centers))):
                raise InputError(f"kernel returned the shape {values.shape}, not {wanted}")
            if not np.isfinite(values).all():
                raise InputError("kernel returned NaN or an infinite value")
            return values

        return evaluate


def as_kernel(kernel: Any) -> Kernel:
    """A kernel from one of the classes here, or from a function."""
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, type) or not callable(kernel):
        raise InputError(
            "kernel must be RBF(), Polynomial(), Linear(), Precomputed() or a function of two "
            f"arrays, not {kernel!r}"
        )
    return FunctionKernel(kernel)


def named_kernel(name: str, gamma: float | str | None, degree: int, coef0: float) -> Kernel:
    """A kernel by scikit-learn's name for it. Without `gamma`, each has its own default."""
    check_choice(name, "kernel", ("rbf", "poly", "linear", "precomputed"))
    if name == "rbf":
        return RBF("scale" if gamma is None else gamma)
    if name == "poly":
        return Polynomial(degree, 1.0 if gamma is None else as_number(gamma, "gamma"), coef0)
    return Linear() if name == "linear" else Precomputed()
