"""Models as people write them: goals with penalties, offsets, set-ups and bounds for infinity."""

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunction
from two_curves import GRID, PREDICTOR, U, V, assert_least

import vvsvr_pyomo as vv
from vvsvr_pyomo.native.search import scaling


@pytest.fixture
def m():
    model = pyo.ConcreteModel()
    model.x, model.rows = pyo.Var(bounds=(0, 1)), pyo.ConstraintList()
    model.p, model.z = pyo.Var([0, 1], bounds=(0, None)), pyo.Var([0, 1], domain=pyo.Binary)
    model.svr = vv.embed(PREDICTOR, [model.x], domain="box")
    return model


@pytest.mark.parametrize("penalty", [1e3, 1e6, 1e9])
@pytest.mark.parametrize("named", [False, True])
def test_a_goal_with_a_shortfall_and_a_surplus(m, penalty, named):
    u, v = m.svr.outputs.values()
    m.rows.add(v + m.p[0] - m.p[1] == 0.8)
    goal = penalty * m.p[0] - u
    if named:
        m.cost = pyo.Var()
        m.rows.add(m.cost == goal)
    assert_least(m, m.cost if named else goal, penalty * np.maximum(0.8 - V, 0) - U)


@pytest.mark.parametrize("dust", [5.5e-17, -2.2e-16, 1e-12, 1e-10])
@pytest.mark.parametrize("on", ["output", "other"])
def test_a_weight_that_is_round_off(m, dust, on):
    u, v = m.svr.outputs.values()
    m.rows.add(m.p[0] <= u)
    m.rows.add(m.p[0] <= 10 * m.z[0] + dust * (v if on == "output" else m.p[1]))
    m.rows.add(m.p[1] == m.p[0] / 2)
    assert_least(m, v + m.z[0] - 3 * m.p[1], V + np.minimum(0, 1 - 1.5 * U))


@pytest.mark.parametrize("offset", [1e7, 2e7, 5e7])
def test_set_ups_of_variables_with_a_large_offset(m, offset):
    u, v = m.svr.outputs.values()
    m.p.setlb(offset)
    made = [(m.p[k] - offset) / 0.7 for k in (0, 1)]
    for amount, z in zip(made, m.z.values()):
        m.rows.add(amount <= 10 * z)
    m.rows.add(sum(made) == u)
    assert_least(m, v + m.z[0] + 2 * m.z[1], V + 1)


@pytest.mark.parametrize("M", [1e7, 1e9])
def test_a_big_m_on_an_unbounded_flow(m, M):
    u, v = m.svr.outputs.values()
    for k in (0, 1):
        m.rows.add(m.p[k] <= M * m.z[k])
    m.rows.add(m.p[0] + m.p[1] >= u)
    goal = m.p[0] + m.z[0] + m.p[1] / 2 + 2 * m.z[1] + v
    assert_least(m, goal, np.minimum(U + 1, U / 2 + 2) + V)


@pytest.mark.parametrize("endless", [1e12, 1e20])
def test_bounds_that_stand_for_infinity(m, endless):
    def sides(u, v, x):
        return 0.29 * u + 0.79 * v + 0.23 * x, 1.51 * u - 0.21 * v + 0.79 * x, 0.67 * x - 1.67 * v

    m.t = pyo.Var(bounds=(-endless, endless))
    for side in sides(*m.svr.outputs.values(), m.x):
        m.rows.add(m.t / 1000 >= side)
        m.rows.add(m.t / 1e4 >= 0.1 * side)
    assert_least(m, m.t / 1000 - m.x, np.max(sides(U, V, GRID), axis=0) - GRID)


def test_an_input_on_a_grid_of_integers_with_round_off(m):
    m.n = pyo.Var([0, 1], domain=pyo.Integers, bounds=(0, 10))
    m.rows.add(0.1 * m.n[0] - m.x - 1e-12 * m.n[1] == 0)
    m.rows.add(m.n[1] >= 2)
    assert_least(m, m.svr.outputs[0] + m.x + m.n[1], (U + GRID)[::2000] + 2)


