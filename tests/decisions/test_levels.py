"""Inputs of levels, from the table to the proven design."""

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from support import python

import vvsvr_pyomo as vv
from vvsvr_pyomo.estimators import VVSVR


def runs(tools=(1, 2, 3)):
    random = np.random.default_rng(0)
    place, dose = random.integers(0, 3, 150), random.uniform(0, 10, 150)
    X = pd.DataFrame({"dose": dose, "tool": pd.Categorical(np.array(tools)[place])})
    gain = np.tanh(dose / 4) + np.array([0, 0.5, 0.3])[place]
    return X, pd.DataFrame({"gain": gain, "cost": dose + np.array([0, 9, 4])[place]})


@pytest.fixture(scope="module")
def predictor():
    return vv.fit(vv.VVSVRProblem(*runs(), C=30, epsilon=0.01, standardize=True)).predictor


def test_categories_that_are_numbers_are_levels(predictor):
    X, Y = runs()
    assert predictor.levels == VVSVR().fit(X, Y).predictor_.levels == {"tool": ("1", "2", "3")}
    assert (predictor.predict(X.astype(float)) == predictor.predict(X)).all()
    with pytest.raises(vv.InputError, match="unseen level '7'"):
        predictor.predict(X.assign(tool=7))
    with pytest.raises(vv.InputError, match=r'astype."category"'):
        vv.VVSVRProblem(X.assign(tool="oak"), Y)
    model = pyo.ConcreteModel()
    model.svr = vv.embed(predictor, {"dose": 4, "tool": 2})
    assert model.svr.outputs["cost"].value == pytest.approx(13, abs=0.2)


