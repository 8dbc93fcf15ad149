"""Kernel ridge regression with a free bias, whose leave-one-out errors have a closed form."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from ..._util.arrays import Array
from ..._util.threads import blas_threads_for
from ...kernels.gram import Gram
from ...problems.certificate import ROUND_OFF
from ...problems.form import StandardForm

RIDGES = 10.0 ** np.arange(-12, 2.1, 0.25)
# The least of many noisy scores is too low, and a faint ridge extrapolates wildly: on few rows it
# must win by a margin, which is this times log(1 / ridge) / sqrt(rows).
WARINESS = 0.8
# The share of the objective that round-off may be expected to take; the certificate allows 1e-6.
ROUND_OFF_SHARE = 3e-8
# With a squared loss C is 1 / ridge, and SCSVR's optimum is hard to certify beyond this.
LEAST_SCSVR_RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Ridge:
    """`score` is the mean square of the leave-one-out `errors`, with the margin."""

    score: float
    ridge: float
    errors: Array
    coef: Array
    kernel_size: float
    round_off: float  # its share of the objective


def best_ridge(gram: Gram, form: StandardForm) -> Ridge:
    """Of `RIDGES`, among those whose fit could be certified. Weights count in score and fit."""
    roots, K = np.sqrt(form.weights / form.weights.mean())[:, None], gram.whole()
    with blas_threads_for(4 * K.size):
        values, vectors = eigh(roots * K * roots.T, driver="evd", check_finite=False)
    size = max(float(K.diagonal().mean()), 1e-100)
    Y = roots * (form.Y - form.Y.mean(axis=0))
    ridges = size * RIDGES[(LEAST_SCSVR_RIDGE * form.errors_give_dual) <= RIDGES]
    inverses = 1 / (values.clip(0)[:, None] + ridges)
    rotated = vectors.T @ np.hstack([roots, Y])
    every = (vectors @ (inverses[:, :, None] * rotated[:, None]).reshape(len(K), -1)).reshape(
        len(K), len(ridges), -1
    )
    fits = []
    for ridge, solved, diagonal in zip(ridges, every.transpose(1, 0, 2), (vectors**2 @ inverses).T):
        ones, summed = solved[:, :1], roots.T @ solved
        coef = solved[:, 1:] - ones * summed[:, 1:] / summed[0, 0]
        errors = coef / (diagonal[:, None] - ones**2 / summed[0, 0])
        round_off = ROUND_OFF * size * (np.abs(coef).sum(axis=0) ** 2).sum()
        round_off /= abs(np.vdot(coef, Y)) + 1e-300
        if round_off <= ROUND_OFF_SHARE or ridge == ridges[-1]:
            margin = WARINESS * math.log1p(size / ridge) / math.sqrt(len(K))
            score = float((errors**2).mean()) * (1 + margin)
            fits.append(Ridge(score, ridge, errors, coef, size, round_off))
    return min(fits, key=lambda fit: fit.score)
