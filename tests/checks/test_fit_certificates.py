"""Each term in the check of a fit, on a case that only that term can fault."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from support import DATA, unwarned
from truth import optimum

import vvsvr_pyomo as vv
from vvsvr_pyomo._util.clock import OutOfTimeError
from vvsvr_pyomo.modeling.files import companion
from vvsvr_pyomo.problems.certificate import Certifier, certify, feasible_dual
from vvsvr_pyomo.problems.form import Candidate
from vvsvr_pyomo.problems.limits import Limits
from vvsvr_pyomo.training.status import Evidence, decide_status

X = np.linspace(0, 3, 8)


def test_an_unmet_limit_adds_to_the_gap():
    one = Limits(np.array([0]), np.zeros(1), np.array([1e-3]))
    assert one.shortfall(np.array([[5e-4]]), np.array([[2.0]]), 1) == pytest.approx(0.49 + 1e-3)


def test_an_unproven_shape_is_not_feasible():
    assert decide_status(Evidence(None, shape="unproven"), 1e-6) == "unproven"


def test_a_violated_shape_has_no_gap():
    x = np.linspace(0, 10, 30)
    model = vv.build(vv.VVSVRProblem(x, np.sin(x), C=0.01, constraints=vv.Increasing(0)))
    model.C = 100
    with pytest.warns(vv.AccuracyWarning, match="violated"):
        assert vv.solve(model, "vvsvr").gap == math.inf


@pytest.mark.parametrize("sign", [-1.0, 1.0])
def test_a_limits_multiplier_is_positive_and_of_its_own_output(sign):
    x = np.arange(4.0)
    problem = vv.VVSVRProblem(x, np.c_[-x, x], constraints=vv.Increasing(0, output=0))
    form = vv.fit(problem).problem.whole_form
    Z = feasible_dual(form, np.full(form.Y.shape, sign))[len(x) :]
    assert len(Z) and (Z >= 0).all() and not Z[:, 1].any()


@pytest.mark.parametrize(
    ("key", "cause"), [("region", "outside"), ("owners", "no constraint"), ("steps", "too long")]
)
def test_stored_cuts_must_follow_from_their_constraints(key, cause, tmp_path):
    content = json.loads((DATA / "export-v3.lp.json").read_text())["content"]
    if key == "region":
        content["shape"]["region"] = [[0, 0, 0.5]]
    else:
        content["shape"]["cuts"][key][0] = -1 if key == "owners" else 1e300
    (tmp_path / "m.lp.json").write_text(companion.FORMAT.text(content))
    with pytest.raises(vv.VVSVRError, match=cause):
        vv.read_solution(tmp_path / "m.lp", DATA / "export-v3.sol")


def test_a_small_error_outside_the_tube_is_not_round_off():
    form = vv.VVSVRProblem([0, 1], [1, -1], epsilon=1 - 1e-13).form
    assert certify(form, Candidate(np.zeros((2, 1)), np.zeros(1))).objective > 0


def test_the_bound_holds_if_time_runs_out_in_its_product(monkeypatch):
    problem = vv.SCSVRProblem(X, np.cos(X), C=100, D=0.01)
    optimum, form = vv.fit(problem).objective, problem.form
    certifier = Certifier(form, Candidate(np.zeros((len(X), 1)), np.zeros(1)))

    def late(*_):
        raise OutOfTimeError

    monkeypatch.setattr(type(form.gram), "times", late)
    assert certifier.certificate(np.zeros(1)).lower_bound <= optimum


def test_a_limit_that_is_met_does_not_hide_one_that_is_not():
    two = Limits(np.zeros(2, int), np.zeros(2), np.full(2, 1e-3))
    assert two.shortfall(np.array([[5e-4], [-1]]), np.zeros((2, 1)), 1) == pytest.approx(0.49)


@pytest.mark.parametrize("seed", range(30))
def test_the_lower_bound_allows_for_round_off(seed):
    random = np.random.default_rng(seed)
    x = 100 + random.uniform(-1, 1, 20)
    y = np.sin(2 * x) + 0.3 * random.normal(size=20)
    with unwarned():
        result = vv.fit(vv.VVSVRProblem(x, y, epsilon=0.125, kernel=vv.Polynomial(3)))
    x, y, G = (np.array([*map(Fraction, own)]) for own in (x, y, result.coef[:, 0]))
    fitted = (np.outer(x, x) + 1) ** 3 @ G
    excess = np.abs(y - fitted - Fraction(result.bias[0])) - Fraction(1, 8)
    assert result.lower_bound <= G @ fitted / 2 + excess[excess > 0].sum()


def test_the_unconstrained_optimum_is_not_certified_under_limits():
    free = vv.VVSVRProblem(X, np.sin(X), kernel=vv.RBF(1))
    form = vv.fit(free.replace(constraints=vv.Increasing(0))).problem.whole_form
    fit, coef = vv.fit(free), np.zeros(form.Y.shape)
    coef[: len(X)] = fit.coef
    assert certify(form, Candidate(coef, fit.bias)).gap > 1e-3


def test_an_objective_that_round_off_hides_is_not_an_optimum_of_zero():
    form = vv.VVSVRProblem([1, 2], [1, -1], kernel=vv.Linear()).form
    flat = Candidate(2.0**70 * np.array([[2.0], [-1.0]]), np.zeros(1))  # the function 0
    assert certify(form, flat).gap > 1e-3


def test_the_bound_holds_on_a_working_set():
    x = np.append(X, X[0])  # the center that is left out is a copy, so the optimum is the same
    problem = vv.SCSVRProblem(x, np.cos(x), C=100, D=0.01, kernel=vv.RBF(1))
    form, zero = problem.form.restricted(np.arange(8)), Candidate(np.zeros((9, 1)), np.zeros(1))
    assert certify(form, zero).lower_bound <= optimum(problem)


@pytest.mark.parametrize("gap", [0.0, None])
def test_a_violated_shape_is_not_merely_unproven(gap):
    assert decide_status(Evidence(gap, shape="violated"), 1e-6) == "inaccurate"
