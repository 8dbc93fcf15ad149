import math
import tracemalloc

import numpy as np
import pytest
import truth
from sklearn.svm import SVR
from support import SMALL, assert_optimal, close, random_problem

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.native import solver as built_in
from vvsvr_pyomo.native.dual import work

HWANG = {2: (0.5, 252.298196, 46), 1: (0.9, 195.696079, 82), math.inf: (0.3485, 276.167788, 95)}


def hwang(rows, p=2, noise=0.0):
    data = datasets.hwang(rows, noise)
    return vv.VVSVRProblem(*data, p=p, C=100, epsilon=HWANG[p][0], kernel=vv.RBF(8))


@pytest.mark.parametrize(
    ("solver", "p"),
    [("ipopt", 2), ("highs", 1), ("highs", math.inf), *(("vvsvr", p) for p in HWANG)],
)
@pytest.mark.slow
def test_hwangs_problem(solver, p):
    result = vv.fit(hwang(2000, p), solver)
    assert_optimal(result, HWANG[p][1])
    assert len(result.support) == HWANG[p][2]
    assert result.raw_gap < 1e-6


@pytest.mark.parametrize("block", range(12))
@pytest.mark.slow
def test_random_problems_against_cvxpy(block):
    for seed in range(30 * block, 30 * block + 30):
        problem = random_problem(seed, most_rows=90)
        result, expected = vv.fit(problem), truth.optimum(problem)
        assert result.status == "optimal", seed
        assert result.objective == pytest.approx(expected, rel=1e-6, abs=1e-8), seed
        assert result.objective == pytest.approx(truth.value_of(result), rel=1e-7, abs=1e-9), seed


@pytest.mark.parametrize("solver", ["ipopt", "highs"])
@pytest.mark.parametrize("seed", range(400, 430))
@pytest.mark.slow
def test_the_working_set_over_any_solver(solver, seed):
    problem = random_problem(seed, most_rows=130)
    assert_optimal(vv.fit(problem, solver), vv.fit(problem).objective)


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize("inputs", [2, 12])
def test_noisy_data_where_most_rows_are_support_vectors(p, inputs):
    random = np.random.default_rng(inputs)
    X = random.random((1200, inputs))
    Y = np.sin(3 * X @ random.normal(size=(inputs, 3))) + random.normal(0, 0.3, (1200, 3))
    result = vv.fit(vv.VVSVRProblem(X, Y, p=p, C=10, kernel=vv.RBF(2)))
    assert result.status == "optimal" and len(result.support) > 1000
    assert result.objective == pytest.approx(truth.value_of(result), rel=1e-9)


def test_a_large_problem_has_the_optimum_of_its_own_support():
    problem = hwang(60_000)
    result = vv.fit(problem)
    alone = problem.replace(X=problem.X[result.support], Y=problem.Y[result.support])
    assert_optimal(result, truth.optimum(alone))
    assert np.linalg.norm(problem.Y - result.predict(problem.X), axis=1).max() < 0.5 + 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_many_rows_on_few_features_at_a_large_cost(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(1500, 3))
    y = np.sin(X @ random.normal(size=3))
    problem = vv.VVSVRProblem(X, y, C=5000, epsilon=0.01, kernel=vv.Polynomial(3, 0.5))
    assert_optimal(vv.fit(problem), truth.optimum(problem))


def test_a_small_cost_is_not_taken_for_noise(monkeypatch):
    sizes, solve = [], built_in.BuiltIn.solve

    def watched(self, form, *rest):
        sizes.append(form.n_rows)
        return solve(self, form, *rest)

    monkeypatch.setattr(built_in.BuiltIn, "solve", watched)
    result = vv.fit(hwang(5000).replace(C=1))
    assert result.status == "optimal" and max(sizes) < 4 * len(result.support) and len(sizes) < 20


def test_aggregated_svr_equals_libsvm_on_noisy_data():
    X, Y = datasets.hwang(700, noise=0.25)
    result = vv.fit(vv.AggregatedSVRProblem(X, Y, C=5, epsilon=0.2, kernel=vv.RBF(8)), tol=1e-9)
    libsvm = [SVR(C=5, epsilon=0.2, gamma=8, tol=1e-8).fit(X, y).predict(X) for y in Y.T]
    close(result.predict(X), np.column_stack(libsvm), 1e-4)


