"""Dense factorisations, called straight from LAPACK: SciPy's checks cost more than small ones."""

import numpy as np
from scipy.linalg import blas, lapack

from .._util.arrays import Array
from .._util.clock import check_deadline
from .._util.threads import THREADED_ENTRIES, blas_threads_for, worker_count

# Floating-point operations a second that one core cannot much exceed in double precision.
CORE_FLOPS = 6e10


def _check_time(flops: float) -> None:
    """LAPACK cannot be interrupted, so a call that would overrun the limit is not begun."""
    if flops > CORE_FLOPS / 10:
        check_deadline(flops / CORE_FLOPS / worker_count())


def cholesky(matrix: Array) -> Array:
    """The lower Cholesky factor of a symmetric matrix, in its place."""
    _check_time(len(matrix) ** 3 / 3)
    potrf = lapack.spotrf if matrix.dtype == np.float32 else lapack.dpotrf
    with blas_threads_for(matrix.size):
        factor, failed = potrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("round-off has made a matrix indefinite")
    return factor


def cholesky_solve(factor: Array, rhs: Array) -> Array:
    return lapack.dpotrs(factor, rhs, lower=True)[0] if len(factor) else rhs


def substituted(factor: Array, vector: Array) -> Array:
    """`cholesky_solve` for one vector, without LAPACK's packing of the factor."""
    trsv = blas.strsv if factor.dtype == np.float32 else blas.dtrsv
    return trsv(factor, trsv(factor, vector, lower=True), lower=True, trans=1)


def cholesky_inverse(factor: Array, overwrite: bool = False) -> Array:
    if len(factor) < 150:
        half = lapack.dtrtri(factor, lower=True)[0]
        return (half.T @ half).astype(factor.dtype, copy=False)
    _check_time(2 * len(factor) ** 3 / 3)
    potri = lapack.spotri if factor.dtype == np.float32 else lapack.dpotri
    with blas_threads_for(factor.size):
        inverse = potri(factor, lower=True, overwrite_c=overwrite)[0]
    return _mirrored(inverse)


def _mirrored(lower: Array) -> Array:
    """LAPACK fills one triangle; mirror it in strips, which stay in the cache."""
    for start in range(0, len(lower), 128):
        strip = slice(start, start + 128)
        corner = lower[strip, strip]
        corner += corner.T
        corner.flat[:: len(corner) + 1] /= 2
        lower[strip, start + 128 :] = lower[start + 128 :, strip].T
    return lower.T


def add_to_diagonal(matrix: Array, values: float | Array) -> Array:
    np.einsum("ii->i", matrix)[:] += values
    return matrix


def symmetric_solve(matrix: Array, rhs: Array) -> Array:
    """For one that need not be definite."""
    _check_time(2 * len(matrix) ** 3 / 3)
    with blas_threads_for(matrix.size):
        *_, solution, failed = lapack.dgesv(matrix.T, rhs, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("round-off has made a matrix singular")
    return solution


def gram_product(matrix: Array) -> Array:
    """matrix @ matrix.T"""
    _check_time(len(matrix) * matrix.size)
    if matrix.size < THREADED_ENTRIES:
        return matrix @ matrix.T
    # With SciPy's threads, which the factorisation that follows would otherwise have to fight.
    syrk, by_rows = blas.get_blas_funcs("syrk", (matrix,)), matrix.flags.c_contiguous
    with blas_threads_for(matrix.size):
        return _mirrored(syrk(1.0, matrix.T if by_rows else matrix, trans=by_rows, lower=True))


def stacked_root(factor: Array, matrix: Array) -> Array:
    """The lower Cholesky factor of factor factor' + matrix' matrix, by QR."""
    size, stack = len(factor), np.hstack([matrix.T, factor]).T
    _check_time(2 * size * stack.size - 2 * size**3 / 3)
    with blas_threads_for(stack.size):
        return np.triu(lapack.dgeqrt(min(size, 96), stack, overwrite_a=True)[0][:size]).T
