"""Run one solver once on one model, whatever its interface, and say how it ended."""

import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from numbers import Real
from threading import current_thread, main_thread
from typing import Any, Literal

import numpy as np
from pyomo.common.tempfiles import TempfileManager
from pyomo.environ import ConcreteModel, Constraint, SolverStatus, Suffix, Var, maximize

from ...errors import (
    InputError,
    LicenceLimitError,
    SolverError,
    SolverUnavailableError,
    TimeLimitError,
)
from ..readings import ModelValues, gather, members, paired
from .catalogue import Solver, silenced
from .facts import Options, SolverFacts
from .interfaces import call

Ending = Literal["converged", "time_limit", "stopped"]

_CONVERGED = {"optimal", "locallyOptimal", "globallyOptimal"}
_NO_POINT = {"infeasible", "unbounded", "infeasibleOrUnbounded", "invalidProblem"}
_SIZE_LIMIT = re.compile(r"size.limit|too many rows and columns|Error +1016\b", re.IGNORECASE)
_INTERRUPTED = re.compile(r"userInterrupt|TerminationCondition\.interrupted")
# Some interfaces drop a good point when its multipliers are missing.
_NO_DUALS = re.compile(
    r"attribute '(rc|pi|qcpi)'|no ?duals|dual values|reduced ?costs", re.IGNORECASE
)
_IMPORTED = ("dual", "rc", "ipopt_zL_out", "ipopt_zU_out")


@dataclass(frozen=True, eq=False)
class SolverOutput:
    """Why the solver stopped. How good its point is, is judged elsewhere."""

    ending: Ending
    message: str
    readings: ModelValues
    bound: float | None = None  # on the objective, if a branch-and-bound search proved one
    iterations: int | None = None


def patience(solver: Solver, model: ConcreteModel, kind: str) -> float:
    """Seconds after which a solver counts as stalled, where the user has set no limit."""
    size = sum(len(variable) for variable in model.component_objects(Var))
    return (600 if kind.startswith("MI") else solver.facts.patience) + 2e-8 * size**3


def run(
    model: ConcreteModel,
    solver: Solver,
    kind: str,
    options: tuple[Options, Options],
    seconds: float,
    tee: bool,
    duals: bool = True,
) -> SolverOutput:
    """Solve and load the point. `options` are ours and the user's, which win."""
    facts, started = solver.facts, time.perf_counter()
    if seconds <= 0:
        raise TimeLimitError(f"time_limit ran out before {solver.name} started.")
    suffixes = facts.suffixes if duals and not kind.startswith("MI") else ()
    with silenced(not tee), TempfileManager, _suffixes(model, suffixes), _hearing_ctrl_c():
        instance = solver.instance()
        try:
            results = call(instance, model, facts, options, seconds, tee)
        except subprocess.TimeoutExpired as error:
            raise TimeLimitError(
                f"{solver.name} hung, and was killed at its time limit."
            ) from error
        except InputError, MemoryError:
            raise
        except Exception as error:  # each interface raises its own, and its maker's
            _pass_on_interrupt(instance, facts, None)
            if suffixes and _NO_DUALS.search(f"{error!r}"):
                left = seconds - (time.perf_counter() - started)
                return run(model, solver, kind, options, left, tee, duals=False)
            raise _failure(solver, instance, error, options[1]) from error
        _pass_on_interrupt(instance, facts, results)
        condition = str(results.solver.termination_condition)
        late = condition == "maxTimeLimit" or time.perf_counter() - started >= seconds
        ending: Ending = (
            "converged" if condition in _CONVERGED else "time_limit" if late else "stopped"
        )
        report = _report(results)
        loaded_itself = ending == "converged" and not len(results.solution)
        has_point = loaded_itself or (len(results.solution) and results.solution[0].variable)
        if condition in _NO_POINT or not has_point:
            if ending == "time_limit":
                raise TimeLimitError(
                    f"{solver.name} had no solution after {seconds:.3g} s; time_limit allows more."
                )
            raise SolverError(f"{solver.name} gave no solution: it reports {report}.")
        if not loaded_itself:
            results.solver.status = SolverStatus.ok  # or Pyomo refuses to load the point
            model.solutions.load_from(results)
            model.solutions.clear()  # it would keep deleted rows alive, and then break `clone`
        readings = read_model(model)
        iterations = _iterations(instance, facts, results)
        searched = kind.startswith("MI") or facts.always_proves_bound
        bound = _proved_bound(instance, facts, results) if searched else None
    if any(np.abs(np.nan_to_num(array)).max() > 1e100 for array in readings.values.values()):
        raise SolverError(f"{solver.name} diverged: it reports {report}.")
    return SolverOutput(ending, report, readings, bound, iterations)


