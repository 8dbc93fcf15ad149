"""The (group) lasso: by Newton steps on its Hessian, or on its design matrix where that fails."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.linalg import qr

from ..._util.arrays import Array
from ...kernels.gram import DenseGram
from ...problems.certificate import ROUND_OFF
from ...problems.form import Candidate
from ...problems.loss import LinearLoss, Prox
from ...problems.norms import row_norms
from .. import constants as tuned
from ..dual.newton import Newton, best_iterate
from ..dual.newton_system import NewtonSystem
from ..linalg import add_to_diagonal, cholesky, cholesky_solve
from ..subsolver import Goal


def lasso(Q: Array, c: Array, weight: float, start: Array, goal: Goal) -> tuple[Array, float]:
    """argmin 1/2 tr(B' Q B) - tr(c' B) + weight sum_i |B_i|_2, and how far off it may be.

    This has the shape of a 2-norm dual without bounds or bias. The second value is the violation
    of its optimality conditions, round-off included, relative to `weight`.
    """
    magnitudes = np.abs(Q)

    def misses(B: Array) -> Array:
        norms = row_norms(B, 2)
        return row_norms((c - Q @ B) / weight - B / np.maximum(norms, 1e-300), 2) - (norms == 0)

    def noise(B: Array) -> Array:
        sizes = magnitudes @ row_norms(B, 2) + row_norms(c, 2)
        return ROUND_OFF * len(B) ** 0.5 / 16 * sizes / weight

    def violation(candidate: Candidate) -> float:
        return float((misses(candidate.coef) - noise(candidate.coef)).max())

    B, goal = start, replace(goal, gap=goal.gap / 2, target=goal.target / 2)
    if misses(B).max() > tuned.FAR_VIOLATION:
        for B in islice(_reweighted(Q, c, weight, start), tuned.REWEIGHTINGS):
            if misses(B).max() <= max(goal.target, tuned.NEAR_VIOLATION):
                break
    if misses(B).max() > goal.target:
        if len(B) > tuned.DEAR_CENTERS and noise(B).max() > tuned.HOPELESS_NOISE:
            goal = replace(goal, max_steps=min(goal.max_steps, tuned.HOPELESS_STEPS))
        first, sigma = (
            Candidate(B, np.zeros(c.shape[1])),
            max(float(np.median(row_norms(B, 2))), 0.1) / weight,
        )
        iterates = Newton(DenseGram(Q), c, _prox(weight, B), None).iterates(first, sigma)
        B = best_iterate(iterates, violation, first, goal).coef
    return B, float((misses(B) + noise(B)).max())


def support_step(Q: Array, descent: Array, weight: float, B: Array) -> Array:
    """A Newton step from B on its nonzero rows, given minus the quadratic's gradient there."""
    pull = weight * B / np.maximum(row_norms(B, 2), 1e-300)
    sigma = 1e15 / Q.diagonal().max()
    jacobian = _prox(weight, B)(B + sigma * pull, sigma)[1]()
    no_bias = {"shares": np.ones(len(B)), "imbalance": np.zeros(B.shape[1])}
    system = NewtonSystem(DenseGram(Q), jacobian, sigma, 1e-200, 0 * B, descent - pull, **no_bias)
    return system.solve()[0]


def _prox(weight: float, B: Array) -> Prox:
    return Prox(LinearLoss(weight, entrywise=B.shape[1] == 1), np.full((len(B), 1), np.inf))


def _reweighted(Q: Array, c: Array, weight: float, B: Array) -> Iterator[Array]:
    """Ridge regressions that imitate the penalty. Where it is weak they come near the optimum."""
    sizes, damping = row_norms(B, 2)[:, 0], 1e-14 * Q.diagonal()
    sizes[sizes == 0] = sizes.mean() or 1
    with suppress(np.linalg.LinAlgError):
        while True:
            factor = cholesky(add_to_diagonal(Q.copy(), weight / sizes + damping))
            yield (B := cholesky_solve(factor, c + damping[:, None] * B))
            sizes = row_norms(B, 2)[:, 0] + 1e-100


def exact_lasso(design: Array, aims: Array, weight: float, guess: Array) -> Array:
    """argmin 1/2 |design beta - aims|^2 + weight |beta|_1, by an active-set method with QR.

    With beta split into two halves this is nonnegative least squares: one more, faint row adds
    weight |beta|_1, and a square that vanishes where |beta|_1 is that of `guess`.
    """
    from scipy.optimize import nnls

    reduced = qr(np.column_stack([design, aims]), mode="raw", check_finite=False)[1]
    R, aims = reduced[:, :-1], reduced[:, -1]
    size = np.abs(guess).sum()
    faint = np.sqrt(1e-6 * weight / max(size, 1e-6 * np.abs(aims).max() / np.abs(R).max(), 1e-100))
    matrix = np.block([[R, -R], [np.full(2 * len(guess), faint)]])
    with suppress(RuntimeError):  # it has run out of iterations
        halves = nnls(
            matrix, np.append(aims, faint * size - weight / faint), maxiter=60 * len(guess)
        )[0]
        return np.subtract(*np.split(halves, 2))[:, None]
    return guess
