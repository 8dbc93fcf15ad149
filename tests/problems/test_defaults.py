"""Defaults give the same fit whatever the data's origin, and survive one bad value."""

import numpy as np
import pytest
from sklearn.metrics import r2_score
from support import assert_optimal, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.predictor.scaling import Scaling

X, Y = datasets.hwang(200, noise=0.05)
NEW, CLEAN = datasets.hwang(500, seed=1)


@pytest.mark.parametrize("standardize", [False, True])
def test_a_shift_or_a_constant_column_changes_nothing(standardize):
    moved = np.column_stack([X + np.array([1e3, -7]), np.full(200, 2024.1)])
    plain, other = (vv.VVSVRProblem(A, Y, standardize=standardize) for A in (X, moved))
    assert other.kernel.gamma == pytest.approx(plain.kernel.gamma)


def test_replace_resolves_the_width_anew_unless_it_was_given():
    problem = vv.VVSVRProblem(X, Y).replace(C=2)
    assert problem.replace(X=10 * X).kernel.gamma == pytest.approx(problem.kernel.gamma / 100)
    assert problem.replace(kernel=problem.kernel).replace(X=10 * X).kernel == problem.kernel


def test_a_kernel_in_single_precision_survives_copies():
    problem = vv.VVSVRProblem(vv.RBF(1)(X, X).astype("float32"), Y, kernel=vv.Precomputed())
    assert vv.fit(problem.replace(C=2)).status == "optimal"


@pytest.mark.parametrize("origin", [50, 4.7e5, 1.7e9])
@pytest.mark.parametrize("kind", [vv.VVSVRProblem, vv.AggregatedSVRProblem, vv.SquaredSVRProblem])
@pytest.mark.parametrize("solver", ["vvsvr", "highs"])
def test_a_linear_kernel_far_from_zero(solver, kind, origin):
    hours = np.arange(100.0)
    near = np.column_stack([hours, np.sin(hours)])
    y, far = 0.01 * hours + np.sin(hours) + 0.2 * np.cos(7 * hours), near + origin
    expected = vv.fit(kind(near, y, kernel=vv.Linear()))
    result = vv.fit(kind(far, y, kernel=vv.Linear()), solver)
    assert_optimal(result, expected.objective)
    close(result.predict(far), expected.predict(near), 1e-4)
    close(
        far @ ((far - far.mean(0)).T @ result.coef[:, 0]) + result.bias, result.predict(far), 1e-3
    )


def test_only_a_gross_value_is_left_out_of_the_scaling():
    skewed = np.random.default_rng(0).lognormal(0, 0.8, (500, 2))
    close(Scaling.standardizing(skewed, np.ones(500)).scale, skewed.std(axis=0), 1e-12)
    spoiled = np.vstack([skewed, [-99999, 1]])
    close(Scaling.standardizing(spoiled, np.ones(501)).scale[0], skewed[:, 0].std(), 1e-12)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, Y: Y.__setitem__((7, 1), 10 * Y[7, 1]),
        lambda X, Y: Y.__setitem__((7, 1), 1e4),
        lambda X, Y: Y.__setitem__((slice(0, 200, 40), 0), -99999),
        lambda X, Y: X.__setitem__((7, 0), -99999),
        lambda X, Y: (X.__setitem__(-1, X.sum(0)), Y.__setitem__(-1, Y.sum(0))),
    ],
    ids=["tenfold", "huge", "codes", "input", "total"],
)
def test_tuning_is_as_robust_as_the_loss(spoil, standardize):
    inputs, targets = X.copy(), Y[:, :3].copy()
    spoil(inputs, targets)
    result = vv.fit(vv.tune(vv.VVSVRProblem(inputs, targets, standardize=standardize)))
    assert r2_score(CLEAN[:, :3], result.predict(NEW), multioutput="raw_values").min() > 0.98