@pytest.mark.parametrize(
    "problem",
    [
        hwang(40_000),
        vv.SCSVRProblem(*datasets.sinc(6000), C=0.1, kernel=vv.RBF(1)),
        vv.SCSVRProblem(*datasets.sinc(6000), penalty="l2", kernel=vv.RBF(1)),
        vv.SquaredSVRProblem(*datasets.sinc(6000), epsilon=0, kernel=vv.RBF(1)),
    ],
    ids=["few support vectors", "scsvr", "l2", "low rank"],
)
def test_no_whole_kernel_matrix_is_held(problem):
    tracemalloc.start()
    result = vv.fit(problem)
    result.predict(problem.X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.status == "optimal" and peak < 40e6


@pytest.mark.parametrize("epsilon", [0, 0.1])
@pytest.mark.slow
def test_a_job_that_cannot_fit_is_refused_with_the_remedy(epsilon, monkeypatch):
    monkeypatch.setattr(work, "memory_bytes", lambda: 4e8)
    random = np.random.default_rng(0)
    problem = vv.VVSVRProblem(
        random.random((50_000, 30)), random.normal(size=(50_000, 2)), epsilon=epsilon
    )
    with pytest.raises(vv.TooLargeError, match="Raise epsilon"):
        vv.fit(problem)


def test_a_time_limit_returns_an_honest_point():
    problem = hwang(3000, noise=0.25)
    with pytest.warns(vv.AccuracyWarning, match="time_limit"):
        result = vv.fit(problem, time_limit=1e-4)
    assert result.status == "time_limit"
    assert result.lower_bound <= vv.fit(problem).objective <= result.objective


def test_every_run_gives_the_same_bits():
    first, second = (vv.fit(hwang(1500, noise=0.25)) for _ in range(2))
    assert np.array_equal(first.coef, second.coef) and np.array_equal(first.bias, second.bias)


def test_progress_goes_to_standard_error_only_when_asked(capfd):
    vv.fit(hwang(300))
    assert capfd.readouterr() == ("", "")
    vv.fit(hwang(300), progress=True)
    printed = capfd.readouterr()
    assert printed.out == "" and "working set" in printed.err


@pytest.mark.parametrize("changes", [{}, {"D": 0}, {"loss": "absolute"}, {"penalty": "l2"}])
@pytest.mark.parametrize("solver", ["vvsvr", "highs"])
def test_a_support_budget_is_kept(changes, solver):
    X, y = datasets.sinc()
    problem = vv.SCSVRProblem(X, y, C=10, D=0.01, kernel=vv.RBF(1)).replace(**changes)
    result = vv.fit(problem, solver, max_support=7)
    assert result.status == "heuristic" and 0 < len(result.support) <= 7
    assert np.mean((result.predict(X) - np.sinc(X[:, 0])) ** 2) < 0.005
    assert result.objective >= vv.fit(problem).objective >= result.lower_bound


def test_a_budget_beats_raising_the_penalty():
    X, Y = datasets.hwang(400, noise=0.05)
    problem = vv.SCSVRProblem(X, Y, C=100, D=0.1, kernel=vv.RBF(8))
    penalised = vv.fit(problem.replace(D=2000))
    greedy = vv.fit(problem, max_support=len(penalised.support))
    errors = [np.mean((result.predict(X) - Y) ** 2) for result in (greedy, penalised)]
    assert errors[0] < errors[1] / 2
    with pytest.raises(ValueError, match="max_support needs an SCSVRProblem"):
        vv.fit(hwang(20), max_support=5)


@pytest.mark.parametrize("name", datasets.suite())
@pytest.mark.slow
def test_the_suite_is_certified(name):
    assert vv.fit(datasets.suite()[name]).status == "optimal"


@pytest.mark.parametrize("kind", ["p2", "p3", "pinf", "scsvr-group"])
def test_the_model_over_directions_is_a_qp_with_the_same_optimum(kind):
    expected = vv.fit(SMALL[kind])
    model = vv.build(SMALL[kind], "directions", directions=expected.coef)
    assert_optimal(vv.solve(model, "highs"), expected.objective)
    assert model.objective() == pytest.approx(expected.objective, rel=1e-6)
    assert_optimal(vv.fit(SMALL[kind], "highs", polish=False), expected.objective)


def test_solve_names_the_route_for_a_cone_on_highs():
    with pytest.raises(vv.UnsupportedModelError, match=r"vv\.fit\(problem, 'highs'\)"):
        vv.solve(vv.build(SMALL["p2"]), "highs")
