"""The checked optimum of a form, through any subsolver."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Indices
from .._util.clock import Clock, OutOfTimeError
from ..problems.certificate import certify
from ..problems.form import Candidate, Normalisation, StandardForm
from ..problems.penalty import L1Penalty
from .bias import zero_solution
from .checking import CheckedPoint, checked
from .constants import SCOUTING_GAP, WARM_DISTANCE, WHOLE_ROWS
from .scsvr.greedy import greedy_centers
from .solver import BuiltIn
from .strategy import solve_normalised
from .subsolver import Answer, Goal, Start, Subsolver


@dataclass(frozen=True, eq=False)
class Solved:
    """With a budget of centers, `gap` is among the functions on those that were chosen."""

    point: CheckedPoint
    gap: float
    stalled: bool
    build_seconds: float
    check_seconds: float


def solve_form(
    form: StandardForm,
    subsolver: Subsolver,
    goal: Goal,
    start: Start = Start(),  # noqa: B008
    max_support: int | None = None,
) -> Solved:
    zero = zero_solution(form)
    answer, allowed = (
        (Answer(zero), None) if zero else _solve(form, subsolver, goal, start, max_support)
    )
    solved = time.perf_counter()
    point = checked(form, answer.candidate, answer.has_own_bias, goal.clock)
    if answer.unpolished:
        point = replace(point, improves=checked(form, answer.unpolished, clock=goal.clock))
    on_budget = allowed is not None
    gap = certify(replace(form, allowed=allowed), point.candidate).gap if on_budget else point.gap
    return Solved(point, gap, answer.stalled, answer.build_seconds, time.perf_counter() - solved)


def _solve(
    form: StandardForm,
    subsolver: Subsolver,
    goal: Goal,
    start: Start,
    max_support: int | None,
) -> tuple[Answer, Indices | None]:
    """The answer, and the centers that a budget allowed it."""
    units = Normalisation.of(form)
    form, allowed, start = units.form(form), None, start.in_units(units)
    if first := start.candidate:
        start = replace(start, distance=WARM_DISTANCE)
    answer = Answer(first or Candidate(np.zeros(form.Y.shape), np.zeros(form.n_outputs)))
    with suppress(OutOfTimeError), goal.clock.enforced():
        if max_support is not None:
            # The solvers on given centers need some penalty; this one changes no reported digit.
            penalty = form.penalty if form.D else L1Penalty(1e-9)
            allowed = greedy_centers(form, max_support)
            form, start = replace(form, allowed=allowed, penalty=penalty), Start()
        if not (subsolver.quick or start.candidate):
            start = _scouted(form, goal)
        if allowed is None or not goal.clock.expired:
            answer = solve_normalised(form, subsolver, goal, start)
    return answer.mapped(units.undo), allowed


def _scouted(form: StandardForm, goal: Goal) -> Start:
    """Rough steps of the built-in solver find the rows, so that one model mostly suffices."""
    if form.n_rows <= WHOLE_ROWS:
        return Start()
    rough = Goal(SCOUTING_GAP, SCOUTING_GAP, Clock(goal.clock.remaining / 2))
    return Start(solve_normalised(form, BuiltIn(), rough, Start()).candidate)
