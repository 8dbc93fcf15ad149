"""The (group) lasso, by Newton steps on its Hessian."""

from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...kernels.gram import DenseGram
from ...problems.form import Candidate
from ...problems.loss import LinearLoss, Prox
from ...problems.norms import row_norms
from ..dual.newton import Newton, best_iterate
from ..subsolver import Goal


def lasso(Q: Array, c: Array, weight: float, start: Array, goal: Goal) -> Array:
    """argmin 1/2 tr(B' Q B) - tr(c' B) + weight sum_i |B_i|_2

    This has the shape of a 2-norm dual without bounds or bias.
    """

    def violation(candidate: Candidate) -> float:
        B = candidate.coef
        pull, norms = (c - Q @ B) / weight, row_norms(B, 2)
        misses = row_norms(pull - B / np.maximum(norms, 1e-300), 2) - (norms == 0)
        noise = 1e-16 * (np.abs(Q) @ norms + row_norms(c, 2)) / weight
        return float((misses - noise).max())

    prox = Prox(LinearLoss(weight, entrywise=c.shape[1] == 1), np.full((len(Q), 1), np.inf))
    first = Candidate(start, np.zeros(c.shape[1]))
    sigma = max(np.abs(start).max(), 0.1) / weight
    iterates = Newton(DenseGram(Q), c, prox, None).iterates(first, sigma)
    closer = replace(goal, gap=goal.gap / 2, target=goal.target / 2)
    return best_iterate(iterates, violation, first, closer).coef
