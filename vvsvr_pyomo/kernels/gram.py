"""The Gram matrix K, held in whichever way the job allows: as points, whole, or as a factor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import eigh, lapack

from .._util.arrays import Array, Indices, nonzero_rows
from .._util.clock import check_deadline
from .._util.memory import memory_bytes
from .._util.products import symmetric_product
from ..errors import InputError
from .base import BLOCK_ENTRIES, Evaluator, Kernel
from .passes import symmetric_pass

# From this many nonzero rows on, a product evaluates each pair of them only once.
SYMMETRIC_FROM = 1500
# From this many rows on, a product with a matrix that is held whole looks for zero rows.
SPARSE_FROM = 800
# The error of an entry of K V in single precision, against |V| and the diagonal.
SINGLE_NOISE = 1e-6


class Gram(ABC):
    """A symmetric positive semidefinite matrix."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def diagonal(self) -> Array: ...

    @abstractmethod
    def rows(self, rows: Indices) -> Array:
        """K[rows, :], in a new array."""

    @abstractmethod
    def subset(self, rows: Indices) -> Gram:
        """K[rows, rows]."""

    @abstractmethod
    def scaled(self, factor: float) -> Gram: ...

    @abstractmethod
    def times(self, V: Array) -> Array:
        """K V."""

    def times_on(self, rows: Indices, V: Array) -> Array:
        """(K V)[rows]."""
        return self.times(V)[rows]

    def rough_times(self, V: Array) -> Array:
        """K V, where single precision is enough."""
        return self.times(V)

    def times_within(self, V: Array, error: float) -> Array:
        """K V, where each entry may be off by `error`."""
        is_rough = error and SINGLE_NOISE * np.linalg.norm(V) * self.diagonal.max() < error
        return self.rough_times(V) if is_rough else self.times(V)

    def multiple_of(self, other: Gram) -> float:
        """The factor that turns `other` into this matrix, or 0 if none is evident."""
        return 0.0

    @property
    def magnitudes(self) -> Array:
        """The diagonal as it would be if no terms cancelled. It sizes each row's round-off."""
        return self.diagonal

    @property
    def feature_count(self) -> float:
        """A bound on the rank that is known without a factorisation."""
        return np.inf

    def whole(self) -> Array:
        """K itself; not to be written to."""
        return self.rows(np.arange(len(self)))

    def times_with_magnitude(self, V: Array, G: Array) -> tuple[Array, Array]:
        """K V, and |K| |G|, which sizes the round-off in K G."""
        used = nonzero_rows(G)
        return self.times(V), np.abs(self.rows(used)).T @ np.abs(G[used])


