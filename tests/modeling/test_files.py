import json
import math
import re

import numpy as np
import pyomo.environ as pyo
import pytest
from alone import gurobi_json, solve_file
from support import (
    DATA,
    EXAMPLE_1,
    MODELS,
    SMALL,
    assert_optimal,
    close,
    python,
    small_problems,
    unwarned,
)

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

NAMED = [(solver, suffix) for solver in ("highs", "gurobi", "cplex") for suffix in (".lp", ".mps")]
ROUTES = [*NAMED, ("ipopt", ".nl"), ("xpress", ".lp")]
WEIGHTED = small_problems(sample_weight=np.arange(14) % 4, standardize=True, kernel=vv.RBF(3))


def takes(solver, kind, name):
    if kind == "p3" or name == "dual_pnorm":
        return solver == "ipopt"
    return solver != "highs" or kind not in ("p2", "scsvr-group")


@pytest.mark.parametrize(
    ("solver", "suffix", "kind", "name"),
    [(*route, *model) for route in ROUTES for model in MODELS if takes(route[0], *model)],
)
def test_round_trips(solver, suffix, kind, name, tmp_path):
    problem = WEIGHTED[kind]
    path = vv.export(vv.build(problem, name), tmp_path / f"model{suffix}")
    solution, objective = solve_file(solver, path)
    result, direct = vv.read_solution(path, solution), vv.fit(problem)
    assert objective is None or objective == pytest.approx(direct.objective, rel=1e-5)
    assert_optimal(result, direct.objective)
    assert result.solver == solver
    close(result.predict(problem.X), direct.predict(problem.X), 1e-4)
    if "balance" in result.duals:
        close(result.duals["balance"], direct.bias, 1e-2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solver", "suffix", "p"), [("highs", ".mps", 1), ("ipopt", ".nl", math.inf)]
)
def test_example_1_is_read_back_in_a_new_process(solver, suffix, p, tmp_path):
    path = vv.export(vv.build(datasets.example_1(p)), tmp_path / f"model{suffix}")
    code = "import sys, vvsvr_pyomo as vv; r = vv.read_solution(*sys.argv[1:])"
    code += "; print(r.status, r.objective)"
    status, objective = python(code, path, solve_file(solver, path)[0]).split()
    assert (status, float(objective)) == ("optimal", pytest.approx(EXAMPLE_1[p][0], rel=1e-6))


@pytest.mark.needs("scip")
@pytest.mark.parametrize("suffix", [".lp", ".mps", ".nl"])
@pytest.mark.parametrize(("kind", "name"), [("p1", "dual"), ("p2", "primal"), ("scsvr", "bounded")])
@pytest.mark.slow
def test_scip_reads_every_format(kind, name, suffix, tmp_path):
    path = vv.export(vv.build(SMALL[kind], name), tmp_path / f"model{suffix}")
    solution, objective = solve_file("scip", path)
    assert objective == pytest.approx(vv.fit(SMALL[kind]).objective, rel=1e-4)
    assert_optimal(vv.read_solution(path, solution), vv.fit(SMALL[kind]).objective)


@pytest.mark.parametrize(("solver", "suffix"), ROUTES)
def test_an_edited_primal_round_trips(solver, suffix, tmp_path):
    grid = np.linspace(0, 10, 5)
    model = vv.build(SMALL["p1"], "primal", at=grid)
    model.b[0].fix(0.5)
    model.e = pyo.Var(bounds=(0, None))
    model.naïve = pyo.Var(["a b", "a_b"], bounds=(0.1, 1))
    model.band = pyo.Constraint(
        model.points, rule=lambda m, a: (-0.2, m.prediction[a, 1] - m.e, 0.3)
    )
    model.objective.expr += 2 * model.e + sum(model.naïve.values()) + 7
    path = vv.export(model, tmp_path / f"with spaces é{suffix}")
    with unwarned():
        result = vv.read_solution(path, solve_file(solver, path)[0])
    direct = vv.solve(model, "highs")
    assert result.edited and result.bias[0] == 0.5
    assert result.status == ("feasible" if solver == "gurobi" else "optimal")  # it writes no duals
    assert result.objective == pytest.approx(direct.objective, rel=1e-6)
    close(result.predict(grid), direct.predict(grid), 1e-3)


