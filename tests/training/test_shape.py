"""Fits under shape constraints, against sampling and against CVXPY on a grid."""

import math
import subprocess

import cvxpy as cp
import highspy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
import truth
from shapes import ALL_THREE, least_slack, production, ramp, random_shaped
from support import INSTALLED, close, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo.native import cutting
from vvsvr_pyomo.predictor.shape import findings


def assert_proven(result, points=20_000):
    assert result.status == "optimal", result.message
    assert (result.shape["status"] == "proven").all()
    for constraint in result.problem.constraints:
        assert least_slack(result.predictor, constraint, result.problem.region, points) >= 0


def on_a_grid(problem, count, margins):
    """The optimum with the constraints at a grid's points, by differences of neighbours."""
    step, Y = np.ptp(problem.X) / (count - 1), problem.Y.reshape(len(problem.X), -1)
    line = problem.X.min() + step * np.arange(-1, count + 1)
    L = truth.features(truth.gram(problem.kernel, np.append(problem.X, line)[:, None]))
    W, b = cp.Variable((L.shape[1], Y.shape[1])), cp.Variable((1, Y.shape[1]))
    values, rows = L @ W + np.ones((len(L), 1)) @ b, []
    for one, margin in zip(problem.constraints, margins):
        own = values[len(Y) :, slice(None) if one.output is None else one.output]
        own = [own[1:-1], (own[2:] - own[:-2]) / 2, cp.diff(own, 2)][one.order] / step**one.order
        rows += [sign * (own - end) >= margin for sign, end in one.sides.items()]
    errors = Y - values[: len(Y)]
    return truth.minimum(truth.objective(problem, np.ones(len(Y)), errors, cp.sum_squares(W)), rows)


def curves(kind, constraints, outputs=1, **keywords):
    random = np.random.default_rng(3)
    x = np.sort(random.uniform(0, 4, 30))
    Y = np.column_stack([np.tanh(3 * x - 5), np.sqrt(x)]) + random.normal(0, 0.25, (30, 2))
    keywords = {"C": 5, "kernel": vv.RBF(1.5)} | keywords
    return kind(x, Y[:, :outputs], constraints=constraints, **keywords)


BOTH = [vv.Increasing(0), vv.Bounded(-0.9, 0.8, output=0), vv.Concave(output=1)]
ONE = [vv.Increasing(0), vv.Bounded(-0.9, 0.8)]
CURVES = {
    "scalar": curves(vv.VVSVRProblem, ONE),
    "squared": curves(vv.SquaredSVRProblem, ONE),
    "aggregated": curves(vv.AggregatedSVRProblem, BOTH, 2),
    **{f"p={p}": curves(vv.VVSVRProblem, BOTH, 2, p=p) for p in (1, 2, 3, math.inf)},
    "no tube": curves(vv.VVSVRProblem, ONE, epsilon=0),
    "convex": curves(vv.VVSVRProblem, [vv.Convex()]),
    "polynomial": curves(vv.VVSVRProblem, ONE, kernel=vv.Polynomial(5, 0.3)),
    "linear": curves(vv.VVSVRProblem, [vv.Decreasing(0), vv.Convex()], kernel=vv.Linear()),
}


@pytest.mark.parametrize("name", CURVES)
def test_objective_lies_between_cvxpy_without_and_with_the_margin(name):
    problem = CURVES[name]
    result = vv.fit(problem)
    assert_proven(result)
    margins = result.shape.groupby("constraint", sort=False)["margin"].max()
    without, within = (on_a_grid(problem, 201, share * margins) for share in (0, 1.2))
    assert without * (1 - 1e-6) <= result.objective <= within * (1 + 1e-4) <= 1.02 * without
    assert result.objective > 1.001 * vv.fit(problem.replace(constraints=())).objective


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.slow
def test_every_model_has_the_rows_and_reaches_the_fit(name):
    fitted = vv.fit(CURVES[name])
    for formulation in vv.formulation_names(fitted.problem):
        model = vv.build(fitted.problem, formulation)
        assert len(model.cuts) == len(fitted.cuts) > 0
        solver = "ipopt" if name == "p=3" or formulation == "dual_pnorm" else "clarabel"
        for one in {solver, "vvsvr"} & INSTALLED:
            result = vv.solve(model, one)
            assert_proven(result, 500)
            (objective,) = model.component_data_objects(pyo.Objective)
            for value in (result.objective, pyo.value(objective)):
                assert value == pytest.approx(fitted.objective, rel=1e-5)


