"""The (group) lasso: by Newton steps on its Hessian, or on its design matrix where that fails."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from ..._util.arrays import Array
from ...kernels.gram import DenseGram
from ...problems.form import Candidate
from ...problems.loss import LinearLoss, Prox
from ...problems.norms import row_norms
from ..dual.newton import Newton, best_iterate
from ..subsolver import Goal


def lasso(Q: Array, c: Array, weight: float, start: Array, goal: Goal) -> tuple[Array, float]:
    """argmin 1/2 tr(B' Q B) - tr(c' B) + weight sum_i |B_i|_2, and how far off it may be.

    This has the shape of a 2-norm dual without bounds or bias. The second value is the violation
    of its optimality conditions, round-off included, relative to `weight`.
    """

    def violation(candidate: Candidate, sign_of_noise: int = -1) -> float:
        B = candidate.coef
        pull, norms = (c - Q @ B) / weight, row_norms(B, 2)
        misses = row_norms(pull - B / np.maximum(norms, 1e-300), 2) - (norms == 0)
        noise = 1e-16 * (np.abs(Q) @ norms + row_norms(c, 2)) / weight
        return float((misses + sign_of_noise * noise).max())

    prox = Prox(LinearLoss(weight, entrywise=c.shape[1] == 1), np.full((len(Q), 1), np.inf))
    first = Candidate(start, np.zeros(c.shape[1]))
    sigma = max(np.abs(start).max(), 0.1) / weight
    iterates = Newton(DenseGram(Q), c, prox, None).iterates(first, sigma)
    closer = replace(goal, gap=goal.gap / 2, target=goal.target / 2)
    found = best_iterate(iterates, violation, first, closer)
    return found.coef, violation(found, sign_of_noise=1)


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
