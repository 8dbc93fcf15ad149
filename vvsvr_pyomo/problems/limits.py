"""What a form has beside its data: hard limits as its last rows, and the balance that they join."""

from dataclasses import dataclass, field

import numpy as np

from .._util.arrays import Array, Indices, Interval, Mask

# A limit counts as met if it is missed by less than this share of its margin.
MET = 0.01


@dataclass(frozen=True, eq=False)
class Limits:
    """Row a demands Y_aj - (K G)_aj - shares_a b_j <= 0, for its one output j = outputs_a.

    So its coefficient is at least zero, has no upper bound, and is zero for the other outputs.
    `margins` are how much more the rows ask than the user did.
    """

    outputs: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    shares: Array = field(default_factory=lambda: np.zeros(0))
    margins: Array = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.outputs)

    def __getitem__(self, places: Indices) -> Limits:
        return Limits(self.outputs[places], self.shares[places], self.margins[places])

    def cells(self, width: int) -> Mask:
        return self.outputs[:, None] == np.arange(width)

    def own(self, matrix: Array) -> Array:
        """Each limit's entry, of a matrix that ends in their rows."""
        return matrix[np.arange(len(matrix) - len(self), len(matrix)), self.outputs]

    def shortfall(self, errors: Array, Z: Array, objective: float) -> float:
        """What the limits that are not met add to a relative gap."""
        beyond = np.maximum(self.own(errors), 0)
        missed = np.maximum(beyond / self.margins - MET, 0).max(initial=0)
        return float(missed + beyond @ self.own(Z) / objective)

    def bias_range(self, biased_errors: Array) -> Interval:
        """The biases that meet the limits, given Y - K G."""
        cells, own = self.cells(biased_errors.shape[1]), self.own(biased_errors)[:, None]
        low = np.where(cells & (self.shares > 0)[:, None], own, -np.inf)
        high = np.where(cells & (self.shares < 0)[:, None], -own, np.inf)
        return low.max(axis=0, initial=-np.inf), high.min(axis=0, initial=np.inf)


@dataclass(frozen=True, eq=False)
class HeldRows:
    """Rows that were taken out of a form at fixed coefficients; its Y has lost their fit.

    `total` is their coefficients' sum, and `objective` about that of the whole form.
    """

    total: Array
    objective: float


@dataclass(frozen=True, eq=False)
class Balance:
    """The dual's equation held + sum_i shares_i G_i = 0. Row i has `shares_i` times the bias."""

    shares: Array
    is_plain: bool = True  # every share is 1
    held: Array | float = 0.0

    @classmethod
    def of(cls, rows: int, limits: Limits | None = None, held: Array | float = 0.0) -> Balance:
        shares = np.ones(rows)
        if limits:
            shares[-len(limits) :] = limits.shares
        return cls(shares, not limits, held)

    def excess(self, G: Array) -> Array:
        return self.shares @ G + self.held

    def spread(self, bias: Array) -> Array:
        """The bias in each row, or what broadcasts to that."""
        return bias if self.is_plain else self.shares[:, None] * bias
