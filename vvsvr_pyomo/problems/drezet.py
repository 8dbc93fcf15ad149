"""The problems of Drezet and Harrison, "An Efficient Formulation of Sparsity Controlled
Support Vector Regression"."""

from dataclasses import dataclass
from typing import Any

from .._util.arrays import as_number, check_choice
from ..errors import InputError
from .base import Problem
from .form import StandardForm
from .loss import LinearLoss, Loss, SquaredLoss
from .penalty import L1Penalty, L2Penalty

LOSSES: dict[str, type[Loss]] = {"squared": SquaredLoss, "absolute": LinearLoss}
PENALTIES = {"l1": L1Penalty, "l2": L2Penalty}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SquaredSVRProblem(Problem):
    """min |w|^2 + C sum_i w_i max(0, |e_i| - epsilon)^2, for one output."""

    def _check_parameters(self) -> None:
        if self.n_outputs > 1:
            raise InputError(
                f"SquaredSVRProblem takes one output, and Y has {self.n_outputs}; "
                "for several use VVSVRProblem or SCSVRProblem"
            )

    def _standard_form(self, **shared: Any) -> StandardForm:
        return StandardForm("squared", loss=SquaredLoss(self.epsilon), h=1.0, **shared)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SCSVRProblem(Problem):
    """min beta' K beta + C sum_i w_i max(0, |e_i| - epsilon)^n + D penalty(beta).

    `loss` is "squared" (n = 2) or "absolute" (n = 1). `penalty` is "l1" (the sum of the 2-norms
    of the rows of beta) or "l2" (the sum of squares). Several outputs need the squared loss, the
    l1 penalty and epsilon = 0.
    """

    _has_balance = False

    epsilon: float = 0.0
    D: float = 1.0
    loss: str = "squared"
    penalty: str = "l1"

    def _check_parameters(self) -> None:
        self._set(D=as_number(self.D, "D"))
        check_choice(self.loss, "loss", [*LOSSES])
        check_choice(self.penalty, "penalty", [*PENALTIES])
        if self.n_outputs > 1 and (self.epsilon, self.loss, self.penalty) != (0, "squared", "l1"):
            raise InputError(
                'SCSVR with several outputs is defined for epsilon=0, loss="squared" and '
                f'penalty="l1" only, and Y has {self.n_outputs}; fit one output at a time, '
                "or use VVSVRProblem"
            )

    def _standard_form(self, **shared: Any) -> StandardForm:
        loss, penalty = LOSSES[self.loss](self.epsilon), PENALTIES[self.penalty](self.D)
        return StandardForm("sparse", loss=loss, h=1.0, penalty=penalty, balanced=False, **shared)
