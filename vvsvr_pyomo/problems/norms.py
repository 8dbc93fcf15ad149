"""Norms of the rows of a matrix, and its inner product with another."""

import math

import numpy as np

from .._util.arrays import Array


def row_norms(matrix: Array, p: float) -> Array:
    """The p-norm of each row, as a column."""
    if p == 2:
        return np.sqrt(np.einsum("ij,ij->i", matrix, matrix))[:, None]
    sizes = np.abs(matrix)
    ones = np.ones((matrix.shape[1], 1))
    if p == 1:
        return sizes @ ones
    # NumPy reduces across long rows much faster than along short ones.
    largest = np.ascontiguousarray(sizes.T).max(axis=0)[:, None]
    if p == math.inf:
        return largest
    return largest * ((sizes / np.maximum(largest, 1e-300)) ** p @ ones) ** (1 / p)


def conjugate_exponent(p: float) -> float:
    """The q with 1/p + 1/q = 1."""
    return math.inf if p == 1 else 1.0 if p == math.inf else p / (p - 1)


def inner(A: Array, B: Array) -> float:
    """tr(A' B)."""
    return float(np.vdot(A, B))
