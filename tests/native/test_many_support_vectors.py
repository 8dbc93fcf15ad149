"""Sketches, held rows and warm starts change the time of a fit, never its optimum."""

import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from sklearn.svm import SVR
from support import noisy, optimal

import vvsvr_pyomo as vv
from vvsvr_pyomo._util.products import symmetric_product, thin_product
from vvsvr_pyomo.kernels.gram import KernelGram
from vvsvr_pyomo.kernels.passes import symmetric_pass
from vvsvr_pyomo.kernels.sketch import sketched
from vvsvr_pyomo.native import constants, holding
from vvsvr_pyomo.native.dual.newton_system import NewtonSystem
from vvsvr_pyomo.problems.loss import LinearLoss


@pytest.fixture
def subproblem_rows(monkeypatch):
    sizes, solve = [], holding.solve_dual
    monkeypatch.setattr(
        holding, "solve_dual", lambda form, *rest: sizes.append(form.n_rows) or solve(form, *rest)
    )
    return sizes


@pytest.mark.parametrize(("C", "epsilon"), [(0.1, 0.1), (10, 0.1), (3, 0)])
def test_held_rows_give_libsvms_function(C, epsilon, subproblem_rows):
    X, Y = noisy(1500)
    weights = np.random.default_rng(1).uniform(0.2, 2, len(X))
    given = {"C": C, "epsilon": epsilon}
    ours = optimal(vv.VVSVRProblem(X, Y[:, 0], kernel=vv.RBF(0.2), sample_weight=weights, **given))
    theirs = SVR(gamma=0.2, tol=1e-5, **given).fit(X, Y[:, 0], weights)
    assert np.abs(ours.predict(X) - theirs.predict(X)).max() < 2e-3
    assert max(subproblem_rows) < len(X) / 2


@pytest.mark.parametrize("p", [1, 2, 3, math.inf, "aggregated", "squared"])
def test_a_sketch_gives_the_optimum_of_the_dense_method(p, monkeypatch):
    X, Y = noisy(900, outputs=1 if p == "squared" else 2, inputs=3)
    kinds = {"aggregated": vv.AggregatedSVRProblem, "squared": vv.SquaredSVRProblem}
    problem = kinds[p](X, Y) if p in kinds else vv.VVSVRProblem(X, Y, p=p)
    monkeypatch.setattr(constants, "DENSE_ROWS", 300)
    quick = optimal(problem)
    for name in ("DENSE_ROWS", "SKETCH_LEAST_ROWS", "HOLDING_LEAST_ROWS"):
        monkeypatch.setattr(constants, name, 10**6)
    assert quick.objective == pytest.approx(optimal(problem).objective, rel=2e-6)


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_useless_sketch_only_costs_time(outputs, monkeypatch):
    monkeypatch.setattr(constants, "MAX_SKETCH_RANK", 4)
    monkeypatch.setattr(constants, "BEARABLE_ERROR", math.inf)
    optimal(vv.VVSVRProblem(*noisy(750, outputs), C=1))


@pytest.mark.parametrize(("p", "entrywise"), [(2, True), (1, False), (math.inf, False), (2, False)])
def test_a_rows_room_says_whether_its_coefficient_stays(p, entrywise):
    random, cost = np.random.default_rng(0), np.full((4000, 1), 0.7)
    loss, T = LinearLoss(0.5, p, entrywise), random.normal(size=(4000, 2)) * 2
    Z = loss.prox(T, 1.0, cost)[0]
    errors = T - Z + random.normal(size=T.shape) * 0.3
    room, stays = loss.room(Z, errors, cost), np.isclose(loss.prox(Z + errors, 1.0, cost)[0], Z)
    is_fixed = room > -np.inf
    assert (stays.all(axis=1) == (room > 0))[is_fixed & (np.abs(room) > 1e-4)].all()
    assert (room > 0).sum() > 30 and (room[is_fixed] < 0).sum() > 30


@pytest.mark.slow
@pytest.mark.parametrize("outputs", [1, 3])
def test_memory_stays_far_below_the_kernel_matrix(outputs):
    problem = vv.VVSVRProblem(*noisy(12_000, outputs, inputs=5), C=0.3)
    tracemalloc.start()
    result = optimal(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.support) > 8000 and peak < 8 * 12_000**2 / 4


@pytest.mark.parametrize("rows", [150, 900])
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize(
    "change", [{"C": 1.3}, {"C": 100}, {"epsilon": 0.6}, {"kernel": vv.RBF(2)}]
)
def test_a_start_changes_no_optimum(rows, outputs, change):
    problem = vv.VVSVRProblem(*noisy(rows, outputs))
    changed = problem.replace(**change)
    warm = optimal(changed, start=optimal(problem))
    assert warm.objective == pytest.approx(optimal(changed).objective, rel=2e-6)