@pytest.mark.parametrize("solver", ["highs", "clarabel", "ipopt"])
@pytest.mark.parametrize("name", ["scalar", "squared", "p=2", "p=inf"])
@pytest.mark.slow
def test_named_solvers(name, solver):
    result = vv.fit(CURVES[name], solver)
    assert_proven(result)
    assert result.solver == solver
    assert result.objective == pytest.approx(vv.fit(CURVES[name]).objective, rel=1e-6)


@pytest.mark.parametrize("name", ["scalar", "squared"])
def test_a_price_is_the_slope_of_the_optimum_in_the_users_units(name):
    problem = CURVES[name]
    problem = problem.replace(Y=50 * problem.Y, standardize=True, kernel=vv.RBF(2))
    fits = [vv.fit(problem.replace(constraints=[vv.Bounded(high=h)])) for h in (29, 30, 31)]
    slope = (fits[0].objective - fits[2].objective) / 2
    assert fits[1].shape["price"][0] == pytest.approx(slope, rel=0.03)
    duals = vv.solve(vv.build(fits[1].problem, "primal"), "clarabel").duals["shape"]
    assert duals.sum() == pytest.approx(fits[1].cuts["multiplier"].sum(), rel=1e-4)


def test_build_finds_the_rows_itself_and_a_builder_may_not_drop_them():
    assert_proven(vv.solve(vv.build(CURVES["scalar"]), "highs"))

    def forgetful(model, parts):
        parts.declare(model, "C", "epsilon")

    vv.register_formulation("forgetful", forgetful, listed=False)
    with pytest.raises(vv.UnsupportedModelError, match="would drop the problem's constraints"):
        vv.build(CURVES["scalar"], "forgetful")


def test_a_changed_model_is_not_optimal_if_it_loses_the_shape():
    model = vv.build(CURVES["scalar"], "primal")
    model.shape.deactivate()
    with pytest.warns(vv.AccuracyWarning, match=r"(Increasing|Bounded).* is violated at"):
        assert vv.solve(model, "clarabel").status == "inaccurate"
    model = vv.build(CURVES["scalar"])
    model.C = 1e4
    for solver in ("vvsvr", "clarabel"):
        with unwarned():
            result = vv.solve(model, solver)
        assert result.status == "inaccurate"
        assert min(least_slack(result.predictor, one) for one in ONE) < 0


def test_rows_of_your_own_join_the_shape():
    model = vv.build(CURVES["scalar"], "primal", at=[2.0])
    free = vv.solve(model, "clarabel").predict([2.0])[0, 0]
    model.pin = pyo.Constraint(expr=model.prediction[0, 0] == free - 1e-4)
    result = vv.solve(model, "clarabel")
    assert_proven(result)
    close(result.predict([2.0]), free - 1e-4, 1e-7)


@pytest.mark.parametrize(
    "formulation", ["dual", pytest.param("primal", marks=pytest.mark.needs("ipopt"))]
)
def test_solved_elsewhere(tmp_path, formulation):
    fitted = vv.fit(CURVES["scalar"].replace(region={0: (0, None)}, standardize=True))
    model = vv.build(fitted.problem, formulation)
    if formulation == "dual":
        highs, path = highspy.Highs(), vv.export(model, tmp_path / "model.lp")
        highs.silent()
        highs.readModel(str(path))
        highs.run()
        highs.writeSolution(str(tmp_path / "model.sol"), 0)
    else:
        path = vv.export(model, tmp_path / "model.nl")
        subprocess.run(["ipopt", path, "-AMPL"], check=True, capture_output=True)
    result = vv.read_solution(path, tmp_path / "model.sol")
    assert_proven(result)
    assert (result.problem.constraints, result.problem.region) == (tuple(ONE), {0: (0, None)})
    assert result.objective == pytest.approx(fitted.objective, rel=1e-6)


@pytest.mark.parametrize(
    "size", [(500, 2), *(pytest.param(s, marks=pytest.mark.slow) for s in [(2000, 2), (500, 4)])]
)
def test_monotone_and_non_negative_predicts_no_worse(size):
    (X, y, _), (new, _, true) = ramp(*size), ramp(3000, size[1], seed=1)
    problem = vv.VVSVRProblem(X, y, C=10, standardize=True, kernel=vv.RBF(2 / size[1] ** 1.5))
    shaped, free = vv.fit(problem.replace(constraints=ALL_THREE)), vv.fit(problem)
    assert_proven(shaped)
    assert least_slack(free.predictor, ALL_THREE[0]) < 0
    assert np.std(shaped.predict(new) - true) <= np.std(free.predict(new) - true)