@pytest.mark.needs("gurobi")
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_binaries_round_trip(suffix, tmp_path):
    model = vv.build(SMALL["scsvr"])
    model.used = pyo.Var(model.samples, domain=pyo.Binary)
    model.on = pyo.Constraint(
        model.samples, rule=lambda m, i: m.alpha[i] + m.alpha_star[i] <= 10 * m.used[i]
    )
    model.budget = pyo.Constraint(expr=sum(model.used.values()) <= 3)
    path = vv.export(model, tmp_path / f"model{suffix}")
    with pytest.warns(vv.AccuracyWarning, match="feasible"):
        result = vv.read_solution(path, solve_file("gurobi", path)[0])
    assert result.objective == pytest.approx(vv.solve(model, "gurobi").objective, rel=1e-6)
    assert len(result.support) == 3


@pytest.mark.parametrize(("solver", "suffix"), ROUTES)
@pytest.mark.parametrize(("kind", "name"), [("p1", "dual"), ("p1", "primal"), ("scsvr", "bounded")])
def test_a_solution_of_another_model_is_refused(kind, name, solver, suffix, tmp_path):
    problem = SMALL[kind]
    solution, _ = solve_file(solver, vv.export(vv.build(problem, name), tmp_path / f"a{suffix}"))
    for other in (problem.replace(C=3.001), problem.replace(Y=problem.Y[::-1]), SMALL["pinf"]):
        path = vv.export(
            vv.build(other, name if type(other) is type(problem) else None), tmp_path / f"b{suffix}"
        )
        with pytest.raises(vv.FileFormatError, match="another model"):
            vv.read_solution(path, solution)


@pytest.mark.parametrize(("solver", "suffix"), [*ROUTES[::2], ROUTES[-1]])
def test_a_truncated_solution_is_refused(solver, suffix, tmp_path):
    path = vv.export(vv.build(SMALL["p1"]), tmp_path / f"model{suffix}")
    solution, _ = solve_file(solver, path)
    text = solution.read_text().rstrip()
    ends_of_lines = [place + 1 for place, letter in enumerate(text) if letter == "\n"]
    for cut in [*range(0, len(text), 37), *ends_of_lines]:
        if text[cut:].startswith("suffix"):
            continue  # AMPL's suffix tables are optional, so this is a whole file
        solution.write_text(text[:cut])
        with pytest.raises(vv.FileFormatError):
            vv.read_solution(path, solution)


def test_files_have_readable_names_and_a_versioned_companion(tmp_path):
    vv.export(vv.build(SMALL["p1"]), tmp_path / "dual.lp")
    vv.export(vv.build(SMALL["p1"]), tmp_path / "dual.nl")
    assert "c_e_balance(1)_" in (tmp_path / "dual.lp").read_text()
    assert "Gamma(13_1)" in (tmp_path / "dual.col").read_text().split()
    assert json.loads((tmp_path / "dual.lp.json").read_text())["version"] == 3
    assert len(list(tmp_path.iterdir())) == 6


def test_an_export_of_format_version_1_still_opens():
    result = vv.read_solution(DATA / "export-v1.lp", DATA / "export-v1.sol")
    assert_optimal(result, vv.fit(SMALL["p1"]).objective)


