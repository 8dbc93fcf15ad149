"""How much each input matters to a fitted function."""

import numpy as np

from .._util.arrays import as_columns
from .._util.levels import source_columns
from ..predictor.function import Predictor
from ..problems import Problem
from ..training.tuning.sample import row_keys

MAX_ROWS = 200


def importances(predictor: Predictor, problem: Problem) -> dict[str, float]:
    """Each column's share in how far the predictions move when it is swapped between rows."""
    X = problem.X[problem.form.labels]
    X = X[np.argsort(row_keys(X))[:MAX_ROWS]]
    sources = np.array(source_columns(problem.input_names or (), problem.levels))
    before, moves = as_columns(predictor.predict(X)), {}
    for name in dict.fromkeys(sources.tolist()):
        swapped = np.where(sources == name, np.roll(X, len(X) // 2, axis=0), X)
        moved = (as_columns(predictor.predict(swapped)) - before) / (before.std(axis=0) + 1e-300)
        moves[name] = float((moved**2).sum())
    total = sum(moves.values()) or 1
    return {name: round(moves[name] / total, 3) for name in sorted(moves, key=lambda n: -moves[n])}
