"""Solve SCSVR with D > 0, on the centers that it allows."""

from dataclasses import replace

import numpy as np
from scipy.linalg import svd

from ...kernels.gram import FactorGram, held
from ...problems.form import Candidate, StandardForm
from ..effort import Effort
from .least_deviations import solve_least_deviations
from .least_squares import solve_least_squares
from .regression import Regression


def solve_sparse(form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
    """`form` must be normalised."""
    if start is None:
        start = Candidate(np.zeros(form.Y.shape), np.average(form.Y, 0, form.weights))
    solve = solve_least_squares if form.loss.power == 2 else solve_least_deviations
    all_centers = not form.lasso and form.allowed is None
    gram = held(form.gram) if all_centers else form.gram
    if all_centers and isinstance(gram, FactorGram) and gram.L.size:
        # The optimum lies in the range of K, so its eigenvectors are a basis.
        basis, singular, _ = svd(gram.L, full_matrices=False)
        regression = Regression(form, (basis * singular**2).T, np.diag(singular**2))
        found = solve(regression, replace(start, coef=basis.T @ start.coef), effort)
        return replace(found, coef=basis @ found.coef)
    centers = form.centers
    columns = gram.rows(centers)
    regression = Regression(form, columns, columns[:, centers])
    found = solve(regression, replace(start, coef=start.coef[centers]), effort)
    coef = np.zeros(form.Y.shape)
    coef[centers] = found.coef
    return replace(found, coef=coef)
