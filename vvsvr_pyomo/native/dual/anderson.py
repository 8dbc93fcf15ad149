"""Anderson acceleration."""

import math

import numpy as np
from scipy.linalg import lapack

from ..._util.arrays import Array
from ..constants import ANDERSON_MEMORY


class Anderson:
    """Extrapolates a fixed-point iteration from its last few steps."""

    def __init__(self, size: int) -> None:
        self._images, self._residuals = np.zeros((2, ANDERSON_MEMORY, size), np.float32)
        self._products = np.eye(ANDERSON_MEMORY)
        self._pair = np.empty((2, size), np.float32)
        self._count = 0
        self._last: tuple[Array, Array, float] | None = None
        self._has_moved = False

    def map_moved(self) -> None:
        """The next step then says nothing of the map's slope. It can still be refused."""
        self._has_moved = True

    def __call__(self, image: Array, residual: Array) -> Array:
        """The next point, given the plain iteration's next point and its residual."""
        last, length = self._last, float(residual @ residual)
        has_moved, self._has_moved = self._has_moved, False
        if last is not None and self._count and length > 4 * last[2]:
            self._count, self._last = 0, None
            return last[0]
        self._last = (image, residual, length)
        if last is None or has_moved or not length:
            return image
        slot = self._count % ANDERSON_MEMORY
        self._count += 1
        used, pair, change = min(self._count, ANDERSON_MEMORY), self._pair, residual - last[1]
        # Unit vectors fit single precision, which halves the memory that each step reads.
        size, scale = math.sqrt(length), 1 / (math.sqrt(change @ change + 1e-10 * length) + 1e-300)
        self._images[slot] = (image - last[0]) * scale
        self._residuals[slot] = pair[0] = change * scale
        pair[1] = residual / size
        products, rhs = pair @ self._residuals[:used].T
        products[slot] += 1e-5
        self._products[slot, :used] = self._products[:used, slot] = products
        _, weights, failed = lapack.dposv(self._products[:used, :used], rhs)
        if failed:
            return image
        return image - size * (weights.astype(np.float32) @ self._images[:used]).astype(float)
