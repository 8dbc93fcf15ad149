import math
import pickle
from itertools import product

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
import truth
from support import SMALL, close, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

GRID = np.linspace(0, 10, 31)[:, None]


def add_block(model):
    model.extra = pyo.Block()
    model.extra.row = pyo.Constraint(expr=model.b[0] >= 1)


def replace_objective(model):
    model.objective.deactivate()
    model.mine = pyo.Objective(expr=model.objective.expr + (model.b[0] - 3) ** 2)


def extend_objective(model):
    model.objective.expr += 2 * model.b[0]


EDITS = {
    "bound": lambda model: model.b[0].setlb(1),
    "fixed": lambda model: model.b[0].fix(1),
    "domain": lambda model: setattr(model.b[1], "domain", pyo.NonPositiveReals),
    "deactivated": lambda model: [model.error[i, 1].deactivate() for i in range(5, 12)],
    "deleted": lambda model: model.del_component(model.tube),
    "row": lambda model: model.tube[9].set_value(model.xi[9] >= 1),
    "block": add_block,
    "new objective": replace_objective,
    "changed objective": extend_objective,
}


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_seen_and_kept(edit):
    model = vv.build(SMALL["p1"].replace(Y=SMALL["p1"].Y + np.array([0, 1])), "primal")
    plain = vv.solve(model)
    EDITS[edit](model)
    for copy in (model.clone(), pickle.loads(pickle.dumps(model)), model):
        result = vv.solve(copy)
        assert (result.edited, result.gap, result.status, result.solver) == (
            True,
            None,
            "optimal",
            "ipopt",
        )
        assert abs(result.objective - plain.objective) > 1e-3
        close(result.bias, [copy.b[0].value, copy.b[1].value], 0)
    with unwarned():
        assert vv.extract(model).objective == result.objective
    assert len(result.kkt()) == 14


def test_what_changes_nothing_is_no_edit():
    model = vv.build(SMALL["pinf"])
    model.spare = pyo.Var(domain=pyo.Binary)
    model.report = pyo.Expression(expr=model.Gamma[0, 0] + 1)
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    model.gamma[0, 0].fix(0)
    model.gamma[0, 0].unfix()
    model.balance.deactivate()
    model.balance.activate()
    model.norm[0].set_value(model.norm[0].expr.clone())
    assert not vv.solve(model, "highs").edited


def test_a_changed_sense_or_named_expression_is_an_edit():
    for edit in (
        lambda m: m.objective.set_sense(pyo.minimize),
        lambda m: m.Gamma[0, 0].set_value(0),
    ):
        model = vv.build(SMALL["pinf"])
        edit(model)
        with pytest.raises(vv.UnsupportedModelError, match="edited"):
            vv.solve(model, "vvsvr")


@pytest.mark.parametrize(
    ("solver", "p"),
    [
        *product(["ipopt", "pounce"], [1, 2, 3]),
        *product(["highs"], [1, math.inf]),
        *product(["clarabel"], [1, 2, math.inf]),
    ],
)
def test_a_monotone_and_bounded_fit_equals_cvxpy(solver, p):
    problem = datasets.example_1(p)
    model = vv.build(problem, "primal", at=GRID)
    model.falling = pyo.Constraint(
        range(30), rule=lambda m, a: m.prediction[a + 1, 0] <= m.prediction[a, 0]
    )
    model.capped = pyo.Constraint(range(31), rule=lambda m, a: m.prediction[a, 1] <= 0.7)
    result = vv.solve(model, solver)

    L = truth.features(truth.gram(problem.kernel, np.vstack([problem.X, GRID])))
    W, b = cp.Variable((L.shape[1], 2)), cp.Variable((1, 2))
    fitted = L @ W + np.ones((81, 1)) @ b
    total = truth.objective(problem, np.ones(50), problem.Y - fitted[:50], cp.sum_squares(W))
    expected = truth.minimum(total, [cp.diff(fitted[50:, 0]) <= 0, fitted[50:, 1] <= 0.7])

    assert result.status == "optimal"
    assert result.objective == pytest.approx(expected, rel=1e-6)
    predicted = result.predict(GRID)
    assert np.diff(predicted[:, 0]).max() < 1e-6 and predicted[:, 1].max() < 0.7 + 1e-6
    close(predicted, fitted.value[50:], 1e-3)


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize(
    ("kind", "name"),
    [("p2", "primal"), ("squared", "primal"), ("scsvr", "bounded"), ("scsvr-group", "group")],
)
def test_prediction_is_in_the_users_units(kind, name):
    problem = SMALL[kind].replace(Y=100 * SMALL[kind].Y + 5, standardize=True, kernel=vv.RBF(3))
    model = vv.build(problem, name, at=GRID)
    assert not vv.solve(model, "ipopt").edited
    model.floor = pyo.Constraint(
        model.points, model.outputs, rule=lambda m, a, j: m.prediction[a, j] >= -10
    )
    predicted = vv.solve(model, "ipopt").predict(GRID).ravel()
    close(predicted, [pyo.value(entry) for entry in model.prediction.values()], 1e-6)
    close(predicted.min(), -10, 1e-6)


