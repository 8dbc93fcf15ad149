"""`optimize` against enumeration."""

import numpy as np
import pyomo.environ as pyo
import pytest
from surfaces import model_over, point_of, points_in, random_predictor

import vvsvr_pyomo as vv


def check_random_model(seed):
    """The first input takes listed values or whole steps; two rows hold inputs and outputs."""
    rng, predictor = np.random.default_rng(seed), random_predictor(seed, width=2 + (seed % 5 == 0))
    model, points = model_over(predictor), points_in(predictor, 30_000, seed)
    low, high = predictor.domain.box
    levels = np.linspace(low[0], high[0], 5)
    if seed % 3 == 1:
        model.steps = pyo.Var(domain=pyo.Integers, bounds=(0, 4))
        model.tie = pyo.Constraint(expr=model.x[0] == low[0] + model.steps * (high - low)[0] / 4)
    elif seed % 3 == 2:
        model.pick = pyo.Var(range(5), domain=pyo.Binary)
        model.one = pyo.Constraint(expr=sum(model.pick.values()) == 1)
        model.tie = pyo.Constraint(expr=model.x[0] == pyo.sum_product(levels, model.pick))
    if seed % 3:
        points[:, 0] = rng.choice(levels, len(points))
    table = np.hstack([points, predictor.predict(points)])
    weights = rng.normal(size=(3, table.shape[1])) / table.std(axis=0)
    sums, columns = table @ weights.T, [*model.x.values(), *model.svr.outputs.values()]
    limits = sums.mean(axis=0) + rng.normal(size=3) * 1.3 * sums.std(axis=0)
    goal, *rows = (sum(w * x for w, x in zip(own.tolist(), columns)) for own in weights)
    model.rows = pyo.ConstraintList(rule=[row <= end for row, end in zip(rows, limits[1:])])
    sign = 1 if seed % 2 else -1
    model.goal = pyo.Objective(expr=sign * goal, sense=sign)
    best = sums[(sums[:, 1:] <= limits[1:]).all(axis=1), 0].min(initial=np.inf)

    outcome = vv.optimize(model, time_limit=20)
    assert sign * outcome.bound <= best
    if outcome.status == "infeasible":
        return outcome.status
    found = weights @ np.append(point_of(model), predictor.predict(point_of(model)[None]))
    assert outcome.status == "optimal"
    assert (found[1:] <= limits[1:] + 1e-6).all()
    assert found[0] == pytest.approx(sign * outcome.objective, abs=1e-6)
    assert found[0] <= best + 2e-4 * sums[:, 0].std()
    assert seed % 3 == 0 or np.abs(levels - model.x[0].value).min() <= 1e-6 * np.ptp(levels)
    return outcome.status


@pytest.mark.parametrize("first", range(0, 300, 50))
@pytest.mark.slow
def test_random_models_agree_with_enumeration(first):
    assert set(map(check_random_model, range(first, first + 50))) == {"optimal", "infeasible"}


def test_smaller_domains_have_worse_optima_but_none_worse_than_a_training_row():
    predictor, optima = random_predictor(2), []
    for domain in ("box", "envelope", "hull"):
        model = model_over(predictor, domain=domain)
        model.goal = pyo.Objective(expr=model.svr.outputs[0])
        optima.append(vv.optimize(model, tol=1e-6).objective)
        assert model.svr.report().embedding_error < 1e-9
    values = predictor.predict(predictor.domain.inputs)[:, 0]
    assert (np.diff([*optima, values.min()]) >= -1e-5 * values.std()).all()


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_two_blocks_and_a_variable_of_the_users(unit):
    """The worse of two cases, where one input is a number."""
    predictor, model = random_predictor(1, outputs=1), pyo.ConcreteModel()
    cases = np.linspace(*predictor.domain.box, 4)[1:3, 1].tolist()
    model.x, model.worst = pyo.Var(), pyo.Var()
    model.svr = pyo.Block(cases, rule=lambda _, c: vv.embed(predictor, [model.x, c], domain="box"))
    model.rows = pyo.Constraint(cases, rule=lambda m, c: m.worst >= unit * m.svr[c].outputs[0])
    model.goal = pyo.Objective(expr=model.worst)
    line = np.linspace(*predictor.domain.box, 200_001)[:, 0]
    values = np.max([predictor.predict(np.column_stack([line, 0 * line + c])) for c in cases], 0)
    outcome = vv.optimize(model)
    assert outcome.status == "optimal"
    assert outcome.objective / unit == pytest.approx(values.min(), abs=3e-4 * values.std())


