"""`fit`: the optimum without the whole model, by a working set over any solver."""

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from .._util.arrays import as_count
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError
from ..native.cutting import solve_with_shape
from ..native.dual.keeping import Store
from ..native.optimum import solve_form
from ..native.solver import BuiltIn
from ..native.subsolver import Goal, Start, Subsolver
from ..predictor.shape.findings import Inspector
from ..problems.base import Problem, check_problem
from ..version import is_built_in
from .result import Result, certified_result, warned
from .settings import Settings
from .starts import start_from
from .status import Evidence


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
    start: Result | None = None,
) -> Result:
    """Fit a problem with the built-in solver, or with `solver` on a few rows at a time.

    The keywords are those of `solve`. `progress=None` reports on long work in a terminal or
    notebook. `max_support` picks at most that many centers for an `SCSVRProblem`, greedily;
    the status is then "heuristic" if the fit on those centers is certified. `start` is an earlier
    result on the same rows, such as one for another `C`; it changes the time, not the optimum.
    """
    settings = Settings.checked(tol, polish, time_limit, options, tee, progress)
    return warned(fit_with(problem, solver, settings, max_support, start))


def fit_with(
    problem: Problem,
    solver: Any,
    settings: Settings,
    max_support: int | None = None,
    start: Result | None = None,
) -> Result:
    check_problem(problem)
    if max_support is not None:
        max_support = as_count(max_support, "max_support")
        if problem.form.balanced:
            raise InputError("max_support needs an SCSVRProblem; here, raise epsilon for fewer")
    subsolver: Subsolver = BuiltIn()
    if solver is None or is_built_in(solver):
        settings = settings.with_options_of(solver)
    else:
        from .through_pyomo import ThroughPyomo  # only now, since Pyomo takes a second to load

        subsolver = ThroughPyomo(solver, settings)
    with one_blas_thread(), closing(settings.clock):
        return _fit(problem, subsolver, settings, max_support, start, adds_cuts=True)


def fit_built_in(problem: Problem, settings: Settings, adds_cuts: bool = True) -> Result:
    """Without `adds_cuts`, shape constraints stay at the points that the problem has."""
    with one_blas_thread():
        return _fit(problem, BuiltIn(), settings, None, None, adds_cuts)


def _fit(
    problem: Problem,
    subsolver: Subsolver,
    settings: Settings,
    max_support: int | None,
    start: Result | None,
    adds_cuts: bool,
) -> Result:
    started, clock, name = time.perf_counter(), settings.clock, subsolver.name
    goal, shaped = Goal.for_tolerance(settings.tol, clock), None
    first = Start()
    if start is not None:
        first, goal = start_from(start, problem), replace(goal, store=start._store)
    if problem.shape and adds_cuts:
        earlier = start.problem if start else None
        shaped = solve_with_shape(problem, subsolver, goal, first, settings.proves, earlier)
        problem, solved, name = shaped.problem, shaped.solved, shaped.solver
    else:
        solved = solve_form(problem.whole_form, subsolver, goal, first, max_support)
    late = clock.expired or solved.stalled
    evidence = Evidence(solved.gap, out_of_time=late, on_budget=max_support is not None)
    timings = {"build": solved.build_seconds, "check": solved.check_seconds}
    timings["solve"] = time.perf_counter() - started - sum(timings.values())
    details: dict[str, Any] = {"solver": name, "iterations": clock.iterations, "timings": timings}
    details["_store"] = goal.store or Store()
    result = certified_result(problem, solved.point, evidence, settings.tol, **details)
    return (
        result.with_findings(shaped.findings, settings.tol)
        if shaped
        else inspected(result, settings)
    )


def inspected(result: Result, settings: Settings) -> Result:
    """With its shape constraints, if there are any, checked throughout their region."""
    if (shape := result.problem.shape) is None:
        return result
    findings = Inspector(shape, settings.clock, settings.proves).inspect(result.predictor)
    return result.with_findings(findings, settings.tol)
