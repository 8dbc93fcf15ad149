"""Solve on a few rows, price all rows, add those that violate, and repeat. For any subsolver."""

import math
from dataclasses import replace

import numpy as np

from .._util.arrays import Indices, evenly_spaced, nonzero_rows
from ..errors import TimeLimitError, TooLargeError
from ..kernels.gram import DenseGram, KernelGram, low_rank, thin_rank
from ..problems.form import Candidate, StandardForm
from . import constants as tuned
from .constants import SHORTLIST
from .holding import solve_by_holding
from .pricing import Prices, first_rows, looks_noisy
from .subsolver import Answer, Goal, Start, Subsolver


def solve_by_working_set(
    form: StandardForm, subsolver: Subsolver, goal: Goal, start: Start
) -> Answer:
    """`form` must be normalised. If time runs out, the answer is the last round's."""
    by_penalty, first = form.penalty.selects_rows, start.candidate
    if by_penalty and form.allowed is None:
        form = _with_cached_kernel(form)
    every_row_is_support = not by_penalty and (form.D > 0 or form.loss.epsilon == 0)
    if _holds_rows(form, subsolver) and (every_row_is_support or _has_much_support(form, first)):
        _check_fits(form, subsolver, form.n_rows)
        return Answer(solve_by_holding(form, start, goal))
    if subsolver.quick:
        first_gap = tuned.FIRST_ROUGH_GAP_SCSVR if by_penalty else tuned.FIRST_ROUGH_GAP
        goal = replace(goal, rough_gap=first_gap)
    start = Start(first, tuned.FIRST_DISTANCE)
    if every_row_is_support or form.allowed is not None or form.n_rows <= tuned.WHOLE_ROWS:
        return _Loop(form, subsolver, goal, np.arange(form.n_rows), start).run()
    if first is not None:
        prices = Prices.of(form, first, used := nonzero_rows(first.coef))
        rows = np.union1d(used, prices.new_rows(*tuned.NEW_ROWS_IF_QUICK))
        start = Start(first, float(np.clip(prices.worst, tuned.WARM_DISTANCE, start.distance)))
        return _Loop(form, subsolver, goal, rows if len(used) else first_rows(form), start).run()
    if by_penalty or form.limits or form.n_rows < tuned.SHORTLISTS_FROM or not subsolver.quick:
        return _Loop(form, subsolver, goal, first_rows(form), start).run()
    return _by_shortlists(form, subsolver, goal, start)


def _holds_rows(form: StandardForm, subsolver: Subsolver) -> bool:
    return subsolver.quick and not form.D and form.allowed is None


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
        loop = _Loop(form.on_rows(listed), subsolver, goal, np.searchsorted(listed, rows), narrow)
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
    return _Loop(form, subsolver, goal, rows, start).run()


