"""SCSVR on given centers, as a penalised linear regression on their kernel columns."""

from dataclasses import dataclass

from ..._util.arrays import Array
from ...problems.certificate import dual_point, feasible_dual
from ...problems.form import Candidate, StandardForm
from ...problems.norms import inner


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
        loss, penalty = form.total_loss(form.loss.excess(errors)), form.penalty.value(B)
        KB = self.K @ B
        objective, pull = inner(B, KB) + loss + penalty, self.columns @ Z - 2 * KB
        t, conjugate = form.penalty.conjugate(pull)
        gap = loss + form.loss.conjugate(Z, form.cost) - inner(Z, errors)
        gap += abs(penalty + conjugate - inner(pull, B)) + (1 / t - 1) * (
            penalty + (1 / t - 1) * objective
        )
        return abs(gap) / max(objective, 1e-300)