def _ask_maker(instance: Any, question: Callable[[Any], Any] | None) -> Any:
    """None if the interface holds no model of the maker's, or that has no answer."""
    with suppress(Exception):  # each maker raises its own
        return question and question(instance._solver_model)
    return None


@contextmanager
def _hearing_ctrl_c() -> Iterator[None]:
    """HiGHS swallows the `KeyboardInterrupt` that its callbacks meet."""
    handler, heard = signal.getsignal(signal.SIGINT), []
    if handler is not signal.default_int_handler or current_thread() is not main_thread():
        yield
        return

    def note(number: int, frame: Any) -> None:
        heard.append(number)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if heard:
            raise KeyboardInterrupt from None


def _pass_on_interrupt(instance: Any, facts: SolverFacts, results: Any) -> None:
    """Several solvers catch Ctrl-C themselves, and return as if a limit had been reached."""
    said = "" if results is None else _report(results)
    if _INTERRUPTED.search(said) or _ask_maker(instance, facts.was_interrupted):
        raise KeyboardInterrupt


def _proved_bound(instance: Any, facts: SolverFacts, results: Any) -> float | None:
    # For SOS sets, Pyomo's older interfaces give the objective itself as the bound.
    bound = _ask_maker(instance, facts.proved_bound)
    if bound is None:
        problem = results.problem
        bound = problem.upper_bound if problem.sense == maximize else problem.lower_bound
    return float(bound) if isinstance(bound, Real) and abs(float(bound)) < 1e20 else None


def _iterations(instance: Any, facts: SolverFacts, results: Any) -> int | None:
    logged = re.search(r"Number of Iterations\.*: *(\d+)", str(getattr(instance, "_log", "")))
    stated = (
        getattr(results.solver, "iterations", None) if "Iterations" in results.solver[0] else None
    )
    counts = (_ask_maker(instance, facts.iterations), logged and int(logged[1]), stated)
    return next((int(count) for count in counts if count is not None), None)


def _report(results: Any) -> str:
    """How it ended, in Pyomo's word and in the solver's own."""
    own = results.solver.get("Termination message", None) or results.solver.get("Message", None)
    own = getattr(own, "value", own)
    words = own.replace("\\x3a", ":").strip().rstrip(".") if isinstance(own, str) else ""
    return f"{str(results.solver.termination_condition)!r}{f' ({words})' if words else ''}"


def _failure(solver: Solver, instance: Any, error: Exception, options: Options) -> SolverError:
    # An executable gives its reason only in its log.
    log = [line.strip() for line in str(getattr(instance, "_log", None) or "").splitlines()]
    reason = " ".join([str(error).strip().rstrip(".") + ".", *[line for line in log if line][-6:]])
    if _SIZE_LIMIT.search(reason):
        return LicenceLimitError(f"{solver.name} is past its licence's size: {reason}")
    if re.search("licen[sc]e", str(error), re.IGNORECASE):
        return SolverUnavailableError(f"{solver.name} has no valid licence: {reason}")
    given = f" with the options {options}" if options else ""
    return SolverError(f"{solver.name} failed{given}: {reason}")


@contextmanager
def _suffixes(model: ConcreteModel, wanted: tuple[str, ...]) -> Iterator[None]:
    """Import exactly these suffixes for one solve; some solvers raise if asked for others."""
    own = {name: s for name in _IMPORTED if isinstance(s := model.component(name), Suffix)}
    directions = {name: suffix.direction for name, suffix in own.items()}
    added = [name for name in wanted if model.component(name) is None]
    for name, suffix in own.items():
        suffix.clear()
        suffix.direction = Suffix.IMPORT if name in wanted else Suffix.LOCAL
    for name in added:
        model.add_component(name, Suffix(direction=Suffix.IMPORT))
    try:
        yield
    finally:
        for name in added:
            model.del_component(name)
        for name, direction in directions.items():
            own[name].direction = direction


def read_model(model: ConcreteModel) -> ModelValues:
    """The values on a model, and the multipliers in whichever suffixes it has."""
    filled = {n: s for n in _IMPORTED if isinstance(s := model.component(n), Suffix) and len(s)}
    dual, variables = filled.pop("dual", None), list(members(model, Var))

    def reduced_cost(x: Any) -> float:
        return sum(suffix.get(x) or 0.0 for suffix in filled.values())

    return ModelValues(
        gather(variables, lambda x: x.value),
        {} if dual is None else gather(members(model, Constraint), dual.get),
        gather(variables, reduced_cost) if filled else {},
    )


def load_readings(model: ConcreteModel, readings: ModelValues) -> None:
    """Put values on a model, and multipliers in its `dual` suffix if it has one."""
    for x, number in paired(model, Var, readings.values):
        x.set_value(number, skip_validation=True)
    if isinstance(dual := model.component("dual"), Suffix):
        dual.update(paired(model, Constraint, readings.duals))
