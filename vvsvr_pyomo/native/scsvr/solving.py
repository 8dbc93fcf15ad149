"""Solve SCSVR with D > 0, on the centers that it allows."""

from dataclasses import replace

import numpy as np
from scipy.linalg import svd

from ...kernels.gram import FactorGram, in_memory
from ...problems.form import Candidate, StandardForm
from ..subsolver import Goal, Start
from .least_deviations import solve_least_deviations
from .least_squares import solve_least_squares
from .regression import Regression


def solve_scsvr(form: StandardForm, start: Start, goal: Goal) -> Candidate:
    """`form` must be normalised."""
    first = start.candidate or Candidate(
        np.zeros(form.Y.shape), np.average(form.Y, 0, form.weights)
    )
    solve = solve_least_squares if form.loss.is_smooth else solve_least_deviations
    all_centers = not form.penalty.selects_rows and form.allowed is None
    gram = in_memory(form.gram) if all_centers else form.gram
    if all_centers and isinstance(gram, FactorGram) and gram.L.size:
        # The optimum lies in the range of K, so its eigenvectors are a basis.
        basis, singular, _ = svd(gram.L, full_matrices=False)
        regression = Regression(form, (basis * singular**2).T, np.diag(singular**2))
        found = solve(regression, replace(first, coef=basis.T @ first.coef), goal)
        return replace(found, coef=basis @ found.coef)
    centers = form.centers
    columns = gram.rows(centers)
    regression = Regression(form, columns, columns[:, centers])
    found = solve(regression, replace(first, coef=first.coef[centers]), goal)
    coef = np.zeros(form.Y.shape)
    coef[centers] = found.coef
    return replace(found, coef=coef)
