"""Maps V -> (K + rho I)^-1 V, to a few digits, for each way of holding K."""

from collections.abc import Callable

import numpy as np

from ..._util.arrays import Array
from ..._util.products import thin_product
from ...kernels.gram import FactorGram, Gram, in_single_precision
from ...kernels.sketch import Sketch
from .. import constants as tuned
from ..linalg import (
    add_to_diagonal,
    cholesky,
    cholesky_inverse,
    cholesky_solve,
    gram_product,
    substituted,
)

Inverse = Callable[[Array], Array]

STRIP = 2048  # rows of a factor that are scaled at a time


def precision_for(gram: Gram, rho: float) -> type:
    is_mild = gram.diagonal.sum() < tuned.SINGLE_PRECISION_CONDITION * rho < 1e20
    return np.float32 if is_mild else np.float64


def least_shift(gram: Gram) -> float:
    """The rho below which round-off swamps the inverse of a sketch."""
    if isinstance(gram, Sketch) and gram.L.dtype == np.float32:
        return float(gram.diagonal.sum()) / (10 * tuned.SINGLE_PRECISION_CONDITION)
    return 0.0


def shifted_inverse(gram: Gram, rho: float | Array, outputs: int) -> Inverse:
    """For a sketch or a factor, `rho` may be a column. The answers are stored by columns."""
    least = float(np.min(rho))
    if isinstance(gram, Sketch):
        return _by_woodbury(gram.L, gram.rest[:, None] + rho)
    if isinstance(gram, FactorGram):
        tails = np.cumsum(np.einsum("ij,ij->j", gram.L, gram.L)[::-1])
        L = gram.L[:, : max(np.count_nonzero(tails > 0.05 * least), 1)]
        return _by_woodbury(L.astype(precision_for(gram, least)), rho * np.ones((len(L), 1)))
    precision, K = precision_for(gram, least), gram.whole()
    try:
        copy = in_single_precision(K) if precision is np.float32 else K.copy()
        factor = cholesky(add_to_diagonal(copy, rho))
    except np.linalg.LinAlgError:
        precision, factor = np.float64, cholesky(add_to_diagonal(K.copy(), rho))
    if outputs == 1:  # substitution is then nearly as quick, and saves two thirds of the set-up
        return lambda V: substituted(factor, V[:, 0].astype(precision)).astype(float)[:, None]
    inverse = cholesky_inverse(factor, overwrite=True)
    return lambda V: thin_product(inverse, V.astype(precision)).astype(float, order="F")


def _by_woodbury(L: Array, diagonal: Array) -> Inverse:
    """For L L' + diag(diagonal)."""
    core, weights = np.eye(L.shape[1]), (diagonal**-0.5).astype(L.dtype)
    for start in range(0, len(L), STRIP):
        core += gram_product((L[start : start + STRIP] * weights[start : start + STRIP]).T)
    try:
        factor = cholesky(core)
    except np.linalg.LinAlgError:
        if L.dtype == np.float64:
            raise
        return _by_woodbury(L.astype(float), diagonal)

    def solve(V: Array) -> Array:
        pulled = cholesky_solve(factor, thin_product(L.T, (V / diagonal).astype(L.dtype)))
        return (V - thin_product(L, pulled.astype(L.dtype)).astype(float, order="F")) / diagonal

    return solve
