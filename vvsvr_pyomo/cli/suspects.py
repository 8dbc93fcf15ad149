"""Rows and columns of a table that are probably not the data that the user meant."""

import numpy as np

from .._util.arrays import Array, Indices, Mask, as_columns
from ..predictor.scaling import gross_values, moments
from ..training.result import Result
from .printing import note

# A row is grossly off if its error is this many times what nine rows in ten have, and also more
# than its target's standard deviation.
GROSS_ERROR = 8
MOST_NAMED = 10
LEAST_COUNTED_ROWS = 5


def suspect_rows(result: Result, lines: Indices) -> list[int] | None:
    """Name the rows that are grossly off, and give their numbers in the file."""
    problem, rows, weights = result.problem, result.problem.form.labels, result.problem.form.weights
    X, Y = problem.X[rows], as_columns(problem.Y)[rows]
    errors = np.abs(Y - as_columns(result.predict(X)))
    usual = np.quantile(errors, 0.9, axis=0, method="lower")
    missed = errors > np.maximum(GROSS_ERROR * usual, moments(Y, weights)[1] + 1e-9 * np.abs(Y))
    values = np.hstack([X, Y])
    suspect = gross_values(values, weights) | _totals(values)
    suspect[:, X.shape[1] :] |= missed
    names, found = (
        [*(problem.input_names or ()), *(problem.output_names or ())],
        suspect.any(axis=1),
    )
    if not found.any():
        return None
    cells = [(row, suspect[row].argmax()) for row in np.flatnonzero(found)]
    named = [f"row {lines[rows[i]]} ({names[k]} = {values[i, k]:g})" for i, k in cells]
    more = f", and {len(named) - MOST_NAMED} more" if len(named) > MOST_NAMED else ""
    note(
        f"grossly off: {', '.join(named[:MOST_NAMED])}{more}. If that is a typing error, a code "
        "for a missing value or a total, correct or delete the row and fit again"
    )
    return lines[rows[found]].tolist()


def _totals(values: Array) -> Mask:
    """Where a row is the sum of the others in most columns, which no short table gives away."""
    sums = values.sum(axis=0)
    is_total = np.isclose(2 * values, sums, rtol=1e-4, atol=0) & (
        np.count_nonzero(values, axis=0) > 3
    )
    return is_total & (2 * is_total.sum(axis=1, keepdims=True) > values.shape[1])


def counts_rows(column: Array) -> bool:
    """Whether it is a running number, even after the table was sorted or lost a few rows."""
    ordered = np.sort(column)
    steps = np.diff(ordered)
    if len(column) < LEAST_COUNTED_ROWS or (column != column.round()).any() or steps.min() < 1:
        return False
    in_order = (column == ordered).all() or (column == ordered[::-1]).all()
    return bool((steps == 1).mean() >= 0.8 and (in_order or ordered[0] in (0, 1)))
