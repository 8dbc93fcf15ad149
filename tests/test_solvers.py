import os

import pyomo.environ as pyo
import pytest
from support import EXAMPLE_1, SMALL, assert_optimal, python, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets


@pytest.mark.parametrize(
    ("solver", "interface"),
    [
        ("highs", "highs"),
        ("ipopt", "ipopt"),
        ("ipopt", "ipopt_v2"),
        ("ipopt", "appsi_ipopt"),
        ("gurobi", "gurobi"),
        ("gurobi", "gurobi_persistent"),
        ("gurobi", "gurobi_persistent_v2"),
        ("cplex", "cplex_persistent"),
    ],
)
def test_any_interface_works_by_name_or_as_a_reused_object(solver, interface):
    instance = pyo.SolverFactory(interface)
    before = dict(instance.options.items())
    for given, kind in ((instance, "p1"), (instance, "pinf"), (interface, "p1")):
        assert_optimal(vv.solve(vv.build(SMALL[kind]), given), vv.fit(SMALL[kind]).objective)
    assert dict(instance.options.items()) == before


@pytest.mark.needs("ipopt")
def test_a_solver_objects_own_options_win():
    instance = pyo.SolverFactory("ipopt", options={"max_iter": 2})
    with pytest.warns(vv.AccuracyWarning):
        assert vv.solve(vv.build(SMALL["p1"]), instance).status == "inaccurate"


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ("no_such", vv.SolverUnavailableError, "unknown to Pyomo.*highs"),
        ("glpk_missing_direct", vv.SolverUnavailableError, "vvsvr"),
        (3, vv.InputError, "solver must be"),
    ],
)
def test_a_missing_solver_names_what_would_work(given, error, message, capfd):
    with pytest.raises(error, match=message):
        vv.solve(vv.build(SMALL["p1"]), given)
    assert capfd.readouterr() == ("", "")


def test_without_ipopt_on_the_path_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(vv.SolverUnavailableError, match="conda-forge"):
        vv.fit(SMALL["p2"], "ipopt")
    assert_optimal(vv.solve(vv.build(datasets.example_1(2))), EXAMPLE_1[2][0])


@pytest.mark.parametrize("solver", ["gurobi", "cplex", "xpress"])
def test_a_licence_limit_is_told_apart(solver):
    problem = vv.VVSVRProblem(*datasets.hwang(250), p=1)
    try:
        result = vv.solve(vv.build(problem), solver)
    except vv.LicenceLimitError as error:
        assert "licence" in str(error) and "highs" in str(error)
    else:  # a full licence
        assert_optimal(result, vv.fit(problem).objective)


@pytest.mark.parametrize("solver", ["ipopt", "highs", "scip"])
def test_a_time_limit_ends_the_solve(solver):
    model = vv.build(vv.VVSVRProblem(*datasets.hwang(100), p=1, C=100, kernel=vv.RBF(8)))
    try:
        with unwarned():
            assert vv.solve(model, solver, time_limit=0.03).status == "time_limit"
    except vv.TimeLimitError as error:
        assert "time_limit" in str(error)


@pytest.mark.parametrize("solver", ["ipopt", "highs", "gurobi", "cplex", "xpress", "scip", "vvsvr"])
def test_nothing_is_printed_unless_asked(solver):
    code = (
        "import sys, vvsvr_pyomo as vv; sys.stderr = sys.stdout; import os; os.dup2(1, 2)\n"
        "problem = vv.VVSVRProblem(range(8), [[x % 3, x % 2] for x in range(8)], p=1)\n"
        "vv.available_solvers()\n"
        "vv.solve(vv.build(problem), sys.argv[1]); vv.fit(problem, sys.argv[1])"
    )
    assert python(code, solver) == ""


@pytest.mark.needs("ipopt")
def test_tee_shows_the_log(capfd):
    vv.solve(vv.build(SMALL["p1"]), "ipopt", tee=True)
    assert "Optimal Solution Found" in capfd.readouterr().out


@pytest.mark.needs("scip")
def test_suffixes_are_left_as_they_were():
    model = vv.build(SMALL["p1"])
    vv.solve(model, "highs")
    assert model.component("dual") is None
    model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    assert vv.solve(model, "scip").status == "optimal"
    result = vv.solve(model, "highs")
    assert model.dual[model.balance[1]] == result.duals["balance"][1]