@pytest.mark.needs("ipopt")
def test_outputs_that_sum_to_one_everywhere():
    model = vv.build(SMALL["p2"], "primal")
    model.flat = pyo.Constraint(model.features, rule=lambda m, k: sum(m.W[:, k]) == 0)
    model.whole = pyo.Constraint(expr=sum(model.b.values()) == 1)
    close(vv.solve(model).predict(np.linspace(-20, 30, 200)).sum(axis=1), 1, 1e-7)


@pytest.mark.parametrize("solver", ["gurobi", "cplex", "scip"])
def test_binaries_limit_the_support_exactly(solver):
    problem = SMALL["scsvr"]
    model = vv.build(problem)
    model.used = pyo.Var(model.samples, domain=pyo.Binary)
    model.on = pyo.Constraint(
        model.samples, rule=lambda m, i: m.alpha[i] + m.alpha_star[i] <= 10 * m.used[i]
    )
    model.budget = pyo.Constraint(expr=sum(model.used.values()) <= 3)
    result = vv.solve(model, solver)
    assert result.status == "optimal" and len(result.support) == 3
    assert result.objective == pytest.approx(truth.value_of(result), rel=1e-5)
    assert result.objective <= vv.fit(problem, max_support=3).objective * (1 + 1e-5)
    with pytest.raises(vv.UnsupportedModelError, match=f"MIQP.*{solver}"):
        vv.solve(model, "highs")


@pytest.mark.parametrize("solver", ["ipopt", "highs"])
def test_an_edited_dual_and_an_infeasible_edit(solver):
    model = vv.build(SMALL["p1"])
    model.alpha[0].setub(0)
    result = vv.solve(model, solver)
    without = vv.fit(SMALL["p1"].replace(sample_weight=np.arange(14) > 0))
    close(result.predict(GRID), without.predict(GRID), 1e-5)
    model.impossible = pyo.Constraint(expr=model.Gamma[1, 0] >= 10)
    with pytest.raises(vv.SolverError, match="infeasible"):
        vv.solve(model, solver)


@pytest.mark.parametrize("factor", [-1, 3])
def test_a_rescaled_dual_objective_does_not_rescale_the_bias(factor):
    model = vv.build(datasets.example_1(1))
    model.objective.set_value(factor * model.objective.expr)
    model.objective.sense = pyo.maximize if factor > 0 else pyo.minimize
    close(vv.solve(model, "highs").bias, vv.fit(datasets.example_1(1)).bias, 1e-5)


def test_a_violated_constraint_is_never_optimal():
    model = vv.build(SMALL["p1"], "primal")
    vv.solve(model, "highs")
    model.later = pyo.Constraint(expr=model.b[0] >= 5)
    with pytest.warns(vv.AccuracyWarning, match="later is violated"):
        assert vv.extract(model).status == "inaccurate"


@pytest.mark.parametrize("call", [vv.solve, vv.extract])
def test_a_built_model_inside_another_is_refused_as_such(call):
    plant = pyo.ConcreteModel()
    plant.fit = vv.build(datasets.example_1(p=1), "primal")
    with pytest.raises(vv.UnsupportedModelError, match="made a block"):
        call(plant.fit)
