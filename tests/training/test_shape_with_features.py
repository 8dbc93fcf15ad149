"""Shape constraints where they meet levels, folds, starts and limits of time."""

import numpy as np
import pandas as pd
import pytest
from shapes import ALL_THREE, ramp
from support import unwarned

import vvsvr_pyomo as vv

LINE = np.linspace(0, 10, 40)


def tools():
    X = pd.DataFrame({"x": LINE / 10, "tool": pd.Categorical(list("abcd") * 10)})
    return X, 5 * X["x"] + np.tile([5, 10, 85, 90], 10)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("kernel", [vv.Linear(), vv.RBF(0.01)])
def test_a_mix_of_levels_that_cannot_occur_is_not_constrained(kernel, standardize):
    problem = vv.VVSVRProblem(*tools(), C=1e4, epsilon=0.01, kernel=kernel, standardize=standardize)
    free, bounded = vv.fit(problem), vv.fit(problem.replace(constraints=vv.Bounded(0, 100)))
    assert bounded.status == "optimal" and bounded.objective == pytest.approx(free.objective)
    assert free.predictor.check(vv.Bounded(0, 100))["status"].item() == "proven"
    found = free.predictor.check(vv.Bounded(high=94.5)).iloc[0]
    assert found["status"] == "violated" and found["point"] == pytest.approx((1, 0, 0, 0, 1))
    others = free.predictor.check(vv.Bounded(high=94.5), {"tool=d": (0, 0)})
    assert others["status"].item() == "proven"


def test_a_bound_holds_at_every_level():
    X, y = tools()
    result = vv.fit(vv.VVSVRProblem(X, y, C=100, standardize=True, constraints=vv.Bounded(8, 88)))
    grid = pd.DataFrame({"x": np.repeat(LINE / 10, 4), "tool": list("abcd") * 40})
    assert result.status == "optimal" and np.abs(result.predict(grid) - 48).max() <= 40


def test_the_price_is_that_of_the_limit_that_is_shown():
    def fitted(low, high):
        given = {"epsilon": 0.01, "constraints": vv.Bounded(low, high)}
        return vv.fit(vv.VVSVRProblem(LINE, 1.3 * np.tanh(LINE - 4), **given))

    row = (result := fitted(-1, 1)).shape.iloc[0]
    tighter = fitted(-1, 0.98) if row["limit"] == 1 else fitted(-0.98, 1)
    assert (tighter.objective - result.objective) / 0.02 == pytest.approx(row["price"], rel=0.1)


def test_a_bound_that_no_row_meets_is_refused():
    with pytest.raises(vv.InputError, match="every row of the output 1 breaks"):
        vv.VVSVRProblem(LINE, np.c_[LINE, 1000 + LINE], constraints=vv.Bounded(0, 100))


def test_folds_share_the_whole_problems_region():
    given = {"constraints": vv.Increasing(0), "region": {0: (9.9, None)}}
    assert vv.cross_validate(vv.VVSVRProblem(LINE, LINE, C=100, **given)).n_held_out == 40


def test_an_unknown_keyword_of_cross_validate_is_named():
    with pytest.raises(vv.InputError, match="takes fold"):
        vv.cross_validate(vv.VVSVRProblem(LINE, LINE), fold=3)


def test_a_start_brings_its_cuts():
    problem = vv.VVSVRProblem(*ramp(150, 3)[:2], C=10, standardize=True, constraints=ALL_THREE)
    first = vv.fit(problem)
    again = vv.fit(problem, start=first)
    assert again.status == "optimal" and again.iterations < 0.7 * first.iterations
    assert again.objective == pytest.approx(first.objective, rel=1e-3)


def test_a_start_from_other_targets_is_set_aside():
    y = np.sin(LINE)
    far = vv.fit(vv.VVSVRProblem(LINE, y + 1e6, C=1e-5))
    assert (
        vv.fit(vv.VVSVRProblem(LINE, y / 1e6, C=1e-5, epsilon=1e-7), start=far).status == "optimal"
    )


def test_a_fit_that_runs_out_of_time_asks_for_more():
    X = pd.DataFrame({"dose": np.append(LINE[:-1], 299)})
    problem = vv.VVSVRProblem(X, np.sin(LINE), kernel=vv.RBF(1), constraints=vv.Increasing("dose"))
    advice = r"violated at dose = .*Allow more time.*range of dose, 0 to 299, is very wide"
    with pytest.warns(vv.AccuracyWarning, match=advice):
        vv.fit(problem, time_limit=0.3)


def test_a_region_of_too_many_kernel_lengths_is_refused_at_once():
    X = pd.DataFrame({"dose": np.append(LINE[:-1], 9999), "idle": 1e6 * LINE})
    problem = vv.VVSVRProblem(X, np.sin(LINE), kernel=vv.RBF([1, 0]), constraints=vv.Increasing(0))
    with pytest.raises(vv.TooLargeError, match="dose, 0 to 9999, is 14,141 kernel lengths"):
        vv.fit(problem)
    assert vv.fit(problem.replace(region={"dose": (0, 3)})).status == "optimal"
    assert vv.fit(problem.replace(constraints=vv.Bounded(high=0.8))).status == "optimal"


def test_a_search_may_drop_the_constraints_and_keep_the_region():
    from vvsvr_pyomo.estimators import VVSVR

    assert VVSVR(constraints=(), region={0: (0, 1)}).fit(LINE[:, None], LINE).gap_ <= 1e-6


def test_a_joint_curvature_is_zero_along_an_input_that_the_kernel_ignores():
    X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    result = vv.fit(vv.VVSVRProblem(X, X[:, 0] ** 2, C=100, epsilon=0.01, kernel=vv.RBF([0.1, 0])))
    table = result.predictor.check([vv.Convex(), vv.Convex([0])])
    assert table["status"].tolist() == ["proven"] * 2
    assert table["worst"][0] == table["found"][0] == 0 < 1 < table["worst"][1]


@pytest.mark.parametrize("p", [1.5, 3])
def test_a_constant_output_gets_a_margin_of_its_own(p):
    Y = np.column_stack([np.sin(LINE / 2), np.ones(len(LINE))])
    given = {"epsilon": 0, "kernel": vv.RBF(10), "constraints": vv.Increasing(0)}
    assert vv.fit(vv.VVSVRProblem(LINE, Y, p=p, standardize=True, **given)).status == "optimal"


@pytest.mark.parametrize("C", [1e7, 1e8, 1e9])
def test_long_differences_do_not_tighten_a_limit_without_end(C):
    X, y = np.array([1, 1, -1, 0, -2]) / 3, [-0.84, -0.84, 0.84, 0, 0.91]
    given = {"kernel": vv.RBF(0.01), "constraints": [vv.Increasing(0), vv.Bounded(0)]}
    problem = vv.VVSVRProblem(X, y, C=C, epsilon=0, sample_weight=[0.1, 4, 24, 0.04, 5], **given)
    with unwarned():
        assert np.abs(vv.fit(problem).predict(X)).max() < 1.5
