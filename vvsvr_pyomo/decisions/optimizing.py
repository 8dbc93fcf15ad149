"""`optimize`: the proven global optimum of a model that is linear apart from its blocks."""

import math
import warnings
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from pyomo.core.expr import identify_variables
from pyomo.environ import Block, Var, value

from .._util.arrays import as_number
from .._util.clock import Clock, as_time_limit
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import AccuracyWarning, InputError
from ..modeling.program import bounds_of
from ..native.search.branching import Found, Search
from ..native.search.frames import framed
from ..native.search.penalties import cost_unit, with_slacks
from ..native.search.reduced import LinearProgram
from .linearising import EARLIER_ANSWER, Linearised, linearised, row_round_off
from .report import present_values

# With more free inputs than this a proof is not to be expected, and without a time limit the
# search gets this many seconds.
PROVABLE_INPUTS, SECONDS_IF_UNPROVABLE = 12, 10.0
FEASIBLE = 1e-6  # of a row's or a variable's own scale
MOST_GUESSED = 100  # times the terms of a row whose sizes are known
BY_INTEGERS = 1e-3  # the share of an integer's step that counts in that, since it may be a big-M
ROUND_OFF = 5e-16  # of the terms that went into the objective's constant
LEAST_PENALTY, NEAR = 30, 10  # times the other costs, and times the tolerance
AT_BOUND = 1e-12  # of a variable's size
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
        finer, start = with_slacks(program, found.point, NEAR * tol)
        if (unit := cost_unit(finer, given.spread / abs(given.unit))) < 1 / LEAST_PENALTY:
            program, given = finer.in_cost_unit(unit), replace(given, unit=given.unit * unit)
        elif found.exact_point is not None:  # the leeway was not needed, and only saved a penalty
            program, start = program.without_leeway(), found.exact_point
        else:
            break
        found = Search(program, functions, tol, clock).run(limit is None, start)
    if found.value < math.inf:
        _load(given, program, found.point)
    outcome = _outcome(found, given, program, tol, too_wide)
    if outcome.objective is not None and (broken := _broken(given)):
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


def _load(given: Linearised, program: LinearProgram, best: np.ndarray) -> None:
    values, (low, high) = program.recovery @ best + program.shift, bounds_of(given.variables)
    dust = AT_BOUND * np.abs(program.recovery).sum(axis=1)
    values = np.select([values <= low + dust, values >= high - dust], [low, high], values)
    for x, number in zip(given.variables, values.tolist()):
        x.set_value(number if x.is_continuous() else round(number), skip_validation=True)
    for x in identify_variables(given.stated.objective.expr):
        if x.value is None:  # its weight is zero
            x.set_value(float(np.clip(0, *bounds_of([x]))[0]), skip_validation=True)
    for block in given.blocks:
        predictor, point = block.report.predictor, present_values(block.x.values())[None]
        for x, number in zip(
            block.kernel.values(), predictor.kernel(point, predictor.centers)[0].tolist()
        ):
            x.set_value(number, skip_validation=True)
        outputs = predictor.predict(predictor.input_scaling.to_user(point)).ravel()
        for y, number in zip(block.outputs.values(), outputs.tolist()):
            scale, x = (1, y) if y.is_variable_type() else y.expr.args
            if not x.fixed:
                x.set_value(number / scale, skip_validation=True)


def _broken(given: Linearised) -> list[str]:
    """The model's own rows, and the bounds in its blocks, that its present values break."""
    stated, point = given.stated, present_values(given.stated.variables)
    levels = (stated.linear @ point + stated.constants)[1:]
    slack = FEASIBLE * _row_scales(given, point) + 1e-12 * (abs(stated.linear) @ np.abs(point))[1:]
    slack += FEASIBLE / EARLIER_ANSWER * row_round_off(stated, given.sizes)
    missed = np.maximum(stated.row_bounds[0] - levels, levels - stated.row_bounds[1]) > slack
    own = [x for block in given.blocks for x in block.component_data_objects(Var)]
    (low, high), values = bounds_of(own), present_values(own)
    outside = np.maximum(low - values, values - high) > FEASIBLE * (np.abs(values) + 1)
    names = [row.name for row, is_missed in zip(stated.rows, missed) if is_missed]
    return names + [f"the bounds of {x.name}" for x, is_out in zip(own, outside) if is_out]


def _row_scales(given: Linearised, point: np.ndarray) -> np.ndarray:
    """The search only guesses at most sizes, and a wrong guess must not excuse its own answer."""
    stated, program = given.stated, given.program
    weights, origin = abs(stated.linear)[1:], np.clip(0, *bounds_of(stated.variables))
    reaches = np.abs(np.column_stack([given.sizes, program.recovery])[: len(point)])
    reaches[:, 1:][:, program.integers] *= BY_INTEGERS
    reaches[[not x.is_continuous() for x in stated.variables]] = 0
    known, guessed = reaches[:, : 1 + program.n_kept].max(axis=1), reaches.max(axis=1)
    limits = stated.row_bounds - (stated.linear @ origin + stated.constants)[1:]
    certain = weights @ (np.abs(point - origin) + known) + np.abs(np.clip(0, *limits))
    return np.minimum(weights @ guessed, np.where(certain > 0, MOST_GUESSED * certain, np.inf))
