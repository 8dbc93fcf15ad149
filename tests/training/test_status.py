"""No point of an edited model is "optimal" on a solver's word."""

import math
from contextlib import suppress

import numpy as np
import pyomo.environ as pyo
import pytest
from alone import solve_file
from pyomo.gdp import Disjunction
from support import SMALL, assert_optimal, close, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.training.status import Evidence, decide_status

GRID = np.linspace(0, 10, 11)


def in_units(problem, factor=1.0, shift=0.0):
    """The same problem in other units of Y, and what that does to its objective."""
    changes = {"Y": factor * problem.Y + shift, "epsilon": factor * problem.epsilon}
    if getattr(problem, "loss", "") == "absolute" or "p" in problem.parameters:
        changes["C"] = factor * problem.C
    if "D" in problem.parameters:
        changes["D"] = factor * problem.D
    return problem.replace(**changes)


def capped(problem, cap=0.5, name="cap"):
    model = vv.build(problem, None if "D" in problem.parameters else "primal", at=GRID)
    last = problem.n_outputs - 1
    rows = {a: model.prediction[a, last] <= cap for a in model.points}
    model.add_component(name, pyo.Constraint(model.points, rule=rows))
    return model


def with_binaries(problem, big_m):
    model = vv.build(problem)
    model.used = pyo.Var(model.samples, domain=pyo.Binary)
    rows = {i: model.alpha[i] + model.alpha_star[i] <= big_m * model.used[i] for i in model.samples}
    model.on = pyo.Constraint(model.samples, rule=rows)
    model.budget = pyo.Constraint(expr=sum(model.used.values()) <= 3)
    return model


@pytest.mark.parametrize(
    ("evidence", "status"),
    [
        (Evidence(1e-7), "optimal"),
        (Evidence(1e-7, out_of_time=True), "optimal"),
        (Evidence(1e-7, violation=1e-5), "inaccurate"),
        (Evidence(1e-5), "inaccurate"),
        (Evidence(math.nan), "inaccurate"),
        (Evidence(None), "feasible"),
        (Evidence(None, violation=math.nan), "inaccurate"),
        (Evidence(None, out_of_time=True), "time_limit"),
        (Evidence(1e-7, on_budget=True), "heuristic"),
        (Evidence(1e-5, on_budget=True), "inaccurate"),
        (Evidence(1e-5, on_budget=True, out_of_time=True), "time_limit"),
    ],
)
def test_each_status(evidence, status):
    assert decide_status(evidence, 1e-6) == status


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1e-3, 0), (1e6, 0), (1, 1e6)])
@pytest.mark.parametrize(
    "kind", ["p1", "p2", "p3", "squared", "scsvr", "scsvr-absolute", "scsvr-group"]
)
@pytest.mark.slow
def test_units_change_neither_the_status_nor_the_optimum(kind, factor, shift):
    expected = vv.solve(capped(SMALL[kind]))
    model = capped(in_units(SMALL[kind], factor, shift), 0.5 * factor + shift)
    result = vv.solve(model)
    assert_optimal(result, factor**2 * expected.objective)
    assert pyo.value(model.objective) == pytest.approx(result.objective, rel=1e-6)
    close((result.predict(GRID) - shift) / factor, expected.predict(GRID), 1e-4)
    close(result.duals["cap"] / factor, expected.duals["cap"], 1e-3)


@pytest.mark.parametrize("factor", [1e-6, 1, 1e6])
@pytest.mark.parametrize("solver", ["highs", "gurobi", "cplex", "xpress"])
def test_a_users_variable_takes_its_size_from_the_rows(solver, factor):
    def with_slack(factor):
        model = vv.build(in_units(SMALL["scalar"], factor), "primal", at=GRID)
        model.over = pyo.Var(bounds=(0, None))
        rows = {a: model.prediction[a, 0] <= factor / 2 + model.over for a in model.points}
        model.cap = pyo.Constraint(model.points, rule=rows)
        model.objective.expr += 5 * factor * model.over
        return model

    expected = vv.solve(with_slack(1), "highs").objective
    assert_optimal(vv.solve(with_slack(factor), solver), factor**2 * expected)


@pytest.mark.parametrize("factor", [1e-5, 1, 1e5])
@pytest.mark.parametrize("solver", ["gurobi", "cplex"])
def test_integers_in_any_units(solver, factor):
    expected = vv.solve(with_binaries(SMALL["scsvr"], 10), solver).objective
    model = with_binaries(in_units(SMALL["scsvr"], factor), 10 * factor)
    assert_optimal(vv.solve(model, solver), factor**2 * expected)


