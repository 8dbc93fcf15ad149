import math

import numpy as np
import pyomo.environ as pyo
import pytest
from sklearn.svm import SVR
from support import EXAMPLE_1, MODELS, SMALL, assert_optimal, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

LINEAR = (1, math.inf)
EXAMPLE_RUNS = [
    *(("ipopt", name, p) for name in ("dual", "primal") for p in EXAMPLE_1),
    *(("vvsvr", "dual", p) for p in EXAMPLE_1),
    *(("highs", name, p) for name in ("dual", "primal") for p in LINEAR),
    *((solver, "dual", p) for solver in ("cplex", "gurobi") for p in (*LINEAR, 2)),
]


@pytest.mark.parametrize(("solver", "name", "p"), EXAMPLE_RUNS)
def test_example_1(solver, name, p):
    objective, bias, support = EXAMPLE_1[p]
    result = vv.solve(vv.build(datasets.example_1(p), name), solver)
    assert_optimal(result, objective)
    assert result.solver == solver
    assert set(result.bias_estimates) == {"multiplier", "margin", "loss"}
    for estimate in result.bias_estimates.values():
        close(estimate, bias, 1e-5)
    assert len(result.support) == (support or len(result.support))
    assert result.kkt()["violation"].max() < 1e-7


@pytest.mark.parametrize("solver", ["ipopt", "highs", "cplex"])
@pytest.mark.parametrize("name", ["dual", "primal"])
def test_support_and_bias_are_right_without_polishing(solver, name):
    objective, bias, support = EXAMPLE_1[1]
    result = vv.solve(vv.build(datasets.example_1(1), name), solver, polish=False)
    assert_optimal(result, objective)
    assert len(result.support) == support
    for estimate in result.bias_estimates.values():
        close(estimate, bias, 1e-5)


@pytest.mark.parametrize("p", EXAMPLE_1)
def test_each_route_finds_the_bias_without_multipliers(p):
    model = vv.build(datasets.example_1(p))
    vv.solve(model, "vvsvr")
    result = vv.extract(model, polish=False)
    assert set(result.bias_estimates) == {"margin", "loss"}
    for estimate in result.bias_estimates.values():
        close(estimate, EXAMPLE_1[p][1], 1e-5)


@pytest.mark.parametrize("p", EXAMPLE_1)
def test_a_multiplier_of_the_wrong_sign_does_no_harm(p):
    model = vv.build(datasets.example_1(p))
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    vv.solve(model, "vvsvr")
    for row in model.balance.values():
        model.dual[row] *= -1
    result = vv.extract(model, polish=False)
    assert_optimal(result, EXAMPLE_1[p][0])
    close(result.bias, EXAMPLE_1[p][1], 1e-5)


@pytest.mark.parametrize("solver", ["ipopt", "highs", "vvsvr"])
def test_the_bias_is_right_where_the_pseudo_inverse_is_wrong(solver):
    problem = vv.VVSVRProblem(np.eye(2), [[1, 5], [-1, 5]], p=1, C=10, kernel=vv.Precomputed())
    result = vv.solve(vv.build(problem), solver)
    assert_optimal(result, 0.81)
    for estimate in result.bias_estimates.values():
        close(estimate, [0, 5], 1e-6)


@pytest.mark.parametrize("solver", ["ipopt", "highs", "vvsvr"])
@pytest.mark.parametrize("C", [0.01, 10])
def test_one_output_equals_libsvm(solver, C):
    X, y = datasets.sinc(60)
    libsvm = SVR(C=C, gamma=1.0, tol=1e-10).fit(X, y)
    result = vv.solve(vv.build(vv.VVSVRProblem(X, y, C=C, kernel=vv.RBF(1))), solver)
    close(result.predict(X), libsvm.predict(X), 1e-5)
    close(result.bias, libsvm.intercept_, 1e-5)
    assert list(result.support) == list(libsvm.support_)


