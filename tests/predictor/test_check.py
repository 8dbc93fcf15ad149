"""`Predictor.check` and the bounds behind it."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import least_slack, ramp
from sklearn.svm import SVR

import vvsvr_pyomo as vv
from vvsvr_pyomo.predictor.shape import findings
from vvsvr_pyomo.predictor.shape.proof import Prover
from vvsvr_pyomo.predictor.shape.requirements import Shape
from vvsvr_pyomo.predictor.shape.search import Slack


def expansion(kernel, centers, coef):
    X = np.array([[0.0] * centers.shape[1], [1.0] * centers.shape[1]])
    flat = vv.fit(vv.VVSVRProblem(X, [0, 0], kernel=kernel)).predictor
    return replace(flat, centers=centers, coef=coef[:, None])


def dented(depth, place):
    """A polynomial whose slope in the first input is |x - place|^2 - depth."""
    X = np.random.default_rng(0).uniform(-1, 2, (200, len(place)))
    kernel, h = vv.Polynomial(3), X - place
    y = h[:, 0] ** 3 / 3 + h[:, 0] * ((h[:, 1:] ** 2).sum(axis=1) - depth)
    return expansion(kernel, X, np.linalg.lstsq(kernel(X, X), y, rcond=1e-12)[0])


@pytest.mark.parametrize("inputs", [1, 2, 4])
@pytest.mark.parametrize("searches", [True, False])
def test_a_tiny_dent_is_found_even_without_a_search(inputs, searches, monkeypatch):
    place = np.random.default_rng(inputs).uniform(0.1, 0.9, inputs)
    if not searches:
        monkeypatch.setattr("vvsvr_pyomo.predictor.shape.search._descended", lambda _, x, steps: x)
    row = dented(1e-8, place).check(vv.Increasing(0)).iloc[0]
    assert row["status"] == "violated" and row["worst"] <= -0.99e-8 and -1.01e-8 < row["found"] < 0
    assert np.linalg.norm(row["point"] - place) < 1.01e-4
    row = dented(-1e-8, place).check(vv.Increasing(0)).iloc[0]
    assert row["status"] == "proven" and 0 <= row["worst"] <= 1.01e-8


def test_a_narrow_dip_among_many_inputs_is_found():
    centers = np.random.default_rng(0).uniform(0, 1, (300, 8))
    dip = expansion(vv.RBF(1e4), centers, np.where(np.arange(300) == 123, -1.0, 1.0))
    row = dip.check(vv.Bounded(-0.9)).iloc[0]
    assert row["status"] == "violated" and dip.predict([row["point"]])[0] == row["found"] < -0.9


@pytest.mark.parametrize("seed", range(30))
def test_no_slack_is_below_the_bound_of_its_box(seed):
    random = np.random.default_rng(seed)
    inputs = int(random.integers(1, 4))
    kernel = [vv.RBF(10 ** random.uniform(-1, 1.5, inputs)), vv.Polynomial(4, 0.5)][seed % 4 == 0]
    function = expansion(kernel, random.uniform(0, 1, (3, inputs)), random.normal(size=3))
    constraints = [vv.Bounded(0, 1), vv.Decreasing(inputs - 1), vv.Convex(), vv.Concave(0)]
    shape = Shape.of(function, constraints, None)
    for one in shape.requirements:
        slack, middle = Slack(function, shape, one), random.uniform(0, 1, (inputs, 40))
        radius = 10 ** random.uniform(-2, 0.3, 40) * shape.lengths[:, None].clip(max=1)
        shares = random.uniform(-1.5, 1.5, (200, inputs, 40)).clip(-1, 1)
        points = (middle + radius * shares).transpose(0, 2, 1).reshape(-1, inputs)
        least = slack.least(points)[0].reshape(200, 40).min(axis=0)
        assert (Prover(slack)._bounded(middle, radius)[0] <= least + 1e-5).all()


def test_a_saddle_is_convex_in_each_input_but_not_jointly():
    X = np.random.default_rng(0).uniform(0, 1, (30, 2)) * [1, 100]
    y = X[:, 0] ** 2 + 1e-4 * X[:, 1] ** 2 + 0.03 * X.prod(axis=1)
    problem = vv.VVSVRProblem(X, y, C=1e4, epsilon=0, kernel=vv.Polynomial(2), standardize=True)
    table = vv.fit(problem).predictor.check([vv.Convex(0), vv.Convex(1), vv.Convex()])
    assert table["status"].tolist() == ["proven", "proven", "violated"]
    assert table["found"][:2].tolist() == pytest.approx([2, 2e-4], rel=1e-4)
    assert table["worst"][2] <= np.linalg.eigvalsh([[2, 0.03], [0.03, 2e-4]])[0] < 0


def test_a_predictor_from_scikit_learn_and_a_region():
    X, y, _ = ramp(200, 2)
    predictor = vv.Predictor.from_sklearn(SVR(C=10, gamma=8).fit(X, y), X)
    row = predictor.check([vv.Increasing(1)]).iloc[0]
    assert row["status"] == "violated"
    assert predictor.gradient([row["point"]])[0, 1] == pytest.approx(row["found"])
    region = {1: (0.4, 0.6)}
    row = predictor.check([vv.Increasing(1)], region).iloc[0]
    assert row["status"] == "proven" and 0 < row["worst"] <= row["found"]
    assert least_slack(predictor, vv.Increasing(1), region) > 0


def test_without_bounds_or_work_nothing_is_proven(monkeypatch):
    X, y, _ = ramp(50, 2)
    own = vv.fit(vv.VVSVRProblem(X, y, kernel=lambda A, B: A @ B.T)).predictor
    assert own.check([vv.Increasing(1), vv.Decreasing(1)])["status"].tolist() == [
        "unproven",
        "violated",
    ]
    monkeypatch.setattr(findings, "PROOF_WORK", 0)
    assert dented(-1e-3, np.full(2, 0.5)).check(vv.Increasing(0))["status"][0] == "unproven"
