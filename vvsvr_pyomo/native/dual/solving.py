"""Solve a problem with D = 0 through its dual: ADMM while that pays, then Newton steps."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...kernels.gram import DenseGram, FactorGram, in_memory
from ...kernels.sketch import Sketch
from ...problems.certificate import certify
from ...problems.form import Candidate, StandardForm
from .. import constants as tuned
from ..subsolver import Goal, Start
from .admm import Batch, admm_batches, rho_at
from .finishing import by_newton, finished
from .guessing import guessed, sketch_for
from .inverses import least_shift, precision_for
from .work import admm_work, batch_work, can_hold, newton_step_work


def solve_dual(form: StandardForm, start: Start, goal: Goal) -> Candidate:
    """`form` must be normalised."""
    most_rows = tuned.DENSE_ROWS if can_hold(min(form.n_rows, tuned.DENSE_ROWS)) else 0
    held_whole = goal.store.in_memory if goal.store else in_memory
    form = replace(form, gram=held_whole(form.gram, most_rows))
    first = first_point(form, start)
    size = np.abs(first.coef).max()
    is_zero = size < 1e-12 * min(form.cost.mean(), 1)  # or what round-off has left of it
    sigma = tuned.FIRST_SIGMA * (1 if is_zero else size) / start.distance
    if form.n_rows <= tuned.ADMM_LEAST_ROWS or start.nearly_optimal:
        return by_newton(form, first, sigma, goal)
    errors, is_warm = start.errors, first.coef.any()
    if errors is None:
        errors = form.errors(form.gram.times(first.coef) if is_warm else first.coef, first.bias)
        step = newton_step_work(form, first.coef, errors, sigma) if is_warm else math.inf
        if tuned.WARM_STEPS / (3 if goal.rough_gap else 1) * step <= admm_work(form):
            return finished(form, first, sigma, goal, step)
    batch, has_ended = _run_admm(form, first, errors, goal)
    if has_ended and (goal.rough_gap or goal.clock.expired or not form.loss.is_smooth):
        return batch.sparse
    step_work = _step_work(form, batch)
    if has_ended and step_work > tuned.DEAR_WORK:  # else a smooth loss gets its missing digits
        return batch.sparse
    is_stiff = precision_for(form.gram, batch.rho) is np.float64 and not batch.is_settled
    return finished(form, batch.smooth, 2 / batch.rho, goal, step_work, batch.sparse, is_stiff)


def first_point(form: StandardForm, start: Start) -> Candidate:
    if start.candidate:
        return replace(start.candidate, multipliers=None)
    return Candidate(np.zeros(form.Y.shape), form.Y[: form.n_samples].mean(axis=0))


def _sketch(form: StandardForm, rho: float) -> Sketch | None:
    """One to stand in for K in the inverse; None if the inverse of K itself is the quicker."""
    size = form.n_rows
    if isinstance(form.gram, FactorGram) or size < tuned.SKETCH_LEAST_ROWS:
        return None
    is_dense = isinstance(form.gram, DenseGram)
    if is_dense and form.held:  # rows in doubt are mostly free, and those need all of K
        return None
    sketch = sketch_for(form.gram, rho, tuned.SKETCH_ERROR, give_up=is_dense)
    most = tuned.BEARABLE_ERROR if is_dense else tuned.HOPELESS_ERROR
    return None if sketch.error > most * rho and can_hold(size) else sketch


def _batches(form: StandardForm, start: Candidate, errors: Array, goal: Goal) -> Iterator[Batch]:
    """Steps on a sketch alone are the cheapest, so they come first."""
    rho, is_warm = rho_at(form, start.coef, errors), start.coef.any()
    was_inverted = goal.store and goal.store.has_inverse(form.gram)
    sketch, errors = None if was_inverted else _sketch(form, rho), errors * is_warm
    sketched_for = rho
    if sketch and not is_warm:
        yield (batch := guessed(form, sketch, start, errors, rho, goal.clock))
        start, errors, rho = batch.sparse, batch.errors, batch.rho
    while True:
        error = max(sketch.error, least_shift(sketch)) if sketch else 0
        for batch in admm_batches(form, start, errors, rho, sketch, goal.store):
            yield batch
            # Outliers can hide a far smaller rho, for which the sketch is too coarse.
            if batch.wanted_rho * tuned.OUTGROWN < min(sketched_for, error):
                break
        start, errors = batch.sparse, batch.errors
        rho = sketched_for = batch.wanted_rho
        sketch = _sketch(form, rho)


def _run_admm(
    form: StandardForm, start: Candidate, errors: Array, goal: Goal
) -> tuple[Batch, bool]:
    """Run to the end, or until Newton steps promise to get there sooner: then with False."""
    enough = goal.rough_gap or goal.gap
    residuals: list[float] = []
    gap_per_residual = rho = 0.0
    for count, batch in enumerate(_batches(form, start, errors, goal), start=1):
        goal.clock.count(tuned.STEPS_PER_BATCH)
        residuals.append(batch.residual)
        # The gap costs as much as four steps, and in between it follows the residual.
        if (gap := gap_per_residual * batch.residual) < 4 * enough or count % 4 == 0:
            gap = certify(form, batch.sparse, round_off=False).gap
            gap_per_residual = min(gap, 1) / batch.residual
        goal.clock.report(f"ADMM on {form.n_rows:,} rows, gap {gap:.1e}")
        if (
            gap <= enough
            or goal.clock.expired
            or count * tuned.STEPS_PER_BATCH > goal.max_steps * 5
        ):
            return batch, True
        # While rho is still far off, few rows are active, and Newton steps would seem cheap.
        is_searching, rho = gap > tuned.SEARCHING_GAP and batch.rho != rho, batch.rho
        if count > 1 and not is_searching:
            rate = math.log(residuals[count // 2 - 1] / batch.residual) / (count - count // 2)
            # The rate is unsure early and flatters late, so the work so far bounds the forecast.
            forecast = math.log(gap / enough) / max(rate, 1e-9)
            batches_left = min(max(forecast, count - 10), 3 * count)
            in_double = precision_for(form.gram, batch.rho) is np.float64
            is_easy = (in_double and batch.is_settled) or (form.loss.entrywise and gap < 0.3)
            steps = tuned.NEWTON_STEPS[not is_easy] / (3 if goal.rough_gap else 1)
            if batches_left * batch_work(form, in_double) > steps * _step_work(form, batch):
                break
    return batch, False


def _step_work(form: StandardForm, batch: Batch) -> float:
    return newton_step_work(form, batch.sparse.coef, batch.errors, 1 / batch.rho)