@pytest.mark.parametrize("solver", ["ipopt", "highs", "cplex", "gurobi", "xpress", "vvsvr"])
def test_duals_are_derivatives_of_the_objective(solver):
    problem = SMALL["p1"]
    dual = vv.solve(vv.build(problem), solver)
    close(dual.duals["balance"], dual.bias, 1e-4)
    primal = vv.solve(vv.build(problem, "primal"), solver)
    Y = problem.Y.copy()
    row = primal.support[0]
    Y[row, 0] += 1e-5
    slope = (vv.fit(problem.replace(Y=Y)).objective - primal.objective) / 1e-5
    assert primal.duals["error"][row, 0] == pytest.approx(slope, abs=1e-3)
    close(primal.duals["error"], primal.coef, 1e-3)


@pytest.mark.parametrize("solver", ["ipopt", "highs", "cplex", "gurobi", "xpress"])
def test_reduced_costs_are_derivatives_too(solver):
    problem = SMALL["p1"].replace(C=0.3)
    result = vv.solve(vv.build(problem), solver)
    table = result.kkt()
    assert (table["state"] == "bounded").any()
    close(
        result.reduced_costs["alpha"][result.support],
        table["error_norm"][result.support] - 0.1,
        1e-4,
    )


def test_the_kkt_table_tells_the_states_apart():
    X, Y = datasets.hwang(60, noise=0.3)
    weights = np.append(np.ones(59), 0)
    table = vv.fit(
        vv.VVSVRProblem(X, Y, C=10, epsilon=0.8, kernel=vv.RBF(8), sample_weight=weights)
    ).kkt()
    inside, margin, bounded = (table[table["state"] == s] for s in ("inside", "margin", "bounded"))
    assert min(len(inside), len(margin), len(bounded)) > 0
    assert (inside["coef_norm"] == 0).all() and (inside["error_norm"] <= 0.8).all()
    close(margin["error_norm"], 0.8, 1e-7)
    close(bounded["coef_norm"], 10, 1e-7)
    assert table["state"][59] == "zero"


@pytest.mark.parametrize("kind", SMALL)
def test_kkt_violations_vanish_at_the_optimum(kind):
    result = vv.fit(SMALL[kind])
    table = result.kkt()
    assert list(table) == ["state", "coef_norm", "error_norm", "violation"]
    assert table["violation"].max() < 1e-6
    assert list(np.flatnonzero(~table["state"].isin(["inside", "zero"]))) == list(result.support)


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("iterations", [1, 4, 8])
def test_polishing_never_stands_in_for_a_failed_solver(iterations):
    model = vv.build(datasets.example_1(1))
    with pytest.warns(vv.AccuracyWarning, match="inaccurate"):
        result = vv.solve(model, "ipopt", options={"max_iter": iterations})
    assert result.status == "inaccurate"
    assert result.lower_bound <= EXAMPLE_1[1][0] <= result.objective


@pytest.mark.needs("ipopt")
def test_extract_finishes_a_default_ipopt_run_and_rejects_a_spoiled_one():
    model = vv.build(datasets.example_1(2))
    with pytest.raises(ValueError, match="solve it first"):
        vv.extract(model)
    pyo.SolverFactory("ipopt").solve(model)
    result = vv.extract(model)
    assert_optimal(result, EXAMPLE_1[2][0])
    assert len(result.support) == 15 and result.gap < result.raw_gap
    for variable in model.Gamma.values():
        variable.value *= 0.9
    with pytest.warns(vv.AccuracyWarning):
        assert vv.extract(model).status == "inaccurate"


def test_the_default_solver_takes_every_model():
    for kind, name in MODELS:
        assert_optimal(vv.solve(vv.build(SMALL[kind], name)), vv.fit(SMALL[kind]).objective)


def test_solve_and_fit_point_to_each_other():
    with pytest.raises(ValueError, match=r"vv\.fit"):
        vv.solve(SMALL["p1"])
    with pytest.raises(ValueError, match="problem must be"):
        vv.fit(vv.build(SMALL["p1"]))


def test_a_model_of_ones_own_is_sent_to_optimize():
    with pytest.raises(vv.InputError, match=r"of your own, call vv\.optimize"):
        vv.solve(pyo.ConcreteModel())
