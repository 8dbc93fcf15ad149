"""Piecewise blocks stay within their error, in any MILP solver."""

import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.repn import generate_standard_repn
from surfaces import model_over, point_of, points_in, random_predictor

import vvsvr_pyomo as vv


def errors_for(predictor, share):
    return dict(enumerate(share * np.ptp(predictor.predict(points_in(predictor, 999)), axis=0)))


def solved(model):
    results = pyo.SolverFactory("highs").solve(model, options={"mip_rel_gap": 1e-9})
    assert pyo.check_optimal_termination(results)
    return pyo.value(model.goal)


def defined_by(rows, targets, variables):
    """The matrix that gives each target from `variables`, read off the block's own equations."""
    matrix, places = (
        np.zeros((len(rows), len(variables))),
        {id(x): k for k, x in enumerate(variables)},
    )
    for own, row, target in zip(matrix, rows.values(), targets.values()):
        form = generate_standard_repn(row.body - row.upper)
        terms = dict(zip(map(id, form.linear_vars), form.linear_coefs))
        lead = terms.pop(id(target))
        own[[places[key] for key in terms]] = -np.array(list(terms.values())) / lead
        own[[x.is_binary() for x in variables]] -= form.constant / lead  # one of them is 1
    return matrix


@pytest.mark.parametrize("seed", range(12))
def test_no_point_of_any_piece_is_further_than_max_error(seed):
    predictor, rng = random_predictor(seed, width=1 + seed // 4), np.random.default_rng(seed)
    errors, width = errors_for(predictor, [0.002, 0.03, 0.15][seed // 4]), predictor.n_inputs
    block = model_over(predictor, max_error=errors).svr
    variables, count = [*block.chosen.values(), *block.across.values()], len(block.chosen)
    shares, points = np.sin(rng.uniform(0, np.pi, (300, count, width))) ** 2, []
    for rows, targets in ((block.position, block.x), (block.plane, block.outputs)):
        matrix = defined_by(rows, targets, variables)
        slopes = matrix[:, count:].reshape(-1, count, width)
        own = matrix[:, :count].T + np.einsum("fpk,spk->spf", slopes, shares)
        points.append(own.reshape(-1, len(rows)))
    misses = np.abs(predictor.predict(predictor.input_scaling.to_user(points[0])) - points[1])
    assert (misses <= list(errors.values())).all()


@pytest.mark.parametrize("domain", ["box", "envelope", "hull"])
def test_highs_and_an_lp_file_come_within_the_error_of_the_proven_optimum(domain, tmp_path):
    predictor = random_predictor(1)
    error = errors_for(predictor, 0.05)[1]
    exact, model = (model_over(predictor, domain=domain, max_error=e) for e in (None, {1: error}))
    for one in (exact, model):
        one.goal = pyo.Objective(expr=one.svr.outputs[1])
    assert abs(solved(model) - vv.optimize(exact).bound) <= 1.001 * error
    assert model.svr.report().embedding_error <= error
    reader = highspy.Highs()
    reader.silent()
    reader.readModel(str(vv.export(model, tmp_path / "model.lp")))
    reader.run()
    assert reader.getObjectiveValue() == pytest.approx(pyo.value(model.goal), rel=1e-4)
    with pytest.raises(vv.UnsupportedModelError, match="max_error"):
        vv.export(exact, tmp_path / "exact.lp")


@pytest.mark.parametrize("domain", ["box", "envelope", "hull"])
def test_a_block_that_is_off_has_zero_inputs_and_outputs(domain):
    predictor, model = random_predictor(0), pyo.ConcreteModel()
    model.x, model.on = pyo.Var(range(2)), pyo.Var(domain=pyo.Binary)
    errors = errors_for(predictor, 0.1)
    model.svr = vv.embed(predictor, model.x, domain=domain, max_error=errors, active=model.on)
    model.goal = pyo.Objective(expr=model.svr.outputs[0] + model.x[0])
    model.on.fix(0)
    assert [solved(model), *point_of(model)] == pytest.approx([0, 0, 0], abs=1e-7)
    model.on.fix(1)
    solved(model)
    assert model.svr.report().embedding_error <= max(errors.values())


def test_a_wave_along_one_input_is_not_cut_along_the_other():
    X = np.random.default_rng(0).uniform(0, 1, (300, 2))
    problem = vv.VVSVRProblem(
        X, np.sin(15 * X[:, 0]), C=100, epsilon=0.01, kernel=vv.RBF([30, 1e-3])
    )
    assert len(model_over(vv.fit(problem).predictor, max_error=0.1).svr.chosen) <= 25


def test_an_error_that_needs_too_many_pieces_is_refused_with_one_that_fits():
    predictor = random_predictor(1, outputs=1)
    with pytest.raises(vv.TooLargeError, match="would fit") as refusal:
        model_over(predictor, max_error=errors_for(predictor, 1e-7))
    fitting = float(str(refusal.value).split("max_error=")[1].split()[0])
    assert len(model_over(predictor, max_error=fitting).svr.chosen) <= 5000


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"max_error": 0}, "max_error"),
        ({"max_error": {"y": 1}}, "targets"),
        ({"max_error": 1, "domain": None}, "needs a domain"),
        ({"max_error": 1, "active": 0.5}, "binary"),
        ({"active": 1}, "needs max_error"),
    ],
)
def test_bad_arguments_are_named(keywords, cause):
    with pytest.raises(vv.InputError, match=cause):
        model_over(random_predictor(0), **keywords)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e10])
def test_a_parameter_as_an_input_leaves_the_block_free_to_be_off(unit):
    X = unit * (1 + np.random.default_rng(0).random((40, 2)))
    predictor = vv.fit(vv.VVSVRProblem(X, X.prod(axis=1) / unit, standardize=True)).predictor
    model = pyo.ConcreteModel()
    model.x, model.on = pyo.Var(), pyo.Var(domain=pyo.Binary)
    model.ambient = pyo.Param(mutable=True, initialize=1.5 * unit)
    model.svr = vv.embed(predictor, [model.x, model.ambient], max_error=0.1 * unit, active=model.on)
    model.goal = pyo.Objective(expr=model.on)
    assert solved(model) == 0
    model.goal.expr = -model.svr.outputs[0] / min(unit, 1)
    assert solved(model) * min(unit, 1) / unit == pytest.approx(-3, abs=0.3)
    assert model.svr.report().embedding_error <= 0.1 * unit


def test_a_large_offset_leaves_the_error_within_its_limit():
    X = np.random.default_rng(0).random((40, 2))
    y = 1 + 1e-6 * (np.sin(3 * X[:, 0]) + X[:, 1] ** 2)
    predictor = vv.fit(vv.VVSVRProblem(X, y, C=10, standardize=True)).predictor
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(2))
    model.svr = vv.embed(predictor, model.x, domain="box", max_error=1e-8)
    model.goal = pyo.Objective(expr=(model.svr.outputs[0] - 1) * 1e6, sense=pyo.maximize)
    pyo.SolverFactory("highs").solve(model)
    assert model.svr.report().embedding_error <= 1e-8
