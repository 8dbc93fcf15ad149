"""Solve on a few rows, price all rows, add those that violate, and repeat. For any subsolver."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from .._util.arrays import Indices, evenly_spaced
from .._util.clock import OutOfTimeError
from ..errors import TimeLimitError, TooLargeError
from ..kernels.gram import DenseGram, low_rank, thin_rank
from ..problems.form import Candidate, StandardForm
from .effort import Effort
from .pricing import FIRST_ROWS, Prices, first_rows

# SCSVR prices with all of K, so up to this size (32 MB) K is kept between rounds.
MAX_CACHED_ROWS = 2048
# A large problem is solved on a shortlist of this many rows at a time, to spare pricing all.
SHORTLIST = 3000
# A quick subsolver is offered at least this many new rows a round.
NEWCOMERS = 45
# A row leaves the working set at most this often, so the loop cannot cycle.
MAX_DROPS = 3
# A misfit that keeps more than this share from one round to the next is taken for noise.
STUBBORN = 0.55


class Subsolver(Protocol):
    """What the loop needs of a solver."""

    remedy: str  # what the user can do about a job that is too large
    quick: bool  # it starts warm and gives rough answers cheaply, so rounds may be many

    def takes(self, form: StandardForm, rows: int) -> bool:
        """Whether it can hold a working set of this many rows."""

    def solve(self, form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
        """Solve a restricted problem, with exact zeros off the support."""


def solve_by_working_set(form: StandardForm, subsolver: Subsolver, effort: Effort) -> Candidate:
    """`form` must be normalised."""
    if form.lasso:
        form = _with_cached_kernel(form)
    first_gap = 0.5 if form.lasso else 0.05
    effort = replace(effort, rough=first_gap if subsolver.quick else 0, distance=0.3)
    every_row_is_support = not form.lasso and (form.D > 0 or form.loss.epsilon == 0)
    if every_row_is_support or form.n_rows <= 1.5 * FIRST_ROWS:
        return _Loop(form, subsolver, effort, np.arange(form.n_rows)).run()
    if form.lasso or form.n_rows < 10 * SHORTLIST or not subsolver.quick:
        return _Loop(form, subsolver, effort, first_rows(form)).run()
    return _by_shortlists(form, subsolver, effort)


def _by_shortlists(form: StandardForm, subsolver: Subsolver, effort: Effort) -> Candidate:
    """Solve on a sample, then on the rows that press hardest, while support vectors are few."""
    listed = evenly_spaced(form.n_rows, SHORTLIST)
    rows, candidate = listed[first_rows(form.on_rows(listed))], None
    for _ in range(8):
        start = candidate and form.narrow(candidate, listed)
        loop = _Loop(form.on_rows(listed), subsolver, effort, np.searchsorted(listed, rows), start)
        try:
            candidate = form.widen(loop.run(most_rows=SHORTLIST // 10), listed)
        except OutOfTimeError as stop:
            stop.best = stop.best and form.widen(stop.best, listed)
            raise
        rows, effort = listed[loop.rows], replace(loop.effort, rough=effort.rough)
        if not loop.finished:
            break
        prices = Prices.of(form, candidate, rows)
        if prices.gap <= effort.enough / 10:
            return candidate
        rows = np.union1d(rows, prices.newcomers(NEWCOMERS, care=3))
        listed = np.union1d(rows, prices.shortlist(SHORTLIST))
        effort = replace(effort, distance=max(prices.worst * form.loss.epsilon / 3, 1e-4))
    return _Loop(form, subsolver, effort, rows, candidate).run()


class _Loop:
    """One working set, from its first rows to its last."""

    def __init__(
        self,
        form: StandardForm,
        subsolver: Subsolver,
        effort: Effort,
        rows: Indices,
        start: Candidate | None = None,
    ) -> None:
        self.form, self.subsolver, self.effort, self.rows = form, subsolver, effort, rows
        self._candidate, self.finished = start, False
        self._drops = np.zeros(form.n_rows, np.int8)
        self._misfit, self._support, self._added = math.inf, 0, len(rows)

    def run(self, most_rows: float = math.inf) -> Candidate:
        """To the optimum, unless time runs out or the working set would outgrow `most_rows`."""
        try:
            return self._rounds(most_rows)
        except TimeLimitError as error:
            if self._candidate is None or not self.effort.clock.expired:
                raise
            stop = OutOfTimeError(*error.args)
            stop.best = self._candidate
            raise stop from error

    def _rounds(self, most_rows: float) -> Candidate:
        form, clock = self.form, self.effort.clock
        while True:
            whole = len(self.rows) == form.n_rows
            self.effort = replace(self.effort, rough=0 if whole else self.effort.rough)
            candidate = self._solve()
            if whole or clock.expired:
                return candidate
            prices = Prices.of(form, candidate, self.rows)
            clock.report(
                f"{len(self.rows):,} rows in the working set, {len(prices.violators):,} violators"
            )
            self.finished = prices.gap <= self.effort.enough / 10 and not self.effort.rough
            if self.finished or len(self.rows) > most_rows:
                return candidate
            self.effort = self._next_effort(prices)
            rows = self._next_rows(candidate, prices)
            if len(rows) > 3 * most_rows:
                return candidate
            self.rows = rows

    def _solve(self) -> Candidate:
        form, rows, last = self.form, self.rows, self._candidate
        self._check_fits(len(rows))
        found = self.subsolver.solve(
            form.restricted(rows), last and form.narrow(last, rows), self.effort
        )
        self._candidate = form.widen(found, rows)
        return self._candidate

    def _next_effort(self, prices: Prices) -> Effort:
        """The smaller the violations outside, the more exactly the next round solves."""
        effort, unit = self.effort, 1 if self.form.lasso else self.form.loss.epsilon
        distance = max(prices.worst * unit, effort.distance / 10)
        if self._misfit < math.inf:  # or errors of rough solves could keep the set from settling
            distance = min(distance, 0.7 * effort.distance)
        rough = min(effort.rough, max(prices.gap / 10, effort.enough)) * (prices.worst > 0.003)
        return replace(effort, rough=rough, distance=max(distance, 1e-4))

    def _next_rows(self, candidate: Candidate, prices: Prices) -> Indices:
        form, rows, size = self.form, self.rows, self.form.n_rows
        used = candidate.coef[rows].any(axis=1)
        support, violators = int(used.sum()), len(prices.violators)

        # On smooth data the misfit collapses from round to round. On noisy data it stays, the
        # rows that were added stay too, and most violators will end as support vectors.
        stays = 0 if form.lasso else prices.misfit / max(self._misfit, 1e-300)
        absorbed = support - self._support > 0.4 * self._added
        stubborn = stays > STUBBORN and absorbed and violators > size / 20
        noisy = stubborn and violators > size / 5 and len(rows) > size / 16
        nearly_all = not form.lasso and len(rows) > size / 4 and len(rows) + violators > 0.8 * size
        if (noisy or nearly_all) and self.subsolver.takes(form, size):
            return np.arange(size)
        if stays > 0.75 and support > 2000:
            self._check_fits(violators // 2)

        kept = used | (prices.pressure[rows] > prices.verge) | (self._drops[rows] >= MAX_DROPS)
        kept[prices.pressure[rows].argmax()] = True
        self._drops[rows[~kept]] += 1
        fewest, care = (NEWCOMERS, 3) if self.subsolver.quick else (30, 20)
        newcomers = prices.newcomers(max(fewest, int((1.5 if stubborn else 0.6) * support)), care)
        self._misfit, self._support, self._added = prices.misfit, support, len(newcomers)
        return np.union1d(rows[kept], newcomers)

    def _check_fits(self, rows: int) -> None:
        if not self.subsolver.takes(self.form, rows):
            raise TooLargeError(
                f"this fit has about {rows:,} support vectors or more, too many to hold in memory. "
                + self.subsolver.remedy
            )


def _with_cached_kernel(form: StandardForm) -> StandardForm:
    if form.n_rows <= MAX_CACHED_ROWS:
        return replace(form, gram=DenseGram(form.gram.whole()))
    return replace(form, gram=low_rank(form.gram, thin_rank(form.n_rows) // 2) or form.gram)
