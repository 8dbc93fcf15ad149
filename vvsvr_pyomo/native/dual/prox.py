"""A loss's prox at given costs, which is all that the dual's algorithms see of the loss."""

from dataclasses import dataclass

from ..._util.arrays import Array
from ...problems.loss import Loss
from ...problems.prox import ProxResult, Step


@dataclass(frozen=True, eq=False)
class Prox:
    loss: Loss
    cost: Array

    def __call__(self, T: Array, step: Step) -> ProxResult:
        return self.loss.prox(T, step, self.cost)