class _Loop:
    """One working set, from its first rows to its last."""

    def __init__(
        self, form: StandardForm, subsolver: Subsolver, goal: Goal, rows: Indices, start: Start
    ) -> None:
        self.form, self.subsolver, self.goal = form, subsolver, goal
        self._limits = np.arange(form.n_samples, form.n_rows)  # they are in every working set
        self.rows, self.start, self.finished = np.union1d(rows, self._limits), start, False
        is_own = subsolver.quick or form.limits  # else the start is not that solver's answer
        self._answer = Answer(start.candidate) if start.candidate and is_own else None
        self._drops, self._rounds = np.zeros(form.n_rows, np.int8), 0
        self._misfit, self._support, self._added = math.inf, 0, len(rows)
        self._listed, self._relist_below = None, tuned.FIRST_LIST_VIOLATION
        is_dear = isinstance(form.gram, KernelGram) and form.n_rows > 3 * SHORTLIST
        if form.penalty.selects_rows and is_dear:
            self._listed = np.union1d(rows, evenly_spaced(form.n_rows, SHORTLIST))

    def run(self, most_rows: float = math.inf) -> Answer:
        """To the optimum, unless time runs out or the working set would outgrow `most_rows`."""
        try:
            while self._round(most_rows):
                pass
        except TimeLimitError:
            if self._answer is None or not self.goal.clock.expired:
                raise
        assert self._answer is not None
        return self._answer

    def _round(self, most_rows: float) -> bool:
        """Solve, price, and choose the next rows. Whether another round is to follow."""
        form, clock = self.form, self.goal.clock
        if whole := len(self.rows) == form.n_rows:
            self.goal = replace(self.goal, rough_gap=0)
        answer, self._rounds = self._solve(), self._rounds + 1
        candidate, improvable = (
            answer.candidate,
            answer.improvable and self._rounds < tuned.MAX_ROUNDS,
        )
        if whole or clock.expired:
            return improvable and not clock.expired
        prices = self._prices(candidate)
        clock.report(
            f"{len(self.rows):,} rows in the working set, {len(prices.violators):,} violators"
        )
        is_small = prices.gap <= max(self.goal.gap / 10, prices.noise)
        self.finished = is_small and not (self.goal.rough_gap or improvable)
        if self.finished or len(self.rows) > most_rows:
            return False
        self._tighten(prices)
        rows = self._next_rows(candidate, prices)
        if len(rows) > 3 * most_rows:
            return False
        if len(rows) == form.n_rows and _holds_rows(form, self.subsolver):
            self._answer = Answer(solve_by_holding(form, Start(), replace(self.goal, rough_gap=0)))
            self.finished = True
            return False
        self.rows = rows
        return True

    def _prices(self, candidate: Candidate) -> Prices:
        """A penalty's prices need a pass over K, so it waits until the listed rows are settled."""
        is_rough = self.goal.rough_gap and not (self.form.D or self.form.limits)
        within = self.start.distance / 10 if is_rough else 0
        prices = Prices.of(self.form, candidate, self.rows, self._listed, within)
        if self._listed is None:
            return prices
        is_settled = prices.gap <= max(self._relist_below, prices.noise)
        if is_settled or len(self.rows) > SHORTLIST / 2:
            prices, self._relist_below = (
                Prices.of(self.form, candidate, self.rows),
                self.goal.gap / 10,
            )
            best = np.argpartition(-prices.reduced_cost, SHORTLIST)[:SHORTLIST]
            self._listed = np.union1d(self.rows, best)
        return prices

    def _solve(self) -> Answer:
        form, rows, last = self.form, self.rows, self.start.candidate
        _check_fits(form, self.subsolver, min(len(rows), len(form.centers)))
        start = replace(self.start, candidate=last and form.narrow(last, rows))
        answer = self.subsolver.solve(form.restricted(rows), start, self.goal)
        building = answer.build_seconds + (self._answer.build_seconds if self._answer else 0)
        answer = replace(
            answer.mapped(lambda point: form.widen(point, rows)), build_seconds=building
        )
        self._answer, self.start = answer, replace(self.start, candidate=answer.candidate)
        return answer

    def _tighten(self, prices: Prices) -> None:
        """The smaller the violations outside, the more exactly the next round solves."""
        goal, last = self.goal, self.start.distance
        unit = 1 if self.form.penalty.selects_rows else self.form.loss.epsilon
        distance = max(prices.worst * unit, last / 10)
        if self._misfit < math.inf:  # or errors of rough solves could keep the set from settling
            distance = min(distance, 0.7 * last)
        self.start = replace(self.start, distance=max(distance, tuned.LEAST_DISTANCE))
        rough_gap = min(goal.rough_gap, max(prices.gap / 10, goal.gap))
        self.goal = replace(
            goal,
            rough_gap=rough_gap * (prices.worst > max(tuned.EXACT_BELOW_VIOLATION, prices.noise)),
        )

    def _next_rows(self, candidate: Candidate, prices: Prices) -> Indices:
        form, rows, size = self.form, self.rows, self.form.n_rows
        used, by_tube = candidate.coef[rows].any(axis=1), not form.penalty.selects_rows
        support, violators = int(used.sum()), len(prices.violators)

        # On smooth data the misfit collapses from round to round. On noisy data it stays, the
        # rows that were added stay too, and most violators will end as support vectors.
        stays = by_tube * prices.misfit / max(self._misfit, 1e-300)
        absorbed = support - self._support > tuned.ABSORBED_SHARE * self._added
        noisy = stays > tuned.NOISY_MISFIT and absorbed and violators > size / 20
        mostly_noise = noisy and violators > size / 8 and len(rows) > min(size / 16, 300)
        nearly_all = by_tube and len(rows) > size / 4 and len(rows) + violators > 0.8 * size
        if not by_tube and self.subsolver.quick and self.subsolver.takes(form, size):
            nearly_all = (
                len(rows) > max(tuned.ALL_CENTERS_FROM * size, 400)
                and support > tuned.ALL_CENTERS_USED * len(rows)
                and violators > tuned.ALL_CENTERS_VIOLATING * size
            )
        # The built-in solver's memory grows with all rows, so it can refuse them at once.
        holds = _holds_rows(form, self.subsolver)
        if (mostly_noise or nearly_all) and (holds or self.subsolver.takes(form, size)):
            _check_fits(form, self.subsolver, size)
            return np.arange(size)
        if stays > 0.75 and support > 2000:
            _check_fits(form, self.subsolver, violators // 2)

        reduced_costs = prices.reduced_cost[rows]
        kept = used | (reduced_costs > prices.threshold) | (self._drops[rows] >= tuned.MAX_DROPS)
        kept[reduced_costs[rows < form.n_samples].argmax()] = True
        kept |= rows >= form.n_samples
        self._drops[rows[~kept]] += 1
        fewest, choice = tuned.NEW_ROWS_IF_QUICK if self.subsolver.quick else tuned.NEW_ROWS_IF_SLOW
        growth = tuned.NOISY_GROWTH if noisy else tuned.GROWTH
        new = prices.new_rows(max(fewest, int(growth * support)), choice)
        self._misfit, self._support, self._added = prices.misfit, support, len(new)
        return np.union1d(rows[kept], new)


def _check_fits(form: StandardForm, subsolver: Subsolver, rows: int) -> None:
    if not subsolver.takes(form, rows):
        raise TooLargeError(
            f"this fit has about {rows:,} support vectors or more, too many to hold in memory. "
            + subsolver.remedy
        )


def _with_cached_kernel(form: StandardForm) -> StandardForm:
    if form.n_rows <= tuned.MAX_CACHED_ROWS:
        return replace(form, gram=DenseGram(form.gram.whole()))
    return replace(form, gram=low_rank(form.gram, thin_rank(form.n_rows) // 2) or form.gram)
