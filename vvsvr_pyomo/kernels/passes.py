"""One pass over a kernel's matrix of points with themselves, which evaluates half of it."""

from collections.abc import Callable

import numpy as np

from .._util.arrays import Array, nonzero_rows
from .._util.clock import check_deadline
from .._util.threads import in_threads, one_blas_thread
from .base import Evaluator

# A tile of kernel values stays in the processor's cache while it serves both of its triangles.
TILE_ROWS, TILE_BYTES = 256, 2048


def symmetric_pass(
    against: Callable[[Array], Evaluator], points: Array, V: Array, threaded: bool
) -> Array:
    """K V. The tiles are multiplied in the precision of V."""
    used = nonzero_rows(V)
    order = np.append(used, np.delete(np.arange(len(V)), used))
    points, V, width = points[order], V[used], TILE_BYTES // V.itemsize

    def strip(first: int) -> Array:
        """What the centers from `first` on, and their mirror images, add to the later rows."""
        last = min(first + width, len(used))
        evaluate, own = against(points[first:last]), V[first:last]
        added = np.empty((len(points) - first, V.shape[1]))
        for low, high in ((first, last), (last, len(used)), (len(used), len(points))):
            for start in range(low, high, TILE_ROWS):
                stop = min(start + TILE_ROWS, high)
                values = evaluate(points[start:stop]).astype(V.dtype, copy=False)
                added[start - first : stop - first] = values @ own
                if last <= start < len(used):
                    added[: last - first] += (V[start:stop].T @ values).T
        return added

    product, firsts = np.zeros((len(points), V.shape[1])), range(0, len(used), width)
    with one_blas_thread():
        for first, added in zip(firsts, (in_threads if threaded else map)(strip, firsts)):
            check_deadline()
            product[first:] += added
    product[order] = product.copy()
    return product