@pytest.mark.slow
def test_a_tuned_fit_predicts_no_worse():
    (X, y, _), (new, _, true) = ramp(300, 3), ramp(3000, 3, seed=1)
    problem = vv.VVSVRProblem(X, y, standardize=True)
    shaped, free = (vv.fit(vv.tune(problem.replace(constraints=c))) for c in (ALL_THREE, ()))
    assert np.std(shaped.predict(new) - true) <= np.std(free.predict(new) - true)


@pytest.mark.slow
def test_exact_data_on_the_edge_of_concavity_keep_their_digits():
    X = production(300)[0]
    problem = vv.VVSVRProblem(X, X.prod(axis=1) ** 0.5, standardize=True, constraints=vv.Concave())
    assert_proven(vv.fit(vv.tune(problem)))


def test_a_production_function_is_concave_and_can_be_saved_and_optimised(tmp_path):
    X, y, _ = production(500)
    frame = pd.DataFrame(X, columns=["labour", "capital"])
    constraints = [vv.Concave(), vv.Increasing("labour"), vv.Increasing("capital")]
    result = vv.fit(vv.VVSVRProblem(frame, y, standardize=True, constraints=constraints))
    assert_proven(result)
    result.predictor.save(tmp_path / "model.json")
    loaded = vv.Predictor.load(tmp_path / "model.json")
    assert (loaded.check(constraints)["status"] == "proven").all()
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(2))
    model.svr = vv.embed(loaded, model.x, domain="box")
    model.goal = pyo.Objective(expr=model.svr.outputs[0], sense=pyo.maximize)
    assert vv.optimize(model).objective == pytest.approx(result.predict([X.max(axis=0)])[0], 1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_random_problems_are_proven(seed):
    assert_proven(vv.fit(random_shaped(seed)), 3000)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
@pytest.mark.slow
def test_units_do_not_matter(unit):
    X, y, _ = ramp(80, 2)

    def fitted(unit):
        constraints = [vv.Increasing(0), vv.Convex(0), vv.Bounded(0, 1.5 * unit)]
        region = {0: (-0.5 / unit, 1.5 / unit)}
        data = X / unit, y * unit
        return vv.fit(
            vv.VVSVRProblem(*data, standardize=True, constraints=constraints, region=region)
        )

    assert_proven(result := fitted(unit))
    assert result.objective == pytest.approx(fitted(1).objective, rel=1e-3)


@pytest.mark.parametrize("y", [np.zeros(20), np.full(20, 5.0), np.linspace(0, -0.05, 20)])
@pytest.mark.parametrize("low", [0, 7])
def test_flat_data(y, low):
    constraints = [vv.Increasing(0), vv.Bounded(low)]
    assert_proven(
        vv.fit(vv.VVSVRProblem(np.arange(20), y, constraints=constraints, region={0: (0, 19)}))
    )


def test_an_input_that_the_kernel_ignores_is_flat():
    X, y, _ = ramp(60, 2)
    constraints = [vv.Decreasing(1), vv.Convex()]
    result = vv.fit(vv.VVSVRProblem(X, y, kernel=vv.RBF([3, 0]), constraints=constraints))
    assert result.status == "optimal" and result.shape["worst"][0] == 0


def test_a_proof_that_cannot_end_is_not_called_optimal(monkeypatch):
    monkeypatch.setattr(findings, "PROOF_WORK", 1e-4)
    problem = vv.VVSVRProblem(*ramp(100, 2)[:2], constraints=ALL_THREE)
    with pytest.warns(vv.AccuracyWarning, match="unproven: .* could not be proven"):
        result = vv.fit(problem)
    assert result.status == "unproven" and result.gap < 1e-6
    assert min(least_slack(result.predictor, one) for one in ALL_THREE) >= 0
    assert vv.fit(problem, time_limit=100).status == "optimal"


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    problem = vv.VVSVRProblem(*ramp(300, 4)[:2], C=100, constraints=ALL_THREE)
    with unwarned():
        assert vv.fit(problem, time_limit=0.05).status == "time_limit"
        monkeypatch.setattr(cutting, "MAX_CUTTING_ROUNDS", 2)
        result = vv.fit(problem)
    assert result.status == "inaccurate" and "violated" in result.message


def test_tune_cross_validate_compare_and_the_tables_take_constraints():
    problem = vv.tune(CURVES["scalar"])
    assert problem.constraints == tuple(ONE)
    held_out = problem.Y - vv.cross_validate(problem.replace(region={0: (0, 4)})).errors
    assert -0.9 <= held_out.min() <= held_out.max() <= 0.8
    table, result = vv.compare(problem, ["clarabel"], ["dual", "primal"]), vv.fit(problem)
    assert (table["status"] == "optimal").all()
    close(table["objective"] / result.objective, 1, 1e-4)
    assert len(result.kkt()) == 30 and result.kkt()["violation"].max() < 1e-6
    assert result.duals["upper"].shape == (30,)
    assert vv.fit(problem.replace(constraints=None)).shape.empty


def test_sensitivities_count_the_constraints():
    problem = CURVES["scalar"].replace(standardize=True, kernel=vv.RBF(2))
    slopes, bump = vv.fit(problem).sensitivity(), 0.02 * (np.arange(30) > 20)[:, None]
    up, down = (vv.fit(problem.replace(Y=problem.Y + s * bump)).objective for s in (1, -1))
    assert (up - down) / 2 == pytest.approx((slopes.Y * bump).sum(), rel=0.05)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"constraints": [vv.Increasing("a"), vv.Decreasing(0)]}, r"Increasing\('a'\) and Decr"),
        ({"constraints": [vv.Convex(["a", "b"]), vv.Concave("b")]}, "contradict"),
        ({"constraints": [vv.Bounded(3), vv.Bounded(high=3, output="y")]}, "contradict"),
        ({"constraints": [vv.Convex()]}, "is in 4 inputs"),
        ({"constraints": [vv.Increasing("e")]}, "names 'e'; the inputs are a, b"),
        ({"constraints": [vv.Increasing(0, output=1)]}, "the outputs are y"),
        ({"constraints": ["increasing"]}, "must be such as"),
        ({"constraints": ONE, "region": {"a": (2, 1)}}, "region is empty"),
        ({"constraints": ONE, "region": "box"}, "region must map"),
        ({"region": {"a": (0, 1)}}, "there are none"),
        ({"constraints": ONE, "kernel": lambda A, B: A @ B.T}, r"Increasing\(0\) needs RBF"),
        ({"constraints": ONE, "kernel": vv.Polynomial(2, 1, 0)}, "coef0 > 0"),
    ],
)
def test_refusals(keywords, cause):
    X, y, _ = ramp(10, 4)
    with pytest.raises(vv.InputError, match=cause):
        vv.VVSVRProblem(X, y, input_names=[*"abcd"], output_names="y", **keywords)


