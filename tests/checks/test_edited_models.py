"""Each term in the check of an edited model, on a case that only that term can fault."""

import math

import numpy as np
import pyomo.environ as pyo
import pytest
from support import unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo.modeling.building import recipe_of
from vvsvr_pyomo.training.edited import EditedModel, _without_noise
from vvsvr_pyomo.training.optimality import check_point

X = np.linspace(0, 3, 8)


def solved_primal():
    model = vv.build(vv.VVSVRProblem(X, np.sin(X), p=1), "primal")
    vv.solve(model, "clarabel")
    return model


def evidence_on(model, multipliers=None, bound=None):
    edits = EditedModel.of(model, recipe_of(model))
    duals = [(multipliers or {}).get(row.name, 0.0) for row in edits.program.rows]
    return check_point(edits.program, edits.units, np.array(duals), bound, 1e-6)[1]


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


@pytest.mark.parametrize(("solver", "scale"), [("highs", 1e9), ("clarabel", 1e10)])
def test_a_variable_with_a_tiny_weight_may_still_gain(solver, scale):
    model = solved_primal()
    optimum = pyo.value(model.objective)
    model.far, model.charge = pyo.Var(), pyo.Var(bounds=(0, None))
    model.above_bias = pyo.Constraint(expr=model.far >= model.b[0])
    model.relief = pyo.Constraint(expr=model.charge >= 1 - model.far / scale)
    model.objective.expr += model.charge
    with unwarned():
        result = vv.solve(model, solver)
    assert result.status != "optimal" or result.objective == pytest.approx(optimum)


def test_an_objective_that_cancels_to_its_bound_is_not_optimal():
    model = solved_primal()
    model.t, model.b[0].value = pyo.Var(initialize=1e8 + 0.5), 0
    model.objective.expr = (model.t - 1e8) ** 2 + model.b[0] ** 2  # 0.25, but 0 once expanded
    assert evidence_on(model, bound=0.0).gap > 1e-3


@pytest.mark.parametrize("level", [0.4, 0.6])
def test_a_fraction_is_a_violation_whichever_way_it_rounds(level):
    model = solved_primal()
    model.on = pyo.Var(domain=pyo.Binary)
    model.on.set_value(level, skip_validation=True)
    model.objective.expr += model.on
    assert evidence_on(model).violation == pytest.approx(0.4)


@pytest.mark.parametrize(("start", "most"), [(0, 1), (-1, 2)])
def test_a_cone_with_slack_or_with_room_to_grow_proves_nothing(start, most):
    model = solved_primal()
    model.t, model.r = pyo.Var(initialize=start), pyo.Var(initialize=1, bounds=(0, most))
    model.ball = pyo.Constraint(expr=model.t**2 <= model.r**2)
    model.objective.expr = model.t  # its optimum is -most
    assert evidence_on(model).gap > 0.1


def test_a_square_does_not_stop_a_move_along_a_valley():
    model = solved_primal()
    model.t, model.b[0].value = pyo.Var([0, 1], initialize=0, bounds=(-1, 1)), 0
    model.objective.expr = 1e12 * (model.t[0] - model.t[1]) ** 2 + model.t[0] + model.b[0] ** 2
    assert evidence_on(model).gap > 0.1  # it is 0 here, and -1 at t = (-1, -1)


def test_negative_members_of_an_sos_count():
    model = solved_primal()
    model.t = pyo.Var([0, 1], initialize=-1, bounds=(-1, 1))
    model.one = pyo.SOSConstraint(var=model.t, sos=1)
    assert evidence_on(model).violation > 0.1
