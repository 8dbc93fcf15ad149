"""Solve on a few rows, price all rows, add those that violate, and repeat. For any subsolver."""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..arrays import Indices, evenly_spaced
from ..errors import TimeLimitError, TooLargeError
from ..gram import DenseGram, low_rank, thin_rank
from ..problems.form import Candidate, StandardForm
from .effort import Effort
from .pricing import FIRST_ROWS, Prices, first_rows

# SCSVR prices with all of K, so up to this size (32 MB) K is kept between rounds.
MAX_CACHED_ROWS = 2048
# The first rounds of a large problem price only this many rows.
SCOUTED_ROWS = 3000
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
    effort = replace(effort, rough=subsolver.quick, distance=0.3)
    every_row_is_support = not form.lasso and (form.D > 0 or form.loss.epsilon == 0)
    if every_row_is_support or form.n_rows <= 1.5 * FIRST_ROWS:
        return _Loop(form, subsolver, effort, np.arange(form.n_rows)).run()
    if form.lasso or form.n_rows < 3 * SCOUTED_ROWS:
        return _Loop(form, subsolver, effort, first_rows(form)).run()
    sample = evenly_spaced(form.n_rows, SCOUTED_ROWS)
    few = form.on_rows(sample)
    scout = _Loop(few, subsolver, effort, first_rows(few))
    start = form.widen(scout.run(scouting=True), sample)
    return _Loop(form, subsolver, scout.effort, sample[scout.rows], start).run()


class _Loop:
    def __init__(
        self,
        form: StandardForm,
        subsolver: Subsolver,
        effort: Effort,
        rows: Indices,
        start: Candidate | None = None,
    ) -> None:
        self.form, self.subsolver, self.effort, self.rows = form, subsolver, effort, rows
        self._candidate = start
        self._drops = np.zeros(form.n_rows, np.int8)
        self._misfit = math.inf

    def run(self, scouting: bool = False) -> Candidate:
        """To the optimum; or when `scouting`, until a sample has little more to tell."""
        form, clock = self.form, self.effort.clock
        while True:
            whole = len(self.rows) == form.n_rows
            self.effort = replace(self.effort, rough=self.effort.rough and not whole)
            candidate = self._solve()
            if whole or clock.expired:
                return candidate
            prices = Prices.of(form, candidate, self.rows)
            clock.report(
                f"{len(self.rows):,} rows in the working set, {len(prices.violators):,} violators"
            )
            if prices.gap <= self.effort.enough / 10 and not self.effort.rough:
                return candidate
            self._revise(candidate, prices)
            if scouting and (prices.worst < 0.3 or len(self.rows) > form.n_rows / 20):
                self.rows = (
                    self.rows if len(self.rows) < form.n_rows else np.flatnonzero(~prices.outside)
                )
                return candidate

    def _solve(self) -> Candidate:
        form, rows, last = self.form, self.rows, self._candidate
        self._check_fits(len(rows))
        try:
            found = self.subsolver.solve(
                form.restricted(rows), last and form.narrow(last, rows), self.effort
            )
        except TimeLimitError:
            if last is None or not self.effort.clock.expired:
                raise
            return last
        self._candidate = form.widen(found, rows)
        return self._candidate

    def _revise(self, candidate: Candidate, prices: Prices) -> None:
        """Choose the next round's rows, and how exactly to solve on them."""
        form, rows, effort = self.form, self.rows, self.effort
        distance = prices.worst * (1 if form.lasso else form.loss.epsilon)
        rough = effort.rough and prices.worst > 0.003
        self.effort = replace(
            effort, rough=rough, distance=max(distance, effort.distance / 10, 1e-4)
        )

        # On smooth data the misfit collapses from round to round. On noisy data it stays, and
        # most of the violators will be support vectors.
        stays = 0 if form.lasso else prices.misfit / max(self._misfit, 1e-300)
        self._misfit, violators = prices.misfit, len(prices.violators)
        noisy = stays > STUBBORN and violators > form.n_rows / 5 and len(rows) > form.n_rows / 16
        if noisy and self.subsolver.takes(form, form.n_rows):
            self.rows = np.arange(form.n_rows)
            return
        used = candidate.coef[rows].any(axis=1)
        if stays > 0.75 and used.sum() > 2000:
            self._check_fits(violators // 2)
        kept = used | (prices.pressure[rows] > prices.verge) | (self._drops[rows] >= MAX_DROPS)
        kept[prices.pressure[rows].argmax()] = True
        self._drops[rows[~kept]] += 1
        fewest, care = (45, 3) if self.subsolver.quick else (30, 20)
        count = max(fewest, int((1.5 if stays > STUBBORN else 0.6) * used.sum()))
        self.rows = np.union1d(rows[kept], prices.newcomers(count, care))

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
