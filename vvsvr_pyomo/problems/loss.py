"""The loss max(0, |e|_p - epsilon) ** power, and the norms that it is made of."""

import math
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Loss:
    """`entrywise` gives each output its own tube; it is always so with one output.

    Norms come as a column, or as a matrix if entrywise, so that formulas broadcast for both.
    """

    epsilon: float
    p: float = 2.0
    power: int = 1
    entrywise: bool = True

    @property
    def q(self) -> float:
        """The conjugate exponent: 1/p + 1/q = 1."""
        return math.inf if self.p == 1 else 1.0 if self.p == math.inf else self.p / (self.p - 1)

    def norm(self, errors: Array) -> Array:
        return np.abs(errors) if self.entrywise else row_norms(errors, self.p)

    def dual_norm(self, coef: Array) -> Array:
        return np.abs(coef) if self.entrywise else row_norms(coef, self.q)

    def excess(self, errors: Array) -> Array:
        """How far each error lies outside the tube."""
        return np.maximum(self.norm(errors) - self.epsilon, 0)
