"""The derivatives of the optimal objective, from the optimum's own dual point."""

from typing import Any

import numpy as np

from .._util.arrays import Array
from ..predictor.scaling import gross_values
from ..problems.base import Problem
from ..problems.certificate import dual_point
from ..problems.form import Candidate


class Sensitivity(dict[str, Any]):
    """d objective / d `C`, `epsilon`, `Y`, and for SCSVR `D`; by key or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def sensitivity(problem: Problem, point: Candidate, errors: Array) -> Sensitivity:
    form, whole = problem.form, dual_point(problem.whole_form, point, errors)
    Z, errors = whole[: form.n_rows], errors[: form.n_rows]
    by_target = np.zeros((problem.n_samples, problem.n_outputs))
    by_target[form.labels] = _through_standardisation(problem, whole) if problem.standardize else Z
    slopes = Sensitivity(
        C=form.total_loss(form.loss.excess(errors)) / form.C,
        epsilon=-float(form.loss.dual_norm(Z).sum()),
        Y=by_target.reshape(problem.Y.shape),
    )
    if "D" in problem.parameters:
        slopes["D"] = form.penalty.size(point.coef)
    return slopes


def _through_standardisation(problem: Problem, Z: Array) -> Array:
    """A target also moves its column's deviation. Its mean is no matter, as Z sums to zero."""
    form, limits = problem.form, problem.whole_form.limits
    # Of a limit's target, only a bound on the value is in the user's units.
    scaled = problem.whole_form.Y * np.append(np.ones(form.n_rows), limits.shares != 0)[:, None]
    weights = form.weights[:, None] * ~gross_values(form.Y, form.weights)
    by_deviation = (Z * scaled).sum(axis=0) * form.Y * weights / weights.sum(axis=0)
    return (Z[: form.n_rows] - by_deviation) / problem.output_scaling.scale