@pytest.mark.parametrize("max_error", [None, 0.3])
@pytest.mark.parametrize("kind", [pyo.Reals, pyo.Binary])
def test_a_design_is_at_one_level_without_a_row_of_the_users(predictor, kind, max_error):
    model = pyo.ConcreteModel()
    model.dose, model.tool = pyo.Var(), pyo.Var([1, 2, 3], domain=kind)
    inputs = {"dose": model.dose, "tool": model.tool}
    error = max_error and {"gain": max_error}
    model.svr = vv.embed(predictor, inputs, domain="box", max_error=error)
    model.most = pyo.Objective(expr=model.svr.outputs["gain"], sense=pyo.maximize)
    assert vv.optimize(model).status == "optimal"
    assert sorted(x.value for x in model.tool.values()) == pytest.approx([0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("domain", ["box", "envelope", "hull"])
def test_each_level_has_pieces_of_its_own_within_the_error(predictor, domain):
    def block(tool):
        model = pyo.ConcreteModel()
        model.dose, model.tool = pyo.Var(), pyo.Var([0], [1.0, 2.0, 3.0], domain=pyo.Binary)
        inputs = {"dose": model.dose, "tool": tool or model.tool[0, :]}
        model.svr = vv.embed(predictor, inputs, domain=domain, max_error={"gain": 0.005})
        return model

    model = block(None)
    assert len(model.svr.chosen) <= 1.3 * sum(len(block(tool).svr.chosen) for tool in (1, 2, 3))
    model.goal, highs = pyo.Objective(expr=model.svr.outputs["gain"]), pyo.SolverFactory("highs")
    for dose, tool in ((1.3, 1), (4.1, 2), (7.7, 3), (2.9, 3)):
        model.tool.unfix()
        model.dose.fix(dose)
        model.tool[0, tool].fix(1)
        highs.solve(model)
        exact = predictor.predict(pd.DataFrame({"dose": [dose], "tool": [tool]}))[0, 0]
        assert abs(pyo.value(model.goal) - exact) <= 0.005


def test_a_level_may_be_a_numpy_boolean_and_not_a_scalar_component():
    X, Y = runs([False, True, True])
    predictor, model = vv.fit(vv.VVSVRProblem(X, Y)).predictor, pyo.ConcreteModel()
    block = vv.embed(predictor, {"dose": X["dose"][0], "tool": X["tool"][0]})
    assert block.outputs["gain"].value == pytest.approx(predictor.predict(X)[0, 0])
    model.tool = pyo.Param(initialize=1, mutable=True)
    with pytest.raises(vv.InputError, match="or a binary for each"):
        vv.embed(predictor, {"dose": 4, "tool": model.tool})


def test_a_level_that_is_spelt_with_its_zero_takes_that_number():
    X, Y = runs(["1.0", "2.0", "2.5"])
    predictor = vv.fit(vv.VVSVRProblem(X, Y)).predictor
    assert (predictor.predict(X.astype(float)) == predictor.predict(X)).all()


def test_widths_follow_their_columns_through_replace():
    X, Y = runs()
    problem = vv.VVSVRProblem(X, Y, kernel=vv.RBF([0.1, 1, 2, 3]))
    assert problem.replace(X=X[["tool", "dose"]]).kernel == vv.RBF([1, 2, 3, 0.1])
    assert problem.replace(X=X[["dose"]]).kernel == vv.RBF([0.1])
    with pytest.raises(vv.InputError, match="pass kernel="):
        problem.replace(X=X[["tool"]].assign(heat=X["dose"]))


LISTED_VALUES = """
import numpy as np, pandas as pd
from vvsvr_pyomo.cli import main
r = np.random.default_rng(0)
t = pd.DataFrame({"dose": r.uniform(0, 10, 150).round(2)})
t["heat"] = r.uniform(150, 220, 150).round(1)
t["tool"] = r.choice(["steel", "carbide", "HSS"], 150)
by_tool = t.tool.map({"steel": 0, "carbide": 4, "HSS": 1})
t["gain"] = 80 * np.tanh(t.dose / 4) - (t.heat / 10 - 19) ** 2 + 2 * by_tool + r.normal(0, 2, 150)
t["cost"] = 1000 + 150 * t.dose + 3 * t.heat + 100 * by_tool + r.normal(0, 20, 150)
t.to_csv("t.csv", index=False)
main("fit t.csv --targets gain,cost --holdout 0 --out m.json".split())
for values in ("4,5,6", "3,5,7,9", "2,4,6,8"):
    for least in (60, 70, 75):
        line = f"optimize m.json --minimize cost --limit gain>={least} --values dose={values}"
        assert main(line.split()) == 0
"""


def test_listed_values_beside_levels_do_not_crash_highs(tmp_path):
    python(LISTED_VALUES, cwd=tmp_path)


@pytest.mark.parametrize("kernel", [vv.Linear(), vv.RBF(0.1)])
@pytest.mark.parametrize("seed", [45, 57, 239, *range(6)])
def test_an_equation_that_follows_from_the_others_cuts_off_no_design(seed, kernel):
    """In a hull, the row of one level follows from those of the others."""
    random, rows = np.random.default_rng(seed), 30 if seed > 200 else 12
    X = pd.DataFrame({"x": random.random(rows), "k": np.arange(rows) % 5.0})
    X["tool"] = pd.Categorical(random.choice(list("abc"), rows))
    y = (np.sin(3 * X["x"] + X["k"]) + (X["tool"] == "a")).to_numpy()
    predictor = vv.fit(vv.VVSVRProblem(X, y, C=10, standardize=True, kernel=kernel)).predictor
    limit = np.sort(fitted := predictor.predict(X))[2] + 0.01
    model = pyo.ConcreteModel()
    model.x, model.k = pyo.Var(), pyo.Var(domain=pyo.Integers)
    model.tool = pyo.Var(predictor.levels["tool"], domain=pyo.Binary)
    model.svr = vv.embed(predictor, {name: model.component(name) for name in X}, domain="hull")
    model.low = pyo.Constraint(expr=model.svr.outputs[0] <= limit)
    model.least = pyo.Objective(expr=model.x)
    outcome = vv.optimize(model)
    assert outcome.status == "optimal" and outcome.bound <= X["x"][fitted <= limit].min() + 1e-9


def test_a_list_of_inputs_takes_a_level(predictor):
    model = pyo.ConcreteModel()
    model.svr = vv.embed(predictor, [5.0, 2])
    expected = predictor.predict(pd.DataFrame({"dose": [5.0], "tool": [2]}))
    assert [y.value for y in model.svr.outputs.values()] == pytest.approx(expected[0])


@pytest.mark.parametrize("keys", [[1, 2, 3, 4], [5, 6], [5, 6, 7, 8]])
def test_a_binary_for_a_level_that_was_not_fitted_is_refused(predictor, keys):
    model = pyo.ConcreteModel()
    model.tool = pyo.Var(keys, domain=pyo.Binary)
    with pytest.raises(vv.InputError, match="one for each level"):
        vv.embed(predictor, {"dose": 4, "tool": model.tool})
