"""Solve a problem with D = 0 through its dual: ADMM while that pays, then Newton steps."""

import math
from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...kernels.gram import FactorGram, in_memory
from ...problems.certificate import certify
from ...problems.form import Candidate, StandardForm
from ...problems.loss import Prox
from .. import constants as tuned
from ..subsolver import Goal, Start
from .admm import Batch, admm_batches, first_rho
from .newton import Newton, best_iterate
from .newton_system import cheapest_method


def solve_dual(form: StandardForm, start: Start, goal: Goal) -> Candidate:
    """`form` must be normalised."""
    form = replace(form, gram=in_memory(form.gram))
    prox = form.prox
    first = start.candidate or Candidate(
        np.zeros(form.Y.shape), form.Y[: form.n_samples].mean(axis=0)
    )
    best = warm = replace(first, multipliers=None)
    sigma = tuned.FIRST_SIGMA * (np.abs(first.coef).max() or 1) / start.distance

    def gap(candidate: Candidate) -> float:
        return certify(form, candidate, round_off=False).gap

    is_large = form.Y.size > tuned.ADMM_LEAST_ENTRIES and form.n_rows > tuned.ADMM_LEAST_ROWS
    if is_large and not start.nearly_optimal:
        errors = form.errors(form.gram.times(first.coef), first.bias)
        if _step_work(form, prox, first.coef, errors, sigma) > 2 * _batch_work(form):
            batch, finished = _run_admm(form, prox, best, first_rho(form.gram, prox, errors), goal)
            if finished:
                return batch.sparse
            best, warm, sigma = batch.sparse, batch.smooth, 3 / batch.rho
    if form.loss.is_smooth:  # the coefficients then have only half the digits of the gap
        goal = replace(goal, target=min(goal.target, 1e-14))
    newton = Newton(form.gram, form.Y, prox, form.balance)
    iterates = newton.iterates(warm, sigma, exact_zeros=not goal.rough_gap)
    return best_iterate(iterates, (lambda _: 0) if goal.rough_gap else gap, best, goal)


def _run_admm(
    form: StandardForm, prox: Prox, start: Candidate, rho: float, goal: Goal
) -> tuple[Batch, bool]:
    """Run until finished, or until Newton steps promise to finish sooner."""
    enough = goal.rough_gap or goal.gap
    residuals: list[float] = []
    gap_per_residual = 0.0
    for count, batch in enumerate(admm_batches(form, start, rho), start=1):
        goal.clock.count(tuned.STEPS_PER_BATCH)
        residuals.append(batch.residual)
        # The gap costs as much as four steps, and in between it follows the residual.
        if (gap := gap_per_residual * batch.residual) < 4 * enough or count % 4 == 0:
            gap = certify(form, batch.sparse, round_off=False).gap
            gap_per_residual = min(gap, 1) / batch.residual
        goal.clock.report(f"ADMM on {form.n_rows:,} rows, gap {gap:.1e}")
        if gap <= enough or goal.clock.expired:
            return batch, True
        if count % 2 == 0:
            rate = math.log(residuals[count // 2 - 1] / batch.residual) / (count // 2)
            # Early on the rate says little, so the forecast is capped by the work done so far.
            batches_left = min(math.log(gap / enough) / max(rate, 1e-9), 3 * count)
            step = _step_work(form, prox, batch.sparse.coef, batch.errors, 1 / batch.rho)
            if (
                batches_left * _batch_work(form)
                > tuned.NEWTON_STEPS / (3 if goal.rough_gap else 1) * step
            ):
                break
    return batch, False


def _step_work(form: StandardForm, prox: Prox, coef: Array, errors: Array, sigma: float) -> float:
    """Floating-point operations in one Newton step from this point."""
    jacobian = prox(coef + sigma * errors, sigma)[1]()
    return cheapest_method(form.gram, jacobian, form.n_outputs)[0] + _batch_work(form) / 2


def _batch_work(form: StandardForm) -> float:
    """The same for one batch of ADMM steps."""
    gram, (size, m) = form.gram, form.Y.shape
    width = gram.L.shape[1] if isinstance(gram, FactorGram) else size
    closed_form = form.loss.p in (1, 2, math.inf) or form.loss.entrywise
    per_entry = tuned.PROX_WORK if closed_form else tuned.GENERAL_PROX_WORK
    return tuned.STEPS_PER_BATCH * (size * m * (1.5 * width + per_entry) + 30 * tuned.CALL)