def test_a_callable_kernel_is_given_again_on_reading(tmp_path):
    problem = SMALL["p1"].replace(kernel=lambda A, B: A @ B.T)
    path = vv.export(vv.build(problem), tmp_path / "model.lp")
    solution, _ = solve_file("highs", path)
    with pytest.raises(vv.FileFormatError, match="kernel="):
        vv.read_solution(path, solution)
    assert_optimal(
        vv.read_solution(path, solution, kernel=problem.kernel), vv.fit(problem).objective
    )


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("p3", "model.lp", r"\.nl"),
        ("p1", "model.txt", "must end in"),
        ("p1", "no/model.lp", "folder"),
    ],
)
def test_a_refused_export_leaves_nothing(kind, name, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        vv.export(vv.build(SMALL[kind]), tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("precomputed", [False, True])
def test_a_companion_leaves_out_the_rows_of_weight_zero(precomputed, tmp_path):
    problem = SMALL["p1"].replace(sample_weight=np.arange(14) != 5)
    if precomputed:
        problem = problem.replace(X=problem.kernel(problem.X, problem.X), kernel=vv.Precomputed())
    path = vv.export(vv.build(problem), tmp_path / "a.lp")
    text = (tmp_path / "a.lp.json").read_text()
    assert repr(float(problem.Y[5, 0])) not in text and repr(float(problem.Y[4, 0])) in text
    result, direct = vv.read_solution(path, solve_file("highs", path)[0]), vv.fit(problem)
    close(result.coef, direct.coef, 1e-6)
    close(result.predict(problem.X), direct.predict(problem.X), 1e-6)


@pytest.mark.parametrize("name", ["export-v1-edited", "export-v2"])
def test_stored_exports_of_edited_models_open(name):
    result = vv.read_solution(DATA / f"{name}.lp", DATA / f"{name}.sol")
    assert (result.status, result.edited) == ("optimal", True)
    assert result.predict([0.0]) == pytest.approx(0.5, abs=1e-6)


def test_a_stored_export_with_shape_constraints_opens():
    result = vv.read_solution(DATA / "export-v3.lp", DATA / "export-v3.sol")
    assert result.status == "optimal" and result.shape["status"].tolist() == ["proven"] * 2
    assert result.predict([0.0])[0] == pytest.approx(0.5, abs=0.01)


@pytest.mark.needs("gurobi")
def test_gurobis_json_says_how_the_search_ended(tmp_path):
    model = vv.build(
        vv.SCSVRProblem(*datasets.sinc(30), C=10, D=0.5, kernel=vv.RBF(1)), gram="dense"
    )
    path = vv.export(model, tmp_path / "plain.lp")
    assert vv.read_solution(path, gurobi_json(path, JSONSolDetail=1)).reduced_costs
    model.used = pyo.Var(model.samples, domain=pyo.Binary)
    model.on = pyo.Constraint(
        model.samples, rule=lambda m, i: m.alpha[i] + m.alpha_star[i] <= 10 * m.used[i]
    )
    model.budget = pyo.Constraint(expr=sum(model.used.values()) <= 3)
    path = vv.export(model, tmp_path / "budget.lp")
    assert vv.read_solution(path, gurobi_json(path, MIPGap=1e-7)).status == "optimal"
    with unwarned():
        assert vv.read_solution(path, gurobi_json(path, SolutionLimit=1)).status == "inaccurate"


@pytest.mark.parametrize(
    "text",
    [
        "Optimal - objective value 3.0\n 0 x 1 0\n",
        "Problem:    a\nRows:       7\nStatus:     OPTIMAL\n",
        "Columns\n    Index Status        Lower\n",
        ' 1,"c_e_balance(0)_ ","E","EQ",0,0\n',
        "\x06\0\0\0binary\x06\0\0\0",
    ],
)
def test_a_format_that_is_not_read_is_called_unsupported(text, tmp_path):
    (tmp_path / "a.sol").write_text(text)
    with pytest.raises(vv.FileFormatError, match="unsupported") as raised:
        vv.read_solution(DATA / "export-v1.lp", tmp_path / "a.sol")
    assert "damaged" not in str(raised.value)


def quadratic_terms(path):
    """Of an .lp file's objective, by pair of variables. Names lose their marks."""
    text = path.read_text().split("s.t.")[0]
    terms = {}
    for line in text.partition("+ [\n")[2].partition("]")[0].splitlines():
        names = re.findall(r"(?:x_)?(\w+\([\d_]+\))", line)
        assert terms.setdefault(frozenset(names), line) is line
    return {pair: float(line.split()[0]) for pair, line in terms.items()}


@pytest.mark.parametrize(
    ("kind", "name"), [one for one in MODELS if one[0] != "p3" and one[1] != "dual_pnorm"]
)
def test_an_lp_file_has_the_quadratic_terms_that_pyomo_writes(kind, name, tmp_path):
    model = vv.build(WEIGHTED[kind], name, gram="dense")
    objective = model.objective.expr
    ours = quadratic_terms(vv.export(model, tmp_path / "ours.lp"))
    assert model.objective.expr is objective
    model.write(str(tmp_path / "plain.lp"), io_options={"symbolic_solver_labels": True})
    assert ours == pytest.approx(quadratic_terms(tmp_path / "plain.lp"), rel=1e-14)
    assert ours


USERS_FORMULATION = """
import sys, pyomo.environ as pyo, vvsvr_pyomo as vv

def by_rows(model, parts):
    parts.declare(model, "C")
    model.Gamma = G = pyo.Var(model.samples, model.outputs, bounds=(-1, 1))
    cost = sum(G[i, 0] * (2 * G[i, 0] + G[i + 1, 0] - 1.5) for i in range(2))
    model.objective = pyo.Objective(expr=cost)
    model.balance = pyo.Constraint(expr=sum(G.values()) == 0)

vv.register_formulation("by_rows", by_rows)
print(vv.export(vv.build(vv.VVSVRProblem([0, 1, 2], [0, 1, 0]), "by_rows"), sys.argv[1]))
"""


def test_a_users_formulation_may_write_its_quadratic_terms_in_any_way(tmp_path):
    python(USERS_FORMULATION, tmp_path / "own.lp")
    assert sorted(quadratic_terms(tmp_path / "own.lp").values()) == [2, 2, 4, 4]
