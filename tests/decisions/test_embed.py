import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunct, Disjunction
from pyomo.util.check_units import assert_units_consistent
from support import close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

UNIT, Y = datasets.hwang(60)
X = pd.DataFrame({"a": 30 * UNIT[:, 0] + 100, "constant": 7.0, "b": UNIT[:, 1]})
Y = pd.DataFrame(Y[:, :2], columns=["cost", "load"])
POINT = X.iloc[:9].mean().to_frame().T


def predictor_of(**changes):
    return vv.fit(vv.VVSVRProblem(X, Y, **{"C": 10, "standardize": True} | changes)).predictor


def model_at(predictor, **keywords):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(list(X))
    model.svr = vv.embed(predictor, model.x, **keywords)
    return model


def solved(model, objective=0, solver="ipopt"):
    model.goal = pyo.Objective(expr=objective)
    assert pyo.check_optimal_termination(pyo.SolverFactory(solver).solve(model))
    return model


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("domain", ["envelope", "hull", "box", None])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"standardize": False},
        {"epsilon": 100},
        {"kernel": vv.Linear()},
        {"kernel": vv.Linear(), "epsilon": 100},
        {"kernel": vv.Polynomial(3, 0.5, 2)},
        {"kernel": vv.Polynomial(2, 1, 0)},
    ],
    ids=str,
)
def test_with_fixed_inputs_a_block_equals_predict(changes, domain):
    predictor = predictor_of(**changes)
    model = model_at(predictor, domain=domain)
    for name in X:
        model.x[name].fix(POINT[name][0])
    outputs = solved(model).svr.outputs
    close([outputs["cost"].value, outputs["load"].value], predictor.predict(POINT)[0], 1e-8)
    assert model.svr.report().embedding_error < 1e-8


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("returned", [False, True])
def test_many_blocks_in_one_model(returned):
    predictor, model = predictor_of(), pyo.ConcreteModel()
    points = np.array([X.iloc[hour : hour + 5].mean() for hour in range(24)])
    model.level = pyo.Param(range(24), initialize=dict(enumerate(points[:, 2])), mutable=True)

    def hour(block, t):
        embedded = vv.embed(predictor, {"b": model.level[t], "constant": 7, "a": points[t, 0]})
        if returned:
            return embedded
        block.svr = embedded
        return None

    model.hours = pyo.Block(range(24), rule=hour)
    for t, block in solved(model.clone()).hours.items():
        svr = block if returned else block.svr
        close([y.value for y in svr.outputs.values()], predictor.predict(points)[t], 1e-8)
        assert svr.report().embedding_error < 1e-8


def test_the_users_variables_are_left_alone_and_the_bounds_hold():
    for kernel in (vv.RBF(), vv.Linear(), vv.Polynomial(2), vv.Polynomial(3)):
        predictor = predictor_of(kernel=kernel)
        model = model_at(predictor, domain="box")
        assert all(x.value is None and x.bounds == (None, None) for x in model.x.values())
        values = predictor.predict(np.random.default_rng(0).uniform(X.min(), X.max(), (5000, 3)))
        for output, column in zip(model.svr.outputs.values(), values.T):
            assert output.lb <= column.min() and column.max() <= output.ub


def test_a_linear_kernel_stays_a_linear_program():
    predictor = predictor_of(kernel=vv.Linear())
    model = model_at(predictor, domain="hull")
    solved(model, model.svr.outputs["load"], "appsi_highs")
    assert model.svr.outputs["load"].value == pytest.approx(
        predictor.predict(X)[:, 1].min(), abs=1e-7
    )


@pytest.mark.needs("ipopt")
def test_the_hull_keeps_the_optimum_near_the_data_and_the_report_tells():
    along = np.linspace(0, 1, 40)
    inputs = np.column_stack([along, along + 0.05 * np.sin(40 * along)])
    problem = vv.VVSVRProblem(inputs, inputs @ [10, -10], C=1e3, epsilon=0.01, kernel=vv.Linear())
    reports = {}
    for domain in ("envelope", "hull", "box"):
        model = pyo.ConcreteModel()
        model.x = pyo.Var(range(2))
        model.svr = vv.embed(vv.fit(problem), model.x, domain=domain)
        reports[domain] = solved(model, model.svr.outputs[0]).svr.report()
    assert not reports["hull"].far_from_data and not reports["hull"].outside_range
    assert not reports["envelope"].far_from_data
    assert reports["box"].far_from_data and "outside the training range" in str(reports["box"])


@pytest.mark.needs("scip")
def test_a_global_solver_proves_the_optimum_of_a_small_surrogate():
    x, y = datasets.sinc()
    predictor = vv.fit(vv.SCSVRProblem(x, y, C=10, kernel=vv.RBF(1)), max_support=7).predictor
    model = pyo.ConcreteModel()
    model.x = pyo.Var()
    model.svr = vv.embed(predictor, model.x)
    best = predictor.predict(np.linspace(-5, 5, 20_001)).min()
    assert solved(model, model.svr.outputs[0], "scip_direct").goal() == pytest.approx(
        best, abs=1e-4
    )


@pytest.mark.parametrize(
    ("inputs", "keywords", "message"),
    [
        ([1, 2], {}, "2 entries.*takes 3"),
        ({"a": 1, "b": 2}, {}, "lacks.*constant"),
        ([1, 2, "x"], {}, r"inputs\[2\]"),
        ([1, 2, 3], {"domain": "ball"}, "domain"),
    ],
)
def test_bad_inputs_are_named(inputs, keywords, message):
    with pytest.raises(ValueError, match=message):
        vv.embed(predictor_of(), inputs, **keywords)


