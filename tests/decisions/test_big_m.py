"""Disjunctions whose big-M is needless, or far larger than their rows."""

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunction

import vvsvr_pyomo as vv

GRID = np.linspace(0, 1, 2001)


@pytest.fixture(scope="module")
def predictor():
    return vv.fit(
        vv.VVSVRProblem(GRID[::50], np.sin(6 * GRID[::50]), C=100, epsilon=0.01)
    ).predictor


def block_model(predictor):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(bounds=(0, 1))
    model.svr = vv.embed(predictor, [model.x])
    return model


def assert_least(model, truth, **keywords):
    pyo.TransformationFactory("gdp.bigm").apply_to(model, **keywords)
    outcome = vv.optimize(model, time_limit=20)
    assert outcome.status == "optimal" and outcome.bound <= truth + 1e-9
    assert outcome.objective == pytest.approx(truth, abs=2e-4)


@pytest.mark.parametrize("cap", [9, 10 - 1e-12, 10, 12])
@pytest.mark.parametrize("dust", [0, 6e-17])
def test_a_row_that_the_bounds_imply_hides_no_variable(predictor, cap, dust):
    model, f = block_model(predictor), predictor.predict(GRID)
    model.q, model.r = pyo.Var(bounds=(0, 10)), pyo.Var(bounds=(0, 10))
    model.demand = pyo.Constraint(expr=model.q + model.r + dust * model.x >= 8)
    model.ratio = pyo.Constraint(expr=9 * model.q - model.r + dust * model.x >= 0)
    model.either = Disjunction(expr=[[model.q <= cap, model.x <= 0.5], [model.q <= 3]])
    model.goal = pyo.Objective(expr=model.svr.outputs[0] + 0.1 * model.q + 0.2 * model.r)
    assert_least(model, min(f[GRID <= 0.5].min() + 0.8, f.min() + 1.3))


def with_equation(predictor, level, unit):
    model = block_model(predictor)
    model.w = pyo.Var(bounds=(0, 3 * unit))
    model.either = Disjunction(expr=[[model.w == level * unit], [model.w >= 2 * unit]])
    model.goal = pyo.Objective(expr=model.svr.outputs[0] + model.w / unit)
    return model


@pytest.mark.parametrize("level", [0.1, 0.3, 0.7])
@pytest.mark.parametrize(("unit", "M"), [(1e-6, 10), (1e-6, 1e4), (1, 1e7), (1, 1e9)])
def test_the_halves_of_an_equation_do_not_clash(predictor, level, unit, M):
    truth = predictor.predict(GRID).min() + level
    assert_least(with_equation(predictor, level, unit), truth, bigM=M)


def test_a_huge_big_m_beside_a_round_limit_is_exact(predictor):
    assert_least(with_equation(predictor, 1, 1), predictor.predict(GRID).min() + 1, bigM=1e12)


@pytest.mark.parametrize("M", [1e6, 1e10])
def test_a_big_m_that_has_swallowed_its_limit_is_refused(predictor, M):
    with pytest.raises(vv.UnsupportedModelError, match="too few digits"):
        assert_least(with_equation(predictor, 0.3, 1e-6), 0, bigM=M)
