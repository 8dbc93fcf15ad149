"""The rows on which to tune. They depend on the data, and not on its order."""

from dataclasses import replace

import numpy as np

from ..._util.arrays import Indices
from ...kernels.gram import KernelGram
from ...predictor.scaling import gross_values
from ...problems.form import StandardForm


def tuning_sample(form: StandardForm, X: np.ndarray) -> StandardForm:
    """Distinct rows in a scrambled order, without those that are grossly off.

    `X` has the inputs as given. Rows that share them become one, with their mean target, since
    a twin would give away the row that is left out.
    """
    points = [form.gram.points] if isinstance(form.gram, KernelGram) else []
    gross = gross_values(np.hstack([*points, form.Y]), form.weights).any(axis=1)
    rows = np.flatnonzero(~gross) if gross.mean() < 0.5 else np.arange(form.n_rows)
    keys = row_keys(X[rows] if points else np.sort(X[rows], axis=1))
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(groups, form.weights[rows])
    sums = [np.bincount(groups, form.weights[rows] * column) for column in form.Y[rows].T]
    Y = np.column_stack(sums) / weights[:, None]
    return replace(form.on_rows(rows[first]), Y=Y, weights=weights / np.bincount(groups))


def row_keys(values: np.ndarray) -> Indices:
    """A hash of each row."""
    keys = np.zeros(len(values), np.uint64)
    for column in (values + 0.0).T:
        keys = (keys ^ np.ascontiguousarray(column).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return (keys * np.uint64(0xBF58476D1CE4E5B9)).view(np.int64)
