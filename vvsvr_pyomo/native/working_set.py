"""Solve on a few rows, price all rows, add those that violate, and repeat. For any subsolver."""

import math
from dataclasses import replace

import numpy as np

from .._util.arrays import Indices
from ..errors import TimeLimitError
from ..kernels.gram import KernelGram
from ..problems.form import Candidate, StandardForm
from . import constants as tuned
from .candidates import CandidateCenters
from .growth import Growth
from .holding import holds_rows, solve_by_holding
from .pricing import Prices
from .subsolver import Answer, Goal, Start, Subsolver, check_fits


class WorkingSet:
    """One working set, from its first rows to its last."""

    def __init__(
        self, form: StandardForm, subsolver: Subsolver, goal: Goal, rows: Indices, start: Start
    ) -> None:
        self.form, self.subsolver, self.goal = form, subsolver, goal
        self._limits = np.arange(form.n_samples, form.n_rows)  # they are in every working set
        self.rows, self.start, self.finished = np.union1d(rows, self._limits), start, False
        is_own = subsolver.quick or form.limits  # else the start is not that solver's answer
        self._answer = Answer(start.candidate) if start.candidate and is_own else None
        self._growth, self._rounds = Growth(form, subsolver, len(rows)), 0
        is_dear = form.penalty.selects_rows and isinstance(form.gram, KernelGram)
        self._candidates = CandidateCenters(form, goal.gap / 10) if is_dear else None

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
        rows = self._growth.next_rows(self.rows, candidate, prices)
        if len(rows) > 3 * most_rows:
            return False
        if len(rows) == form.n_rows and holds_rows(form, self.subsolver):
            self._answer = Answer(solve_by_holding(form, Start(), replace(self.goal, rough_gap=0)))
            self.finished = True
            return False
        self.rows = rows
        return True

    def _prices(self, candidate: Candidate) -> Prices:
        form = self.form
        if self._candidates:
            return self._candidates.prices(candidate, self.rows)
        is_rough = self.goal.rough_gap and not (form.D or form.limits)
        return Prices.of(
            form, candidate, self.rows, within=self.start.distance / 10 if is_rough else 0
        )

    def _solve(self) -> Answer:
        form, rows, last = self.form, self.rows, self.start.candidate
        check_fits(form, self.subsolver, min(len(rows), len(form.centers)))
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
        if self._rounds > 1:  # or errors of rough solves could keep the set from settling
            distance = min(distance, 0.7 * last)
        self.start = replace(self.start, distance=max(distance, tuned.LEAST_DISTANCE))
        rough_gap = min(goal.rough_gap, max(prices.gap / 10, goal.gap))
        self.goal = replace(
            goal,
            rough_gap=rough_gap * (prices.worst > max(tuned.EXACT_BELOW_VIOLATION, prices.noise)),
        )
