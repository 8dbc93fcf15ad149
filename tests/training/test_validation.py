import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import max_error, mean_absolute_error, r2_score, root_mean_squared_error
from support import close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots

X, Y = datasets.hwang(150, noise=0.1)
PROBLEM = vv.VVSVRProblem(
    X, pd.DataFrame(Y[:, :2] * [1, 100], columns=["u", "v"]), C=30, standardize=True
)


def test_each_error_is_that_of_a_fit_without_the_rows_group():
    groups = np.arange(150) % 3
    validation = vv.cross_validate(PROBLEM, folds=3, groups=groups)
    for held in (groups == k for k in range(3)):
        result = vv.fit(PROBLEM.replace(X=X[~held], Y=PROBLEM.Y[~held]))
        close(validation.errors[held], PROBLEM.Y[held] - result.predict(X[held]), 1e-2)
    y, predicted = PROBLEM.Y[:, 1], (PROBLEM.Y - validation.errors)[:, 1]
    metrics = (r2_score, root_mean_squared_error, mean_absolute_error, max_error)
    close(validation.scores.loc["v"], [metric(y, predicted) for metric in metrics], 1e-9)
    assert len(plots.parity(validation).axes) == 2


def test_the_margin_covers_its_share_of_new_rows():
    shares = []
    for seed in range(25):
        inputs, targets = datasets.hwang(580, noise=0.3, seed=seed)
        problem = vv.VVSVRProblem(inputs[:80], targets[:80, :2], C=10, kernel=vv.RBF(2))
        errors = np.abs(vv.fit(problem).predict(inputs[80:]) - targets[80:, :2])
        shares.append((errors <= vv.cross_validate(problem).margin(0.9)).mean())
    assert 0.88 < np.mean(shares) < 0.93


def test_twins_stay_together_and_the_order_is_no_matter():
    errors = vv.cross_validate(PROBLEM).errors
    twice = PROBLEM.replace(
        X=np.vstack([X, X[::-1]]), Y=np.vstack([PROBLEM.Y, PROBLEM.Y[::-1]]), C=15
    )
    close(vv.cross_validate(twice).errors[:150], errors, 1e-2)


def test_outliers_and_rows_of_weight_zero():
    targets, weights = PROBLEM.Y.copy(), np.arange(150) != 3
    targets[3], targets[7, 0] = np.nan, 12
    validation = vv.cross_validate(PROBLEM.replace(Y=targets, sample_weight=weights))
    assert list(validation.outliers) == [7] and np.isnan(validation.errors[3]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vv.cross_validate(PROBLEM, folds=1), "folds"),
        (lambda: vv.cross_validate(PROBLEM, groups=np.arange(150) % 4), "5 folds need"),
        (lambda: vv.cross_validate(PROBLEM, groups=[1, 2]), "each of the 150"),
        (lambda: vv.cross_validate(PROBLEM).margin(90), "between 0 and 1"),
        (lambda: vv.cross_validate(PROBLEM).margin(0.999), "needs 999 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(vv.InputError, match=message):
        call()


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_folds_do_not_depend_on_the_units(unit):
    usual, scaled = (vv.cross_validate(PROBLEM.replace(X=X * own)) for own in (1, unit))
    assert scaled.margin(0.9) == pytest.approx(usual.margin(0.9), rel=1e-2)
