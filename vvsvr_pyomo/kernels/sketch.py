"""An approximation of K that is cheap to multiply by and to invert: a factor plus a diagonal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from .._util.arrays import Array, Indices
from .._util.clock import check_deadline
from .._util.products import thin_product
from .._util.threads import blas_threads_for
from .gram import Gram

LEAST_BLOCK, LARGEST_BLOCK = 32, 256
# The error of a sketch seldom falls faster than this power of its rank.
FASTEST_DECAY = 3


@dataclass(frozen=True, eq=False)
class Sketch(Gram):
    """L L' + diag(rest). `error` estimates the largest eigenvalue of what that leaves out."""

    L: Array
    rest: Array
    error: float

    def __len__(self) -> int:
        return len(self.L)

    @cached_property
    def diagonal(self) -> Array:
        return np.einsum("ij,ij->i", self.L, self.L) + self.rest

    def rows(self, rows: Indices) -> Array:
        values = (self.L[rows] @ self.L.T).astype(float)
        values[np.arange(len(rows)), rows] += self.rest[rows]
        return values

    def subset(self, rows: Indices) -> Gram:
        return Sketch(self.L[rows], self.rest[rows], self.error)

    def scaled(self, factor: float) -> Gram:
        return Sketch(factor**0.5 * self.L, factor * self.rest, factor * self.error)

    def times(self, V: Array) -> Array:
        weights = thin_product(self.L.T, V.astype(self.L.dtype))
        return thin_product(self.L, weights) + self.rest[:, None] * V


def sketched(
    gram: Gram, error: float, max_rank: int, precision: type, give_up: bool = False
) -> Sketch:
    """Randomly pivoted Cholesky in blocks, until `error` or `max_rank` is reached.

    With `give_up` it stops as soon as `max_rank` is clearly too small.
    """
    size, random = len(gram), np.random.default_rng(0)
    L: Array = np.empty((max_rank, size), precision)  # pages that are never written cost nothing
    rest, rank, left = np.array(gram.diagonal), 0, np.inf
    noise = 100 * np.finfo(precision).eps * gram.magnitudes
    while rank < max_rank and left > error:
        if give_up and rank and left * (rank / max_rank) ** FASTEST_DECAY > error:
            break
        check_deadline()
        chances = rest * (rest > noise) / random.exponential(size=size)
        count = min(max(rank // 3, LEAST_BLOCK), LARGEST_BLOCK, max_rank - rank)
        pivots = np.argpartition(-chances, count)[:count]
        if not len(pivots := pivots[chances[pivots] > 0]):
            left = 0
            break
        rows: Array = gram.rows(pivots).astype(precision, copy=False)
        with blas_threads_for(size * (rank + count) * count / 30):
            rows -= L[:rank, pivots].T @ L[:rank]
            block = _whitening(rows[:, pivots], noise[pivots].max()).astype(precision) @ rows
            L[rank : rank + len(block)] = block
            rest = (rest - np.einsum("ij,ij->j", block, block)).clip(0)
            rest[pivots] = 0
            # A row far from all others is modelled exactly by the diagonal, so it is no error.
            block[:, pivots] = 0
            left = float(np.linalg.eigvalsh(block @ block.T).max(initial=0))
        rank += len(block)
    return Sketch(L[:rank].T, rest, left)


def _whitening(corner: Array, noise: float) -> Array:
    """W with W corner W' = I, on as many rows as rise above the noise."""
    factor, order, rank, _ = lapack.dpstrf(corner, tol=noise, lower=True)
    whitening = np.zeros((rank, len(corner)))
    if rank:
        whitening[:, order[:rank] - 1] = np.tril(lapack.dtrtri(factor[:rank, :rank], lower=True)[0])
    return whitening
