import inspect
import pickle
import tracemalloc

import numpy as np
import pyomo.environ as pyo
import pytest
import truth
from support import MODELS, SMALL, assert_optimal, close, python, small_problems

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.modeling import registry
from vvsvr_pyomo.modeling.program import Program

WEIGHTED = small_problems(sample_weight=[1, 0, 2, 1, 0.5, 1, 1, 3, 1, 1, 1, 1, 1, 0])


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("gram", ["dense", "factored"])
@pytest.mark.parametrize(("kind", "name"), MODELS)
def test_every_model_has_the_papers_optimum(kind, name, gram):
    model = vv.build(WEIGHTED[kind], name, gram=gram)
    result = vv.solve(model, "ipopt")
    expected = truth.optimum(WEIGHTED[kind])
    assert_optimal(result, expected)
    assert pyo.value(model.objective) == pytest.approx(expected, rel=1e-6)
    assert not result.coef[[1, 13]].any()


@pytest.mark.parametrize("solver", ["highs", "clarabel", "gurobi", "cplex", "xpress", "scip"])
@pytest.mark.parametrize(("kind", "name"), MODELS)
@pytest.mark.slow
def test_every_solver_solves_what_it_takes(kind, name, solver):
    model = vv.build(SMALL[kind], name)
    nonlinear = name == "dual_pnorm" or kind == "p3"
    cone = kind in ("p2", "scsvr-group")
    if solver == "scip" and nonlinear:
        pytest.skip("SCIP searches these globally, which takes minutes")
    if nonlinear or (cone and solver == "highs"):
        with pytest.raises(vv.UnsupportedModelError, match=r"cannot take.*vvsvr"):
            vv.solve(model, solver)
    else:
        assert_optimal(vv.solve(model, solver), vv.fit(SMALL[kind]).objective)


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("gram", ["dense", "factored"])
@pytest.mark.parametrize(("kind", "name"), MODELS)
@pytest.mark.slow
def test_new_parameter_values_equal_a_fresh_build(kind, name, gram):
    model = vv.build(SMALL[kind], name, gram=gram)
    first = vv.solve(model, "ipopt")
    values = {"C": 0.7, "epsilon": 0.2, "D": 0.2}
    changes = {key: value for key, value in values.items() if hasattr(model, key)}
    for key, value in changes.items():
        model.component(key).set_value(value)
    again, fresh = vv.solve(model, "ipopt"), vv.fit(SMALL[kind].replace(**changes))
    assert not again.edited
    assert_optimal(again, fresh.objective)
    assert pyo.value(model.objective) == pytest.approx(fresh.objective, rel=1e-6)
    assert again.objective != pytest.approx(first.objective, rel=1e-2)


@pytest.mark.parametrize(("kind", "name"), MODELS)
def test_models_are_documented_and_survive_copying(kind, name):
    model = vv.build(SMALL[kind], name)
    types = (pyo.Var, pyo.Param, pyo.Constraint, pyo.Objective, pyo.Expression)
    assert all(component.doc for component in model.component_objects(types))
    for copy in (model.clone(), pickle.loads(pickle.dumps(model))):
        copy.C = 1
        assert_optimal(vv.solve(copy, "vvsvr"), vv.fit(SMALL[kind].replace(C=1)).objective)
    assert model.C.value == 3


@pytest.mark.parametrize(
    ("kind", "name", "variables", "rows"),
    [
        ("p1", "dual", 14 * 3, 2 + 14 * 4),
        ("p2", "dual", 14 * 3, 2 + 14),
        ("pinf", "dual", 14 * 4, 2 + 14),
        ("scalar", "dual", 14 * 2, 1 + 14 * 2),
        ("scsvr", "bounded", 14 * 2 + 1, 0),
        ("scsvr-l2", "unconstrained", 14 + 1, 0),
    ],
)
def test_literal_models_have_the_papers_size(kind, name, variables, rows):
    model = vv.build(SMALL[kind], name, gram="dense")
    assert (model.nvariables(), model.nconstraints()) == (variables, rows)