@dataclass(frozen=True, eq=False)
class KernelGram(Gram):
    """K evaluated on demand, in blocks."""

    kernel: Kernel
    points: Array
    scale: float = 1.0

    def __len__(self) -> int:
        return len(self.points)

    def __reduce__(self) -> tuple[type, tuple[Kernel, Array, float]]:
        return KernelGram, (self.kernel, self.points, self.scale)

    @cached_property
    def diagonal(self) -> Array:
        return self.scale * self.kernel.diagonal(self.points)

    @cached_property
    def feature_count(self) -> float:
        """Designed experiments repeat their points, which one projection tells apart."""
        width = self.points.shape[1]
        distinct = len(np.unique(self.points @ np.cos(np.arange(width))))
        return min(self.kernel.feature_count(width), distinct)

    @cached_property
    def _against_all(self) -> Evaluator:
        return self.kernel.against(self.points)

    def rows(self, rows: Indices) -> Array:
        points = self.points[rows]
        if len(rows) * len(self) > 2**20:
            return self.kernel.map_blocks(points, self.points, self._rescaled, len(self))
        return self._rescaled(self._against_all(points))

    def _rescaled(self, values: Array) -> Array:
        return values if self.scale == 1 else np.multiply(values, self.scale, out=values)

    def subset(self, rows: Indices) -> KernelGram:
        return KernelGram(self.kernel, self.points[rows], self.scale)

    def scaled(self, factor: float) -> KernelGram:
        return KernelGram(self.kernel, self.points, self.scale * factor)

    def multiple_of(self, other: Gram) -> float:
        is_comparable = vars(type(self.kernel)).get("immutable")
        if not (is_comparable and isinstance(other, KernelGram) and self.kernel == other.kernel):
            return 0.0
        return self.scale / other.scale * np.array_equal(self.points, other.points)

    def times(self, V: Array) -> Array:
        used, kernel = nonzero_rows(V), self.kernel
        if len(used) < SYMMETRIC_FROM or kernel.linear:
            return kernel.expand(self.points, self.points[used], self.scale * V[used])
        return self.scale * symmetric_pass(kernel.against, self.points, V, kernel.thread_safe)

    def times_on(self, rows: Indices, V: Array) -> Array:
        used = nonzero_rows(V)
        return self.kernel.expand(self.points[rows], self.points[used], self.scale * V[used])

    @cached_property
    def _roughly_against_all(self) -> Evaluator:
        return self.kernel.roughly_against(self.points)

    def rough_times(self, V: Array) -> Array:
        kernel = self.kernel
        if kernel.linear or not 1e-20 < self.diagonal.max() / self.scale < 1e20:
            return self.times(V)
        used, V = nonzero_rows(V), V.astype(np.float32)
        if len(used) >= SYMMETRIC_FROM:
            return self.scale * symmetric_pass(
                kernel.roughly_against, self.points, V, kernel.thread_safe
            )
        # By blocks of the rows in use, so that every round shares one evaluator of all points.
        product, step = np.zeros(V.shape[::-1]), max(4 * BLOCK_ENTRIES // len(V), 8)
        for first in range(0, len(used), step):
            rows = used[first : first + step]
            product += V[rows].T @ self._roughly_against_all(self.points[rows])
        return self.scale * product.T

    def times_with_magnitude(self, V: Array, G: Array) -> tuple[Array, Array]:
        if self.kernel.linear and len(self) > 3000:
            # Its product goes through the weights X' G, whose round-off needs no pass over K.
            sizes = np.abs(self.points)
            return self.times(V), self.scale * sizes @ (sizes.T @ np.abs(G))
        both = np.hstack([V, np.abs(G)])
        used, split = nonzero_rows(both), V.shape[1]
        if self.kernel.nonnegative:
            out = self.times(both)
            return out[:, :split], out[:, split:]
        both = self.scale * both[used]

        def reduce(values: Array) -> Array:
            return np.hstack([values @ both[:, :split], np.abs(values) @ both[:, split:]])

        out = self.kernel.map_blocks(self.points, self.points[used], reduce, both.shape[1])
        return out[:, :split], out[:, split:]


@dataclass(frozen=True, eq=False)
class DenseGram(Gram):
    """K held whole."""

    matrix: Array

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def diagonal(self) -> Array:
        return self.matrix.diagonal()

    def rows(self, rows: Indices) -> Array:
        return self.matrix[rows]

    def whole(self) -> Array:
        return self.matrix

    def subset(self, rows: Indices) -> Gram:
        return DenseGram(submatrix(self.matrix, rows))

    def scaled(self, factor: float) -> Gram:
        return self if factor == 1 else DenseGram(factor * self.matrix)

    def times(self, V: Array) -> Array:
        if len(V) > SPARSE_FROM and 8 * len(used := nonzero_rows(V)) < len(V):
            return self.matrix[used].T @ V[used]
        return symmetric_product(self.matrix, V)

    @cached_property
    def _single(self) -> Array:
        return in_single_precision(self.matrix)

    def rough_times(self, V: Array) -> Array:
        return symmetric_product(self._single, V.astype(np.float32))


@dataclass(frozen=True, eq=False)
class FactorGram(Gram):
    """K = L L', for a tall and thin L."""

    L: Array

    def __len__(self) -> int:
        return len(self.L)

    @cached_property
    def diagonal(self) -> Array:
        return np.einsum("ij,ij->i", self.L, self.L)

    def rows(self, rows: Indices) -> Array:
        return self.L[rows] @ self.L.T

    def subset(self, rows: Indices) -> Gram:
        return FactorGram(self.L[rows])

    def scaled(self, factor: float) -> Gram:
        return FactorGram(np.sqrt(factor) * self.L)

    def times(self, V: Array) -> Array:
        return self.L @ (V.T @ self.L).T


def submatrix(matrix: Array, rows: Indices) -> Array:
    """matrix[rows, rows], in a new array."""
    if matrix.size > 2**20:
        return matrix[np.ix_(rows, rows)]
    return matrix.take(rows, axis=0).take(rows, axis=1)


def in_single_precision(matrix: Array) -> Array:
    """A copy. Subnormal numbers, which slow every product down, are rounded away."""
    single: Any = np.add(matrix, 1e-12, dtype=np.float32)
    single -= np.float32(1e-12)
    return single


def in_memory(gram: Gram, most_rows: float = np.inf) -> Gram:
    """K as a factor if it has a thin one; else whole, up to `most_rows`."""
    may_pay = len(gram) > (500 if gram.feature_count < len(gram) else 1200)
    factor = low_rank(gram, thin_rank(len(gram))) if may_pay else None
    return factor or (DenseGram(gram.whole()) if len(gram) <= most_rows else gram)


def thin_rank(rows: int) -> int:
    """The most columns that a factor may have and still save time and fit in memory."""
    return int(min(rows // 4, 2000, memory_bytes() / 64 / rows))


def low_rank(gram: Gram, max_rank: int) -> FactorGram | None:
    """A factor that matches K to round-off, if there is one of at most `max_rank` columns."""
    factor, _, complete = pivoted_cholesky(gram, max_rank, give_up=True)
    return FactorGram(np.ascontiguousarray(factor)) if complete else None


def pivoted_cholesky(gram: Gram, max_rank: int, *, give_up: bool) -> tuple[Array, Indices, bool]:
    """Greedy L with K ~ L L', its pivots, and whether it matches K to round-off.

    With `give_up` it stops as soon as the residual falls too slowly to get there by `max_rank`.
    """
    tolerance = 4e-15
    size = len(gram)
    max_rank = min(max_rank, size)
    # Each row is measured against its own diagonal, or short rows would lose all their digits.
    diagonal = np.maximum(gram.magnitudes, 1e-300)
    residual = np.array(gram.diagonal)
    factor = np.empty((min(max_rank, 64), size))
    pivots: list[int] = []
    while True:
        rank = len(pivots)
        open_rows = residual > (tolerance + 2e-17 * rank) * diagonal
        pivot = int(np.argmax(residual * open_rows))
        complete = not open_rows[pivot]
        if complete or rank == max_rank:
            break
        if give_up and rank >= 32 and max_rank < size:
            # The logarithm of the residual falls ever more slowly, so this errs towards going on.
            fall = np.log(residual[pivot] / gram.diagonal.max())
            may_end = rank <= gram.feature_count <= max_rank
            if fall * max_rank / rank > np.log(tolerance) and not may_end:
                break
        check_deadline()
        if rank == len(factor):
            factor = np.vstack([factor, np.empty((min(rank, max_rank - rank), size))])
        column = gram.rows(np.array([pivot]))[0] - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = column / np.sqrt(residual[pivot])
        residual -= factor[rank] ** 2
        residual[pivot] = 0
        pivots.append(pivot)
    return factor[: len(pivots)].T, np.array(pivots, dtype=np.intp), complete


def checked_semidefinite(K: Array, name: str) -> Array:
    """K made symmetric. Refused if it is no Gram matrix, beyond its own round-off."""
    largest = np.abs(K).max()
    is_single = largest < 1e38 and np.array_equal(K.astype(np.float32), K)
    precision = float(np.finfo(np.float32 if is_single else np.float64).eps)
    skew = np.abs(K - K.T)
    if skew.max() > max(1e-10, 100 * precision) * largest:
        row, column = np.unravel_index(np.argmax(skew), K.shape)
        raise InputError(f"{name} is not symmetric: see row {row}, column {column}")
    K = (K + K.T) / 2
    allowance = len(K) * largest
    if largest == 0 or not lapack.dpotrf(K + 1e-14 * allowance * np.eye(len(K)))[1]:
        return K
    values, vectors = eigh(K)
    if values[0] < -max(1e-12, precision) * allowance:
        raise InputError(
            f"{name} is indefinite: its least eigenvalue is {values[0]:.3g} and its largest "
            f"{values[-1]:.3g}. The problem is only convex for a positive semidefinite kernel"
        )
    features = vectors * np.sqrt(values.clip(0))
    return features @ features.T
