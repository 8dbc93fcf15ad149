"""`fit`: the optimum without the whole model, by a working set over any solver."""

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from .._util.arrays import as_count
from .._util.resources import one_blas_thread
from ..errors import InputError
from ..modeling.solvers.catalogue import find_solver, is_built_in
from ..modeling.solvers.kinds import kind_for
from ..native.bias import zero_solution
from ..native.effort import Effort
from ..native.scsvr.greedy import greedy_centers
from ..native.solver import BuiltIn
from ..native.working_set import Subsolver, solve_by_working_set
from ..problems.base import Problem, check_problem
from ..problems.form import Normalisation, StandardForm
from ..version import BUILT_IN
from .checking import Verdict, assess
from .result import Result, certified_result, warned
from .settings import Settings
from .through_pyomo import ThroughPyomo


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
    the status is then "heuristic".
    """
    check_problem(problem)
    settings = Settings.checked(tol, polish, time_limit, options, tee, progress)
    if max_support is not None:
        max_support = as_count(max_support, "max_support")
        if problem.form.family != "sparse":
            raise InputError("max_support needs an SCSVRProblem; here, raise epsilon for fewer")
    with one_blas_thread(), closing(settings.clock):
        if solver is None or is_built_in(solver):
            result = fit_built_in(problem, settings, max_support)
        else:
            found = find_solver(solver, kind_for(problem.form, None), edited=False)
            result = _fit(problem, ThroughPyomo(found, settings), settings, max_support)
    return warned(result)


def fit_built_in(problem: Problem, settings: Settings, max_support: int | None = None) -> Result:
    if settings.options:
        raise InputError(f"{BUILT_IN} takes no options, and was given {list(settings.options)}")
    with one_blas_thread():
        return _fit(problem, BuiltIn(), settings, max_support)


def _fit(
    problem: Problem, subsolver: Subsolver, settings: Settings, max_support: int | None
) -> Result:
    started = time.perf_counter()
    form, effort = problem.form, Effort.final(settings.tol, settings.clock)
    external = subsolver if isinstance(subsolver, ThroughPyomo) else None
    raw = point = zero_solution(form)
    if point is None:
        units = Normalisation.of(form)
        scaled = units.form(form)
        if max_support is None:
            found = solve_by_working_set(scaled, subsolver, effort)
        else:
            found = subsolver.solve(_on_budget(scaled, max_support), None, effort)
        point = units.undo(found)
        raw = None if external is None else units.undo(external.raw_point(scaled))
    solved = time.perf_counter()
    final = assess(form, point, external is None or external.gave_bias)
    verdict = Verdict(final if raw is None or raw is point else assess(form, raw), final)
    building = 0.0 if external is None else external.build_seconds
    timings = {"build": building, "solve": solved - started - building}
    return certified_result(
        problem,
        verdict,
        settings.tol,
        settings.clock.expired or (external is not None and external.late),
        solver=BUILT_IN if external is None else external.solver.name,
        timings=timings | {"check": time.perf_counter() - solved},
        **({} if max_support is None else {"status": "heuristic"}),
    )


def _on_budget(form: StandardForm, count: int) -> StandardForm:
    # The solvers on given centers need some penalty; this one changes no digit that is reported.
    form = form if form.D else replace(form, D=1e-9, penalty="l1")
    return replace(form, allowed=greedy_centers(form, count))
