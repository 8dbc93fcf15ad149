import math

import pytest
from support import EXAMPLE_1, INSTALLED, SMALL

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets


def test_every_row_on_example_1_tells_the_truth():
    table = vv.compare(datasets.example_1(1), time_limit=20)
    assert list(table)[:3] == ["formulation", "solver", "status"]
    assert set(table["solver"]) == INSTALLED
    assert set(table["formulation"]) == {"dual_1norm", "primal"}
    good, others = table[table["status"] == "optimal"], table[table["status"] != "optimal"]
    assert {"highs", "vvsvr"} <= set(good["solver"])
    assert list(good["objective"]) == pytest.approx([EXAMPLE_1[1][0]] * len(good), rel=1e-6)
    assert (good["raw_gap"] <= 1e-6).all() and (good["bias_error"] < 1e-4).all()
    assert (good["n_support"] == 16).all() and (
        good[["build_seconds", "solve_seconds"]] > 0
    ).all().all()
    assert (others["message"] != "").all() and not (others["raw_gap"] <= 1e-6).any()


def test_a_solver_that_is_named_always_gets_a_row():
    problem = SMALL["p2"].replace(kernel=lambda A, B: A @ B.T, standardize=True)
    table = vv.compare(problem, ["highs", "no_such", "vvsvr"], ["dual"])
    assert list(table["status"]) == ["unsupported", "unavailable", "optimal"]
    assert math.isnan(table["objective"][0])
    assert table["objective"][2] == pytest.approx(vv.fit(problem).objective)