def test_fixed_inputs_and_a_bound_on_an_output():
    predictor = random_predictor(0)
    model, row = model_over(predictor), predictor.domain.inputs[0]
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    for x, number in zip(model.x.values(), row):
        x.fix(number)
    values = predictor.predict(row[None])[0]
    assert vv.optimize(model).objective == pytest.approx(values[0])
    model.svr.outputs[1].setlb(values[1] + 0.01 * abs(values[1]))
    assert vv.optimize(model).status == "infeasible"


def test_too_many_inputs_give_a_point_and_a_valid_bound():
    predictor = random_predictor(0, width=20, kernel=vv.RBF(0.1), rows=100)
    model = model_over(predictor)
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    with pytest.warns(vv.AccuracyWarning, match="too many for a proof"):
        outcome = vv.optimize(model, time_limit=0.5)
    assert outcome.status == "time_limit"
    assert outcome.bound <= predictor.predict(predictor.domain.inputs)[:, 0].min()
    assert outcome.objective == pytest.approx(predictor.predict(point_of(model)[None])[0, 0])


def test_a_nonlinear_row_is_refused_by_name():
    model = model_over(random_predictor(0))
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    model.area = pyo.Constraint(expr=model.x[0] * model.x[1] <= 1)
    with pytest.raises(vv.UnsupportedModelError, match="area is nonlinear"):
        vv.optimize(model)


def test_the_plugin_optimizes_a_model_with_blocks():
    model = model_over(random_predictor(0))
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    expected = vv.optimize(model.clone()).objective
    assert pyo.check_optimal_termination(pyo.SolverFactory("vvsvr").solve(model))
    assert pyo.value(model.goal) == pytest.approx(expected)


def tabled(unit=1.0):
    """A model over one surface in these units, and a fine table of it."""
    rng = np.random.default_rng(0)
    X, Y = unit * rng.random((30, 2)), unit * rng.normal(size=(30, 2))
    predictor = vv.fit(vv.VVSVRProblem(X, Y, C=5, kernel=vv.RBF(1), standardize=True)).predictor
    points = points_in(predictor, 200_000)
    return model_over(predictor), points.T, predictor.predict(points).T


def assert_reaches(model, goal, values, unit=1.0):
    model.goal = pyo.Objective(expr=goal)
    outcome = vv.optimize(model, time_limit=20)
    assert outcome.status == "optimal"
    assert values.min() - 0.02 * unit <= outcome.objective <= values.min() + 2e-4 * unit


@pytest.mark.parametrize("unit", [1e-9, 1, 1e8])
def test_a_chain_of_the_users_variables_in_any_units(unit):
    model, _, Y = tabled(unit)
    model.t, model.u, y = pyo.Var(), pyo.Var(), model.svr.outputs
    model.rows = pyo.ConstraintList(rule=[model.t >= y[0], model.t >= y[1], model.u >= model.t])
    assert_reaches(model, model.u, Y.max(axis=0), unit)


