"""Run one solver once on one model, whatever its interface, and say how it ended."""

import math
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pyomo.common.tempfiles import TempfileManager
from pyomo.environ import ConcreteModel, Constraint, SolverStatus, Suffix, Var

from ...errors import LicenceLimitError, SolverError, TimeLimitError
from ..readings import Readings, gather, members, paired
from .catalogue import Solver, silenced
from .facts import Options

Ending = Literal["converged", "time_limit", "stopped"]

_CONVERGED = {"optimal", "locallyOptimal", "globallyOptimal"}
_NO_POINT = {"infeasible", "unbounded", "infeasibleOrUnbounded", "invalidProblem"}
_LICENCE = re.compile(r"size.limit|too many rows and columns|licen[sc]e|\b1016\b", re.IGNORECASE)
# Some interfaces drop a good point when its multipliers are missing.
_NO_DUALS = re.compile(
    r"attribute '(rc|pi|qcpi)'|no ?duals|dual values|reduced ?costs", re.IGNORECASE
)
_IMPORTED = ("dual", "rc", "ipopt_zL_out", "ipopt_zU_out")


@dataclass(frozen=True, eq=False)
class Run:
    """Why the solver stopped. How good its point is, is judged elsewhere."""

    ending: Ending
    message: str
    readings: Readings


def patience(solver: Solver, model: ConcreteModel, kind: str) -> float:
    """Seconds after which a solver counts as stalled, where the user has set no limit."""
    size = sum(len(variable) for variable in model.component_objects(Var))
    return (600 if kind.startswith("MI") else solver.facts.patience) + 2e-8 * size**3


def run(
    model: ConcreteModel,
    solver: Solver,
    kind: str,
    ours: Options,
    theirs: Options,
    seconds: float,
    tee: bool,
    duals: bool = True,
) -> Run:
    """Solve and load the point. The user's options, `theirs`, win over `ours`."""
    facts = solver.facts
    if seconds <= 0:
        raise TimeLimitError(f"time_limit ran out before {solver.name} started.")
    if facts.time_option:
        ours = ours | {facts.time_option: math.ceil(seconds) if facts.name == "xpress" else seconds}
    keywords: Options = {} if facts.time_option else {"timelimit": math.ceil(seconds)}
    if facts.name == "ipopt" and solver.interface == "ipopt":
        # Ipopt looks at its clock between iterations; Pyomo kills it if one never ends.
        keywords["timelimit"] = 1.2 * seconds + 5
    started = time.perf_counter()
    suffixes = facts.suffixes if duals and not kind.startswith("MI") else ()
    with silenced(not tee), TempfileManager, _suffixes(model, suffixes):
        try:
            with _with_options(solver.instance(), ours, theirs) as instance:
                results = _solve(instance, model, solver.given is not None, tee=tee, **keywords)
        except subprocess.TimeoutExpired as error:
            raise TimeLimitError(
                f"{solver.name} hung, and was killed at its time limit."
            ) from error
        except Exception as error:  # each interface raises its own, and its maker's
            if suffixes and _NO_DUALS.search(f"{error!r}"):
                left = seconds - (time.perf_counter() - started)
                return run(model, solver, kind, ours, theirs, left, tee, duals=False)
            fault = LicenceLimitError if _LICENCE.search(str(error)) else SolverError
            cause = "is past its licence's size" if fault is LicenceLimitError else "failed"
            raise fault(f"{solver.name} {cause}: {str(error).strip().rstrip('.')}.") from error
        condition = str(results.solver.termination_condition)
        late = condition == "maxTimeLimit" or time.perf_counter() - started >= seconds
        ending: Ending = (
            "converged" if condition in _CONVERGED else "time_limit" if late else "stopped"
        )
        if condition in _NO_POINT or not len(results.solution) or not results.solution[0].variable:
            if ending == "time_limit":
                raise TimeLimitError(
                    f"{solver.name} had no solution after {seconds:.3g} s; time_limit allows more."
                )
            raise SolverError(f"{solver.name} gave no solution: it reports {condition!r}.")
        results.solver.status = SolverStatus.ok  # or Pyomo refuses to load the point
        model.solutions.load_from(results)
        model.solutions.clear()  # it would keep deleted rows alive, and then break `clone`
        readings = read_model(model)
    if any(np.abs(np.nan_to_num(array)).max() > 1e100 for array in readings.values.values()):
        raise SolverError(f"{solver.name} diverged: it reports {condition!r}.")
    return Run(ending, condition, readings)


def _solve(instance: Any, model: ConcreteModel, reused: bool, **keywords: Any) -> Any:
    # A persistent interface must be told its model; a used one would keep its spent time.
    if hasattr(instance, "set_instance") and (reused or hasattr(instance, "has_instance")):
        instance.set_instance(model)
    return instance.solve(model, load_solutions=False, **keywords)


@contextmanager
def _with_options(instance: Any, ours: Options, theirs: Options) -> Iterator[Any]:
    """Set options for one solve, beneath any that the user's solver object already has."""
    before = dict(instance.options.items())
    taken = {name.lower() for name in (*before, *theirs)}
    added = {name: value for name, value in ours.items() if name.lower() not in taken} | theirs
    try:
        for name, value in added.items():
            instance.options[name] = value
        yield instance
    finally:
        for name in added:
            if name in before:
                instance.options[name] = before[name]
            elif name in instance.options:
                del instance.options[name]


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


def read_model(model: ConcreteModel) -> Readings:
    """The values on a model, and the multipliers in whichever suffixes it has."""
    filled = {n: s for n in _IMPORTED if isinstance(s := model.component(n), Suffix) and len(s)}
    dual, variables = filled.pop("dual", None), list(members(model, Var))

    def reduced_cost(x: Any) -> float:
        return sum(suffix.get(x) or 0.0 for suffix in filled.values())

    return Readings(
        gather(variables, lambda x: x.value),
        {} if dual is None else gather(members(model, Constraint), dual.get),
        gather(variables, reduced_cost) if filled else {},
    )


def load_readings(model: ConcreteModel, readings: Readings) -> None:
    """Put values on a model, and multipliers in its `dual` suffix if it has one."""
    for x, number in paired(model, Var, readings.values):
        x.set_value(number, skip_validation=True)
    if isinstance(dual := model.component("dual"), Suffix):
        dual.update(paired(model, Constraint, readings.duals))
