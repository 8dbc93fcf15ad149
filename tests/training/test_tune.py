import numpy as np
import pytest
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

X, Y = datasets.hwang(300, noise=0.1)
NEW, CLEAN = datasets.hwang(1000, seed=1)


@pytest.mark.parametrize(
    ("kind", "outputs", "own"),
    [
        (vv.VVSVRProblem, slice(None), {"p": 1}),
        (vv.VVSVRProblem, slice(None), {"p": np.inf}),
        (vv.AggregatedSVRProblem, slice(None), {}),
        (vv.SquaredSVRProblem, 3, {}),
        (vv.SCSVRProblem, slice(None), {}),
        (vv.SCSVRProblem, 3, {"loss": "absolute", "epsilon": 0.1}),
        (vv.SCSVRProblem, 3, {"penalty": "l2"}),
    ],
)
def test_every_class_is_tuned_in_any_units(kind, outputs, own):
    result = vv.fit(vv.tune(kind(1e3 * X, 1e-3 * Y[:, outputs], **own)))
    assert result.status == "optimal"
    assert r2_score(1e-3 * CLEAN[:, outputs], result.predict(1e3 * NEW)) > 0.98


@pytest.mark.parametrize(
    "data", [load_diabetes(return_X_y=True), make_friedman1(440, noise=1, random_state=0)]
)
def test_tuning_matches_or_beats_a_standardised_svr(data):
    inputs, y = data[0], (data[1] - data[1].mean()) / data[1].std()
    ours = vv.fit(vv.tune(vv.VVSVRProblem(inputs[:330], y[:330], standardize=True)))
    theirs = make_pipeline(StandardScaler(), SVR()).fit(inputs[:330], y[:330])
    scores = [r2_score(y[330:], model.predict(inputs[330:])) for model in (ours, theirs)]
    assert scores[0] > scores[1] - 0.01


def test_on_few_noisy_rows_it_does_not_pick_a_function_that_runs_away():
    for seed in range(30):
        random = np.random.default_rng(seed)
        inputs = random.normal(size=(40, 6))
        targets = inputs[:, :2] + random.normal(size=(40, 2))
        result = vv.fit(vv.tune(vv.VVSVRProblem(inputs, targets)))
        assert np.abs(result.predict(2 * inputs)).max() < 5 * np.abs(targets).max(), seed


def test_repeated_rows_do_not_fool_it():
    once = vv.tune(vv.VVSVRProblem(X, Y))
    twice = vv.tune(vv.VVSVRProblem(np.vstack([X, X]), np.vstack([Y, Y])))
    assert (twice.C, twice.epsilon) == pytest.approx((once.C, once.epsilon))


def test_what_is_to_be_kept_stays():
    tuned = vv.tune(vv.VVSVRProblem(X, Y, C=7, kernel=vv.RBF(3)), keep=["C", "gamma"])
    assert (tuned.C, tuned.kernel) == (7, vv.RBF(3)) and tuned.epsilon != 0.1
    assert vv.tune(vv.VVSVRProblem(X, Y, kernel=vv.Linear())).kernel == vv.Linear()
    with pytest.raises(ValueError, match="keep may name"):
        vv.tune(tuned, keep=["p"])


@pytest.mark.parametrize("noise", [0, 1])
def test_idle_inputs_get_no_say(noise):
    inputs, y = make_friedman1(1300, n_features=12, noise=noise, random_state=1)
    tuned = vv.tune(vv.VVSVRProblem(inputs[:300], y[:300], standardize=True))
    result = vv.fit(tuned)
    assert result.status == "optimal" and max(tuned.kernel.gamma[5:]) < 0.1 * tuned.kernel.gamma[0]
    assert 1 - r2_score(y[300:], result.predict(inputs[300:])) < (0.06 if noise else 1e-4)


def test_one_width_is_kept_where_it_predicts_as_well():
    inputs = np.random.default_rng(0).normal(size=(200, 4))
    y = np.exp(-(inputs**2).sum(axis=1) / 4) + np.random.default_rng(1).normal(0, 0.05, 200)
    assert np.ndim(vv.tune(vv.VVSVRProblem(inputs, y)).kernel.gamma) == 0


@pytest.mark.slow
def test_the_order_of_the_rows_is_no_matter():
    inputs, targets = datasets.hwang(1500, noise=0.2)
    one, other = (
        vv.tune(vv.VVSVRProblem(inputs[::k], targets[::k], standardize=True)) for k in (1, -1)
    )
    assert (one.C, one.epsilon) == pytest.approx((other.C, other.epsilon), rel=1e-6)


def test_the_far_rows_of_a_heavy_tailed_table_are_not_taken_for_outliers():
    from vvsvr_pyomo.training.tuning.parameters import _outliers

    rng = np.random.default_rng(0)
    Y = np.exp(2 * rng.normal(size=(200, 1)))
    errors = 0.3 * Y * rng.choice([-1, 1], Y.shape)
    assert not _outliers(errors, Y).any()
    Y[7] = errors[7] = 10 * Y.max()
    assert np.flatnonzero(_outliers(errors, Y)).tolist() == [7]


@pytest.mark.parametrize("standardize", [False, True])
def test_a_column_that_is_constant_up_to_round_off_has_no_width(standardize):
    constant = np.where(np.arange(len(X)) % 3, 0.3, 0.1 + 0.2)
    problem = vv.VVSVRProblem(np.column_stack([X, constant]), Y[:, 3], standardize=standardize)
    predicted = vv.fit(vv.tune(problem)).predict([[0.5, 0.5, 0.3], [0.5, 0.5, 0.3 + 1e-9]])
    assert predicted[0] == pytest.approx(predicted[1])
