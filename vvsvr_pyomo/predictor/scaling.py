"""The affine map between the user's units and the units in which a model is fitted."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Mask

# A value is grossly off if it is this many times as far from the median as 95% of the rows are.
GROSS = 30
USUAL_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Scaling:
    """standard = (user - offset) / scale, column by column."""

    offset: Array
    scale: Array

    @classmethod
    def identity(cls, width: int) -> Scaling:
        return cls(np.zeros(width), np.ones(width))

    @classmethod
    def standardizing(cls, values: Array, weights: Array, robust: bool = True) -> Scaling:
        """To weighted mean 0 and variance 1. A constant column keeps its scale."""
        mean, deviation = moments(values, weights, robust)
        return cls(mean, np.where(deviation > 0, deviation, 1.0))

    def then(self, second: Scaling) -> Scaling:
        """The map that applies this one first."""
        return Scaling(self.offset + self.scale * second.offset, self.scale * second.scale)

    @property
    def is_identity(self) -> bool:
        return not self.offset.any() and bool((self.scale == 1).all())

    def to_standard(self, values: Array) -> Array:
        return values if self.is_identity else (values - self.offset) / self.scale

    def to_user(self, values: Array) -> Array:
        return values if self.is_identity else values * self.scale + self.offset


def moments(values: Array, weights: Array, robust: bool = True) -> tuple[Array, Array]:
    """Each column's weighted mean and standard deviation, without values that are grossly off.

    One mistyped value would otherwise shrink its whole column to nothing.
    """
    shares = weights / weights.sum()
    mean = values[0] + shares @ (values - values[0])
    deviation = np.sqrt(shares @ (values - mean) ** 2)
    gross = gross_values(values, weights) & robust
    for column in np.flatnonzero(gross.any(axis=0)):
        usual, own = values[~gross[:, column], column], weights[~gross[:, column]]
        mean[column] = np.average(usual, weights=own)
        deviation[column] = np.sqrt(np.average((usual - mean[column]) ** 2, weights=own))
    return mean, np.where(deviation > 1e-15 * np.abs(mean), deviation, 0.0)


def gross_values(values: Array, weights: Array) -> Mask:
    """Where a value is far beyond the rest of its column, as a code such as -99999 is."""
    gross, shares = np.zeros(values.shape, bool), weights / weights.sum()
    sizes = np.abs(np.asfortranarray(values) - shares @ values)
    # Only a column that is crowded around its mean can have any; this spares sorting the others.
    crowded = shares @ (sizes <= sizes.max(axis=0) / 4) >= USUAL_SHARE - 1e-9
    for column in np.flatnonzero(crowded):
        distances = np.abs(values[:, column] - _quantile(values[:, column], shares, 0.5))
        if usual := _quantile(distances, shares, USUAL_SHARE):
            gross[:, column] = distances > GROSS * usual
    return gross


def _quantile(values: Array, shares: Array, level: float) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(shares[order]), level - 1e-9)]])