@pytest.mark.needs("gurobi")
def test_a_search_with_a_wide_gap_is_not_optimal():
    problem = vv.SCSVRProblem(*datasets.sinc(30), C=10, D=0.5, kernel=vv.RBF(1))
    with pytest.warns(vv.AccuracyWarning):
        result = vv.solve(with_binaries(problem, 10), "gurobi", options={"MIPGap": 0.9})
    assert result.status == "inaccurate"


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("factor", [1e-6, 1, 1e6])
def test_extract_checks_the_multipliers_against_the_present_model(factor):
    model = capped(in_units(SMALL["p1"], factor), 0.5 * factor)
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    vv.solve(model)
    assert vv.extract(model).status == "optimal"
    changes = [
        lambda m: m.cap.deactivate(),
        lambda m: m.C.set_value(m.C.value * 1.1),
        lambda m: m.objective.set_value(m.objective.expr + factor * m.b[0] + 1e12 * factor**2),
        lambda m: m.b[1].set_value(m.b[1].value + 1e-4 * factor),
    ]
    for change in changes:
        change(copy := model.clone())
        with pytest.warns(vv.AccuracyWarning):
            assert vv.extract(copy).status == "inaccurate"
    model.dual.clear()
    with pytest.warns(vv.AccuracyWarning, match="multipliers"):
        assert vv.extract(model).status == "feasible"


@pytest.mark.needs("ipopt")
def test_an_optimum_of_zero_is_optimal():
    assert vv.solve(capped(SMALL["p1"].replace(epsilon=50), 100)).status == "optimal"


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("solver", ["gurobi", "cplex"])
def test_sos_sets_are_solved_and_checked(solver, level):
    model = vv.build(SMALL["scsvr"], gram="dense")
    vv.solve(model, "highs")
    model.few = pyo.SOSConstraint(var=model.alpha, sos=level)
    with pytest.warns(vv.AccuracyWarning, match="few is violated"):
        vv.extract(model)
    for refusing in ("ipopt", "highs"):
        with pytest.raises(vv.SolverError, match="SOS"):
            vv.solve(model, refusing)
    assert vv.solve(model, solver).status == "optimal"
    assert sum(x.value > 1e-7 for x in model.alpha.values()) <= level


def add_disjunction(model):
    model.either = Disjunction(expr=[[model.b[0] <= -1], [model.b[0] >= 1]])


def add_logic(model):
    model.flag = pyo.BooleanVar()
    model.rule = pyo.LogicalConstraint(expr=model.flag.equivalent_to(True))


@pytest.mark.parametrize("edit", [add_disjunction, add_logic])
def test_what_a_solver_would_ignore_is_refused_everywhere(edit, tmp_path):
    model = vv.build(SMALL["p1"], "primal")
    vv.solve(model, "highs")
    edit(model)
    for call in (vv.solve, vv.extract, lambda m: vv.export(m, tmp_path / "a.lp")):
        with pytest.raises(vv.UnsupportedModelError, match="transform"):
            call(model)


@pytest.mark.needs("gurobi")
def test_a_transformed_disjunction_is_solved():
    model = vv.build(SMALL["scalar"], "primal")
    model.b[0].bounds = (-5, 5)
    add_disjunction(model)
    pyo.TransformationFactory("gdp.bigm").apply_to(model)
    result = vv.solve(model)
    assert result.status == "optimal" and abs(result.bias[0]) == pytest.approx(1)


def test_a_fixed_value_outside_its_bounds(tmp_path):
    model = vv.build(SMALL["p1"])
    model.alpha[0].fix(1000)
    with pytest.raises(vv.InputError, match=r"alpha\[0\] is fixed at 1000"):
        vv.solve(model)
    path = vv.export(model, tmp_path / "a.lp")
    with pytest.warns(vv.AccuracyWarning):
        assert vv.read_solution(path, solve_file("highs", path)[0]).status == "inaccurate"


@pytest.mark.parametrize("name", ["b", "W", "beta", "gamma"])
def test_a_users_variable_means_nothing_whatever_its_name(name, tmp_path):
    model, expected = vv.build(SMALL["p1"]), vv.fit(SMALL["p1"])
    model.add_component(name, own := pyo.Var(model.outputs, bounds=(0, 50)))
    model.limit = pyo.Constraint(model.outputs, rule=lambda m, j: m.Gamma[0, j] <= own[j] + 20)
    path = vv.export(model, tmp_path / "a.lp")
    for result in (vv.solve(model, "highs"), vv.read_solution(path, solve_file("highs", path)[0])):
        close(result.predict(GRID), expected.predict(GRID), 1e-4)