@pytest.mark.parametrize("transformation", ["gdp.bigm", "gdp.hull"])
def test_rows_of_binaries_alone_and_of_variables_that_are_off(m, transformation):
    m.p.setub(1)
    m.rows.add(m.z[0] + m.z[1] <= 2)
    m.rows.add(3 * m.z[0] + 4 * m.z[1] >= 0)
    m.either = Disjunction(expr=[[m.p[0] == 0, m.z[0] == 1], [m.p[0] >= 0.3]])
    pyo.TransformationFactory(transformation).apply_to(m)
    assert_least(m, m.svr.outputs[0] + m.p[0] + m.z[0], U + 0.3)


@pytest.mark.parametrize("unit", [1e6, 1e9])
def test_a_tiny_weight_on_a_huge_variable_is_no_round_off(m, unit):
    u, v = m.svr.outputs.values()
    m.rows.add(m.p[0] == unit * u)
    m.rows.add(m.p[1] >= 1e-6 / unit * m.p[0])
    assert_least(m, v + 1e6 * m.p[1], U + V)


@pytest.mark.parametrize("offset", [273.15, 2025, 101325])
@pytest.mark.parametrize("copy", [0.1, 3])
def test_two_copies_of_an_equation_with_large_offsets(m, offset, copy):
    u, v = m.svr.outputs.values()
    m.p.setlb(offset)
    made, stored = ((p - offset) / 1e-3 for p in m.p.values())
    for factor in (1, copy):
        m.rows.add(factor * made - factor * stored == factor * 0.7)
    m.rows.add(made >= u)
    assert_least(m, v + stored, U + V - 0.7)


def test_an_equation_is_not_solved_for_a_variable_that_it_barely_has(m):
    u, v = m.svr.outputs.values()
    m.p.setub(1e12)
    m.n = pyo.Var(domain=pyo.Integers, bounds=(0, 10))
    m.rows.add(0.1 * m.n - m.x - 1e-12 * m.p[0] == 0)
    m.rows.add(v + m.p[0] >= 1.84)
    assert_least(m, u + 100 * m.p[0], (U + 100 * (1.84 - V))[::2000])


@pytest.mark.parametrize("unit", [1e-6, 1e8])
@pytest.mark.parametrize("link", [None, 1, 1e-6])
def test_a_part_that_is_hardly_linked_to_the_function(m, unit, link):
    u = m.svr.outputs[0]
    m.rows.add(m.p[0] + m.p[1] >= 30 * unit)
    m.rows.add(m.p[0] <= 20 * unit)
    if link:
        m.rows.add(m.p[0] >= link * (u - 3))
    assert_least(m, u + (0.02 * m.p[0] + 0.05 * m.p[1]) / unit, U + 0.9)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_a_budget_of_binaries_and_an_unbounded_variable(m, unit):
    m.rows.add(unit * (3 * m.z[0] + 4 * m.z[1] + m.p[0]) <= unit * 6)
    assert_least(m, m.svr.outputs[0] - m.z[0] - 2 * m.z[1] - 0.1 * m.p[0], U - 2.2)


@pytest.mark.parametrize("size", [1, 1e9, 1e12])
def test_a_row_of_constants_holds_to_round_off(m, size):
    m.share = pyo.Param([0, 1], initialize={0: 0.1 * size / 3, 1: 0.2 * size / 3}, mutable=True)
    m.z.fix(1)
    m.rows.add(m.share[0] * m.z[0] + m.share[1] * m.z[1] == np.nextafter(0.1 * size, 0))
    assert_least(m, m.svr.outputs[0], U)
    m.share[0] = 1.001 * m.share[0].value
    assert vv.optimize(m).status == "infeasible"


@pytest.mark.parametrize("penalty", [1e4, 1e6])
def test_a_penalty_that_must_be_paid_does_not_hide_the_other_costs(m, penalty):
    u, v = m.svr.outputs.values()
    m.p[0].setlb(0.001)
    m.rows.add(m.p[0] >= 1.2 - v)
    m.rows.add(m.p[1] >= u)
    assert_least(m, penalty * m.p[0] + m.p[1], penalty * np.maximum(1.2 - V, 0.001) + U)


def test_a_penalty_that_no_point_avoids(m):
    u, v = m.svr.outputs.values()
    m.rows.add(m.p[0] >= 30 - v)
    m.goal = pyo.Objective(expr=1e9 * m.p[0] + u)
    outcome = vv.optimize(m, time_limit=20)
    assert outcome.status == "optimal"
    assert outcome.objective == pytest.approx((1e9 * (30 - V) + U).min(), rel=1e-5)


