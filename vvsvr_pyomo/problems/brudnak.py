"""The problems of Brudnak, "Vector-Valued Support Vector Regression"."""

import math
from dataclasses import dataclass
from typing import Any

from .._util.arrays import as_number
from .base import Problem
from .form import StandardForm
from .loss import LinearLoss


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class VVSVRProblem(Problem):
    """min 1/2 tr(W W') + C sum_i w_i max(0, |e_i|_p - epsilon), for 1 <= p <= inf."""

    p: float = 2.0

    def _check_parameters(self) -> None:
        infinite = isinstance(self.p, str | float) and self.p in ("inf", math.inf)
        self._set(p=math.inf if infinite else as_number(self.p, "p", least=1))

    def _standard_form(self, **shared: Any) -> StandardForm:
        loss = LinearLoss(self.epsilon, self.p, entrywise=self.n_outputs == 1)
        return StandardForm("vector", loss=loss, **shared)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AggregatedSVRProblem(Problem):
    """min 1/2 tr(W W') + C sum_ij w_i max(0, |e_ij| - epsilon): one classic SVR per output."""

    def _standard_form(self, **shared: Any) -> StandardForm:
        return StandardForm("aggregated", loss=LinearLoss(self.epsilon), **shared)
