"""`compare`: every solver on every formulation, each in a process of its own."""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np

from .._util.arrays import as_number
from .._util.clock import Clock
from ..errors import (
    InputError,
    LicenceLimitError,
    SolverUnavailableError,
    TimeLimitError,
    UnsupportedModelError,
    VVSVRError,
)
from ..modeling.building import build, model_kind, recipe_of
from ..modeling.registry import find_formulation, formulation_names
from ..modeling.registry import formulations as registered
from ..modeling.solvers.catalogue import capable, find_solver
from ..problems.base import Problem
from ..training.fitting import fit_built_in
from ..training.settings import Settings
from ..training.solving import solve_model
from ..version import BUILT_IN

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]
NUMBERS = ["objective", "raw_gap", "bias_error", "n_support", "build_seconds", "solve_seconds"]
COLUMNS = ["formulation", "solver", "status", *NUMBERS, "message"]
_STATUSES: dict[type, str] = {
    LicenceLimitError: "licence_limit",
    SolverUnavailableError: "unavailable",
    TimeLimitError: "time_limit",
    UnsupportedModelError: "unsupported",
}
_WORKER = "from vvsvr_pyomo.studies.comparison import _work; _work()"


def compare(
    problem: Problem,
    solvers: Iterable[str] | Mapping[str, Any] | None = None,
    formulations: Iterable[str] | None = None,
    *,
    time_limit: float = 60,
    progress: bool | None = None,
) -> "pandas.DataFrame":
    """One row per formulation and solver, with each solver's own, unpolished accuracy.

    By default every installed solver runs on every formulation that it can take. A crash, a hang,
    a licence limit or a wrong "optimal" is a row with its reason. `bias_error` is the distance of
    the solver's own bias from the built-in solver's.
    """
    import pandas

    names = _names(formulations, "formulations") or formulation_names(problem)
    chosen = _names(solvers, "solvers")
    options = dict(solvers) if isinstance(solvers, Mapping) else {}
    time_limit = as_number(time_limit, "time_limit", strict=True)
    kinds = {
        name: find_formulation(problem.form, name).kind
        or model_kind(model := build(problem, name), recipe_of(model))
        for name in names
    }
    reference = fit_built_in(problem, Settings(tol=1e-9, clock=Clock(max(time_limit, 10))))
    rows = []
    with closing(Clock(progress=progress)) as clock:
        for name, kind in kinds.items():
            for solver in chosen or [*(found.name for found in capable(kind, "highs")), BUILT_IN]:
                clock.report(f"{solver} on {name}")
                row = _trial(problem, name, solver, options.get(solver), kind, time_limit)
                error = np.abs(row.pop("bias", math.nan) - reference.bias).max()
                rows.append({"formulation": name, "solver": solver, "bias_error": error} | row)
    types = dict.fromkeys(NUMBERS, float) | {"n_support": "Int64"}
    return pandas.DataFrame(rows, columns=COLUMNS).astype(types)


def _names(given: Iterable[str] | None, argument: str) -> list[str]:
    names = [given] if isinstance(given, str) else list(given or [])
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{argument} must be names, which another process can look up")
    return names


def _failure(error: Exception) -> Row:
    return {"status": _STATUSES.get(type(error), "error"), "message": str(error)}


def _trial(
    problem: Problem, name: str, solver: str, options: Any, kind: str, time_limit: float
) -> Row:
    try:
        if solver != BUILT_IN:
            find_solver(solver, kind, edited=False)
        entry = find_formulation(problem.form, name)
        job = cloudpickle.dumps(
            (problem, name, None if entry.is_own else entry, solver, options, time_limit)
        )
    except (VVSVRError, pickle.PicklingError, AttributeError) as error:
        return _failure(error)
    # Starting Python and building the model come on top of the solver's own time.
    patience = 1.2 * time_limit + 15 + 2e-5 * problem.form.Y.size * problem.form.n_rows
    with tempfile.TemporaryDirectory(prefix="vvsvr-") as folder:
        answer = Path(folder, "answer")
        places = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": folder, "TEMP": folder}
        with subprocess.Popen(
            [sys.executable, "-c", _WORKER, answer],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | places,
            start_new_session=True,
        ) as process:
            try:
                log = process.communicate(job, timeout=patience)[1].decode(errors="replace")
            except subprocess.TimeoutExpired:
                return {
                    "status": "time_limit",
                    "message": f"hung, and was killed after {patience:.0f} s",
                }
            finally:
                _kill_with_children(process)
        if answer.exists():
            return pickle.loads(answer.read_bytes())
    last_words = log.strip().rpartition("\n")[2]
    return {"status": "crashed", "message": f"exit code {process.returncode}. {last_words}".strip()}


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _work() -> None:
    """The other process: one job from standard input, its row to the file that is named."""
    problem, name, builder, solver, options, time_limit = pickle.load(sys.stdin.buffer)
    if builder is not None:
        registered.append(builder)
    try:
        row = _measure(problem, name, solver, options, time_limit)
    except VVSVRError as error:
        row = _failure(error)
    Path(sys.argv[1]).write_bytes(pickle.dumps(row))


def _measure(problem: Problem, name: str, solver: str, options: Any, time_limit: float) -> Row:
    model = build(problem, name)
    settings = Settings.checked(1e-6, False, time_limit, options)
    result = solve_model(model, solver, settings)
    assert result.gap is not None and result.raw_gap is not None
    status, gap, message = result.status, max(result.gap, result.raw_gap), ""
    if status == "time_limit":
        message = f"stopped after {time_limit:g} s, at a gap of {gap:.1e}"
    elif gap > settings.tol:
        status, message = "inaccurate", f"its point has a certified gap of {gap:.1e}"
    return {
        "status": status,
        "objective": result.objective,
        "raw_gap": result.raw_gap,
        "bias": result.bias_estimates.get("multiplier", result.bias),
        "n_support": len(result.support),
        "build_seconds": result.timings["build"],
        "solve_seconds": result.timings["solve"],
        "message": message,
    }