def test_digits_that_a_penalty_and_an_offset_take_are_not_called_optimal(m):
    m.p.setlb(1e7)
    m.rows.add(m.p[0] - 1e7 >= 0.8 - m.svr.outputs[1])
    m.goal = pyo.Objective(expr=1e9 * (m.p[0] - 1e7) + m.svr.outputs[0])
    with pytest.warns(vv.AccuracyWarning, match="round-off"):
        outcome = vv.optimize(m)
    assert outcome.status == "inaccurate" and outcome.objective == pyo.value(m.goal)
    assert outcome.bound <= U[V >= 0.8].min()


def test_a_limit_that_an_offset_uses_up_does_not_set_the_scale(m):
    m.p[0].bounds = -40, -37
    m.rows.add(m.p[0] + 40 <= 1.34)
    assert_least(m, m.svr.outputs[0] + 0.07 * (m.p[0] + 40), U)


def test_a_total_with_a_tiny_weight(m):
    m.total = pyo.Var()
    m.rows.add(m.p[0] >= 0.8 - m.svr.outputs[1])
    m.rows.add(m.total == 1e6 * (m.svr.outputs[0] + 1e6 * m.p[0]))
    assert_least(m, m.total / 1e6, U + 1e6 * np.maximum(0.8 - V, 0))


def test_a_variable_with_no_weight_gets_a_value(m):
    m.price = pyo.Param(initialize=0, mutable=True)
    assert_least(m, m.svr.outputs[0] + m.price * m.p[0], U)
    assert pyo.value(m.goal) == pytest.approx(U.min(), abs=3e-4)


def test_an_output_that_must_equal_a_number(m):
    u, v = m.svr.outputs.values()
    m.rows.add(v == 1.2)
    crossings = np.flatnonzero(np.diff(V > 1.2))
    assert_least(m, u, np.minimum(U[crossings], U[crossings + 1]) + 1.5e-4)


@pytest.mark.parametrize("kernel", [vv.Linear(), vv.RBF(10)])
@pytest.mark.parametrize("domain", ["box", "hull", None])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_model_with_no_freedom_left(kernel, domain, unit):
    X, Y = GRID[::500], unit * np.column_stack([U, V])[::500]
    predictor = vv.fit(vv.VVSVRProblem(X, Y, kernel=kernel, standardize=True)).predictor
    m = pyo.ConcreteModel()
    m.x = pyo.Var(bounds=(0, 1))
    m.svr = vv.embed(predictor, [m.x], domain=domain)
    m.goal = pyo.Objective(expr=m.svr.outputs[0])
    first = vv.optimize(m)
    assert first.objective == pytest.approx(predictor.predict(GRID)[:, 0].min(), abs=3e-4 * unit)
    m.x.fix()
    again = vv.optimize(m)
    assert again.status == "optimal" and again.objective == pytest.approx(first.objective, 1e-8)


def test_the_time_limit_holds_where_the_integers_are_hard(m):
    weights = np.random.default_rng(0).integers(1, 100, (5, 60))
    m.take = pyo.Var(range(60), domain=pyo.Binary)
    for row in weights.tolist():
        m.rows.add(sum(w * x for w, x in zip(row, m.take.values())) == sum(row) // 2)
    m.goal = pyo.Objective(expr=m.svr.outputs[0] + m.take[0])
    with pytest.warns(vv.AccuracyWarning):
        assert vv.optimize(m, time_limit=0.3).status == "time_limit"  # HiGHS would take days


def test_a_wrong_guess_at_a_size_does_not_excuse_a_broken_row(m, monkeypatch):
    guess = scaling._natural_sizes
    monkeypatch.setattr(
        scaling,
        "_natural_sizes",
        lambda p, reach, *rest: guess(p, reach, *rest) * 1e14 ** (reach == 0),
    )
    m.rows.add(m.p[0] + m.svr.outputs[0] >= 3)
    m.goal = pyo.Objective(expr=m.p[0] + m.x)
    with pytest.warns(vv.AccuracyWarning, match="breaks rows"):
        assert vv.optimize(m).status == "inaccurate"
