"""The affine map between the user's units and the units in which a model is fitted."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array


@dataclass(frozen=True, eq=False)
class Scaling:
    """standard = (user - offset) / scale, column by column."""

    offset: Array
    scale: Array

    @classmethod
    def identity(cls, width: int) -> "Scaling":
        return cls(np.zeros(width), np.ones(width))

    @classmethod
    def standardizing(cls, values: Array, weights: Array) -> "Scaling":
        """To weighted mean 0 and variance 1. A constant column keeps its scale."""
        shares = weights / weights.sum()
        mean = values[0] + shares @ (values - values[0])
        deviation = np.sqrt(shares @ (values - mean) ** 2)
        return cls(mean, np.where(deviation > 1e-15 * np.abs(mean), deviation, 1.0))

    @property
    def is_identity(self) -> bool:
        return not self.offset.any() and bool((self.scale == 1).all())

    def to_standard(self, values: Array) -> Array:
        return values if self.is_identity else (values - self.offset) / self.scale

    def to_user(self, values: Array) -> Array:
        return values if self.is_identity else values * self.scale + self.offset
