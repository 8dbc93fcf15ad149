"""Choose a few centers for SCSVR by forward selection."""

import numpy as np

from ..._util.arrays import Indices, evenly_spaced
from ...problems.form import StandardForm
from ..constants import MAX_CANDIDATES, MAX_GREEDY_ROWS


def greedy_centers(form: StandardForm, count: int) -> Indices:
    """Add, `count` times, the center that most lowers tr(B' K B) + C |Y - K B - b|^2.

    This is a Cholesky factorisation of that objective's Hessian, pivoted on the gain. Large
    problems are sampled evenly. `form` must be normalised.
    """
    rows = evenly_spaced(form.n_rows, max(MAX_GREEDY_ROWS, 4 * count))
    pool = evenly_spaced(len(rows), max(MAX_CANDIDATES, 2 * count))
    cost = form.cost[rows, 0] * form.weights.sum() / form.weights[rows].sum()
    design = form.gram.subset(rows).rows(pool)
    K = design[:, pool]
    design -= (design @ cost / cost.sum())[:, None]
    design *= np.sqrt(cost)
    pull = design @ (np.sqrt(cost)[:, None] * form.Y[rows])
    curvature = K.diagonal() + np.einsum("ij,ij->i", design, design)
    floor = 1e-12 * curvature + 1e-300
    factor = np.zeros((min(count, len(pool)), len(pool)))
    chosen: list[int] = []
    for step, column in enumerate(factor):
        gains = (pull**2).sum(axis=1) / np.where(curvature > floor, curvature, np.inf)
        best = int(gains.argmax())
        if not gains[best]:
            break
        root = np.sqrt(curvature[best])
        column[:] = (K[best] + design @ design[best] - factor[:step, best] @ factor[:step]) / root
        pull -= np.outer(column, pull[best] / root)
        curvature -= column**2
        curvature[best] = 0
        chosen.append(best)
    return np.sort(rows[pool[chosen or [0]]])
