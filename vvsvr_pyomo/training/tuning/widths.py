"""An RBF kernel's width: one for all inputs, or one for each."""

import math
from collections.abc import Callable

import numpy as np

from ..._util.arrays import Array
from ...kernels import RBF
from ...kernels.gram import KernelGram
from ...native.linalg import add_to_diagonal, cholesky, cholesky_inverse
from ...predictor.scaling import Scaling
from ...problems.form import StandardForm
from .ridge import Ridge, best_ridge

# The search for a single width: its first exponents of 2, and its steps.
SINGLE_SEARCH = (-3.0, 0.0, 3.0), (1.5, 0.75)
CLEAR_WIN = 0.6
# The likelihood is maximised from each of these sums of widths, until the noise is a small share.
FIRST_WIDTHS, MUCH_NOISE = (1.0, 4.0), 0.03
LIKELIHOOD_STEPS, LIKELIHOOD_TOLERANCE = 50, 1e-4
# The prior on the logarithms of the widths: Student's t about their middle, with this scale.
PRIOR_SCALE, PRIOR_FREEDOM = 2.0, 4.0
LEAST_LOG_WIDTH, MOST_LOG_WIDTH = -18.0, 7.0
LEAST_NOISE = 1e-10
# Each width that is fitted flatters the leave-one-out score by about this share, over the rows.
OPTIMISM = 4.0


def best_kernel(form: StandardForm, scaling: Scaling) -> tuple[RBF, Ridge]:
    """One width per input where that predicts better than a single one."""
    assert isinstance(form.gram, KernelGram)
    points, variances = form.gram.points, form.gram.points.var(axis=0)
    # Round-off is relative to the values as they were given, before any centring.
    varying = variances > 1e-28 * ((points + scaling.offset / scaling.scale) ** 2).mean(axis=0)
    usual, count = 1 / variances.sum(), np.count_nonzero(varying)
    if count < 2:
        return _best_multiple(form, usual, *SINGLE_SEARCH)
    standard = (points - points.mean(axis=0))[:, varying] / np.sqrt(variances[varying])
    gammas = np.zeros(len(variances))
    gammas[varying] = _likeliest_widths(standard, form) / variances[varying]
    own = _best_multiple(form, gammas, (0.0,), (1.0,))
    # Against a single width of the same total, a clear win spares the search for a better one.
    alike = RBF(usual * (gammas @ variances))
    if own[1].score < CLEAR_WIN * best_ridge(KernelGram(alike, points), form).score:
        return own
    single = _best_multiple(form, usual, *SINGLE_SEARCH)
    return own if own[1].score * (1 + OPTIMISM * count / form.Y.size) < single[1].score else single


def _best_multiple(
    form: StandardForm, gamma: Array | float, first: tuple[float, ...], steps: tuple[float, ...]
) -> tuple[RBF, Ridge]:
    """Walk downhill over gamma * 2^exponent from the best of `first`, in ever shorter steps."""
    assert isinstance(form.gram, KernelGram)
    points, fits = form.gram.points, dict[float, Ridge]()

    def score(exponent: float) -> float:
        if exponent not in fits:
            fits[exponent] = best_ridge(KernelGram(RBF(gamma * 2**exponent), points), form)
        return fits[exponent].score

    best = min(first, key=score)
    while best and -9 < best < 15 and (best >= max(fits) or best <= min(fits)):
        further = best + math.copysign(3, best)
        if score(further) > 0.995 * score(best):
            break
        best = further
    for step in steps:
        best = min((best, best - step, best + step), key=score)
    return RBF(gamma * 2**best), fits[best]


def _likeliest_widths(points: Array, form: StandardForm) -> Array:
    """Those of the Gaussian process, shared by the outputs, under which the data are likeliest."""
    from scipy.optimize import minimize  # a quarter of a second, which only tuning should cost

    width, Y = points.shape[1], form.Y[:, np.ptp(form.Y, axis=0) > 0]
    Y, weights = Y - Y.mean(axis=0), form.weights / form.weights.mean()
    bounds = [(LEAST_LOG_WIDTH, MOST_LOG_WIDTH)] * width + [(math.log(LEAST_NOISE), 5.0)]

    objective, found = _log_posterior(points, Y, weights), []
    options = {"maxfun": LIKELIHOOD_STEPS, "ftol": LIKELIHOOD_TOLERANCE}
    # A smooth start takes quick ripples for noise, so much noise calls for a rough start too.
    for total in FIRST_WIDTHS:
        start = np.log([*[total / width] * width, 0.1])
        found.append(minimize(objective, start, jac=True, bounds=bounds, options=options))
        if found[-1].x[-1] < math.log(MUCH_NOISE):
            break
    return np.exp(min(found, key=lambda one: one.fun).x[:-1])


def _log_posterior(
    points: Array, Y: Array, weights: Array
) -> Callable[[Array], tuple[float, Array]]:
    """Minus it, per row, with its gradient, in the logarithms of the widths and of the noise.

    Each output's amplitude and mean are set to their likeliest values.
    """
    rows, outputs = Y.shape
    squares = points**2

    def objective(logs: Array) -> tuple[float, Array]:
        gammas, noise = np.exp(logs[:-1]), np.exp(logs[-1]) / weights
        K = RBF(gammas)(points, points)
        factor = cholesky(add_to_diagonal(K.copy(), noise))
        log_determinant = 2 * np.log(factor.diagonal()).sum()
        inverse = cholesky_inverse(factor, overwrite=True)
        ones = inverse.sum(axis=1)
        coef = inverse @ Y - np.outer(ones, ones @ Y) / ones.sum()
        fits = np.abs(np.einsum("ij,ij->j", Y, coef))
        value = (rows * np.log(fits).sum() + outputs * log_determinant) / 2
        by_entry = inverse
        by_entry *= outputs / 2
        by_entry -= (coef * (rows / 2 / fits)) @ coef.T
        by_noise = by_entry.diagonal() @ noise
        by_entry *= K
        by_width = (
            -2
            * gammas
            * (by_entry.sum(axis=1) @ squares - np.einsum("ij,ij->j", points, by_entry @ points))
        )
        apart = (logs[:-1] - logs[:-1].mean()) / PRIOR_SCALE
        value += (PRIOR_FREEDOM + 1) / 2 * np.log1p(apart**2 / PRIOR_FREEDOM).sum()
        pull = (PRIOR_FREEDOM + 1) * apart / (PRIOR_FREEDOM + apart**2) / PRIOR_SCALE
        return float(value) / rows, np.append(by_width + pull - pull.mean(), by_noise) / rows

    return objective
