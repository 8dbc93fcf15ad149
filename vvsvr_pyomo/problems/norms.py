"""Norms of the rows of a matrix, and its inner product with another."""

import math
from functools import cache

import numpy as np

from .._util.arrays import Array


def row_norms(matrix: Array, p: float) -> Array:
    """The p-norm of each row, as a column."""
    ones = _ones(matrix.shape[1])
    if p == 2:
        return np.sqrt(np.dot(matrix * matrix, ones))
    sizes = np.abs(matrix)
    if p == 1:
        return sizes @ ones
    largest = row_maxima(sizes)[:, None]
    if p == math.inf:
        return largest
    return largest * ((sizes / np.maximum(largest, 1e-300)) ** p @ ones) ** (1 / p)


@cache
def _ones(count: int) -> Array:
    return np.ones((count, 1))


def row_maxima(matrix: Array) -> Array:
    # NumPy reduces across long rows much faster than along short ones.
    return np.ascontiguousarray(matrix.T).max(axis=0)


def conjugate_exponent(p: float) -> float:
    """The q with 1/p + 1/q = 1."""
    return math.inf if p == 1 else 1.0 if p == math.inf else p / (p - 1)


def inner(A: Array, B: Array) -> float:
    """tr(A' B)."""
    return float(np.vdot(A.T, B.T) if A.flags.f_contiguous else np.vdot(A, B))
