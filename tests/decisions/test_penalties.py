"""A large penalty hides no other cost, however it is written, and survives fixing at the answer."""

import time

import numpy as np
import pyomo.environ as pyo
import pytest
from two_curves import GRID, PREDICTOR, U, V, assert_least

import vvsvr_pyomo as vv
from vvsvr_pyomo.decisions import optimizing
from vvsvr_pyomo.native.search.penalties import with_slacks


@pytest.fixture
def m():
    model = pyo.ConcreteModel()
    model.x, model.rows = pyo.Var([0, 1], bounds=(0, 1)), pyo.ConstraintList()
    model.a, model.b = (vv.embed(PREDICTOR, [x], domain="box") for x in model.x.values())
    return model


def shortfall(m, missing, spelling):
    if spelling == "expression":
        m.rows.add(missing >= 0)
        return missing
    m.short = pyo.Var(bounds=(None if spelling == "row" else 0, None))
    m.rows.add(m.short >= missing if spelling == "inequality" else m.short == missing)
    if spelling == "row":
        m.rows.add(m.short >= 0)
    return m.short


spellings = pytest.mark.parametrize("spelling", ["inequality", "bound", "row", "expression"])
penalties = pytest.mark.parametrize("penalty", [1e3, 1e6])


@spellings
@penalties
def test_a_shortfall_of_inputs(m, spelling, penalty):
    short = shortfall(m, 1.2 - sum(m.x.values()), spelling)
    least = (V[4000:] + U[4000:][::-1]).min()
    if spelling == "inequality":  # a surplus is free
        least = (V[4000:] + np.minimum.accumulate(U[::-1])[:-4000]).min()
    assert_least(m, penalty * short + m.a.outputs[1] + m.b.outputs[0], least)


@pytest.mark.parametrize("spelling", ["bound", "row", "expression"])
@penalties
def test_a_shortfall_of_outputs_in_a_named_total(m, spelling, penalty):
    short, m.cost = shortfall(m, 3 - m.a.outputs[0] - m.b.outputs[0], spelling), pyo.Var()
    m.rows.add(m.cost == penalty * short + m.a.outputs[1] + m.x[1])
    # Where nothing is short, the second input follows from the first, on each monotone stretch.
    stretches = np.split(np.arange(len(U)), 1 + np.flatnonzero(np.diff(np.sign(np.diff(U)))))
    orders = [own[U[own].argsort()] for own in stretches]
    values = [V + np.interp(3 - U, U[own], GRID[own], np.inf, np.inf) for own in orders]
    assert_least(m, m.cost, np.min(values))


def test_a_large_revenue_for_a_fixed_demand(m):
    m.rows.add(sum(m.x.values()) == 1)
    goal = m.a.outputs[1] + m.b.outputs[0] - 1e6 * sum(m.x.values())
    assert_least(m, goal, (V + U[::-1]).min() - 1e6)


def test_the_leeway_of_a_fixed_variable_does_not_save_a_penalty(m):
    m.x.fix(GRID[4000])
    short = shortfall(m, float(U[4000]) + 1e-7 - m.a.outputs[0] + m.x[0] - GRID[4000], "inequality")
    assert_least(m, 1e6 * short + m.b.outputs[0], 0.1 + U[4000])


@pytest.mark.parametrize("batch", [1, 1e3, 1e6])
@pytest.mark.parametrize("seed", range(4))
def test_an_ingredient_that_is_off_is_exactly_zero(batch, seed):
    prices, m = np.random.default_rng(seed).uniform(0, 1, (2, 4)).tolist(), pyo.ConcreteModel()
    m.q, m.on = pyo.Var(range(4), bounds=(0, None)), pyo.Var(range(4), domain=pyo.Binary)
    m.svr, m.rows = pyo.Block(range(3)), pyo.ConstraintList()
    for k in range(3):
        m.svr[k].fit = vv.embed(PREDICTOR, [m.q[k] / batch], domain="box")
    for q, on in zip(m.q.values(), m.on.values()):
        m.rows.add(q <= batch * on)
    m.rows.add(sum(m.q.values()) == batch)
    cost = sum(a * m.q[k] / batch + b * m.on[k] for k, (a, b) in enumerate(zip(*prices)))
    m.goal = pyo.Objective(expr=cost + sum(m.svr[k].fit.outputs[k % 2] for k in range(3)))
    first = vv.optimize(m)
    assert all(m.q[k].value == 0 for k in range(4) if not m.on[k].value)
    m.q.fix()
    assert vv.optimize(m).objective == pytest.approx(first.objective)


@pytest.mark.parametrize("spelling", ["bound", "row", "expression"])
def test_a_shortfall_beside_a_purchase(m, spelling):
    m.buy = pyo.Var(bounds=(0, 0.2))
    short = shortfall(m, 1.2 - sum(m.x.values()) - m.buy, spelling)
    buy = 1.2 - GRID[::20, None] - GRID[::20]
    values = (V[::20, None] + U[::20] + buy / 2)[np.abs(buy - 0.1) < 0.1 + 1e-9]
    assert_least(m, 1e6 * short + m.a.outputs[1] + m.b.outputs[0] + m.buy / 2, values.min())


@pytest.mark.parametrize("cap", [3.7, 3.9, 4.1])
def test_variables_are_fixed_in_two_steps(m, cap):
    short = shortfall(m, 2 - sum(m.x.values()), "inequality")
    m.rows.add(m.a.outputs[0] + m.b.outputs[0] + 2 * m.a.outputs[1] <= cap)
    m.goal = pyo.Objective(expr=100 * short + m.b.outputs[1])
    first = vv.optimize(m)
    for variable in (m.short, m.x):
        variable.fix()
        assert vv.optimize(m).objective == pytest.approx(first.objective, abs=0.02)


def test_a_second_search_that_runs_out_of_time_keeps_the_first_ones_bound(m, monkeypatch):
    short = shortfall(m, 1.2 - sum(m.x.values()), "bound")
    m.goal = pyo.Objective(expr=100 * short + m.a.outputs[1] + m.b.outputs[0])
    monkeypatch.setattr(
        optimizing, "with_slacks", lambda *given: time.sleep(1) or with_slacks(*given)
    )
    with pytest.warns(vv.AccuracyWarning, match="time_limit"):
        outcome = vv.optimize(m, time_limit=1)
    assert outcome.objective - outcome.bound < 0.01


@pytest.mark.parametrize("spelling", ["inequality", "bound"])
def test_a_commitment_that_must_pay_a_huge_penalty_does_not_stall(m, spelling):
    m.on = pyo.Var([0, 1], domain=pyo.Binary)
    m.power, m.fuel = (pyo.Var([0, 1], bounds=(0, None)) for _ in range(2))
    for k, block in enumerate((m.a, m.b)):
        m.rows.add(m.power[k] <= 1000 * m.on[k])
        m.rows.add(m.power[k] <= 1000 * m.x[k])
        m.rows.add(m.power[k] >= 1000 * (m.x[k] - 1 + m.on[k]))
        m.rows.add(m.fuel[k] >= block.outputs[k] - 10 * (1 - m.on[k]))
    short = shortfall(m, 2500 - sum(m.power.values()), spelling)
    m.goal = pyo.Objective(expr=sum(m.fuel.values()) + 0.1 * sum(m.on.values()) + 1e9 * short)
    outcome = vv.optimize(m, time_limit=5)
    assert outcome.status == "optimal"
    assert outcome.objective == pytest.approx(500e9 + U[-1] + V[-1] + 0.2, rel=1e-9)
