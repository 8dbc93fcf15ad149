"""Solve a problem with D = 0 through its dual: ADMM while that pays, then Newton steps."""

import math
import os
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..gram import DenseGram, FactorGram, Gram, low_rank
from ..problems.certificate import certify
from ..problems.form import Candidate, StandardForm
from ..resources import memory_bytes
from .admm import STEPS_PER_BATCH, admm_iterates, balanced_rho
from .effort import ROUGH_GAP, Effort
from .newton import Newton, best_iterate
from .newton_system import CALL, cheapest_method
from .prox import Prox

SIG=float(os.environ.get("SIG",2.5));SIGW=float(os.environ.get("SIGW",30));SMALL=float(os.environ.get("SMALL",2));NS=float(os.environ.get("NS",15))


def held(gram: Gram) -> Gram:
    """K as a factor if it has a thin one, else whole."""
    factor = low_rank(gram, max_rank(len(gram))) if len(gram) > 500 else None
    return factor or DenseGram(gram.whole())


def max_rank(rows: int) -> int:
    return min(rows // 4, 2000, int(memory_bytes() / 64 / rows))


def solve_dual(form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
    """`form` must be normalised."""
    form = replace(form, gram=held(form.gram))
    prox = Prox(form.loss, form.cost / (2 * form.h))
    if start is None:
        start = Candidate(np.zeros(form.Y.shape), form.Y.mean(axis=0))
    best = warm = replace(start, multipliers=None)
    sigma = SIG * (np.abs(start.coef).max() or 1) / effort.distance
    errors = form.Y - start.bias - form.gram.times(start.coef)

    def gap(candidate: Candidate) -> float:
        return certify(form, candidate, round_off=False).gap

    if form.n_rows > 60 and not effort.polishing and _step_work(form, prox, start.coef, errors, sigma) > SMALL * _batch_work(form):
        best, reached, warm, rho = _run_admm(form, prox, best, _first_rho(form, prox, errors), effort)
        if reached <= (ROUGH_GAP if effort.rough else effort.enough) or effort.clock.expired:
            return best
        sigma = float(os.environ.get("SIGA",10)) / rho
    iterates = Newton(form.gram, form.Y, prox).iterates(warm, sigma, exact_zeros=not effort.rough)
    if effort.rough:
        return best_iterate(iterates, lambda _: 0, best, effort)
    return best_iterate(iterates, gap, best, effort)


def _step_work(form: StandardForm, prox: Prox, coef: Array, errors: Array, sigma: float) -> float:
    """Floating-point operations in one Newton step from this point."""
    jacobian = prox(coef + sigma * errors, sigma)[1]()
    return cheapest_method(form.gram, jacobian, form.n_outputs)[0] + _batch_work(form) / 2


def _batch_work(form: StandardForm) -> float:
    """The same for one batch of ADMM steps."""
    gram, (size, m) = form.gram, form.Y.shape
    width = gram.L.shape[1] if isinstance(gram, FactorGram) else size
    per_entry = 500 if form.loss.p in (1, 2, math.inf) or form.loss.entrywise else 5000
    return STEPS_PER_BATCH * (size * m * (1.5 * width + per_entry) + 30 * CALL)


def _run_admm(
    form: StandardForm, prox: Prox, start: Candidate, rho: float, effort: Effort
) -> tuple[Candidate, float, Candidate, float]:
    """Run ADMM until the gap is reached, or Newton steps promise to reach it sooner.

    Returns the best sparse iterate, its gap, a start for Newton's method, and the last rho.
    """
    enough = ROUGH_GAP if effort.rough else effort.enough
    best, gaps = start, [math.inf]
    for sparse, smooth, rho in admm_iterates(form.gram, form.Y, prox, start, rho):
        gap = certify(form, sparse, round_off=False).gap
        if os.environ.get("DBG"): print("admm",len(gaps),gap)
        best = sparse if gap < gaps[-1] else best
        batches = len(gaps)
        gaps.append(min(gap, gaps[-1]))
        effort.clock.report(f"ADMM on {form.n_rows:,} rows, gap {gaps[-1]:.1e}")
        if gap <= enough or effort.clock.expired:
            break
        if batches % 2:
            continue
        rate = math.log(gaps[batches // 2] / gaps[-1]) / (batches // 2)
        # Early on the rate says little, so the forecast is capped by the work done so far.
        batches_left = min(math.log(gap / enough) / max(rate, 1e-9), 3 * batches)
        errors = form.Y - smooth.bias - form.gram.times(smooth.coef)
        step_work = _step_work(form, prox, sparse.coef, errors, 1 / rho)
        if batches_left * _batch_work(form) > (5 if effort.rough else NS) * step_work:
            break
    return best, gaps[-1], smooth, rho


def _first_rho(form: StandardForm, prox: Prox, errors: Array) -> float:
    if form.loss.power == 2:
        return float(1 / (2 * prox.cost.mean()))
    # As if every row were at its bound, in the direction of its error.
    pushed = prox(errors * 1e3 * prox.cost / (np.abs(errors).mean() + 1e-100), 0.0)[0]
    return max(0.7 * balanced_rho(errors, np.linalg.norm(pushed), 0), 1e-8 * form.gram.diagonal.sum())