@pytest.mark.parametrize(("unit", "M"), [(1, 10), (1, 1e6), (1, 1e9), (1e-6, 100)])
def test_big_m_rows_hold(unit, M):
    model, X, Y = tabled(unit)
    model.z, y = pyo.Var(domain=pyo.Binary), model.svr.outputs
    left, right = X[0, Y[0].argmin()] - 0.1 * unit, Y[1, Y[0].argmin()] + 0.3 * unit
    model.either = pyo.Constraint(expr=model.x[0] <= left + M * (1 - model.z))
    model.otherwise = pyo.Constraint(expr=y[1] >= right - M * model.z)
    assert_reaches(model, y[0], Y[0, (X[0] <= left) | (Y[1] >= right)], unit)


@pytest.mark.parametrize("weight", [1e3, 1e9])
@pytest.mark.parametrize("domain", [pyo.Binary, pyo.NonNegativeReals])
def test_a_large_penalty_does_not_hide_the_function(domain, weight):
    model, _, Y = tabled()
    model.slack, y = pyo.Var(domain=domain), model.svr.outputs
    model.soft = pyo.Constraint(expr=y[1] <= 10 * model.slack)
    assert_reaches(model, y[0] + weight * model.slack, Y[0, Y[1] <= 0])


def test_a_loosely_bounded_integer_does_not_hide_the_function():
    model, _, Y = tabled()
    model.n = pyo.Var(domain=pyo.Integers, bounds=(0, 1e6))
    model.above = pyo.Constraint(expr=model.n >= model.x[0])
    assert_reaches(model, model.svr.outputs[0] + model.n, Y[0] + 1)


def test_a_block_whose_outputs_are_unused_or_whole():
    model, X, _ = tabled()
    assert_reaches(model, model.x[0], X[0])
    model.svr.outputs[1].domain = pyo.Integers
    assert vv.optimize(model).status == "optimal"
    assert model.svr.outputs[1].value == pytest.approx(round(model.svr.outputs[1].value), abs=1e-6)


def test_what_the_search_cannot_honour_is_never_called_optimal():
    model, *_ = tabled()
    model.k = pyo.Var(domain=pyo.RangeSet(0, 10, 5))
    model.goal = pyo.Objective(expr=model.svr.outputs[0] + model.k)
    with pytest.raises(vv.UnsupportedModelError, match="k has gaps"):
        vv.optimize(model)
    model.k.fix(5)
    model.svr.kernel[0].setlb(1.01)
    with pytest.warns(vv.AccuracyWarning, match=r"bounds of svr.kernel\[0\]"):
        assert vv.optimize(model).status == "inaccurate"


@pytest.mark.parametrize("seed", range(12))
def test_equations_that_follow_from_others_change_no_optimum(seed):
    random = np.random.default_rng(seed)
    X = random.random((40, 2))
    predictor = vv.fit(vv.VVSVRProblem(X, np.sin(X @ random.normal(0, 3, 2)), C=10)).predictor
    count, unit = random.integers(3, 12), 10.0 ** random.integers(-3, 4)
    A = random.normal(size=(count, count + 4)) * (random.random((count, count + 4)) < 0.6)
    sums = random.normal(size=(3, count)) @ A
    inside, prices = random.uniform(0.3, 0.7, count + 4), random.normal(0, 0.1, count + 4)

    def optimum(rows):
        model = pyo.ConcreteModel()
        model.z, model.rows = pyo.Var(range(count + 4), bounds=(0, unit)), pyo.ConstraintList()
        for row in rows:
            model.rows.add(pyo.sum_product(row, model.z) == unit * row @ inside)
        model.svr = vv.embed(predictor, [model.z[0] / unit, model.z[1] / unit], domain="box")
        cost = model.svr.outputs[0] + pyo.sum_product(prices, model.z) / unit
        model.cost = pyo.Objective(expr=cost)
        outcome = vv.optimize(model)
        assert outcome.status == "optimal"
        return outcome.objective

    A = A[A.any(axis=1)]
    assert optimum(random.permutation(np.vstack([A, sums]))) == pytest.approx(optimum(A), abs=2e-4)
