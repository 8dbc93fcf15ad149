"""`fit`: the optimum without the whole model, by a working set over any solver."""

import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._util.arrays import Indices, as_count
from .._util.clock import OutOfTimeError
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError
from ..modeling.solvers.catalogue import find_solver, is_built_in
from ..native.bias import zero_solution
from ..native.scsvr.greedy import greedy_centers
from ..native.solver import BuiltIn
from ..native.subsolver import Answer, Goal, Subsolver
from ..native.working_set import solve_by_working_set
from ..problems.base import Problem, check_problem
from ..problems.certificate import certify
from ..problems.form import Candidate, Normalisation, StandardForm
from ..problems.penalty import L1Penalty
from .checking import checked
from .result import Result, certified_result, warned
from .settings import Settings
from .status import Evidence
from .through_pyomo import ThroughPyomo


@within_memory()
def fit(
    problem: Problem,
    solver: Any = None,
    *,
    tol: float = 1e-6,
    time_limit: float | None = None,
    options: Mapping[str, Any] | None = None,
    tee: bool = False,
    polish: bool = True,
    progress: bool | None = None,
    max_support: int | None = None,
) -> Result:
    """Fit a problem with the built-in solver, or with `solver` on a few rows at a time.

    The keywords are those of `solve`. `progress=None` reports on long work in a terminal or
    notebook. `max_support` picks at most that many centers for an `SCSVRProblem`, greedily;
    the status is then "heuristic" if the fit on those centers is certified.
    """
    check_problem(problem)
    settings = Settings.checked(tol, polish, time_limit, options, tee, progress)
    if max_support is not None:
        max_support = as_count(max_support, "max_support")
        if problem.form.balanced:
            raise InputError("max_support needs an SCSVRProblem; here, raise epsilon for fewer")
    with one_blas_thread(), closing(settings.clock):
        if solver is None or is_built_in(solver):
            result = fit_built_in(problem, settings.with_options_of(solver), max_support)
        else:
            found = find_solver(solver, "QP", edited=False)  # every problem has such a model
            result = _fit(problem, ThroughPyomo(found, settings), settings, max_support)
    return warned(result)


def fit_built_in(problem: Problem, settings: Settings, max_support: int | None = None) -> Result:
    with one_blas_thread():
        return _fit(problem, BuiltIn(), settings, max_support)


def _fit(
    problem: Problem, subsolver: Subsolver, settings: Settings, max_support: int | None
) -> Result:
    started, form, clock = time.perf_counter(), problem.form, settings.clock
    zero = zero_solution(form)
    answer, allowed = (
        (Answer(zero), None) if zero else _solve(form, subsolver, settings, max_support)
    )
    solved = time.perf_counter()
    point = checked(form, answer.candidate, answer.has_own_bias, clock)
    if answer.unpolished:
        point = replace(point, improves=checked(form, answer.unpolished, clock=clock))
    gap = (
        point.gap
        if allowed is None
        else certify(replace(form, allowed=allowed), point.candidate).gap
    )
    late, building = clock.expired or answer.stalled, answer.build_seconds
    evidence = Evidence(gap, out_of_time=late, on_budget=max_support is not None)
    timings = {
        "build": building,
        "solve": solved - started - building,
        "check": time.perf_counter() - solved,
    }
    return certified_result(
        problem,
        point,
        evidence,
        settings.tol,
        solver=subsolver.name,
        iterations=clock.iterations,
        timings=timings,
    )


def _solve(
    form: StandardForm, subsolver: Subsolver, settings: Settings, max_support: int | None
) -> tuple[Answer, Indices | None]:
    """The answer, and the centers that a budget allowed it."""
    units, goal = Normalisation.of(form), Goal.for_tolerance(settings.tol, settings.clock)
    form, allowed = units.form(form), None
    answer = Answer(Candidate(np.zeros(form.Y.shape), np.zeros(form.n_outputs)))
    with suppress(OutOfTimeError), goal.clock.enforced():
        if max_support is not None:
            # The solvers on given centers need some penalty; this one changes no reported digit.
            allowed, penalty = (
                greedy_centers(form, max_support),
                form.penalty if form.D else L1Penalty(1e-9),
            )
            form = replace(form, allowed=allowed, penalty=penalty)
        if allowed is None or not goal.clock.expired:
            answer = solve_by_working_set(form, subsolver, goal)
    return answer.mapped(units.undo), allowed
