"""`vvsvr fit`, `vvsvr export` and `vvsvr read`."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from .._util.arrays import as_columns
from .._util.clock import Clock
from ..errors import InputError
from ..kernels.names import kernel_content
from ..modeling.building import build
from ..modeling.files import exporting
from ..modeling.files.companion import companion_path
from ..problems import Problem
from ..training import fitting
from ..training.reading import read_solution
from ..training.result import Result, by_user_row
from ..training.tuning import MAX_ROWS
from .output import note, show
from .outputs import check_outputs, unless_exported, unless_model, unlock
from .problem import given, read_problem, tuned
from .suspects import suspect_rows

# With fewer held-out rows than this, R2 says nothing.
LEAST_HELD_OUT = 3


def fit(arguments: Namespace) -> int:
    out = arguments.out or Path(arguments.data).with_suffix(".model.json")
    if not 0 <= arguments.holdout < 1:
        raise InputError(f"--holdout must be at least 0 and below 1, not {arguments.holdout:g}")
    problem, lines = read_problem(arguments)
    targets = None if arguments.out else problem.output_names
    check_outputs(arguments, [out], [arguments.data], unless_model(targets))
    keywords = given(arguments, "solver", "tol", "time_limit", "max_support")
    held = _held_out_rows(problem, arguments.holdout)
    scores = chosen = None
    with closing(Clock(progress=None)) as clock:
        if len(held):
            weights = by_user_row(problem, problem.form.weights)
            kept = weights * ~np.isin(np.arange(problem.n_samples), held)
            clock.report("tuning without the held-out rows")
            trial = tuned(problem.replace(sample_weight=kept), arguments)
            scores = _r2(fitting.fit(trial, **keywords), held, weights[held])
            if trial.form.n_rows >= MAX_ROWS:  # tuning would only see another sample of this size
                chosen = trial.replace(sample_weight=problem.sample_weight)
        clock.report("tuning on all rows")
        chosen = chosen or tuned(problem, arguments)
    result = fitting.fit(chosen, **keywords)
    report = {"held_out_rows": len(held), "held_out_r2": scores}
    return _finish(arguments, result, out, report | {"suspect_rows": suspect_rows(result, lines)})


def _held_out_rows(problem: Problem, share: float) -> np.ndarray:
    """A fixed random share. Rows with equal inputs stay together, or R2 would be flattered."""
    rows = problem.form.labels
    groups = np.unique(problem.X[rows], axis=0, return_inverse=True)[1].ravel()
    count = round(share * (groups.max() + 1))
    if count < LEAST_HELD_OUT or groups.max() + 1 - count < LEAST_HELD_OUT:
        if share:
            note("too few distinct rows to hold some out, so there is no R2")
        return rows[:0]
    return rows[np.random.default_rng(0).permutation(groups.max() + 1)[groups] < count]


def _r2(result: Result, rows: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    problem = result.problem
    Y = problem.Y[rows]
    missed = weights @ (Y - as_columns(result.predict(problem.X[rows]))) ** 2
    spread = weights @ (Y - np.average(Y, axis=0, weights=weights)) ** 2
    scores = 1 - missed / np.where(np.ptp(Y, axis=0) > 0, spread, np.nan)
    return dict(zip(problem.output_names or (), scores.tolist()))


def _described(problem: Problem) -> dict[str, Any]:
    return {
        "problem": type(problem).__name__,
        "rows": problem.n_samples,
        "inputs": list(problem.input_names or ()) or None,
        "targets": list(problem.output_names or ()) or None,
        "standardize": problem.standardize,
        "kernel": kernel_content(problem.kernel),
        "parameters": problem.parameters,
    }


def _finish(
    arguments: Namespace, result: Result, out: str | Path | None, extra: dict[str, Any]
) -> int:
    if out:
        unlock(arguments, [out])
        result.predictor.save(out)
    outcome = {name: getattr(result, name) for name in ("solver", "status", "objective", "gap")}
    saved = {"model": out and str(out)}
    show(
        arguments,
        _described(result.problem) | extra | {"n_support": len(result.support)} | outcome | saved,
    )
    if not result.message:
        return 0
    note(f"the fit is not certified: {result.message}")
    return 3


def export(arguments: Namespace) -> int:
    files = exporting.exported_files(arguments.out)
    check_outputs(
        arguments, files, [arguments.data], unless_exported(companion_path(arguments.out))
    )
    problem = tuned(read_problem(arguments)[0], arguments)
    model = build(problem, arguments.formulation, gram=arguments.gram)
    unlock(arguments, files)
    path = exporting.export(model, arguments.out)
    written = {"formulation": model.name, "file": str(path), "companion": str(companion_path(path))}
    show(arguments, _described(problem) | written)
    note(
        f"the companion {companion_path(path)} holds the training data. It need not travel with "
        "the model: keep it here, for vvsvr read"
    )
    return 0


def read(arguments: Namespace) -> int:
    if arguments.out:
        inputs = [*exporting.exported_files(arguments.exported), arguments.solution]
        check_outputs(arguments, [arguments.out], inputs, unless_model())
    return _finish(
        arguments, read_solution(arguments.exported, arguments.solution), arguments.out, {}
    )
