"""The built-in solver's pieces, against their definitions."""

import math

import numpy as np
import pytest
from support import close, noisy, optimal

import vvsvr_pyomo as vv
from vvsvr_pyomo.kernels import RBF
from vvsvr_pyomo.kernels.gram import FactorGram, KernelGram, pivoted_cholesky
from vvsvr_pyomo.native.dual import newton_system
from vvsvr_pyomo.problems.certificate import certify
from vvsvr_pyomo.problems.form import Candidate
from vvsvr_pyomo.problems.loss import LinearLoss, Prox

NORMS = [1, 1.01, 1.5, 2, 3, 20, math.inf]


@pytest.mark.parametrize("radius", [0, 1e-6, 1e-2, 1])
@pytest.mark.parametrize("p", NORMS)
def test_the_prox_meets_fenchels_equality(p, radius):
    random = np.random.default_rng(0)
    T = random.normal(size=(3000, 6)) * 10 ** random.uniform(-3, 3, (3000, 1))
    loss, cost = LinearLoss(radius, p, entrywise=False), 10 ** random.uniform(-3, 2, (3000, 1))
    G = Prox(loss, cost)(T, 1.0)[0]
    sides = (
        cost * loss.excess(T - G) + radius * loss.dual_norm(G),
        (G * (T - G)).sum(1, keepdims=True),
    )
    # G comes from T by subtraction, so its round-off is relative to T.
    close((sides[0] - sides[1]) / (loss.norm(T) * (cost + loss.norm(T) / 100)), 0, 1e-12)
    assert (loss.dual_norm(G) <= cost * (1 + 1e-9)).all()


@pytest.mark.parametrize("method", ["_by_free_directions", "_by_outputs", "_by_features"])
@pytest.mark.parametrize("radius", [0, 0.8])
@pytest.mark.parametrize("p", NORMS)
def test_each_linear_solver_gives_newtons_step(p, radius, method):
    random = np.random.default_rng(0)
    T = random.normal(size=(30, 4)) * 2 * random.random((30, 1))
    L, F, imbalance = (
        random.normal(size=(30, 6)),
        random.normal(size=(30, 4)),
        random.normal(size=4),
    )
    prox, sigma, tau = Prox(LinearLoss(radius, p, entrywise=False), np.ones((30, 1))), 1.3, 10.0
    R, jacobian = random.normal(size=(30, 4)), prox(T, sigma)[1]()
    shares = np.ones(30)
    system = newton_system.NewtonSystem(
        FactorGram(L), jacobian, sigma, tau, R, F, shares, imbalance
    )
    step, d = getattr(newton_system, method)(system)
    X = step - R
    nudge = 1e-6 * (L @ L.T @ step + d - F)
    close(X, -sigma * (prox(T + nudge, sigma)[0] - prox(T - nudge, sigma)[0]) / 2e-6, 1e-7)
    close(X.sum(axis=0), d / tau - imbalance, 1e-10)


@pytest.mark.parametrize("rows", [36, 900])
def test_the_factor_matches_the_kernel_to_round_off(rows):
    gram = KernelGram(RBF(3.0), np.random.default_rng(0).random((rows, 2)))
    L, _, complete = pivoted_cholesky(gram, 400, give_up=True)
    assert complete
    close(L @ L.T, gram.whole(), 2e-14)


@pytest.mark.parametrize(("outputs", "epsilon"), [(1, 0), (1, 0.1), (2, 0)])
def test_scsvr_is_certified_where_a_huge_c_drowns_the_losss_gradient(outputs, epsilon):
    X, Y = noisy(300, outputs, inputs=8)
    problem = vv.SCSVRProblem(X, Y, C=1e6, D=0.1, epsilon=epsilon, kernel=vv.RBF(0.03))
    result = optimal(problem)
    by_gradient = certify(problem.form, Candidate(result._point.coef, result._point.bias))
    assert by_gradient.lower_bound < (1 - 1e-6) * result.objective <= result.lower_bound
    assert by_gradient.objective == pytest.approx(result.objective, rel=1e-9)


@pytest.mark.parametrize(("outputs", "loss"), [(1, "absolute"), (3, "squared")])
def test_scsvr_that_keeps_most_rows_needs_few_steps(outputs, loss):
    result = optimal(vv.SCSVRProblem(*noisy(700, outputs, 20), C=100, D=0.1, epsilon=0, loss=loss))
    assert len(result.support) > 600 and result.iterations < (140 if outputs == 1 else 40)
