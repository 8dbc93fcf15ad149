"""What a result says of its shape constraints: its status, and what each of them costs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._util.arrays import Array
from ..predictor.function import Predictor
from ..predictor.shape.findings import Finding, findings_table, user_units, worst_finding
from ..problems.base import Problem

if TYPE_CHECKING:
    import pandas


def explain_shape(predictor: Predictor, problem: Problem, findings: Sequence[Finding]) -> str:
    assert problem.shape
    row = findings_table(predictor, problem.shape, [worst_finding(findings)]).iloc[0]
    what = f"{row['constraint']} for the output {row['output']}"
    if row["status"] == "unproven":
        return (
            f"{what} shows no violation, but could not be proven. A long time_limit, a smaller "
            "region or a wider kernel may allow it."
        )
    place = ", ".join(f"{x:.6g}" for x in row["point"])
    return (
        f"{what} is violated at ({place}), with {row['found']:.3g}. If a model was changed, vv.fit "
        "finds its points anew; a smaller region or a wider kernel needs fewer."
    )


def cuts_table(predictor: Predictor, problem: Problem, coef: Array) -> "pandas.DataFrame":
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
    predictor: Predictor, problem: Problem, findings: Sequence[Finding], cuts: "pandas.DataFrame"
) -> "pandas.DataFrame":
    """The table of `Predictor.check`, with each constraint's margin and price."""
    table = findings_table(predictor, problem.shape, findings)
    owns = [
        cuts[(cuts["constraint"] == constraint) & (cuts["output"] == output)]
        for constraint, output in zip(table["constraint"], table["output"])
    ]
    margins = [np.max(own["margin"].to_numpy(float), initial=0) for own in owns]
    return table.assign(margin=margins, price=[float(own["price"].sum()) for own in owns])