@pytest.mark.parametrize("name", ["above", "below", "balance"])
def test_a_users_row_means_nothing_whatever_its_name(name):
    expected = vv.solve(capped(SMALL["p1"]), "highs")
    result = vv.solve(capped(SMALL["p1"], name=name), "highs")
    assert_optimal(result, expected.objective)
    assert result.kkt()["state"].equals(expected.kkt()["state"])


def test_a_users_parameter_is_not_the_problems():
    model = vv.build(SMALL["scsvr"])
    model.epsilon = pyo.Param(initialize=5, mutable=True)
    assert_optimal(vv.solve(model), vv.fit(SMALL["scsvr"]).objective)


def test_a_model_whose_variables_changed_meaning_is_refused():
    model = vv.build(SMALL["p1"], "primal")
    model.scaling_factor = pyo.Suffix(direction=pyo.Suffix.EXPORT)
    model.scaling_factor[model.W] = 10
    for rename in (True, False):
        scaled = pyo.TransformationFactory("core.scale_model").create_using(model, rename=rename)
        with pytest.raises(vv.UnsupportedModelError, match="scale_model"):
            vv.solve(scaled)
    model.del_component(model.b)
    model.b = pyo.Var(model.outputs)
    with pytest.raises(vv.UnsupportedModelError, match="variable b was"):
        vv.solve(model)


def test_a_dual_without_its_balance_has_no_bias():
    model = vv.build(SMALL["p1"].replace(C=100, kernel=vv.RBF(3)))
    model.balance.deactivate()
    result = vv.solve(model, "highs")
    assert not result.bias.any()
    assert np.abs(result.predict(SMALL["p1"].X) - SMALL["p1"].Y).sum(axis=1).max() < 0.1 + 1e-5


@pytest.mark.needs("ipopt")
def test_a_budget_does_not_hide_a_solve_that_failed():
    problem = vv.SCSVRProblem(*datasets.sinc(), C=10, D=0.01, kernel=vv.RBF(1))
    with unwarned():
        assert (
            vv.fit(problem, "ipopt", max_support=9, options={"max_iter": 1}).status == "inaccurate"
        )
        assert vv.fit(problem, max_support=9, time_limit=1e-6).status == "time_limit"


@pytest.mark.parametrize("solver", ["gurobi", "cplex"])
def test_a_cone_needs_no_multiplier_from_the_solver(solver):
    assert_optimal(vv.solve(capped(SMALL["p2"]), solver), vv.solve(capped(SMALL["p2"])).objective)


@pytest.mark.parametrize("solver", ["highs", "clarabel"])
def test_no_cost_is_so_large_or_small_that_it_hides_a_gap(solver):
    def solved(penalty, reward):
        model = vv.build(datasets.example_1(1), "primal", at=[2.0])
        model.s, model.u = pyo.Var(bounds=(0, None)), pyo.Var(bounds=(0, 1 / reward))
        model.cap = pyo.Constraint(expr=model.prediction[0, 1] <= 0.5 + model.s)
        model.small = pyo.ConstraintList(rule=((-1, w, 1) for w in model.W.values()))
        model.objective.expr = sum(model.xi.values()) + penalty * model.s - reward * model.u
        with unwarned(), suppress(vv.SolverError):
            return vv.solve(model, solver)

    expected = solved(100, 1)
    for result in (solved(1e9, 1), solved(100, 1e-9)):
        if result and result.status == "optimal":
            assert_optimal(result, expected.objective)
    assert expected.status == solved(100, 1e-9).status == "optimal"


@pytest.mark.needs("ipopt")
@pytest.mark.slow
def test_ordinary_nonlinear_edits():
    model = capped(SMALL["p1"])
    pyo.SolverFactory("ipopt").solve(model)
    min(model.xi.values(), key=pyo.value).fix()
    model.soft = pyo.Constraint(expr=pyo.tanh(model.prediction[0, 0]) <= 0.3)
    assert vv.solve(model, "ipopt").status == "optimal"
    model.u = pyo.Var(bounds=(-1, 1), initialize=0)
    model.objective.expr -= model.u**2
    with unwarned():
        assert vv.solve(model, "ipopt").status != "optimal" or abs(model.u.value) > 0.99
