"""Choose how to solve a form: whole, with settled rows held, or by a growing working set."""

from dataclasses import replace

import numpy as np

from .._util.arrays import evenly_spaced, nonzero_rows
from ..kernels.gram import DenseGram, low_rank, thin_rank
from ..problems.form import Candidate, StandardForm
from . import constants as tuned
from .constants import SHORTLIST
from .holding import holds_rows, solve_by_holding
from .pricing import Prices, first_rows, looks_noisy
from .subsolver import Answer, Goal, Start, Subsolver, check_fits
from .working_set import WorkingSet


def solve_normalised(form: StandardForm, subsolver: Subsolver, goal: Goal, start: Start) -> Answer:
    """`form` must be normalised. If time runs out, the answer is the last round's."""
    if subsolver.quick and form.loss.p == 1 and not form.loss.epsilon:
        # The same loss, but each output can then be solved on its own.
        form = replace(form, loss=replace(form.loss, entrywise=True))
    by_penalty, first = form.penalty.selects_rows, start.candidate
    if by_penalty and form.allowed is None:
        form = _with_cached_kernel(form)
    every_row_is_support = not by_penalty and (form.D > 0 or form.loss.epsilon == 0)
    if holds_rows(form, subsolver) and (every_row_is_support or _has_much_support(form, first)):
        check_fits(form, subsolver, form.n_rows)
        return Answer(solve_by_holding(form, start, goal))
    if subsolver.quick:
        first_gap = tuned.FIRST_ROUGH_GAP_SCSVR if by_penalty else tuned.FIRST_ROUGH_GAP
        goal = replace(goal, rough_gap=first_gap)
    start = Start(first, tuned.FIRST_DISTANCE)
    if every_row_is_support or form.allowed is not None or form.n_rows <= tuned.WHOLE_ROWS:
        return WorkingSet(form, subsolver, goal, np.arange(form.n_rows), start).run()
    if first is not None:
        prices = Prices.of(form, first, used := nonzero_rows(first.coef))
        rows = np.union1d(used, prices.new_rows(*tuned.NEW_ROWS_IF_QUICK))
        start = Start(first, float(np.clip(prices.worst, tuned.WARM_DISTANCE, start.distance)))
        return WorkingSet(
            form, subsolver, goal, rows if len(used) else first_rows(form), start
        ).run()
    if by_penalty or form.limits or form.n_rows < tuned.SHORTLISTS_FROM or not subsolver.quick:
        return WorkingSet(form, subsolver, goal, first_rows(form), start).run()
    return _by_shortlists(form, subsolver, goal, start)


def _has_much_support(form: StandardForm, first: Candidate | None) -> bool:
    """Few rows count as much. Of very many, the first rounds of a working set will tell."""
    if form.n_samples < tuned.LEAST_PROBED_ROWS:
        return True
    if first is not None:
        return len(nonzero_rows(first.coef)) > min(form.n_rows / 4, tuned.MUCH_SUPPORT)
    return form.n_rows < tuned.MOST_PROBED_ROWS and looks_noisy(form)


def _by_shortlists(form: StandardForm, subsolver: Subsolver, goal: Goal, start: Start) -> Answer:
    """Solve on a sample, then on the worst violators, while support vectors are few."""
    listed = evenly_spaced(form.n_rows, SHORTLIST)
    rows = listed[first_rows(form.on_rows(listed))]
    for _ in range(tuned.MAX_SHORTLISTS):
        narrow = replace(start, candidate=start.candidate and form.narrow(start.candidate, listed))
        loop = WorkingSet(
            form.on_rows(listed), subsolver, goal, np.searchsorted(listed, rows), narrow
        )
        candidate = form.widen(loop.run(most_rows=SHORTLIST // 10).candidate, listed)
        rows, start = listed[loop.rows], Start(candidate, loop.start.distance)
        if goal.clock.expired:
            return Answer(candidate)
        if not loop.finished:
            break
        prices = Prices.of(form, candidate, rows)
        if prices.gap <= goal.gap / 10:
            return Answer(candidate)
        rows = np.union1d(rows, prices.new_rows(*tuned.NEW_ROWS_IF_QUICK))
        listed = np.union1d(rows, prices.shortlist(SHORTLIST))
        start = Start(candidate, max(prices.worst * form.loss.epsilon / 3, tuned.LEAST_DISTANCE))
    return WorkingSet(form, subsolver, goal, rows, start).run()


def _with_cached_kernel(form: StandardForm) -> StandardForm:
    if form.n_rows <= tuned.MAX_CACHED_ROWS:
        return replace(form, gram=DenseGram(form.gram.whole()))
    return replace(form, gram=low_rank(form.gram, thin_rank(form.n_rows) // 2) or form.gram)
