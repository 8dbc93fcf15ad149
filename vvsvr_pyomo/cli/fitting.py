"""`vvsvr fit`, and the report that `vvsvr read` shares with it."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from .._util.clock import Clock
from .._util.levels import user_columns
from ..errors import InputError
from ..kernels.names import kernel_content
from ..problems import Problem
from ..training import fitting
from ..training.result import Result
from ..training.tuning.sample import row_keys
from ..training.validation import CrossValidation, partial_validations
from .importance import importances
from .overwriting import check_outputs, unless_model, unlock
from .printing import note, show
from .problem import given, read_problem, tuned
from .shapes import shape_report
from .suspects import suspect_rows

# On a large table the folds end once this many rows have been held out.
ENOUGH_HELD_OUT = 2000
LEAST_VALIDATED, COVERAGE = 8, 0.9


def fit(arguments: Namespace) -> int:
    out = arguments.out or Path(arguments.data).with_suffix(".model.json")
    if not 0 <= arguments.holdout < 1:
        raise InputError(f"--holdout must be at least 0 and below 1, not {arguments.holdout:g}")
    source = read_problem(arguments)
    targets = None if arguments.out else source.problem.output_names
    check_outputs(arguments, [out], [arguments.data], unless_model(targets))
    keywords = given(arguments, "solver", "tol", "time_limit", "max_support")
    with closing(Clock(progress=None)) as clock:
        clock.report("tuning")
        problem = tuned(source.problem, arguments)
    result = fitting.fit(problem, **keywords)
    validation = _validation(
        problem, arguments.holdout, source.groups, keywords | {"start": result}
    )
    report = _held_out(validation) | {"importance": importances(result.predictor, problem)}
    report["suspect_rows"] = suspect_rows(result, source.lines)
    return finish(arguments, result, out, report)


def _validation(
    problem: Problem, share: float, groups: Any, keywords: dict[str, Any]
) -> CrossValidation | None:
    distinct = len(np.unique(np.asarray(groups or row_keys(problem.X))[problem.form.labels]))
    if share and distinct < (2 if groups else LEAST_VALIDATED):
        note(f"too few {'groups' if groups else 'distinct rows'} to hold some out")
    elif share:
        folds = min(max(round(1 / share), 2), distinct)
        for known in partial_validations(problem, folds, groups, **keywords):
            if known.n_held_out >= ENOUGH_HELD_OUT:
                break
        return known
    return None


def _held_out(validation: CrossValidation | None) -> dict[str, Any]:
    if validation is None:
        return {"held_out_rows": 0, "held_out_r2": None}
    scores = validation.scores
    report = {f"held_out_{name}": column.to_dict() for name, column in scores.items()}
    if validation.n_held_out * (1 - COVERAGE) >= COVERAGE - 1e-9:
        report["margin_90"] = dict(zip(scores.index, validation.margin(COVERAGE).tolist()))
    return {"held_out_rows": validation.n_held_out} | report


def described(problem: Problem) -> dict[str, Any]:
    return {
        "problem": type(problem).__name__,
        "rows": problem.n_samples,
        "inputs": user_columns(problem.input_names, problem.levels) or None,
        "levels": problem.levels or None,
        "targets": list(problem.output_names or ()) or None,
        "standardize": problem.standardize,
        "kernel": kernel_content(problem.kernel),
        "parameters": problem.parameters,
    }


def finish(
    arguments: Namespace, result: Result, out: str | Path | None, extra: dict[str, Any]
) -> int:
    if out:
        unlock(arguments, [out])
        result.predictor.save(out)
    outcome = {name: getattr(result, name) for name in ("solver", "status", "objective", "gap")}
    outcome["shape"] = shape_report(result, arguments.json)
    saved = {"model": out and str(out)}
    show(
        arguments,
        described(result.problem) | extra | {"n_support": len(result.support)} | outcome | saved,
    )
    if result.status in ("optimal", "heuristic"):
        return 0
    note(f"the fit is not certified: {result.message}")
    return 3
