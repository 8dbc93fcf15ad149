import os
from contextlib import suppress

import pyomo.environ as pyo
import pytest
from support import EXAMPLE_1, ROOT, SMALL, assert_optimal, python, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.modeling.solvers.facts import facts_for

OLD_IPOPT = ROOT / ".ipopt-3.13" / "bin"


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
@pytest.mark.slow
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
@pytest.mark.slow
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


def new_objects():
    from pyomo.contrib import appsi
    from pyomo.contrib.solver.common.factory import SolverFactory

    names = ("highs", "ipopt", "gurobi_persistent", "scip_direct", "xpress_direct")
    objects = [(name.split("_")[0], SolverFactory(name)) for name in names]
    return [*objects, ("ipopt", appsi.solvers.Ipopt()), ("gurobi", appsi.solvers.Gurobi())]


@pytest.mark.parametrize(
    ("solver", "instance"), new_objects(), ids=lambda x: x if isinstance(x, str) else ""
)
def test_objects_of_the_newer_generations(solver, instance):
    before = instance.config.value()
    for kind in ("p1", "pinf"):
        result = vv.solve(vv.build(SMALL[kind]), instance)
        assert_optimal(result, vv.fit(SMALL[kind]).objective)
    assert result.solver == solver and instance.config.value() == before


@pytest.mark.needs("ipopt")
def test_their_own_options_and_limits_count():
    objects = [instance for name, instance in new_objects() if name == "ipopt"]
    objects[0].config.solver_options["max_iter"] = objects[1].ipopt_options["max_iter"] = 1
    highs = new_objects()[0][1]
    highs.config.time_limit = 1e-9
    for instance in (*objects, highs):
        with unwarned(), suppress(vv.SolverError):
            assert vv.solve(vv.build(datasets.example_1(1)), instance).status != "optimal"


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("given", ["asl:ipopt", "multistart"])
def test_a_solver_behind_another_interface(given):
    for solver in (given, pyo.SolverFactory(given)):
        assert_optimal(vv.solve(vv.build(SMALL["p1"]), solver), vv.fit(SMALL["p1"]).objective)


def test_abilities_go_by_the_exact_interface():
    for name in ("appsi_highs", "gurobi_direct_v2"):
        with pytest.raises(vv.UnsupportedModelError, match="quadratic objective"):
            vv.solve(vv.build(SMALL["p1"]), name)
    assert "NLP" in facts_for("gurobi_direct_minlp").takes
    assert facts_for("scipy.root").options == facts_for("gams:ipopt").options == {}


@pytest.mark.parametrize(
    "solver", ["highs", "clarabel", "ipopt", "pounce", "gurobi", "cplex", "xpress", "scip", "vvsvr"]
)
def test_no_option_is_dropped(solver):
    for call, subject in ((vv.solve, vv.build(SMALL["p1"])), (vv.fit, SMALL["p1"])):
        with pytest.raises(vv.VVSVRError, match="no_such_option"):
            call(subject, solver, options={"no_such_option": 1})


def test_an_option_of_the_wrong_type_is_named():
    with pytest.raises(vv.InputError, match=r"time_limit.*soon"):
        vv.solve(vv.build(SMALL["p1"]), "highs", options={"time_limit": "soon"})


@pytest.mark.needs("ipopt")
def test_the_error_gives_the_solvers_own_reason():
    with pytest.raises(vv.SolverError, match=r"odd.*OPTION_INVALID"):
        vv.solve(vv.build(SMALL["p1"]), "ipopt", options={"mu_strategy": "odd"})


@pytest.mark.skipif(not OLD_IPOPT.exists(), reason="Ipopt 3.13 is not installed")
def test_ipopt_before_its_wall_clock_option(monkeypatch):
    monkeypatch.setenv("PATH", f"{OLD_IPOPT}{os.pathsep}{os.environ['PATH']}")
    result = vv.solve(vv.build(SMALL["p3"]), "ipopt", time_limit=30)
    assert pyo.SolverFactory("ipopt").version()[:2] == (3, 13)
    assert_optimal(result, vv.fit(SMALL["p3"]).objective)
