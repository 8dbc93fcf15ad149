"""Solve SCSVR with D > 0, on the centers that it allows."""

from dataclasses import replace

import numpy as np
from scipy.linalg import svd

from ...kernels.gram import FactorGram, in_memory
from ...problems.form import Candidate, StandardForm
from ..constants import CHEAP_STEPS, LOST_GAP, MANY_NEW, MAX_ACTIVE_SET, SEMISMOOTH_STEPS
from ..subsolver import Goal, Start
from .interior_point import solve_by_interior_point
from .least_squares import solve_least_squares
from .regression import Regression


def solve_scsvr(form: StandardForm, start: Start, goal: Goal) -> Candidate:
    """`form` must be normalised."""
    first = start.candidate or Candidate(
        np.zeros(form.Y.shape), np.average(form.Y, 0, form.weights)
    )
    all_centers = not form.penalty.selects_rows and form.allowed is None
    gram = in_memory(form.gram) if all_centers else form.gram
    if all_centers and isinstance(gram, FactorGram) and gram.L.size:
        # The optimum lies in the range of K, so its eigenvectors are a basis.
        basis, singular, _ = svd(gram.L, full_matrices=False)
        regression = Regression(form, (basis * singular**2).T, np.diag(singular**2))
        found = _solve(regression, replace(first, coef=basis.T @ first.coef), goal)
        return replace(found, coef=basis @ found.coef)
    centers = form.centers
    columns = gram.rows(centers)
    regression = Regression(form, columns, columns[:, centers])
    found = _solve(regression, replace(first, coef=first.coef[centers]), goal)
    coef = np.zeros(form.Y.shape)
    coef[centers] = found.coef
    return replace(found, coef=coef)


def _solve(regression: Regression, start: Candidate, goal: Goal) -> Candidate:
    """Semismooth steps start warm, and are mostly few. The interior-point method takes 30."""
    form = regression.form
    if not form.loss.is_smooth:
        return solve_by_interior_point(regression, start, goal)
    if form.n_outputs > 1:
        found = solve_least_squares(regression, start, goal)
        if regression.gap(found) <= max(goal.gap, goal.rough_gap, LOST_GAP) or goal.clock.expired:
            return found
        return min(
            found, solve_least_squares(regression, start, goal, damped=True), key=regression.gap
        )
    if not form.loss.epsilon and len(regression.K) <= MAX_ACTIVE_SET:  # one exact lasso
        return solve_least_squares(regression, start, replace(goal, max_steps=CHEAP_STEPS))
    # A start with multipliers was ill-conditioned; semismooth steps then stall on many new centers.
    is_hard = start.multipliers is not None and (start.coef == 0).mean() > MANY_NEW
    if is_hard and form.loss.epsilon and len(regression.K) > MAX_ACTIVE_SET:
        return solve_by_interior_point(regression, start, goal)
    steps = SEMISMOOTH_STEPS + CHEAP_STEPS // (len(regression.K) + 20)
    found = solve_least_squares(regression, start, replace(goal, max_steps=steps))
    if regression.gap(found) <= max(goal.gap, goal.rough_gap) or goal.clock.expired:
        return found
    interior = solve_by_interior_point(regression, found, goal)
    # Where both end in round-off, the first has the fewer centers.
    is_better = regression.gap(interior) < max(regression.gap(found) / 5, goal.gap)
    return interior if is_better else found
