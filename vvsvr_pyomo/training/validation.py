"""`cross_validate`: how well a problem's fit predicts rows that it has not seen."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.arrays import Array, Indices, as_columns, as_count, as_number
from .._util.labels import row_index, shared_index
from ..errors import InputError
from ..predictor.scaling import moments
from ..problems.base import Problem, check_problem
from .fitting import fit, fit_with
from .result import Result, by_user_row, warned
from .settings import Settings
from .tuning.sample import row_keys

if TYPE_CHECKING:
    import pandas

# An outlier's error is this many times what nine rows in ten have, and at least this share of its
# target's standard deviation.
OUTLYING, LEAST_OUTLYING = 4, 0.5


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """`errors` are target less prediction in the user's units, by row and output.

    A row that was not held out, such as one of weight 0, has NaN.
    """

    problem: Problem
    errors: Array

    @cached_property
    def _rows(self) -> Indices:
        return np.flatnonzero(~np.isnan(self.errors[:, 0]))

    @cached_property
    def _weights(self) -> Array:
        return by_user_row(self.problem, self.problem.form.weights)[self._rows]

    @property
    def n_held_out(self) -> int:
        return len(self._rows)

    @property
    def scores(self) -> pandas.DataFrame:
        """`r2`, `rmse`, `mae` and `max_error`, with a row for each output. Weights count."""
        import pandas

        errors, Y = self.errors[self._rows], as_columns(self.problem.Y)[self._rows]
        shares = self._weights / self._weights.sum()
        missed, spread = shares @ errors**2, shares @ (Y - shares @ Y) ** 2
        columns = {
            "r2": 1 - missed / np.where(np.ptp(Y, axis=0) > 0, spread, np.nan),
            "rmse": np.sqrt(missed),
            "mae": shares @ np.abs(errors),
            "max_error": np.abs(errors).max(axis=0),
        }
        return pandas.DataFrame(columns, self.problem.output_names)

    def margin(self, coverage: float = 0.9) -> Array:
        """For each output, the half-width about a prediction that covers this share of new rows."""
        if not 0 < as_number(coverage, "coverage") < 1:
            raise InputError(f"coverage must be a share between 0 and 1, not {coverage:g}")
        # A new row is one more of the same kind, so it is as likely to take any rank among them.
        level = coverage * (len(self._rows) + 1) / len(self._rows)
        if level > 1 + 1e-9:
            needed = math.ceil(coverage / (1 - coverage) - 1e-9)
            raise InputError(
                f"a coverage of {coverage:g} needs {needed} rows; there are {len(self._rows)}"
            )
        sizes, shares = np.abs(self.errors[self._rows]), self._weights / self._weights.sum()
        order = np.argsort(sizes, axis=0)
        ranks = (np.cumsum(shares[order], axis=0) < level - 1e-9).sum(axis=0)
        return np.take_along_axis(sizes, order, axis=0)[ranks, np.arange(len(ranks))]

    @property
    def outliers(self) -> Indices:
        """The rows that are predicted far worse than the others."""
        sizes, Y = np.abs(self.errors), as_columns(self.problem.Y)[self._rows]
        usual = np.quantile(sizes[self._rows], 0.9, axis=0, method="lower")
        least = LEAST_OUTLYING * moments(Y, self._weights)[1] + 1e-9 * np.abs(Y).min(axis=0)
        return np.flatnonzero((sizes > np.maximum(OUTLYING * usual, least)).any(axis=1))

    def __repr__(self) -> str:
        return f"CrossValidation of {len(self._rows)} rows\n{self.scores}"


def cross_validate(
    problem: Problem, *, folds: int = 5, groups: Any = None, **keywords: Any
) -> CrossValidation:
    """Fit the problem as given without each fold in turn, and predict that fold.

    Rows with one label in `groups` stay in one fold; by default, rows with equal inputs do. Other
    keywords go to `fit`.
    """
    *_, whole = partial_validations(problem, folds, groups, **keywords)
    return whole


def partial_validations(
    problem: Problem, folds: int, groups: Any, **keywords: Any
) -> Iterator[CrossValidation]:
    """What is known after each fold."""
    check_problem(problem)
    rows, count = problem.form.labels, as_count(folds, "folds", least=2)
    fold_of = _folds(problem, count, groups)
    weights, Y = by_user_row(problem, problem.form.weights), as_columns(problem.Y)
    errors = np.full(Y.shape, np.nan)
    if unknown := keywords.keys() - signature(fit).parameters.keys():
        raise InputError(f"neither cross_validate nor fit takes {', '.join(sorted(unknown))}")
    if problem.shape:  # or each fold would take the open ends of the region from its own rows
        names = problem.input_names or range(problem.X.shape[1])
        problem = problem.replace(region=dict(zip(names, zip(*problem.shape.ranges))))
    for held_out in (rows[fold_of == fold] for fold in range(count)):
        kept = weights.copy()
        kept[held_out] = 0
        result = keywords["start"] = _fitted(problem.replace(sample_weight=kept), **keywords)
        predicted = as_columns(result.predict(np.nan_to_num(problem.X[held_out])))
        errors[held_out] = Y[held_out] - predicted
        yield CrossValidation(problem, errors.copy())


def _fitted(
    problem: Problem,
    solver: Any = None,
    max_support: int | None = None,
    start: Result | None = None,
    progress: bool | None = None,
    **keywords: Any,
) -> Result:
    """As `fit`, but a fold's function is thrown away, so its shape is searched and not proven."""
    settings = replace(Settings.checked(progress=progress, **keywords), proves=False)
    result = fit_with(problem, solver, settings, max_support, start)
    return result if result.status == "unproven" else warned(result, stacklevel=5)


def _folds(problem: Problem, count: int, groups: Any) -> Indices:
    """For each row in use. Each group, in a scrambled order, joins the fold that is least full."""
    rows = problem.form.labels
    X = problem.X[rows]
    if problem.kernel.takes_points:  # by ranks, so that the folds do not depend on the units
        X = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
    keys = row_keys(np.nan_to_num(X))
    if groups is not None:
        import pandas

        shared_index({"problem": problem._index, "groups": row_index(groups)})
        if np.shape(groups) != (problem.n_samples,):
            raise InputError(f"groups must have a label for each of the {problem.n_samples} rows")
        labels = pandas.factorize(np.asarray(groups, dtype=object)[rows])[0]
        if labels.min() < 0:
            raise InputError(f"groups has a missing value in row {rows[labels.argmin()]}")
        least = np.full(labels.max() + 1, keys.max())
        np.minimum.at(least, labels, keys)
        keys = np.unique(least, return_inverse=True)[1][labels] * len(least) + labels
    _, members, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        what = "distinct rows" if groups is None else "groups"
        raise InputError(f"{count} folds need as many {what}, and there are {len(sizes)}")
    filled, chosen = [0] * count, np.zeros(len(sizes), np.intp)
    for group in np.argsort(-sizes, kind="stable").tolist():
        chosen[group] = fold = filled.index(min(filled))
        filled[fold] += int(sizes[group])
    return chosen[members]
