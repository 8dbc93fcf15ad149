"""`fit`: the optimum without the whole model, by a working set over any solver."""

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from .._util.arrays import as_count
from .._util.clock import OutOfTimeError
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError
from ..modeling.solvers.catalogue import find_solver, is_built_in
from ..modeling.solvers.kinds import kind_for
from ..native.bias import zero_solution
from ..native.effort import Effort
from ..native.scsvr.greedy import greedy_centers
from ..native.solver import BuiltIn
from ..native.working_set import Subsolver, solve_by_working_set
from ..problems.base import Problem, check_problem
from ..problems.certificate import certify
from ..problems.form import Candidate, Normalisation, StandardForm
from ..version import BUILT_IN
from .checking import Verdict, assess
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
        if problem.form.family != "sparse":
            raise InputError("max_support needs an SCSVRProblem; here, raise epsilon for fewer")
    with one_blas_thread(), closing(settings.clock):
        if solver is None or is_built_in(solver):
            result = fit_built_in(problem, settings.with_options_of(solver), max_support)
        else:
            found = find_solver(solver, kind_for(problem.form, None), edited=False)
            result = _fit(problem, ThroughPyomo(found, settings), settings, max_support)
    return warned(result)


def fit_built_in(problem: Problem, settings: Settings, max_support: int | None = None) -> Result:
    with one_blas_thread():
        return _fit(problem, BuiltIn(), settings, max_support)


def _fit(
    problem: Problem, subsolver: Subsolver, settings: Settings, max_support: int | None
) -> Result:
    started = time.perf_counter()
    form, effort = problem.form, Effort.final(settings.tol, settings.clock)
    external = subsolver if isinstance(subsolver, ThroughPyomo) else None
    clock, solved_form = settings.clock, form
    raw = point = zero_solution(form)
    if point is None:
        units = Normalisation.of(form)
        scaled = units.form(form)
        try:
            with clock.enforced():
                if max_support is None:
                    found = solve_by_working_set(scaled, subsolver, effort)
                else:
                    solved_form = replace(form, allowed=greedy_centers(scaled, max_support))
                    if clock.expired:
                        raise OutOfTimeError
                    found = subsolver.solve(_penalised(units.form(solved_form)), None, effort)
            raw = None if external is None else units.undo(external.raw_point(scaled))
        except OutOfTimeError as stop:
            found = stop.best or Candidate(np.zeros(form.Y.shape), np.zeros(form.n_outputs))
        point = units.undo(found)
    solved = time.perf_counter()
    final = assess(form, point, external is None or external.gave_bias, clock)
    verdict = Verdict(
        final if raw is None or raw is point else assess(form, raw, clock=clock), final
    )
    gap = final.gap if solved_form is form else certify(solved_form, final.candidate).gap
    late = clock.expired or (external is not None and external.late)
    building = 0.0 if external is None else external.build_seconds
    timings = {"build": building, "solve": solved - started - building}
    return certified_result(
        problem,
        verdict,
        Evidence(gap, out_of_time=late, on_budget=max_support is not None),
        settings.tol,
        solver=BUILT_IN if external is None else external.solver.name,
        timings=timings | {"check": time.perf_counter() - solved},
    )


def _penalised(form: StandardForm) -> StandardForm:
    # The solvers on given centers need some penalty; this one changes no digit that is reported.
    return form if form.D else replace(form, D=1e-9, penalty="l1")
