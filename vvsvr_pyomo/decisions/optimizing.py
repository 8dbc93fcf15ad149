"""`optimize`: the proven global optimum of a model that is linear apart from its blocks."""

import math
import warnings
from contextlib import closing
from dataclasses import dataclass, replace

from pyomo.environ import Block, value

from .._util.arrays import as_number
from .._util.clock import Clock, as_time_limit
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import AccuracyWarning, InputError
from ..native.search.branching import Found, Search
from ..native.search.frames import framed
from ..native.search.penalties import cost_unit, with_slacks
from ..native.search.reduced import LinearProgram
from .linearising import Linearised, linearised
from .loading import broken_parts, load

# With more free inputs than this a proof is not to be expected, and without a time limit the
# search gets this many seconds.
PROVABLE_INPUTS, SECONDS_IF_UNPROVABLE = 12, 10.0
ROUND_OFF = 5e-16  # of the terms that went into the objective's constant
LEAST_PENALTY, NEAR = 30, 10  # times the other costs, and times the tolerance
LAST_DIGITS = 1e-13  # of the objective, by which the model's own value may differ from the search's


@dataclass(frozen=True)
class Outcome:
    """No feasible point is better than `bound`. `objective` is None if no point was found.

    `gap` is their distance in standard deviations of the objective over the domain.
    """

    status: str
    objective: float | None
    bound: float
    gap: float
    message: str = ""


@within_memory()
def optimize(
    model: Block,
    *,
    tol: float = 1e-4,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> Outcome:
    """Find the global optimum of a model with blocks from `embed`, prove it, and load it.

    The status is "optimal" once the gap is at most `tol`, "infeasible", "time_limit", or
    "inaccurate" if the point fails the check against the model itself or round-off keeps the
    gap open.
    """
    if not hasattr(model, "block_data_objects"):
        raise InputError(
            f"model must be a Pyomo model with blocks from embed, not a {type(model).__name__}"
        )
    tol = as_number(tol, "tol", strict=True)
    limit = as_time_limit(time_limit)
    with closing(Clock(limit, progress)) as clock, one_blas_thread():
        outcome = _searched(linearised(model), tol, clock, limit)
    if outcome.status in ("time_limit", "inaccurate"):
        warnings.warn(f"{outcome.status}: {outcome.message}", AccuracyWarning, stacklevel=3)
    return outcome


def _searched(given: Linearised, tol: float, clock: Clock, limit: float | None) -> Outcome:
    message = "no point meets the constraints within the domain, which the training rows limit"
    infeasible = Outcome("infeasible", None, given.unit * math.inf, 0.0, message)
    if (frame := framed(given.program, given.functions, given.shapes)) is None:
        return infeasible
    program, functions = frame
    if (too_wide := program.n_inputs > PROVABLE_INPUTS) and limit is None:
        clock.shorten(clock.elapsed + SECONDS_IF_UNPROVABLE)
    found = Search(program, functions, tol, clock).run(gives_up=limit is None)
    if found.bound == math.inf:
        return infeasible
    while found.is_complete and found.value < math.inf:
        proven = given.unit * (found.bound + program.constant)
        finer, start = with_slacks(program, found.point, NEAR * tol)
        if (unit := cost_unit(finer, given.spread / abs(given.unit))) < 1 / LEAST_PENALTY:
            program, given = finer.in_cost_unit(unit), replace(given, unit=given.unit * unit)
        elif found.exact_point is not None:  # the leeway was not needed, and only saved a penalty
            program, start = program.without_leeway(), found.exact_point
        else:
            break
        found = Search(program, functions, tol, clock).run(limit is None, start)
        if not found.is_complete:
            found = replace(found, bound=max(found.bound, proven / given.unit - program.constant))
    if found.value < math.inf:
        load(given, program, found.point)
    outcome = _outcome(found, given, program, tol, too_wide)
    if outcome.objective is not None and (broken := broken_parts(given)):
        advice = "Bound its variables more tightly, or bring its weights closer together."
        message = f"the loaded point breaks {broken[0]}. {advice}"
        return replace(outcome, status="inaccurate", message=message)
    return outcome


def _outcome(
    found: Found, given: Linearised, program: LinearProgram, tol: float, too_wide: bool
) -> Outcome:
    """The objective is the model's own, at the loaded point."""
    unit, objective, distance = given.unit, None, found.value - found.bound
    bound = found.bound + program.constant - ROUND_OFF * program.offsets
    bound = bound if found.bound > -1e99 else -math.inf
    if found.value < math.inf:
        objective = float(value(given.stated.objective))
        least = objective / unit
        bound, distance = min(bound, least), max(distance, least - bound - LAST_DIGITS * abs(least))
    gap, bound = distance / max(found.variation, given.spread / abs(unit)), unit * bound
    if gap <= tol:
        return Outcome("optimal", objective, bound, gap)
    message = (
        "no feasible point was found"
        if objective is None
        else f"the best point is loaded, at a gap of {gap:.1e}"
    )
    if found.is_complete:
        advice = "Use smaller penalties, measure variables from an origin near them, or raise tol."
        message = f"{message}, since round-off allows no more. {advice}"
        return Outcome("inaccurate", objective, bound, gap, message)
    advice = (
        "Fix some inputs, or narrow their ranges."
        if too_wide
        else "Allow more time with time_limit, or raise tol."
    )
    cause = f", since more than {PROVABLE_INPUTS} free inputs are too many for a proof" * too_wide
    return Outcome("time_limit", objective, bound, gap, f"{message}{cause}. {advice}")
