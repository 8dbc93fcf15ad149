"""Solve SCSVR on given centers, by Newton steps on the loss that keep the penalty exact.

Each step minimises a quadratic plus the penalty: a linear system for l2, and for l1 a (group)
lasso, which has the shape of a 2-norm dual without bounds or bias. The absolute loss is smoothed
by proximal iterations on its multipliers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import svd

from ..arrays import Array
from ..gram import DenseGram, FactorGram
from ..problems.certificate import feasible_dual, inner, squared_loss_gradient
from ..problems.form import Candidate, StandardForm
from ..problems.loss import Loss, row_norms
from .dense import add_to_diagonal, cholesky, cholesky_solve
from .dual import ROUGH_GAP, held
from .effort import Effort
from .newton import Newton, best_iterate, line_search
from .prox import Prox
import os
SL=.1

def solve_sparse(form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
    """`form` must be normalised, with D > 0."""
    if start is None:
        start = Candidate(np.zeros(form.Y.shape), np.average(form.Y, 0, form.weights))
    gram = form.gram if form.lasso else held(form.gram)
    if not form.lasso and isinstance(gram, FactorGram):
        # The optimum lies in the range of K, so its eigenvectors are a basis.
        basis, singular, _ = svd(gram.L, full_matrices=False)
        regression = _Regression(form, (basis * singular**2).T, np.diag(singular**2))
        found = regression.solve(replace(start, coef=basis.T @ start.coef), effort)
        return replace(found, coef=basis @ found.coef)
    centers = form.centers
    columns = gram.rows(centers)
    regression = _Regression(form, columns, columns[:, centers])
    found = regression.solve(replace(start, coef=start.coef[centers]), effort)
    coef = np.zeros(form.Y.shape)
    coef[centers] = found.coef
    return replace(found, coef=coef)


@dataclass(frozen=True, eq=False)
class _Regression:
    """min tr(B' K B) + loss(Y - columns' B - b) + D penalty(B)."""

    form: StandardForm
    columns: Array
    K: Array

    def solve(self, start: Candidate, effort: Effort) -> Candidate:
        if effort.rough:
            effort = replace(effort, enough=ROUGH_GAP, target=ROUGH_GAP)
        return best_iterate(self._iterates(start, effort), self._gap, start, effort)

    def _errors(self, coef: Array, bias: Array) -> Array:
        return self.form.Y - bias - self.columns.T @ coef

    def _gap(self, candidate: Candidate) -> float:
        """The duality gap to first order, which needs no product with the whole of K."""
        form, B = self.form, candidate.coef
        errors = self._errors(B, candidate.bias)
        Z = candidate.multipliers
        Z = feasible_dual(form, squared_loss_gradient(form, errors) if Z is None else Z)
        loss, penalty = form.total_loss(form.loss.excess(errors)), form.total_penalty(B)
        KB = self.K @ B
        objective = inner(B, KB) + loss + penalty
        gap = loss - inner(Z, errors) + form.loss.epsilon * np.abs(Z).sum()
        if form.loss.power == 2:
            gap += (Z**2 / (4 * form.cost)).sum()
        gradient = 2 * KB - self.columns @ Z
        if form.lasso:
            overshoot = max(row_norms(gradient, 2).max() / form.D - 1, 0)
            gap += abs(penalty + inner(gradient, B)) + overshoot * (penalty + overshoot * objective)
        else:
            gap += ((gradient + 2 * form.D * B) ** 2).sum() / (4 * form.D)
        return abs(gap) / max(objective, 1e-300)

    def _iterates(self, start: Candidate, effort: Effort) -> Iterator[Candidate | None]:
        form = self.form
        prox, smooth = Prox(form.loss, form.cost), form.loss.power == 2
        B, bias = start.coef, start.bias
        center = np.zeros(form.Y.shape) if start.multipliers is None else start.multipliers
        # A squared loss needs no smoothing: with this sigma the prox is its gradient.
        sigma = form.cost.max() * (1e16 if smooth else 1e3 if center.any() else 1)
        while True:
            T = center + sigma * self._errors(B, bias)
            Z, jacobian = prox(T, sigma)
            for steps in range(1, 31):
                curvature = sigma * jacobian().diagonal[:, 0]
                target, d = self._model_minimum(B, Z, curvature, effort)
                dB = target - B
                dF, KdB = self.columns.T @ dB + d, self.K @ dB
                fixed, growth = 2 * inner(B, KdB), 2 * inner(dB, KdB)
                if form.lasso:
                    fixed += form.D * (row_norms(target, 2) - row_norms(B, 2)).sum()
                else:
                    fixed += 2 * form.D * inner(B, dB)
                    growth += 2 * form.D * inner(dB, dB)
                decrement, predicted = inner(Z, dF) - fixed, Z - curvature[:, None] * dF
                t, (Z, jacobian) = line_search(prox, T, sigma, dF, fixed, growth, decrement)
                B, bias, T = target if t == 1 else B + t * dB, bias + t * d, T - t * sigma * dF
                if os.environ.get("DBG"): print(f" sp sigma {sigma:.1e} t {t:.3f} dec {decrement:.2e} nz {np.count_nonzero(B)}")
                miss, moved = Z - predicted, Z - center
                if t == 1 and (smooth or inner(miss, miss) <= 1e-2 * inner(moved, moved)):
                    break
                yield None
            yield Candidate(B, bias, None if smooth else predicted)
            if not smooth:
                center = Z
                sigma = min(sigma * (5 if steps <= 6 else 2 if steps < 30 else 0.1), 1e6 * form.cost.max())

    def _model_minimum(
        self, B: Array, Z: Array, curvature: Array, effort: Effort
    ) -> tuple[Array, Array]:
        """The coefficients and the bias step that minimise the loss's quadratic model at B."""
        form = self.form
        damping = 1e-9 * form.cost.mean()
        total = curvature.sum() + damping
        mean = self.columns @ curvature / total
        rows = curvature.nonzero()[0]
        centred = self.columns if len(rows) == form.n_rows else self.columns[:, rows]
        centred = centred - mean[:, None]
        centred *= np.sqrt(curvature[rows] / 2)
        Q = centred @ centred.T + self.K + damping / 2 * np.outer(mean, mean)
        imbalance = Z.sum(axis=0)
        descent = (self.columns @ Z - np.outer(mean, imbalance)) / 2 - self.K @ B
        if form.lasso:
            target = _lasso(Q, Q @ B + descent, form.D / 2, B, effort)
        else:
            ridge = form.D + 1e-15 * Q.trace()
            target = B + cholesky_solve(cholesky(add_to_diagonal(Q, ridge)), descent - form.D * B)
        return target, imbalance / total - mean @ (target - B)


def _lasso(Q: Array, c: Array, weight: float, start: Array, effort: Effort) -> Array:
    """argmin 1/2 tr(B' Q B) - tr(c' B) + weight sum_i |B_i|_2."""

    def violation(candidate: Candidate) -> float:
        B = candidate.coef
        pull, norms = (c - Q @ B) / weight, row_norms(B, 2)
        return float((row_norms(pull - B / np.maximum(norms, 1e-300), 2) - (norms == 0)).max())

    prox = Prox(Loss(weight, entrywise=c.shape[1] == 1), np.full((len(Q), 1), np.inf))
    first = Candidate(start, np.zeros(c.shape[1]))
    sigma = SL * max(np.abs(start).max(), 0.1) / weight
    iterates = Newton(DenseGram(Q), c, prox, with_bias=False).iterates(first, sigma)
    inner_effort = replace(effort, target=effort.target / 2, enough=effort.enough / 2, steps=2000)
    return best_iterate(iterates, violation, first, inner_effort).coef