@pytest.mark.parametrize("solver", ["highs", "cplex", "ipopt", "vvsvr"])
@pytest.mark.parametrize("seed", range(5))
def test_drezets_cubic_is_solved_by_default(solver, seed):
    problem = vv.SCSVRProblem(*datasets.cubic(seed=seed), C=10, D=1e-3, kernel=vv.Polynomial(3))
    result = vv.solve(vv.build(problem), solver)
    assert_optimal(result, truth.optimum(problem))
    assert len(result.support) <= 4


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("p2", {"formulation": "dual_1norm"}, "needs a VVSVRProblem with p = 1.*dual_2norm"),
        ("p1", {"formulation": "dual_pnorm"}, "1 < p < inf"),
        ("scsvr-tube", {"formulation": "bounded"}, "epsilon=0"),
        ("scsvr", {"formulation": "dual"}, "this problem takes 'bounded'"),
        ("p2", {"formulation": "duel"}, "is unknown"),
        ("p2", {"gram": "sparse"}, "gram must be"),
        ("p2", {"ridge": -1}, "ridge must be"),
        ("p2", {"at": [[1.0]]}, "primal"),
        ("p2", {"formulation": "primal", "at": [[1.0, 2.0]]}, "at has 2 columns"),
    ],
)
def test_a_formulation_that_does_not_fit_is_refused(kind, arguments, message):
    with pytest.raises(ValueError, match=message):
        vv.build(SMALL[kind], **arguments)


@pytest.mark.parametrize("name", ["dual", "primal"])
@pytest.mark.parametrize("rows", [20_000, 200_000])
def test_a_huge_model_is_refused_before_it_is_allocated(name, rows):
    random = np.random.default_rng(0)
    problem = vv.VVSVRProblem(random.random((rows, 8)), random.random((rows, 5)))
    tracemalloc.start()
    with pytest.raises(vv.TooLargeError, match=r"vv\.fit"):
        vv.build(problem, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25e6


def without_tube(model, parts):
    parts.declare(model, "C")
    model.Gamma = pyo.Var(model.samples, model.outputs, bounds=(-model.C, model.C))
    linear = sum(parts.y[cell] * model.Gamma[cell] for cell in parts.cells)
    quadratic = parts.kernel_form(model, parts.columns(model.Gamma))
    model.objective = pyo.Objective(expr=linear - quadratic / 2, sense=pyo.maximize)
    model.balance = pyo.Constraint(model.outputs, rule=lambda m, j: sum(m.Gamma[:, j]) == 0)


def test_a_formulation_can_be_added_from_outside(monkeypatch):
    monkeypatch.setattr(registry, "formulations", list(registry.formulations))

    vv.register_formulation("box", without_tube, fits=lambda form: form.loss.epsilon == 0)
    problem = SMALL["p1"].replace(epsilon=0)
    result, expected = vv.solve(vv.build(problem, "box"), "highs"), vv.fit(problem)
    assert_optimal(result, expected.objective)
    close(result.predict(problem.X), expected.predict(problem.X), 1e-6)


@pytest.mark.slow
def test_a_scripts_own_formulation_works_in_compare_and_at_any_size():
    code = f"""
import pyomo.environ as pyo, vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
{inspect.getsource(without_tube)}
vv.register_formulation("box", without_tube, fits=lambda form: form.loss.epsilon == 0)
problem = vv.VVSVRProblem(*datasets.hwang(125), p=1, epsilon=0)
print(vv.solve(vv.build(problem, "box")).status, *vv.compare(problem, ["highs"], ["box"]).status)
"""
    assert python(code) == "optimal optimal\n"


@pytest.mark.parametrize(("kind", "name"), MODELS)
def test_a_formulation_is_of_the_kind_that_it_declares(kind, name):
    declared = registry.find_formulation(SMALL[kind].form, name).kind
    assert Program.of(vv.build(SMALL[kind], name)).kind == declared
