import io
import math

import numpy as np
import pandas as pd
import pytest
from support import SMALL, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png")
    return figure.axes


@pytest.mark.parametrize("p", [1, 2, math.inf])
def test_margin_errors_lie_on_the_drawn_ball(p):
    lines = drawn(plots.four_panels(vv.fit(datasets.example_1(p))))[1].lines
    for line in (lines[0], *(line for line in lines if line.get_label() == "on the margin")):
        close(np.linalg.norm(line.get_xydata(), p, axis=1), 0.1, 1e-7)
    with pytest.raises(ValueError, match="two outputs"):
        plots.four_panels(vv.fit(SMALL["scalar"]))


def test_the_support_map_counts_each_fits_rows():
    joint, separate = vv.fit(SMALL["p2"]), vv.fit(SMALL["aggregated"])
    counts = [
        axes.images[0].get_array().sum() for axes in drawn(plots.support_map(joint, separate))
    ]
    assert counts == [len(joint.support), np.count_nonzero(separate.coef), len(separate.support)]


def test_error_against_support_plots_each_result():
    problem = SMALL["scsvr"]
    results = [vv.fit(problem, max_support=count) for count in (6, 2)]
    (line,) = drawn(plots.error_against_support({"greedy": results}, problem.X, problem.Y))[0].lines
    assert list(line.get_xdata()) == [2, 6] and line.get_ydata()[0] > line.get_ydata()[1]


def test_the_comparison_shows_failures_by_name():
    rows = [
        ("dual", "highs", "optimal", 1e-9, 0.1, 0.2),
        ("dual", "gurobi", "licence_limit", *[math.nan] * 3),
    ]
    table = pd.DataFrame(
        rows,
        columns=["formulation", "solver", "status", "raw_gap", "build_seconds", "solve_seconds"],
    )
    assert [text.get_text() for text in drawn(plots.solver_comparison(table))[0].texts] == [
        "licence limit"
    ]


def test_the_fit_along_one_input():
    X, Y = datasets.hwang(60)
    problem = vv.VVSVRProblem(X, Y[:, :2], input_names=["a", "$b"], constraints=vv.Increasing("$b"))
    for axes in drawn(plots.along_input(vv.fit(problem), "$b", curves=3)):
        data, *curves, ticks = axes.lines
        close(data.get_xdata(), X[:, 1], 0)
        assert len(curves) == 3 and len(ticks.get_xdata())
        assert min(np.diff(curve.get_ydata()).min() for curve in curves) > 0
    assert len(drawn(plots.along_input(vv.fit(SMALL["scsvr"])))[0].lines) == 3
