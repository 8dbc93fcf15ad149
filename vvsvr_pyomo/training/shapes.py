"""What a result says of its shape constraints: its status, and what each of them costs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._util.arrays import Array
from ..predictor.function import Predictor
from ..predictor.shape.findings import (
    Finding,
    findings_table,
    shown_findings,
    user_units,
    worst_finding,
)
from ..problems.base import Problem

if TYPE_CHECKING:
    import pandas


# A region of more kernel lengths than this needs very many cuts.
WIDE_REGION = 30


def explain_shape(
    predictor: Predictor, problem: Problem, findings: Sequence[Finding], out_of_time: bool
) -> str:
    shape, found = problem.shape, worst_finding(findings)
    assert shape
    row = findings_table(predictor, shape, [found]).iloc[0]
    names = predictor.input_names or [f"input {k}" for k in range(predictor.n_inputs)]
    what = "shows no violation, but could not be proven"
    advice = "A long time_limit, a smaller region or a wider kernel may allow it."
    if found.verdict == "violated":
        place = ", ".join(f"{name} = {x:.6g}" for name, x in zip(names, row["point"]))
        what = f"is violated at {place}, with {row['found']:.3g}"
        advice = (
            "A smaller region or a wider kernel needs fewer cuts; a changed model needs new ones."
        )
        advice = "Allow more time with time_limit." if out_of_time else advice
    elif found.is_blocked_by_round_off:
        advice = "Round-off is as large as its slack; try a wider kernel or a smaller C."
    span, words = shape.widest_input(predictor.input_names)
    if span > WIDE_REGION:
        advice += f" The range of {words}, is very wide."
    return f"{row['constraint']} for the output {row['output']} {what}. {advice}"


def cuts_table(predictor: Predictor, problem: Problem, coef: Array) -> pandas.DataFrame:
    """A row for each point at which a constraint is imposed, in the user's units."""
    import pandas

    shape, cuts, form, rows = problem.shape, problem.cuts, problem.whole_form, []
    for a, multiplier in enumerate(2 * form.h * form.limits.own(coef)):
        assert shape and cuts
        one, names = shape.requirements[cuts.owners[a]], predictor.output_names
        unit = float(user_units(predictor, shape, one, cuts.directions[a]))
        point = tuple(predictor.input_scaling.to_user(cuts.points[a]).tolist())
        margin = (cuts.margins[a] + max(cuts.corrections[a], 0)) * unit
        output = names[one.output] if names else one.output
        rows.append([repr(one.constraint), output, point, margin, multiplier, multiplier / unit])
    columns = ["constraint", "output", "point", "margin", "multiplier", "price"]
    return pandas.DataFrame(rows, columns=columns).rename_axis("cut")


def shape_table(
    predictor: Predictor, problem: Problem, findings: Sequence[Finding], cuts: pandas.DataFrame
) -> pandas.DataFrame:
    """The table of `Predictor.check`, with each constraint's margin and price."""
    table = findings_table(predictor, problem.shape, findings)
    owners = (
        [problem.shape.requirements[k] for k in problem.cuts.owners]
        if problem.shape and problem.cuts
        else []
    )
    owns = [
        cuts.loc[[owner == found.requirement for owner in owners]]
        for found in shown_findings(findings)
    ]
    margins = [np.max(own["margin"].to_numpy(float), initial=0) for own in owns]
    return table.assign(margin=margins, price=[float(own["price"].sum()) for own in owns])
