"""A large matrix times a few columns, which general BLAS routines do at a third of their speed."""

import numpy as np
from scipy.linalg import blas

from .arrays import Array
from .threads import in_threads, worker_count

# BLAS first copies a matrix into a layout of its own, unless the product has fewer terms than this.
UNPACKED_TERMS = 9e5
# From this many entries on, threads share the rows.
SHARED_ENTRIES = 3e6


def thin_product(matrix: Array, V: Array) -> Array:
    """matrix @ V"""
    if matrix.size * V.shape[1] < UNPACKED_TERMS:
        return matrix @ V
    V = np.asfortranarray(V)
    step = int(min(32, UNPACKED_TERMS / V.size))

    def of_rows(part: Array) -> Array:
        if V.shape[1] == 1 or step < 4 or not part.flags.c_contiguous:
            return (V.T @ part.T).T
        whole = len(part) // step * step
        blocks = part[:whole].reshape(-1, step, part.shape[1]) @ V
        return np.vstack([blocks.reshape(whole, V.shape[1]), part[whole:] @ V])

    if matrix.size < SHARED_ENTRIES:
        return of_rows(matrix)
    return np.vstack(list(in_threads(of_rows, np.array_split(matrix, worker_count()))))


def symmetric_product(matrix: Array, V: Array) -> Array:
    """matrix @ V. With one column it reads only a triangle."""
    if V.shape[1] > 1 or not 2e6 < matrix.nbytes < 16 * SHARED_ENTRIES:
        return thin_product(matrix, V)
    symv = blas.ssymv if matrix.dtype == np.float32 else blas.dsymv
    return symv(1.0, matrix.T, V[:, 0], lower=True)[:, None]
