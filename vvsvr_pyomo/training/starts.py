"""`fit(problem, start=result)`: what an earlier result says of another problem's optimum."""

from dataclasses import replace

import numpy as np

from .._util.arrays import Array
from ..errors import InputError
from ..native.constants import MUCH_SUPPORT
from ..native.subsolver import Start
from ..problems.base import Problem
from ..problems.form import Candidate
from .result import Result, by_user_row

# A start whose C is further off than this factor is no quicker than none.
FARTHEST_START = 20


def start_from(earlier: Result, problem: Problem) -> Start:
    """The earlier coefficients, if the problems are alike. Those at their bound follow it."""
    if not isinstance(earlier, Result):
        raise InputError(f"start must be the result of a fit, not a {type(earlier).__name__}")
    if earlier.coef.shape != (shape := (problem.n_samples, problem.n_outputs)):
        raise InputError(
            "start must be a result on the same rows: it has {} rows and {} outputs, and the "
            "problem {} and {}".format(*earlier.coef.shape, *shape)
        )
    form, before = problem.form, earlier.problem.form
    if earlier.edited or form.balanced != before.balanced:
        return Start()

    def on_these_rows(values: Array) -> Array:
        return by_user_row(earlier.problem, values[: before.n_rows])[form.labels]

    targets, cost, errors = map(on_these_rows, (before.Y, before.cost, earlier._errors))
    moved, growth = np.abs(targets - form.Y)[cost[:, 0] > 0], form.cost.mean() / before.cost.mean()
    if (
        moved.max(initial=0) > np.ptp(form.Y, axis=0).max()
        or replace(before.loss, epsilon=form.loss.epsilon) != form.loss
        or not 1 / FARTHEST_START < growth < FARTHEST_START
    ):
        return Start()
    coef, bias, known = earlier.coef[form.labels], earlier._point.bias, None
    if form.balanced and not form.loss.is_smooth:
        bounded, grown = before.loss.dual_norm(coef) >= (1 - 1e-6) * cost, growth * coef
        # Few coefficients cancel finely, and the prices of other rows rest on that.
        bounded &= len(earlier.support) > MUCH_SUPPORT
        coef = form.loss.bounded(
            coef * np.where(bounded, form.cost / (cost + 1e-100), 1), form.cost
        )
        is_plain = not (problem.shape or earlier.problem.shape)
        if (
            is_plain
            and np.array_equal(form.labels, before.labels)
            and form.gram.multiple_of(before.gram) == 1
        ):
            # Had all grown with C, so would their fit have: only the other rows need the kernel.
            is_same = np.abs(coef - grown) <= 1e-14 * np.abs(coef)
            known = np.where(is_same, coef, grown), growth * (targets - bias - errors)
    return Start(Candidate(coef, bias), errors=errors, known=known)
