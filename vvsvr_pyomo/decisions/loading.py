"""Put the search's point into the user's model, and check it against the model's own rows."""

import numpy as np
from pyomo.core.expr import identify_variables
from pyomo.environ import Var

from ..modeling.program import beyond, bounds_of
from ..native.search.reduced import LinearProgram
from .linearising import EARLIER_ANSWER, Linearised, row_misses, row_round_off
from .report import present_values

FEASIBLE = 1e-6  # of a row's or a variable's own scale
BY_INTEGERS = 1e-3  # the share of an integer's step that counts in that, since it may be a big-M
MOST_GUESSED = 100  # times the terms of a row whose sizes are known
AT_BOUND = 1e-12  # of a variable's size


def load(given: Linearised, program: LinearProgram, best: np.ndarray) -> None:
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


def broken_parts(given: Linearised) -> list[str]:
    """The model's own rows, and the bounds in its blocks, that its present values break."""
    stated, point = given.stated, given.stated.point()
    slack = FEASIBLE * _row_scales(given, point) + 1e-12 * (abs(stated.linear) @ np.abs(point))[1:]
    slack += FEASIBLE / EARLIER_ANSWER * row_round_off(stated, given.sizes)
    missed = row_misses(stated) > slack
    own = [x for block in given.blocks for x in block.component_data_objects(Var)]
    values = present_values(own)
    outside = beyond(values, bounds_of(own)) > FEASIBLE * (np.abs(values) + 1)
    names = [row.name for row, is_missed in zip(stated.rows, missed) if is_missed]
    return names + [f"the bounds of {x.name}" for x, is_out in zip(own, outside) if is_out]


def _row_scales(given: Linearised, point: np.ndarray) -> np.ndarray:
    """The search only guesses at most sizes, and a wrong guess must not excuse its own answer."""
    stated, program = given.stated, given.program
    weights, origin = abs(stated.linear)[1:], np.clip(0, *stated.variable_bounds)
    reaches = np.abs(np.column_stack([given.sizes, program.recovery])[: len(point)])
    reaches[:, 1:][:, program.integers] *= BY_INTEGERS
    reaches = np.minimum(reaches, np.ptp(stated.variable_bounds, axis=0)[:, None])
    reaches[stated.integer] = 0
    known, guessed = reaches[:, : 1 + program.n_kept].max(axis=1), reaches.max(axis=1)
    limits = stated.row_bounds - (stated.linear @ origin + stated.constants)[1:]
    certain = weights @ (np.abs(point - origin) + known) + np.abs(np.clip(0, *limits))
    return np.minimum(weights @ guessed, np.where(certain > 0, MOST_GUESSED * certain, np.inf))
