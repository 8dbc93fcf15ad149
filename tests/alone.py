"""Solve an exported file with a solver alone, and write its solution file."""

import os
import subprocess
import warnings


def solve_file(solver, path):
    """The solution's path, and the objective if the solver's own interface gives it."""
    solution = path.with_suffix(".sol")
    if solver == "ipopt":
        subprocess.run(["ipopt", path, "-AMPL"], check=True, capture_output=True)
        return solution, None
    return solution, globals()[f"_{solver}"](str(path), str(solution))


def _highs(path, solution):
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(path) != highspy.HighsStatus.kError
    highs.setOptionValue("solver", "hipo")
    highs.run()
    highs.writeSolution(solution, 0)
    return highs.getObjectiveValue()


def _gurobi(path, solution):
    import gurobipy

    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.read(path, env) as model:
        model.optimize()
        model.write(solution)
        return model.ObjVal


def _cplex(path, solution):
    import cplex

    with cplex.Cplex() as model:
        for stream in ("log", "results", "warning"):
            getattr(model, f"set_{stream}_stream")(None)
        model.read(path)
        model.solve()
        model.solution.write(solution)
        return model.solution.get_objective_value()


def _scip(path, solution):
    import pyscipopt

    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(path)
    model.setParam("limits/gap", 1e-6)
    # SCIP finds these optima at once, and can take hours to prove them.
    model.setParams({"limits/stallnodes": 100, "limits/time": 30})
    model.optimize()
    model.writeBestSol(solution)
    return model.getObjVal()


def _xpress(path, solution):
    import xpress

    with warnings.catch_warnings(action="ignore"):
        problem = xpress.problem()
    problem.controls.outputlog = 0
    problem.readProb(path)
    problem.optimize()
    problem.writeSlxSol(solution + ".slx", "dr")
    os.replace(solution + ".slx", solution)
    return problem.attributes.objval


def gurobi_json(path, **parameters):
    import gurobipy

    with (
        gurobipy.Env(params={"OutputFlag": 0} | parameters) as env,
        gurobipy.read(str(path), env) as model,
    ):
        model.optimize()
        model.write(str(solution := path.with_name("solution.json")))
    return solution
