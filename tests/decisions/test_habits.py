"""Models as people write them: goals with penalties, offsets, set-ups and bounds for infinity."""

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunction

import vvsvr_pyomo as vv

GRID = np.linspace(0, 1, 20_001)
X = GRID[::500]
Y = np.column_stack([1 + 0.6 * np.sin(7 * X) + X, 1 + 0.7 * np.cos(9 * X)])
PREDICTOR = vv.fit(vv.VVSVRProblem(X, Y, C=100, kernel=vv.RBF(10))).predictor
U, V = PREDICTOR.predict(GRID).T


@pytest.fixture
def m():
    model = pyo.ConcreteModel()
    model.x, model.rows = pyo.Var(bounds=(0, 1)), pyo.ConstraintList()
    model.p, model.z = pyo.Var([0, 1], bounds=(0, None)), pyo.Var([0, 1], domain=pyo.Binary)
    model.svr = vv.embed(PREDICTOR, [model.x], domain="box")
    return model


def assert_least(model, goal, values):
    model.goal = pyo.Objective(expr=goal)
    outcome = vv.optimize(model, time_limit=20)
    assert outcome.status == "optimal" and outcome.bound <= values.min() + 1e-6
    assert outcome.objective == pytest.approx(values.min(), abs=3e-4)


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
