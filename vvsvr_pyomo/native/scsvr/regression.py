"""SCSVR on given centers, as a penalised linear regression on their kernel columns."""

from dataclasses import dataclass

import numpy as np

from ..._util.arrays import Array
from ...problems.certificate import dual_point, feasible_dual, inner
from ...problems.form import Candidate, StandardForm
from ...problems.loss import row_norms


@dataclass(frozen=True, eq=False)
class Regression:
    """min tr(B' K B) + loss(Y - columns' B - b) + D penalty(B)."""

    form: StandardForm
    columns: Array
    K: Array

    def errors(self, coef: Array, bias: Array) -> Array:
        return self.form.Y - bias - self.columns.T @ coef

    def gap(self, candidate: Candidate) -> float:
        """The duality gap to first order, which needs no product with the whole of K."""
        form, B = self.form, candidate.coef
        errors = self.errors(B, candidate.bias)
        Z = feasible_dual(form, dual_point(form, candidate, errors))
        loss, penalty = form.total_loss(form.loss.excess(errors)), form.total_penalty(B)
        KB = self.K @ B
        objective = inner(B, KB) + loss + penalty
        gap = loss - inner(Z, errors) + form.loss.epsilon * np.abs(Z).sum()
        if form.loss.power == 2:
            gap += (Z**2 / (4 * form.cost)).sum()
        gradient = 2 * KB - self.columns @ Z
        if form.lasso:
            overshoot = max(row_norms(gradient, 2).max(initial=0) / form.D - 1, 0)
            gap += abs(penalty + inner(gradient, B)) + overshoot * (penalty + overshoot * objective)
        else:
            gap += ((gradient + 2 * form.D * B) ** 2).sum() / (4 * form.D)
        return abs(gap) / max(objective, 1e-300)
