"""`tune`: the kernel's width, C, epsilon and D from the data."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.linalg import eigh

from .._util.arrays import Array, Indices, Mask
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError
from ..kernels import RBF
from ..kernels.gram import Gram, KernelGram
from ..predictor.scaling import gross_values
from ..problems.base import Problem, check_problem
from ..problems.form import StandardForm
from ..problems.norms import row_norms

AnyProblem = TypeVar("AnyProblem", bound=Problem)

TUNABLE = ("gamma", "C", "epsilon", "D")
MAX_ROWS = 1000
# A leave-one-out error is an outlier's if it is this many times what nine rows in ten have.
OUTLYING = 6
MAX_CLEANINGS = 3
RIDGES = 10.0 ** np.arange(-6, 2.1, 0.25)


@within_memory()
def tune(problem: AnyProblem, *, keep: Collection[str] = ()) -> AnyProblem:
    """The problem with an RBF kernel's `gamma`, and `C`, `epsilon` and `D`, chosen from the data.

    Kernel ridge regression has its leave-one-out error in closed form. The width and the ridge
    that minimise it, and the size of that error, give the parameters. Those named in `keep` stay.
    """
    check_problem(problem)
    keep = {keep} if isinstance(keep, str) else set(keep)
    if unknown := keep - set(TUNABLE):
        raise InputError(f"keep may name {', '.join(TUNABLE)}; not {sorted(unknown)}")
    rows = _sample(problem.form)
    if len(rows) < 3:
        raise InputError(f"tune needs at least 3 distinct rows of X, and there are {len(rows)}")
    sample = problem.form.on_rows(rows)
    if not np.ptp(sample.Y, axis=0).any():
        return problem
    changes: dict[str, Any] = {}
    with one_blas_thread():
        for _ in range(MAX_CLEANINGS):
            if isinstance(problem.kernel, RBF) and "gamma" not in keep:
                changes["kernel"], ridge = _best_width(sample)
            else:
                ridge = _leave_one_out(sample.gram, sample)
            if not (outliers := _outliers(ridge.errors)).any():
                break
            sample = sample.on_rows(np.flatnonzero(~outliers))
    chosen = _parameters(sample, ridge, problem.form.weights.mean())
    return problem.replace(**changes, **{k: v for k, v in chosen.items() if k not in keep})


def _sample(form: StandardForm) -> Indices:
    """Rows with distinct inputs: a twin would give away the row that is left out."""
    rows = np.random.default_rng(0).permutation(form.n_rows)[: 20 * MAX_ROWS]
    points = [form.gram.points] if isinstance(form.gram, KernelGram) else []
    gross = gross_values(np.hstack([*points, form.Y]), form.weights)[rows].any(axis=1)
    rows = rows[~gross] if gross.mean() < 0.5 else rows
    if isinstance(form.gram, KernelGram):
        rows = rows[np.sort(np.unique(form.gram.points[rows], axis=0, return_index=True)[1])]
    return rows[:MAX_ROWS]


def _outliers(errors: Array) -> Mask:
    """The rows that would decide a squared score alone, where the loss gives them little say."""
    sizes = np.abs(errors)
    outlying = sizes > OUTLYING * np.quantile(sizes, 0.9, axis=0, method="lower")
    dominant = (sizes**2 * outlying).sum(axis=0) > (sizes**2).sum(axis=0) / 2
    rows = (outlying & dominant).any(axis=1)
    return rows & (np.count_nonzero(~rows) >= max(len(rows) / 2, 10))


@dataclass(frozen=True, eq=False)
class _Ridge:
    """A ridge regression with its leave-one-out errors."""

    score: float
    ridge: float
    errors: Array
    kernel_size: float


def _leave_one_out(gram: Gram, form: StandardForm) -> _Ridge:
    """The best of `RIDGES`, with a free bias. Weights count in the score and in the fit."""
    roots = np.sqrt(form.weights / form.weights.mean())[:, None]
    K = gram.whole()
    values, vectors = eigh(roots * K * roots.T, driver="evd", check_finite=False)
    size = max(float(K.diagonal().mean()), 1e-100)
    Y = roots * (form.Y - form.Y.mean(axis=0))
    rotated, squared = vectors.T @ np.hstack([roots, Y]), vectors**2
    fits = []
    # With a squared loss C is 1 / ridge, and beyond 1e4 its optimum is hard to certify.
    for ridge in size * RIDGES[(1e-4 if form.loss.is_smooth else 0) <= RIDGES]:
        inverse = 1 / (values.clip(0) + ridge)
        solved = vectors @ (inverse[:, None] * rotated)
        ones, summed = solved[:, :1], roots.T @ solved
        coef = solved[:, 1:] - ones * summed[:, 1:] / summed[0, 0]
        errors = coef / ((squared @ inverse)[:, None] - ones**2 / summed[0, 0])
        # The least of many noisy scores is too low, and a faint ridge extrapolates wildly: on few
        # rows it must win by a margin.
        margin = 0.8 * math.log1p(size / ridge) / math.sqrt(len(K))
        fits.append(_Ridge(float((errors**2).mean()) * (1 + margin), ridge, errors, size))
    return min(fits, key=lambda fit: fit.score)


def _best_width(form: StandardForm) -> tuple[RBF, _Ridge]:
    """Walk downhill from the width that the data's spread suggests, in ever shorter steps."""
    assert isinstance(form.gram, KernelGram)
    points = form.gram.points
    usual = 1 / points.var(axis=0).sum()
    fits: dict[float, _Ridge] = {}

    def score(exponent: float) -> float:
        if exponent not in fits:
            fits[exponent] = _leave_one_out(KernelGram(RBF(usual * 2**exponent), points), form)
        return fits[exponent].score

    best = min((-3.0, 0.0, 3.0), key=score)
    while -9 < best < 15 and (best >= max(fits) or best <= min(fits)):
        further = best + math.copysign(3, best)
        if score(further) > 0.995 * score(best):
            break
        best = further
    for step in (1.5, 0.75):
        best = min((best, best - step, best + step), key=score)
    return RBF(usual * 2**best), fits[best]


def _parameters(form: StandardForm, fit: _Ridge, mean_weight: float) -> dict[str, float]:
    """The parameters under which the problem's loss acts on typical errors as the ridge does."""
    loss = form.loss
    # Medians, so that outliers do not widen the tube. On data without noise a floor keeps the
    # tube open, or every row would be a support vector.
    floor = 0.005 * _root_mean_square(loss.norm(form.Y - form.Y.mean(axis=0)))
    epsilon = max(float(np.median(loss.norm(fit.errors))) / 3, floor)
    C = 1 / (fit.ridge * mean_weight)
    if not loss.is_smooth:
        # A ridge coefficient is its error over the ridge; here that size becomes the bound.
        C *= 2 * form.h * max(_root_mean_square(loss.dual_norm(fit.errors)), floor)
    if form.balanced:
        return {"C": C, "epsilon": epsilon}
    # D drops the centers whose pull is a small share of what noise alone exerts.
    noise = max(_root_mean_square(row_norms(fit.errors, 2)), floor)
    D = 0.1 * noise * math.sqrt(fit.kernel_size / fit.ridge)
    chosen = {"C": C, "D": D if form.penalty.power == 1 else fit.ridge / 10}
    return chosen | ({"epsilon": epsilon} if loss.epsilon else {})


def _root_mean_square(values: Array) -> float:
    return float(np.sqrt((values**2).mean()))
