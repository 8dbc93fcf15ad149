"""SCSVR with a squared loss: Newton steps on the loss that keep the penalty exact.

Each step minimises a quadratic plus the penalty. For l2 that is a linear system. For l1 it is a
(group) lasso. Without a tube one step solves the problem, and further ones only remove round-off.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from ..._util.arrays import Array
from ...kernels.gram import DenseGram, pivoted_cholesky
from ...problems.form import Candidate
from ...problems.loss import Prox
from ...problems.norms import inner, row_norms
from ..constants import MAX_ACTIVE_SET, REFINEMENTS
from ..dual.newton import best_iterate, line_search
from ..linalg import add_to_diagonal, cholesky, cholesky_solve, gram_product
from ..subsolver import Goal
from .lasso import exact_lasso, lasso
from .regression import Regression


def solve_least_squares(regression: Regression, start: Candidate, goal: Goal) -> Candidate:
    if goal.rough_gap:
        goal = replace(goal, gap=goal.rough_gap, target=goal.rough_gap)
    return best_iterate(_iterates(regression, start, goal), regression.gap, start, goal)


def _iterates(regression: Regression, start: Candidate, goal: Goal) -> Iterator[Candidate | None]:
    form, B, bias = regression.form, start.coef, start.bias
    for _ in count() if form.loss.epsilon else range(REFINEMENTS):
        errors = regression.errors(B, bias)
        Z = form.loss.gradient(errors, form.cost)
        curvature = 2 * form.cost[:, 0] * (np.abs(errors[:, 0]) >= form.loss.epsilon)
        target, d = _model_minimum(regression, B, Z, curvature, goal)
        t = _step_length(regression, B, target, d, errors, Z) if form.loss.epsilon else 1
        B, bias = target if t == 1 else B + t * (target - B), bias + t * d
        yield Candidate(B, bias) if t == 1 or not form.penalty.selects_rows else None


def _model_minimum(
    regression: Regression, B: Array, Z: Array, curvature: Array, goal: Goal
) -> tuple[Array, Array]:
    """The coefficients and the bias step that minimise the loss's quadratic model at B."""
    form, columns = regression.form, regression.columns
    # With every row inside the tube the bias has no curvature of its own.
    damping = 1e-12 * form.cost.mean()
    total = curvature.sum() + damping
    mean = columns @ curvature / total
    rows = curvature.nonzero()[0]
    centred = (columns if len(rows) == form.n_rows else columns[:, rows]) - mean[:, None]
    centred *= np.sqrt(curvature[rows] / 2)
    Q = gram_product(centred) + regression.K + damping / 2 * np.outer(mean, mean)
    imbalance = Z.sum(axis=0)
    descent = (columns @ Z - np.outer(mean, imbalance)) / 2 - regression.K @ B
    if form.penalty.selects_rows:
        target, violation = lasso(Q, Q @ B + descent, form.D / 2, B, goal)
        if violation > goal.gap and form.n_outputs == 1 and len(B) <= MAX_ACTIVE_SET:
            # Q has squared the condition, and lost the digits that choose the support.
            root = pivoted_cholesky(DenseGram(regression.K), len(B), give_up=False)[0]
            design = np.vstack([centred.T, root.T])
            aims = centred.T @ B + Z[rows] / np.sqrt(2 * curvature[rows, None])
            target = exact_lasso(
                design, np.append(aims, np.zeros(root.shape[1])), form.D / 2, target
            )
    else:
        factor = cholesky(add_to_diagonal(Q, form.D + 1e-15 * Q.trace()))
        target = B + cholesky_solve(factor, descent - form.D * B)
    return target, imbalance / total - mean @ (target - B)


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
