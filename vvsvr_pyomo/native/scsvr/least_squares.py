"""SCSVR with a squared loss: Newton steps on the loss that keep the penalty exact.

Each step minimises a quadratic plus the penalty. For l2 that is a linear system. For l1 it is a
(group) lasso. Without a tube one step solves the problem, and further ones only remove round-off.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from ..._util.arrays import Array
from ...kernels.gram import DenseGram, pivoted_cholesky
from ...problems.form import Candidate
from ...problems.loss import Prox
from ...problems.norms import inner, row_norms
from ..constants import LEAST_PROGRESS, MAX_ACTIVE_SET, REFINEMENTS
from ..dual.newton import best_iterate, line_search
from ..linalg import add_to_diagonal, cholesky, cholesky_solve, gram_product
from ..subsolver import Goal
from .lasso import exact_lasso, lasso, support_step
from .regression import Regression


def solve_least_squares(
    regression: Regression, start: Candidate, goal: Goal, damped: bool = False
) -> Candidate:
    """`damped` keeps the steps downhill where round-off has made the Hessian indefinite."""
    if goal.rough_gap:
        goal = replace(goal, gap=goal.rough_gap, target=goal.rough_gap)
    return best_iterate(_iterates(regression, start, goal, damped), regression.gap, start, goal)


def _iterates(
    regression: Regression, start: Candidate, goal: Goal, damped: bool
) -> Iterator[Candidate | None]:
    form, B, bias = regression.form, start.coef, start.bias
    model: _Model | None = None
    is_large_lasso = form.penalty.selects_rows and len(B) > MAX_ACTIVE_SET and not damped
    for _ in count() if form.loss.epsilon else range(1 if is_large_lasso else REFINEMENTS):
        errors = regression.errors(B, bias)
        Z = form.loss.gradient(errors, form.cost)
        curvature = 2 * form.cost[:, 0] * (np.abs(errors[:, 0]) >= form.loss.epsilon)
        if model is None or not np.array_equal(curvature, model.curvature):
            model = _Model(regression, curvature, damped)
        target, d = model.minimum(B, Z, goal)
        t = _step_length(regression, B, target, d, errors, Z) if form.loss.epsilon else 1
        B, bias = target if t == 1 else B + t * (target - B), bias + t * d
        if not form.penalty.selects_rows:
            yield Candidate(B, bias)
        else:
            yield model.with_multipliers(Candidate(B, bias), goal.gap) if t == 1 else None


class _Model:
    """The loss as a quadratic with this curvature by row. The bias is eliminated."""

    def __init__(self, regression: Regression, curvature: Array, damped: bool) -> None:
        self._regression, self.curvature, columns = regression, curvature, regression.columns
        # With every row inside the tube the bias has no curvature of its own.
        damping = 1e-12 * regression.form.cost.mean()
        self._total = curvature.sum() + damping
        self._mean = mean = columns @ curvature / self._total
        self._rows = rows = curvature.nonzero()[0]
        self._centred = (columns if len(rows) == len(curvature) else columns[:, rows]) - mean[
            :, None
        ]
        self._centred *= np.sqrt(curvature[rows] / 2)
        self._Q = gram_product(self._centred) + regression.K + damping / 2 * np.outer(mean, mean)
        if damped:
            add_to_diagonal(self._Q, 1e-15 * len(mean) ** 0.5 * self._Q.diagonal())

    def _descent(self, B: Array, Z: Array) -> Array:
        """Minus half the gradient, without the penalty's."""
        pull = self._regression.columns @ Z - np.outer(self._mean, Z.sum(axis=0))
        return pull / 2 - self._regression.K @ B

    def _bias_step(self, dB: Array, Z: Array) -> Array:
        return Z.sum(axis=0) / self._total - self._mean @ dB

    def minimum(self, B: Array, Z: Array, goal: Goal) -> tuple[Array, Array]:
        """The coefficients and the bias step, from a point B where the loss has the gradient Z."""
        form, Q, descent = self._regression.form, self._Q, self._descent(B, Z)
        if form.penalty.selects_rows:
            target, violation = lasso(Q, Q @ B + descent, form.D / 2, B, goal)
            if violation > goal.gap and form.n_outputs == 1 and len(B) <= MAX_ACTIVE_SET:
                target = self._exact_minimum(B, Z, target)
        else:
            factor = cholesky(add_to_diagonal(Q.copy(), form.D + 1e-15 * Q.trace()))
            target = B + cholesky_solve(factor, descent - form.D * B)
        return target, self._bias_step(target - B, Z)

    def _exact_minimum(self, B: Array, Z: Array, guess: Array) -> Array:
        """Q has squared the condition, and lost the digits that choose the support."""
        regression, rows, design = self._regression, self._rows, self._centred.T
        root = pivoted_cholesky(DenseGram(regression.K), len(B), give_up=False)[0]
        aims = design @ B + Z[rows] / np.sqrt(2 * self.curvature[rows, None])
        aims = np.append(aims, np.zeros(root.shape[1]))
        return exact_lasso(np.vstack([design, root.T]), aims, regression.form.D / 2, guess)

    def with_multipliers(self, point: Candidate, enough: float) -> Candidate:
        """Steps on the lasso's support that move Z itself, while they lower the gap.

        A large C magnifies the round-off of B in the loss's gradient, which then certifies nothing.
        """
        regression, B, bias = self._regression, point.coef, point.bias
        form, least = regression.form, regression.gap(point)
        Z = form.loss.gradient(regression.errors(B, bias), form.cost)
        with suppress(np.linalg.LinAlgError):
            while least > enough:
                dB = support_step(self._Q, self._descent(B, Z), form.D / 2, B)
                d = self._bias_step(dB, Z)
                B, bias = B + dB, bias + d
                Z = Z - self.curvature[:, None] * (regression.columns.T @ dB + d)
                gap = regression.gap(moved := Candidate(B, bias, Z))
                if not gap < LEAST_PROGRESS * least:
                    break
                point, least = moved, gap
        return point


def _step_length(
    regression: Regression, B: Array, target: Array, d: Array, errors: Array, Z: Array
) -> float:
    form, dB = regression.form, target - B
    dF, KdB = regression.columns.T @ dB + d, regression.K @ dB
    fixed, growth = 2 * inner(B, KdB), 2 * inner(dB, KdB)
    if form.penalty.selects_rows:
        fixed += form.D * (row_norms(target, 2) - row_norms(B, 2)).sum()
    else:
        fixed += 2 * form.D * inner(B, dB)
        growth += 2 * form.D * inner(dB, dB)
    # With so large a sigma the prox is the loss's gradient.
    sigma, prox = 1e17 * form.cost.max(), Prox(form.loss, form.cost)
    return line_search(prox, sigma * errors, sigma, dF, fixed, growth, inner(Z, dF) - fixed)[0]
