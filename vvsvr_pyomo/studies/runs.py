"""One run of a study: a solver on a formulation of a problem, and the row that it gives."""

import hashlib
import inspect
import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyomo.environ import Objective, value

from .._util.arrays import Array, evenly_spaced
from .._util.clock import Clock
from ..errors import (
    LicenceLimitError,
    SolverUnavailableError,
    TimeLimitError,
    UnsupportedModelError,
    VVSVRError,
)
from ..modeling import registry
from ..modeling.building import build
from ..modeling.solvers.catalogue import find_solver
from ..problems.base import Problem
from ..training.settings import Settings
from ..training.solving import solve_model
from ..training.status import decide_status
from ..version import __version__, is_built_in

Row = dict[str, Any]

COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("formulation", "solver", "status"), str),
    **dict.fromkeys(("objective", "raw_gap", "bias_error"), float),
    "n_support": "Int64",
    **dict.fromkeys(("build_seconds", "solve_seconds"), float),
    **dict.fromkeys(("message", "problem"), str),
    **dict.fromkeys(("repeat", "iterations"), "Int64"),
    "solver_version": str,
    "claimed_optimal": bool,
    **dict.fromkeys(("objective_error", "check_seconds", "time_limit"), float),
    "key": str,
}
STATUSES: dict[type, str] = {
    LicenceLimitError: "licence_limit",
    SolverUnavailableError: "unavailable",
    TimeLimitError: "time_limit",
    UnsupportedModelError: "unsupported",
}


@dataclass(frozen=True)
class Contender:
    """A solver with its options, under the label that the table shows."""

    label: str
    name: str
    options: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Run:
    problem_name: str
    problem: Problem
    formulation: registry.Formulation
    contender: Contender
    repeat: int
    time_limit: float
    own_defaults: bool

    def heading(self) -> Row:
        """The columns that say which run this is. `key` differs if anything else does."""
        named = {"problem": self.problem_name, "formulation": self.formulation.name}
        named |= {"solver": self.contender.label}
        row = named | {"repeat": self.repeat, "time_limit": self.time_limit}
        form, options = self.problem.form, sorted(self.contender.options.items())
        builder = "" if self.formulation.is_own else _code_of(self.formulation.build)
        asked = (row, self.contender.name, options, self.own_defaults, builder, __version__)
        digest = hashlib.sha256(repr((asked, form.family, self.problem.parameters)).encode())
        digest.update(repr((self.problem.constraints, self.problem.region)).encode())
        # A kernel may be code, so it is known by its values; rounded, for another machine's sake.
        samples = form.gram.rows(evenly_spaced(form.n_rows, 3)).astype(np.float32)
        for array in (self.problem.X, form.Y, form.weights, form.labels, samples):
            digest.update(repr(array.shape).encode() + np.ascontiguousarray(array).tobytes())
        return row | {"key": digest.hexdigest()[:20]}

    @property
    def patience(self) -> float:
        """Starting Python and building the model come on top of the solver's own time."""
        form = self.problem.form
        return 1.2 * self.time_limit + 15 + 2e-5 * form.Y.size * form.n_rows


def _code_of(function: Any) -> bytes | str:
    try:
        return inspect.getsource(function)
    except OSError, TypeError:
        return getattr(getattr(function, "__code__", None), "co_code", b"")


_versions: dict[str, str] = {}


def measure(run: Run, reference: tuple[float, Array]) -> Row:
    """Carry out a run in this process. `reference` is the certified objective and bias."""
    name, row = run.contender.name, {}
    if not run.formulation.is_own:
        registry.formulations.append(run.formulation)
    try:
        if name not in _versions:
            solver = (
                None
                if is_built_in(name)
                else find_solver(name, run.formulation.kind or "LP", False)
            )
            _versions[name] = solver.version() if solver else __version__
        row["solver_version"] = _versions[name]
        return row | _solved(run, *reference)
    except VVSVRError as error:
        return row | {"status": STATUSES.get(type(error), "error"), "message": str(error)}


def _solved(run: Run, optimum: float, bias: Array) -> Row:
    model = build(run.problem, run.formulation.name)
    settings = Settings(polish=False, options=run.contender.options, own_defaults=run.own_defaults)
    result = solve_model(model, run.contender.name, replace(settings, clock=Clock(run.time_limit)))
    assert result.gap is not None and result.raw_gap is not None
    started = time.perf_counter()
    (objective,) = model.component_data_objects(Objective, active=True)
    own = value(objective, exception=False)
    gap = max(result.gap, result.raw_gap)
    status = decide_status(replace(result._evidence, gap=gap), settings.tol)
    return {
        "status": status,
        "objective": result.objective,
        "raw_gap": result.raw_gap,
        "bias_error": float(
            np.abs(result.bias_estimates.get("multiplier", result.bias) - bias).max()
        ),
        "n_support": len(result.support),
        "build_seconds": result.timings["build"],
        "solve_seconds": result.timings["solve"],
        "check_seconds": result.timings["check"] + time.perf_counter() - started,
        "iterations": result.iterations,
        "claimed_optimal": result._claimed_optimal,
        "objective_error": abs(own - optimum) / (optimum or 1)
        if isinstance(own, float)
        else math.nan,
        "message": "" if status == "optimal" else f"its point has a certified gap of {gap:.1e}",
    }
