"""`tune`, and the parameters under which a problem acts as the best ridge regression does."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from ..._util.arrays import Array, Mask
from ..._util.memory import within_memory
from ..._util.threads import one_blas_thread
from ...errors import InputError
from ...kernels import RBF
from ...problems.base import Problem, check_problem
from ...problems.form import StandardForm
from ...problems.norms import row_norms
from .ridge import Ridge, best_ridge
from .sample import tuning_sample
from .widths import best_kernel

TUNABLE = ("gamma", "C", "epsilon", "D")
MAX_ROWS = 1000
# A leave-one-out error is an outlier's if it is this many times what nine rows in ten have.
OUTLYING = 6
UNEXPLAINED = 0.7  # and this share of its target's distance from the median
MAX_CLEANINGS = 3
# The tube, in median errors; and at least, in the targets' spread.
TUBE, LEAST_TUBE = 1 / 3, 1e-4
# The bound C on a coefficient, in the root mean square of the ridge's.
BOUND = 1.0
# D drops the centers whose pull is below this share of what noise alone exerts.
PULL_SHARE = 0.1
# Shape constraints do part of the smoothing, so C is raised by this factor. Their rows lose
# digits, so on exact data it is lowered until the free fit's round-off has this share.
WITH_SHAPE, SHAPE_ROUND_OFF = 3, 2e-9


@within_memory()
def tune[AnyProblem: Problem](problem: AnyProblem, *, keep: Collection[str] = ()) -> AnyProblem:
    """The problem with an RBF kernel's widths, and `C`, `epsilon` and `D`, chosen from the data.

    Kernel ridge regression has its leave-one-out error in closed form. The widths and the ridge
    that minimise it, and the size of that error, give the parameters. Those named in `keep` stay.
    """
    check_problem(problem)
    keep = {keep} if isinstance(keep, str) else set(keep)
    if unknown := keep - set(TUNABLE):
        raise InputError(f"keep may name {', '.join(TUNABLE)}; not {sorted(unknown)}")
    sample = tuning_sample(problem.form, problem.X[problem.form.labels])
    if sample.n_rows < 3:
        raise InputError(f"tune needs at least 3 distinct rows of X, and there are {sample.n_rows}")
    sample = sample.on_rows(np.arange(min(sample.n_rows, MAX_ROWS)))
    changes: dict[str, Any] = {}
    with one_blas_thread():
        for _ in range(MAX_CLEANINGS):
            if not np.ptp(sample.Y, axis=0).any():
                return problem
            if isinstance(problem.kernel, RBF) and "gamma" not in keep:
                changes["kernel"], ridge = best_kernel(sample, problem.input_scaling)
            else:
                ridge = best_ridge(sample.gram, sample)
            if not (outliers := _outliers(ridge.errors, sample.Y)).any():
                break
            sample = sample.on_rows(np.flatnonzero(~outliers))
    chosen = _parameters(sample, ridge, problem.form.weights.mean())
    if problem.constraints:
        chosen["C"] *= min(WITH_SHAPE, SHAPE_ROUND_OFF / (ridge.round_off + 1e-300))
    return problem.replace(**changes, **{k: v for k, v in chosen.items() if k not in keep})


def _outliers(errors: Array, Y: Array) -> Mask:
    """The rows that would decide a squared score alone, where the loss gives them little say."""
    sizes = np.abs(errors)
    usual = np.quantile(sizes, 0.9, axis=0, method="lower")
    outlying = sizes > np.maximum(OUTLYING * usual, Y.std(axis=0) / 2)
    # A far row of a heavy-tailed table has a large error too, but is mostly predicted.
    outlying &= sizes > UNEXPLAINED * np.abs(Y - np.median(Y, axis=0))
    dominant = (sizes**2 * outlying).sum() > (sizes**2).sum() / 2
    rows = outlying.any(axis=1) & dominant
    return rows & (np.count_nonzero(~rows) >= max(len(rows) / 2, 10))


def _parameters(form: StandardForm, fit: Ridge, mean_weight: float) -> dict[str, float]:
    loss = form.loss
    # Without noise a floor keeps the tube open, or every row would be a support vector.
    floor = LEAST_TUBE * _root_mean_square(loss.norm(form.Y - form.Y.mean(axis=0)))
    epsilon = max(TUBE * float(np.median(loss.norm(fit.errors))), floor)
    C = 1 / (fit.ridge * mean_weight)
    if not loss.is_smooth:
        # A ridge coefficient is its error over the ridge; here that size becomes the bound.
        C *= BOUND * 2 * form.h * max(_root_mean_square(loss.dual_norm(fit.errors)), floor)
    if form.balanced:
        return {"C": C, "epsilon": epsilon}
    noise = max(_root_mean_square(row_norms(fit.errors, 2)), floor)
    D = PULL_SHARE * noise * math.sqrt(fit.kernel_size / fit.ridge)
    chosen = {"C": C, "D": D if form.penalty.power == 1 else fit.ridge / 10}
    return chosen | ({"epsilon": epsilon} if loss.epsilon else {})


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt((values**2).mean()))
