"""The checks of fits and of edited models, each on a point that only it can fault."""

import math
from fractions import Fraction

import numpy as np
import pyomo.environ as pyo
import pytest
from support import unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo._util.clock import OutOfTimeError
from vvsvr_pyomo.decisions.linearising import linearised
from vvsvr_pyomo.decisions.optimizing import _broken
from vvsvr_pyomo.kernels.taylor import TaylorModel, monomials
from vvsvr_pyomo.modeling.building import recipe_of
from vvsvr_pyomo.problems.certificate import Certifier, certify
from vvsvr_pyomo.problems.form import Candidate
from vvsvr_pyomo.problems.limits import Limits
from vvsvr_pyomo.training.edited import EditedModel, _without_noise
from vvsvr_pyomo.training.optimality import check_point

X = np.linspace(0, 3, 8)


def solved_primal():
    model = vv.build(vv.VVSVRProblem(X, np.sin(X), p=1), "primal")
    vv.solve(model, "clarabel")
    return model


def evidence_on(model, multipliers=None):
    edits = EditedModel.of(model, recipe_of(model))
    duals = [(multipliers or {}).get(row.name, 0.0) for row in edits.program.rows]
    return check_point(edits.program, edits.units, np.array(duals), None, 1e-6)[1]


def test_a_small_error_outside_the_tube_is_not_round_off():
    form = vv.VVSVRProblem([0, 1], [1, -1], epsilon=1 - 1e-13).form
    assert certify(form, Candidate(np.zeros((2, 1)), np.zeros(1))).objective > 0


def test_the_bound_holds_if_time_runs_out_in_its_product(monkeypatch):
    problem = vv.SCSVRProblem(X, np.cos(X), C=100, D=0.01)
    optimum, form = vv.fit(problem).objective, problem.form
    certifier = Certifier(form, Candidate(np.zeros((len(X), 1)), np.zeros(1)))

    def late(*_):
        raise OutOfTimeError

    monkeypatch.setattr(type(form.gram), "times", late)
    assert certifier.certificate(np.zeros(1)).lower_bound <= optimum


def test_a_limit_that_is_met_does_not_hide_one_that_is_not():
    two = Limits(np.zeros(2, int), np.zeros(2), np.full(2, 1e-3))
    assert two.shortfall(np.array([[5e-4], [-1]]), np.zeros((2, 1)), 1) == pytest.approx(0.49)


def test_an_integer_that_is_fixed_at_a_fraction_is_a_violation():
    model = solved_primal()
    model.on = pyo.Var(domain=pyo.Binary)
    model.on.fix(0.5, skip_validation=True)
    model.cap = pyo.Constraint(expr=model.b[0] <= 100 * model.on)
    assert evidence_on(model).violation >= 0.5


def test_a_multiplier_on_a_slack_row_proves_nothing():
    model = solved_primal()
    model.t = pyo.Var(initialize=5)
    model.floor = pyo.Constraint(expr=model.t >= 1)
    model.objective.expr = model.t
    assert evidence_on(model, {"floor": 1.0}).gap > 0.5


def test_a_row_that_has_no_value_is_violated():
    model = solved_primal()
    model.t = pyo.Var(initialize=-1)
    model.root = pyo.Constraint(expr=pyo.log(model.t) >= 0)
    assert evidence_on(model).violation == math.inf


def test_small_coefficients_of_an_edited_model_are_kept():
    form, coef = vv.VVSVRProblem(X, np.sin(X)).form, np.r_[1e-6, np.ones(7)][:, None]
    assert _without_noise(form, coef).all()


def test_the_round_off_of_a_difference_does_not_cancel():
    zero = np.zeros(1)
    two = TaylorModel(monomials(1, 1), np.zeros((2, 2, 1)), np.ones((2, 1)), zero, lambda _: zero)
    assert two.weighted(np.array([[1.0], [-1.0]])).error == 2


@pytest.mark.parametrize("level", [0.5, 2.5])
def test_a_loaded_point_is_checked_on_both_sides_of_a_row(level):
    model = pyo.ConcreteModel()
    model.x = pyo.Var()
    model.svr = vv.embed(vv.fit(vv.VVSVRProblem(X, np.sin(X))).predictor, [model.x])
    model.between = pyo.Constraint(expr=(1, model.x, 2))
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    vv.optimize(model)
    model.x.value = level
    assert "between" in _broken(linearised(model))


@pytest.mark.parametrize("seed", range(30))
def test_the_lower_bound_allows_for_round_off(seed):
    random = np.random.default_rng(seed)
    x = 100 + random.uniform(-1, 1, 20)
    y = np.sin(2 * x) + 0.3 * random.normal(size=20)
    with unwarned():
        result = vv.fit(vv.VVSVRProblem(x, y, epsilon=0.125, kernel=vv.Polynomial(3)))
    x, y, G = (np.array([*map(Fraction, own)]) for own in (x, y, result.coef[:, 0]))
    fitted = (np.outer(x, x) + 1) ** 3 @ G
    excess = np.abs(y - fitted - Fraction(result.bias[0])) - Fraction(1, 8)
    assert result.lower_bound <= G @ fitted / 2 + excess[excess > 0].sum()
