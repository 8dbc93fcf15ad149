"""SCSVR's penalties on the coefficients B, whose weight is D.

`pull` is minus the gradient of the rest of the objective, which the penalty must balance.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._util.arrays import Array
from .norms import inner, row_norms


@dataclass(frozen=True)
class Penalty:
    """Base of the penalties, and by itself none."""

    power: ClassVar[int] = 1  # scaling B by s scales the penalty by s ** power

    D: float = 0.0

    @property
    def selects_rows(self) -> bool:
        """Whether the penalty, and not the tube, decides which rows are support vectors."""
        return False

    def size(self, coef: Array) -> float:
        """The penalty for D = 1."""
        return 0.0

    def value(self, coef: Array) -> float:
        return self.D and self.D * self.size(coef)

    def conjugate(self, pull: Array) -> tuple[float, float]:
        """The largest t <= 1 at which max over B of <t pull, B> - value(B) is finite, and that."""
        return 0.0, 0.0

    def violations(self, coef: Array, pull: Array) -> Array:
        """How far each row's pull is from being a subgradient, as a column."""
        return row_norms(pull, 2)


class L1Penalty(Penalty):
    """D sum_i |B_i|_2"""

    @property
    def selects_rows(self) -> bool:
        return self.D > 0

    def size(self, coef: Array) -> float:
        return float(row_norms(coef, 2).sum())

    def conjugate(self, pull: Array) -> tuple[float, float]:
        return self.D and self.D / row_norms(pull, 2).max(initial=self.D), 0.0

    def violations(self, coef: Array, pull: Array) -> Array:
        sizes = row_norms(coef, 2)
        misses = row_norms(pull - self.D * coef / np.maximum(sizes, 1e-300), 2)
        return np.maximum(misses - self.D * (sizes == 0), 0)


class L2Penalty(Penalty):
    """D sum_ij B_ij^2"""

    power = 2

    def size(self, coef: Array) -> float:
        return inner(coef, coef)

    def conjugate(self, pull: Array) -> tuple[float, float]:
        return (1.0, inner(pull, pull) / (4 * self.D)) if self.D else (0.0, 0.0)

    def violations(self, coef: Array, pull: Array) -> Array:
        return row_norms(pull - 2 * self.D * coef, 2)
