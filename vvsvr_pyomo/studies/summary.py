"""What a table from `compare` comes to, solver by solver."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .._util.arrays import as_number
from ..errors import InputError

if TYPE_CHECKING:
    import pandas

# An answer that a solver calls optimal counts as wrong if its objective is off by this share.
WRONG = 1e-4


def _certified(table: pandas.DataFrame) -> pandas.Series:
    needed = {"problem", "formulation", "solver", "status", "solve_seconds", "time_limit"}
    needed |= {"claimed_optimal", "objective_error"}
    if missing := needed - set(getattr(table, "columns", ())):
        raise InputError(f"table must be one that compare gave; it lacks {sorted(missing)}")
    return table["status"] == "optimal"


def summarize(table: pandas.DataFrame, *, shift: float = 1.0) -> pandas.DataFrame:
    """One row per solver label.

    `certified` is the share of its runs that are "optimal". `seconds` is the geometric mean of the
    solve times, shifted by `shift` seconds, in which any other run counts as its time limit.
    `uncertified_claims` counts the runs that only the solver called optimal, and `wrong_claims`
    those of them whose objective is off by more than 0.01%.
    """
    certified, shift = _certified(table), as_number(shift, "shift", strict=True)
    claims = table["claimed_optimal"].eq(True) & ~certified
    runs = table.assign(
        certified=certified,
        seconds=np.log(table["solve_seconds"].where(certified, table["time_limit"]) + shift),
        uncertified_claims=claims,
        wrong_claims=claims & (table["objective_error"] > WRONG),
    ).groupby("solver", sort=False)
    summary = runs.agg(
        solver=("solver", "first"),
        runs=("status", "size"),
        certified=("certified", "mean"),
        seconds=("seconds", "mean"),
        uncertified_claims=("uncertified_claims", "sum"),
        wrong_claims=("wrong_claims", "sum"),
    )
    return summary.assign(seconds=np.exp(summary["seconds"]) - shift).rename_axis(None)


def time_ratios(table: pandas.DataFrame) -> pandas.DataFrame:
    """By model and solver, the median time over the best solver's; infinite if not certified."""
    seconds = table.assign(seconds=table["solve_seconds"].where(_certified(table), np.inf))
    times = seconds.groupby(["problem", "formulation", "solver"], sort=False)["seconds"].median()
    wide = times.unstack("solver", sort=False)
    return wide.div(wide.min(axis=1), axis=0).fillna(np.inf)
