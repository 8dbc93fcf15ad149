"""At a huge C the kernel's tiny eigenvalues count, and Newton steps cross one kink at a time."""

from dataclasses import replace

import numpy as np
import pytest
import truth
from support import noisy, optimal, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo._util.clock import Clock
from vvsvr_pyomo.kernels.gram import DenseGram, in_memory
from vvsvr_pyomo.native.dual import finishing
from vvsvr_pyomo.native.dual.anderson import Anderson
from vvsvr_pyomo.native.dual.centring import centred
from vvsvr_pyomo.native.dual.newton_system import NewtonSystem
from vvsvr_pyomo.problems.certificate import certify
from vvsvr_pyomo.problems.limits import HeldRows


def waves(seed, rows, inputs, outputs, noise=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, inputs))
    Y = np.sin(2 * X @ random.normal(size=(inputs, outputs)) / inputs**0.5)
    return X, Y + random.normal(0, noise, Y.shape)


def held_whole(problem):
    return replace(problem.form, gram=DenseGram(problem.form.gram.whole()))


@pytest.fixture
def newton_steps(monkeypatch):
    steps, solve = [], NewtonSystem.solve
    monkeypatch.setattr(NewtonSystem, "solve", lambda self: steps.append(1) or solve(self))
    return steps


@pytest.mark.parametrize(("outputs", "epsilon"), [(1, 0), (1, 0.2), (3, 0.2)])
def test_the_central_path_ends_at_cvxpys_optimum(outputs, epsilon):
    weights = np.linspace(0.5, 2, 80)
    problem = vv.AggregatedSVRProblem(
        *noisy(80, outputs), C=10, epsilon=epsilon, sample_weight=weights
    )
    form = held_whole(problem)
    sparse = centred(form, Clock())[1]
    assert certify(form, sparse).objective == pytest.approx(truth.optimum(problem), rel=1e-7)
    assert np.array_equal(sparse.coef != 0, optimal(problem).coef != 0)


def test_the_central_path_balances_rows_that_are_held():
    form = held_whole(vv.AggregatedSVRProblem(*noisy(80, 2), C=10))
    form = replace(form, held=HeldRows(np.array([30.0, -20.0]), objective=100))
    sparse = centred(form, Clock())[1]
    assert sparse.coef.sum(axis=0) == pytest.approx([-30, 20])
    assert certify(form, sparse).gap < 1e-9


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("outputs", [1, 3])
def test_newton_steps_do_not_crawl_at_a_huge_c(seed, outputs, newton_steps):
    X, Y = waves(seed, 600, 5, outputs, noise=0.02)
    optimal(vv.AggregatedSVRProblem(X, Y, C=1e6, epsilon=0.01, kernel=vv.RBF(0.2)))
    assert len(newton_steps) < 80  # on their own they take from 110 to 170


def test_steps_end_where_round_off_rules_the_gap(newton_steps):
    problem = vv.VVSVRProblem(*waves(0, 400, 2, 2), C=1e6, epsilon=0, kernel=vv.RBF(0.5))
    with unwarned():
        result = vv.fit(problem)
    assert result.status == "inaccurate" and len(newton_steps) < 50
    assert np.abs(result.predict(problem.X) - problem.Y).max() < 1e-5


def test_a_bad_extrapolation_is_refused_between_batches_too():
    accelerate, residual = Anderson(2), np.array([1.0, 0.0])
    accelerate(np.zeros(2), residual)
    accelerate(plain := np.ones(2), 0.9 * residual)
    accelerate.map_moved()
    assert accelerate(np.full(2, 1e3), 100 * residual) is plain


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_gross_outliers_do_not_hide_that_the_rest_is_exact(p):
    X, Y = waves(1, 700, 2, 2)
    Y[::30] += np.random.default_rng(1).normal(0, 30, Y[::30].shape)
    assert optimal(vv.VVSVRProblem(X, Y, p=p, C=10, epsilon=0, kernel=vv.RBF(2))).iterations < 500


@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_outliers_far_beyond_a_thin_tube_reach_their_bound(p, newton_steps):
    X, Y = waves(0, 500, 20, 2)
    Y[::30] += np.random.default_rng(1).normal(0, 1000, Y[::30].shape)
    optimal(vv.VVSVRProblem(X, Y, p=p, C=1000, epsilon=1e-3, kernel=vv.RBF(0.05)))
    assert len(newton_steps) < 30


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_exact_data_do_not_overflow_a_sketch_in_single_precision(seed):
    X, Y = waves(seed, 1900, 1, 1)
    with unwarned():
        result = vv.fit(vv.AggregatedSVRProblem(X, Y, C=100, epsilon=0, kernel=vv.RBF(1)))
    assert np.abs(result.predict(X) - Y).mean() < 1e-6


def test_repeated_points_give_a_thin_factor():
    X = np.round(2 * np.random.default_rng(0).normal(size=(1000, 2))) / 2
    thin = in_memory(vv.VVSVRProblem(X, X, kernel=vv.RBF(2)).form.gram)
    assert thin.L.shape[1] < 1.1 * len(np.unique(X, axis=0))


@pytest.mark.parametrize("seed", range(3))
def test_a_group_lasso_that_has_lost_its_digits_still_fits(seed):
    X, Y = waves(seed, 700, 3, 3, noise=0.5)
    problem = vv.SCSVRProblem(X, Y, C=1e6, D=0.1, epsilon=0, kernel=vv.RBF(0.07))
    with unwarned():
        stiff, mild = vv.fit(problem), optimal(problem.replace(C=10))
    assert np.std(stiff.predict(X) - Y) < np.std(mild.predict(X) - Y)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_central_path_of_a_constant_output_ends_at_zero():
    X, Y = noisy(80)
    form = held_whole(vv.AggregatedSVRProblem(X, np.hstack([Y, 0 * Y]), C=1e9, epsilon=0))
    assert not centred(form, Clock())[1].coef[:, 1].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_central_path_that_is_lost_in_round_off_is_set_aside(seed):
    X = np.random.default_rng(seed).random(200)
    with unwarned():
        result = vv.fit(vv.VVSVRProblem(X, np.sin(3 * X), C=1e7, epsilon=0))
    assert result.gap < 1 and result.objective < 1.5 * 3


def test_newton_steps_finish_once_the_rows_states_are_settled(monkeypatch):
    paths = []
    monkeypatch.setattr(finishing, "centred", lambda *given: paths.append(1) or centred(*given))
    X, Y = waves(0, 500, 5, 1)
    Y[::30] += np.random.default_rng(1).normal(0, 30, Y[::30].shape)
    optimal(vv.VVSVRProblem(X, Y, C=1e4, epsilon=0, kernel=vv.RBF(0.2)))
    assert not paths  # the central path would start afresh


def test_rho_falls_again_once_the_outliers_have_drifted_to_their_bound():
    X, Y = waves(0, 500, 3, 2)
    Y[::30] += np.random.default_rng(1).normal(0, 1000, Y[::30].shape)
    problem = vv.VVSVRProblem(X, Y, C=100, epsilon=1e-3, kernel=vv.RBF(1 / 3))
    assert optimal(problem).iterations < 500  # 710 at the raised rho
