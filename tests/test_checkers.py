"""Each term of each proof matters: a checker that loses one fails here."""

import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyomo.environ as pyo
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

import vvsvr_pyomo as vv
from vvsvr_pyomo.kernels.taylor import Polynomials, monomials
from vvsvr_pyomo.modeling.files import companion
from vvsvr_pyomo.predictor import pieces
from vvsvr_pyomo.predictor.region import region_of
from vvsvr_pyomo.predictor.scaling import Scaling
from vvsvr_pyomo.predictor.shape.proof import _least_eigenvalue
from vvsvr_pyomo.problems.certificate import feasible_dual
from vvsvr_pyomo.problems.limits import Limits
from vvsvr_pyomo.training.status import Evidence, decide_status

DATA, UNIT = Path(__file__).parent / "data", {0: (0, 1)}


def expansion(kernel, centers, coef):
    centers, coef = np.reshape(centers, (len(coef), -1)) * 1.0, np.array(coef, float)[:, None]
    units = Scaling.identity(centers.shape[1]), Scaling.identity(1)
    return vv.Predictor(kernel, centers, coef, np.zeros(1), *units, flat=True)


def taylor(predictor, middle, radius):
    return predictor.bounder.polynomials(np.full((1, 1), middle), np.full((1, 1), radius), [()])[0]


def test_a_gaussians_fifth_derivative_attains_the_remainder():
    coef = [(-1) ** k * math.comb(5, k) for k in range(6)]
    predictor = expansion(vv.RBF(0.5), 0.15 * (np.arange(6) - 2.5), coef)
    near = taylor(predictor, 0.0, 0.2)
    assert abs(predictor.predict([[0.2]])[0] - near.coef.sum()) <= near.error.item()


def test_a_polynomials_round_off_is_counted():
    centers, coef = [1, 1 + 1e-9], [1e9, -1e9]
    near = taylor(expansion(vv.Polynomial(3), centers, coef), 0.7, 0.0)
    exact = sum(Fraction(c) * (Fraction(z) * Fraction(0.7) + 1) ** 3 for z, c in zip(centers, coef))
    assert abs(Fraction(near.coef[0].item()) - exact) <= near.error.item()


def test_the_least_eigenvalue_counts_the_errors_of_the_entries():
    identity = np.zeros((6, 3, 1))
    identity[0, [0, 2]] = 1
    assert _least_eigenvalue(Polynomials(monomials(2, 2), identity, np.ones((3, 1))), 2)[0] <= -1


def test_tiny_violations_are_violations():
    falling, dip = expansion(vv.Linear(), [1], [-1e-12]), expansion(vv.RBF(50), [0.3], [-1e-170])
    assert falling.check(vv.Increasing(0), UNIT)["status"].item() == "violated"
    assert dip.check(vv.Bounded(-0.5e-170), UNIT)["status"].item() == "violated"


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


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_holds_where_a_loose_tol_misses_the_optimum(seed):
    random, model = np.random.default_rng(seed), pyo.ConcreteModel()
    predictor = expansion(vv.RBF(300), random.uniform(0, 1, (40, 2)), random.normal(size=40))
    model.x = pyo.Var([0, 1])
    model.svr = vv.embed(predictor, model.x, domain={0: (0, 1), 1: (0, 1)})
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    assert vv.optimize(model, tol=30).bound <= predictor.predict(predictor.centers).min()


def test_a_piece_whose_proof_is_unfinished_is_not_taken(monkeypatch):
    monkeypatch.setattr(pieces, "PROOF_DEPTH", 1)
    spike, half = expansion(vv.RBF(1e5), [0.37], [1]), np.full((1, 1), 0.5)
    maker = pieces.PieceMaker(spike, region_of(spike, UNIT), [0], np.array([0.1]))
    assert not maker._proven(maker._fitted(half, half)[0]).any()


def test_a_scale_that_would_turn_slopes_round_is_refused():
    X = np.linspace(0, 1, 10)[:, None]
    flip = ColumnTransformer([("a", "passthrough", [0])], transformer_weights={"a": -1})
    with pytest.raises(vv.InputError, match="must be positive"):
        vv.Predictor.from_sklearn(make_pipeline(flip, SVR()).fit(X, X[:, 0]))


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