def test_a_kernel_without_a_formula_is_refused():
    with pytest.raises(ValueError, match="formula"):
        vv.embed(predictor_of(kernel=lambda A, B: A @ B.T), [1, 2, 3])


@pytest.mark.needs("scip")
@pytest.mark.parametrize("transformation", ["gdp.bigm", "gdp.hull"])
@pytest.mark.parametrize("domain", ["envelope", "hull", "box", None])
def test_a_block_in_a_disjunct(domain, transformation):
    x, y = datasets.sinc(40)
    predictor = vv.fit(vv.SCSVRProblem(x + 20, y, C=10, kernel=vv.RBF(1)), max_support=3).predictor
    model = pyo.ConcreteModel()
    model.x, model.y = pyo.Var(bounds=(10, 30)), pyo.Var(bounds=(-9, 9))
    model.on, model.off = Disjunct(), Disjunct()
    model.on.svr = vv.embed(predictor, model.x, domain=domain)
    model.on.tie = pyo.Constraint(expr=model.y == model.on.svr.outputs[0])
    model.off.rest = pyo.Constraint(expr=model.y + model.x == 10)
    model.either = Disjunction(expr=[model.on, model.off])
    pyo.TransformationFactory(transformation).apply_to(model)
    best = predictor.predict(np.linspace(15, 25, 10_001)).max()
    assert solved(model, -model.y, "scip_direct").y.value == pytest.approx(best, abs=1e-3)
    model.del_component(model.goal)
    assert solved(model, model.x, "scip_direct").x.value == pytest.approx(10)


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("seed", range(5))
def test_ipopt_reaches_the_optimum_of_an_output_that_is_tiny_beside_another(seed):
    inputs, targets = datasets.hwang(60, seed=seed)
    problem = vv.VVSVRProblem(100 * inputs, targets[:, :2] * [1e6, 1e-4], C=10, standardize=True)
    predictor, model = vv.fit(problem).predictor, pyo.ConcreteModel()
    model.x = pyo.Var(range(2), bounds=(55, 75), initialize=70)
    model.svr = vv.embed(predictor, model.x)
    model = model.clone()
    large, small = solved(model, model.svr.outputs[1]).svr.outputs.values()
    grid = np.stack(np.meshgrid(*[np.linspace(55, 75, 21)] * 2), -1).reshape(-1, 2)
    assert small.value <= predictor.predict(grid)[:, 1].min() + 1e-7
    assert large.lb < large.value == pyo.value(large) < large.ub
    large.fix(level := 1.02 * large.value)
    model.del_component(model.goal)
    solved(model, small)
    assert predictor.predict([[x.value for x in model.x.values()]])[0, 0] == pytest.approx(level)


def test_indexed_variables_are_matched_by_their_keys():
    named, model = predictor_of(), pyo.ConcreteModel()
    unnamed = vv.fit(vv.VVSVRProblem(X.to_numpy(), Y)).predictor
    row = dict(zip(X, POINT.iloc[0]))
    model.by_name = pyo.Var([7], ["b", "constant", "a"], initialize=lambda _, t, name: row[name])
    model.by_place = pyo.Var([2, 0, 1], initialize=dict(enumerate(row.values())))
    model.from_one = pyo.Var([1, 2, 3], initialize=dict(enumerate(row.values(), 1)))
    for predictor, inputs in [
        (named, model.by_name[7, :]),
        (named, POINT.iloc[0][::-1]),
        *((one, x) for one in (named, unnamed) for x in (model.by_place, model.from_one)),
    ]:
        outputs = vv.embed(predictor, inputs).outputs.values()
        close([y.value for y in outputs], predictor.predict(POINT)[0], 1e-12)
    model.unclear = pyo.Var([3, 2, 1])
    with pytest.raises(vv.InputError, match="labels"):
        vv.embed(unnamed, model.unclear)


@pytest.mark.parametrize("domain", ["envelope", None])
def test_pyomo_units_are_consistent(domain):
    model = pyo.ConcreteModel()
    model.a = pyo.Var(units=pyo.units.K, initialize=110)
    model.b = pyo.Var(units=pyo.units.m, initialize=0.5)
    model.svr = vv.embed(predictor_of(), [model.a, 7 * pyo.units.s, model.b**2], domain=domain)
    assert_units_consistent(model)
    assert model.svr.report().embedding_error < 1e-12


def test_fixed_inputs_leave_no_freedom():
    block = vv.embed(predictor_of(), POINT.iloc[0])
    equations = [row for row in block.component_data_objects(pyo.Constraint) if row.equality]
    assert len(list(block.component_data_objects(pyo.Var))) == len(equations)


def test_a_domain_of_ranges():
    predictor = predictor_of(kernel=vv.Linear())
    model = model_at(predictor, domain={"a": (90, 95), 2: (None, 0.5)})
    solved(model, model.x["b"] - model.x["a"], "highs")
    close([model.x["a"].value, model.x["b"].value], [95, X["b"].min()], 1e-7)
    for ranges in ({"z": (0, 1)}, {"a": (2, 1)}, {"a": 3}):
        with pytest.raises(vv.InputError, match="domain"):
            model_at(predictor, domain=ranges)
