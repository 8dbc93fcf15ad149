"""`compare`: solvers on formulations of problems, one row for each run."""

from __future__ import annotations

import math
import pickle
import secrets
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import Executor, as_completed
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import cloudpickle

from .._util.arrays import Array, as_count, as_number
from .._util.atomic import PathLike
from .._util.clock import Clock
from ..errors import InputError
from ..modeling.building import build, model_kind, recipe_of
from ..modeling.registry import Formulation, find_formulation, fitting_formulations
from ..modeling.solvers.catalogue import capable
from ..problems.base import Problem, check_problem
from ..training.fitting import fit_built_in
from ..training.settings import Settings
from ..version import BUILT_IN
from .journal import Journal
from .runs import COLUMNS, Contender, Row, Run
from .workers import close_idle, run_in_worker

if TYPE_CHECKING:
    import pandas


def compare(
    problems: Problem | Mapping[str, Problem],
    solvers: Iterable[str] | Mapping[str, Any] | None = None,
    formulations: Iterable[str] | None = None,
    *,
    time_limit: float = 60,
    repeats: int = 1,
    out: PathLike | None = None,
    executor: Executor | None = None,
    own_defaults: bool = False,
    progress: bool | None = None,
) -> pandas.DataFrame:
    """One row per run, with each solver's own, unpolished accuracy.

    `solvers` are names, or map a label to options (the label is then the name) or to (name,
    options). By default every installed solver runs on every formulation that it can take. A
    crash, a hang, a licence limit or a wrong "optimal" is a row with its reason. `out` is a CSV
    file that grows run by run, and from which a second call resumes. `executor` spreads the runs.
    With `own_defaults` the solvers get none of the library's settings.
    """
    import pandas

    named = dict(problems) if isinstance(problems, Mapping) else {"problem": problems}
    shared = as_number(time_limit, "time_limit", strict=True), bool(own_defaults)
    contenders, count = _contenders(solvers), as_count(repeats, "repeats")
    installed = cache(
        lambda kind: _contenders([*(one.name for one in capable(kind, "highs")), BUILT_IN])
    )
    runs = [
        Run(str(name), problem, formulation, contender, repeat, *shared)
        for name, problem, formulation in _instances(named, _names(formulations, "formulations"))
        for contender in contenders or installed(_kind(problem, formulation))
        for repeat in range(count)
    ]
    headings = {run: run.heading() for run in runs}
    journal = None if out is None else Journal(out)
    rows = dict(journal.rows) if journal else {}
    # A solver that was missing may have been installed since.
    missing = [
        run
        for run in runs
        if rows.get(headings[run]["key"], {}).get("status") in (None, "unavailable")
    ]
    with (
        closing(Clock(progress=progress)) as clock,
        closing(_carried_out(missing, executor)) as finished,
    ):
        for done, (run, row) in enumerate(finished, start=1):
            key = headings[run]["key"]
            if journal and rows.get(key, {}).get("status") != row["status"]:
                journal.add(row | headings[run])
            rows[key] = row
            clock.report(f"{done} of {len(missing)} runs")
    blank = {"message": "", "solver_version": "", "claimed_optimal": False}
    listed = [blank | rows[heading["key"]] | heading for heading in headings.values()]
    return pandas.DataFrame(listed, columns=list(COLUMNS)).astype(COLUMNS)


def _names(given: Iterable[str] | None, argument: str) -> list[str]:
    names = [given] if isinstance(given, str) else list(() if given is None else given)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{argument} must be names, which another process can look up")
    return list(dict.fromkeys(names))


def _contenders(solvers: Iterable[str] | Mapping[str, Any] | None) -> list[Contender]:
    contenders = []
    for label in _names(solvers, "solvers"):
        match solvers[label] if isinstance(solvers, Mapping) else None:
            case None:
                contenders.append(Contender(label, label, {}))
            case Mapping() as options:
                contenders.append(Contender(label, label, dict(options)))
            case (str(name), Mapping() | None as options):
                contenders.append(Contender(label, name, dict(options or {})))
            case other:
                raise InputError(
                    f"solvers[{label!r}] must be options or (name, options), not {other!r}"
                )
    return contenders


def _instances(
    problems: Mapping[Any, Problem], names: list[str]
) -> list[tuple[Any, Problem, Formulation]]:
    """A named formulation is left out for the problems that it does not fit, unless that is all."""
    instances, used = [], set()
    for label, problem in problems.items():
        check_problem(problem)
        found = [] if names else fitting_formulations(problem.form)
        for name in names:
            with suppress(InputError):
                found.append(find_formulation(problem.form, name))
                used.add(name)
        instances += [(label, problem, formulation) for formulation in dict.fromkeys(found)]
    if not problems:
        raise InputError("problems is empty")
    for name in (name for name in names if name not in used):
        find_formulation(problem.form, name)  # for its error
    return instances


def _kind(problem: Problem, formulation: Formulation) -> str:
    return formulation.kind or model_kind(
        model := build(problem, formulation.name), recipe_of(model)
    )


def _carried_out(runs: list[Run], executor: Executor | None) -> Generator[tuple[Run, Row]]:
    study = secrets.token_hex(8)

    @cache
    def reference(problem: Problem, time_limit: float) -> tuple[Problem, tuple[float, Array]]:
        result = fit_built_in(problem, Settings(tol=1e-9, clock=Clock(max(time_limit, 10))))
        known = 1.0 if result.gap is not None and result.gap <= 1e-6 else math.nan
        return result.problem, (known * result.objective, known * result.bias)

    def job(run: Run) -> bytes:
        # That problem has the points of any shape constraints, so all solvers get the same rows.
        problem, optimum = reference(run.problem, run.time_limit)
        try:
            return cloudpickle.dumps((replace(run, problem=problem), optimum))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"{run.problem_name} cannot be sent to another process: {error}"
            ) from error

    futures = {}
    try:
        for run in runs:
            if executor is None:
                yield run, run_in_worker(study, job(run), run.patience)
            else:
                futures[executor.submit(run_in_worker, study, job(run), run.patience)] = run
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()
        close_idle(study)