@pytest.mark.parametrize("kernel", [vv.RBF(0.3), vv.Polynomial(2, 0.2)])
@pytest.mark.parametrize("used", [200, 1700])
def test_a_pass_over_part_of_the_matrix_is_the_product(kernel, used):
    X, V = noisy(2100, outputs=3)
    V[np.random.default_rng(0).permutation(2100)[used:]] = 0
    gram = KernelGram(kernel, X + 1e7 * kernel.nonnegative, 0.5)
    exact = gram.whole() @ V
    assert np.abs(gram.times(V) - exact).max() < 1e-13 * np.abs(exact).max()
    assert np.abs(gram.rough_times(V) - exact).max() < 1e-5 * np.abs(exact).max()


@pytest.mark.parametrize("columns", [1, 3, 40])
@pytest.mark.parametrize("rows", [30, 701, 1801])
def test_blocked_products(rows, columns):
    random = np.random.default_rng(0)
    A, V = random.random((rows, rows)), random.random((rows, columns))
    assert np.allclose(thin_product(A, V), A @ V) and np.allclose(thin_product(A.T, V), A.T @ V)
    assert np.allclose(symmetric_product(A + A.T, V), (A + A.T) @ V)


def test_a_sketch_knows_its_error():
    gram = KernelGram(vv.RBF(0.2), noisy(600)[0])
    sketch = sketched(gram, 0.1, 300, np.float32)
    assert 0.1 < np.linalg.norm(gram.whole() - sketch.whole(), 2) / sketch.error < 5
    assert sketch.error <= 0.1 and np.allclose(sketch.diagonal, 1, atol=1e-4)


def test_gross_outliers_do_not_slow_the_steps():
    X, Y = noisy(500, outputs=3)
    clean = optimal(vv.VVSVRProblem(X, Y, p=3, C=100))
    Y[::25] *= 1000
    assert optimal(vv.VVSVRProblem(X, Y, p=3, C=100)).iterations < 3 * clean.iterations


def test_scsvr_with_a_tube_and_a_huge_c_takes_few_steps():
    X, Y = noisy(500, inputs=3)
    problem = vv.SCSVRProblem(X, np.sin(X.sum(axis=1) / 2) + Y[:, 0] / 30, C=1e6, D=1, epsilon=0.1)
    assert optimal(problem).iterations < 2000


@pytest.mark.slow
def test_scsvr_prices_a_list_of_candidates_and_still_finds_them_all():
    assert len(optimal(vv.SCSVRProblem(*noisy(10_000), C=1, D=20)).support) > 20


@pytest.mark.slow
def test_the_command_fits_without_pyomo(tmp_path):
    X, Y = noisy(60)
    np.savetxt(
        tmp_path / "a.csv", np.hstack([X, Y]), delimiter=",", header="a,b,c,d,y", comments=""
    )
    code = (
        "import sys; from vvsvr_pyomo.cli import main\n"
        "assert main(['fit', 'a.csv', '--targets=y']) == 0 and 'pyomo' not in sys.modules\n"
        "from pyomo.environ import SolverFactory; assert SolverFactory('vvsvr').available()"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("p", "outputs"), [(2, 1), (math.inf, 2)])
def test_held_outliers_at_a_small_c_stay_balanced(p, outputs, seed):
    X, Y = noisy(800, outputs, inputs=1 + seed, seed=seed)
    Y[::30] *= 1000
    optimal(vv.VVSVRProblem(X, Y, p=p, C=0.01, epsilon=0.3 + seed % 2))


@pytest.mark.parametrize("seed", range(6))
def test_whole_numbers_on_the_edge_of_the_tube(seed):
    X, Y = noisy(1000, inputs=2, seed=seed)
    weights = np.random.default_rng(seed).exponential(size=len(X)) ** 4
    given = {"C": 1e-3, "epsilon": 1, "kernel": vv.RBF(5), "sample_weight": weights}
    optimal(vv.VVSVRProblem(X, Y.round(), **given))


def test_scsvr_passes_over_the_exact_kernel_only_for_its_certificate(monkeypatch):
    passes = []

    def counted(against, points, V, threaded):
        passes.append(V.dtype)
        return symmetric_pass(against, points, V, threaded)

    monkeypatch.setattr("vvsvr_pyomo.kernels.gram.symmetric_pass", counted)
    optimal(vv.SCSVRProblem(*noisy(4000, inputs=8), D=3))
    assert passes.count(np.float64) == 1 and len(passes) <= 6


def test_a_first_rho_that_is_far_off_does_not_hand_over_to_newton(monkeypatch):
    steps, solve = [], NewtonSystem.solve
    monkeypatch.setattr(NewtonSystem, "solve", lambda system: steps.append(1) or solve(system))
    X, Y = noisy(900, 3, inputs=20)
    optimal(vv.VVSVRProblem(X, Y, p=3, C=1e6, kernel=vv.RBF(0.05)))
    assert len(steps) < 25
