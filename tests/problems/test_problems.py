import dataclasses
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from support import assert_optimal, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

X, Y = datasets.hwang(12)


def spoiled(array, value):
    array = array.astype(object if isinstance(value, str | None) else float)
    array[3, 1] = value
    return array


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": spoiled(X, np.nan)}, r"X has a missing value \(NaN\) in row 3, column 1"),
        ({"Y": spoiled(Y, np.inf)}, "Y has an infinite value in row 3"),
        ({"Y": spoiled(Y, 1e200)}, "Y has a value beyond"),
        ({"X": spoiled(X, "1.5")}, "X has text .* in row 3"),
        ({"X": spoiled(X, "a").tolist()}, "X has text .* in row 3"),
        ({"X": spoiled(X, None)}, "X has a value that is no number .* row 3"),
        ({"X": pd.DataFrame(spoiled(X, np.nan), columns=["a", "b"])}, "row 3, column 'b'"),
        ({"X": np.ma.masked_invalid(spoiled(X, np.nan))}, "X has a missing value"),
        ({"X": X + 1j}, "X must hold real numbers"),
        ({"X": X[:0], "Y": Y[:0]}, "X is empty"),
        ({"Y": Y[:, :0]}, "Y is empty"),
        ({"X": X[:5]}, "X has 5 rows but Y has 12"),
        ({"X": [[1, 2], [3]]}, "X has rows of different lengths"),
        ({"X": X[None]}, "X must be a vector or a matrix"),
        ({"X": pd.DataFrame(X, columns=["a", "a"])}, "more than one column named 'a'"),
        ({"p": 0.5}, "p must be"),
        ({"p": math.nan}, "p must be"),
        ({"C": 0}, "C must be"),
        ({"C": math.inf}, "C must be"),
        ({"C": "1"}, "C must be a number"),
        ({"epsilon": -1}, "epsilon must be"),
        ({"sample_weight": [1] * 11 + [-1]}, "sample_weight is negative in row 11"),
        ({"sample_weight": [0] * 12}, "sample_weight is zero"),
        ({"sample_weight": [1, 2]}, "sample_weight has the shape"),
        ({"standardize": "no"}, "standardize must be"),
        ({"kernel": "rbf"}, "kernel must be"),
        ({"kernel": vv.RBF}, "kernel must be"),
        ({"kernel": lambda A, B: np.tanh(3 * A @ B.T - 1)}, "kernel is indefinite"),
        ({"kernel": lambda A, B: A @ (B + 1).T}, "kernel is not symmetric"),
        ({"kernel": lambda A, B: np.ones(3)}, "kernel returned the shape"),
        ({"kernel": vv.Precomputed()}, "X must be square"),
        ({"kernel": vv.Precomputed(), "X": 1 - np.eye(12)}, "kernel, is indefinite"),
        ({"kernel": vv.Polynomial(50), "X": 1e9 * X}, "kernel overflows"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message) as raised:
        vv.VVSVRProblem(**{"X": X, "Y": Y} | changes)
    assert isinstance(raised.value, vv.VVSVRError)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: vv.SCSVRProblem(X, Y, D=-1), "D must be"),
        (lambda: vv.SCSVRProblem(X, Y, loss="huber"), "loss must be one of"),
        (lambda: vv.SCSVRProblem(X, Y, epsilon=0.1), "several outputs"),
        (lambda: vv.SCSVRProblem(X, Y, penalty="l2"), "several outputs"),
        (lambda: vv.SquaredSVRProblem(X, Y), "one output"),
        (lambda: vv.RBF(-1), "gamma must be"),
        (lambda: vv.Polynomial(2.5), "degree must be a whole number"),
        (lambda: vv.Polynomial(coef0=-1), "coef0 must be"),
        (
            lambda: vv.VVSVRProblem(np.arange(10_001), np.arange(10_001), kernel=rbf_kernel),
            "10,000",
        ),
    ],
)
def test_undefined_problems_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_a_problem_is_immutable_and_owns_its_data():
    given = X.copy()
    problem = vv.VVSVRProblem(given, Y)
    given[:] = 0
    close(problem.X, X, 0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        problem.C = 2
    with pytest.raises(ValueError, match="read-only"):
        problem.X[0] = 0


def test_kernels_agree_with_scikit_learn():
    close(vv.RBF(0.7)(X, X[:5]), rbf_kernel(X, X[:5], gamma=0.7), 1e-14)
    for degree in range(1, 8):
        expected = polynomial_kernel(X, X[:5], degree=degree, gamma=0.3, coef0=0.5)
        close(vv.Polynomial(degree, 0.3, 0.5)(X, X[:5]), expected, 1e-14)
    assert vv.VVSVRProblem(X, Y).kernel.gamma == pytest.approx(1 / X.var(axis=0).sum())


def test_rbf_keeps_its_digits_far_from_the_origin():
    times = np.array([0.0, 0.5, 1e7, 1e7 + 0.5])
    close(vv.RBF(1)(times, times), np.exp(-(np.subtract.outer(times, times) ** 2)), 1e-15)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_precomputed_and_callable_kernels_give_the_same_fit(precision):
    inputs, targets = datasets.two_curves()
    direct = vv.fit(vv.VVSVRProblem(inputs, targets, kernel=vv.RBF(0.5)))
    K = rbf_kernel(inputs, gamma=0.5)
    stored = vv.fit(vv.VVSVRProblem(K.astype(precision), targets, kernel=vv.Precomputed()))
    called = vv.fit(vv.VVSVRProblem(inputs, targets, kernel=lambda A, B: rbf_kernel(A, B, 0.5)))
    assert_optimal(stored, direct.objective)
    close(stored.predict(K[:7]), direct.predict(inputs[:7]), 1e-5)
    close(called.predict(inputs), direct.predict(inputs), 1e-6)


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"])
    result = vv.fit(vv.VVSVRProblem(frame, pd.Series(Y[:, 0], name="load")))
    assert result.predictor.output_names == ("load",)
    shuffled = frame.assign(note="text")[["note", "b", "a"]]
    close(result.predict(shuffled), result.predict(X), 0)
    assert result.predict(X).shape == (12,)
    assert result.predict(X[:0]).shape == (0,)
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        result.predict(frame[["a"]])
    with pytest.raises(ValueError, match="3 columns, but 2"):
        result.predict(np.ones((4, 3)))


def test_standardisation_is_invisible_in_the_predictions():
    wide = np.column_stack([1e3 * X + 1e6, np.full(12, 0.1)])
    result = vv.fit(vv.VVSVRProblem(wide, 50 * Y - 7, standardize=True, kernel=vv.RBF(0.5)))
    inputs, targets = (X - X.mean(0)) / X.std(0), (Y - Y.mean(0)) / Y.std(0)
    plain = vv.fit(vv.VVSVRProblem(inputs, targets, kernel=vv.RBF(0.5)))
    close(result.coef, plain.coef, 1e-6)
    close(result.predict(wide), 50 * (plain.predict(inputs) * Y.std(0) + Y.mean(0)) - 7, 1e-4)