def test_more_refusals():
    with pytest.raises(vv.InputError, match=r"SCSVRProblem cannot take Increasing\(0\)"):
        vv.SCSVRProblem(*ramp(10, 2)[:2], constraints=ONE)
    frame = pd.DataFrame({"x": range(6), "kind": pd.Categorical([*"ababab"])})
    with pytest.raises(vv.InputError, match="levels have no order"):
        vv.VVSVRProblem(frame, range(6), constraints=vv.Increasing("kind"))
    for make in (vv.Bounded, lambda: vv.Bounded(1, 1), lambda: vv.Bounded(math.nan)):
        with pytest.raises(vv.InputError, match="low"):
            make()
    with pytest.raises(vv.InputError, match="name or position"):
        vv.Increasing(["a", "b"])


def noisy_waves(seed):
    random = np.random.default_rng(seed)
    rows, inputs, outputs = (int(random.integers(*ends)) for ends in ((20, 120), (1, 3), (1, 3)))
    X = random.uniform(0, 1, (rows, inputs))
    Y = np.sin(X @ random.normal(size=(inputs, outputs)) * 4)
    Y += random.choice([0, 0.02, 0.2]) * random.normal(size=Y.shape)
    bounds = vv.Bounded(*np.quantile(Y, [random.uniform(0, 0.3), random.uniform(0.7, 1)]))
    C, epsilon = 10 ** random.uniform(1, 5), random.choice([0, 0.01, 0.1])
    kernel, p = vv.RBF(10 ** random.uniform(0, 2)), random.choice([1, 2, math.inf])
    return vv.VVSVRProblem(X, Y, C=C, epsilon=epsilon, kernel=kernel, p=p, constraints=[bounds])


@pytest.mark.parametrize("seed", [93, 300, 314])
def test_a_rough_round_that_misses_its_cuts_is_not_the_last(seed):
    assert_proven(vv.fit(noisy_waves(seed)))
