"""Choose the cheapest wall that keeps a building's load down, on a model fitted to simulations.

The number of panes stays whole: Ipopt solves once per choice. Its optima are local, so each
choice is tried from several starts. SCIP, if it is installed, proves the optimum of a small model.
"""

import numpy as np
import pandas as pd
import pyomo.environ as pyo

import vvsvr_pyomo as vv

random = np.random.default_rng(0)
runs = pd.DataFrame(
    {
        "insulation": random.uniform(5, 30, 200),
        "windows": random.uniform(0.1, 0.5, 200),
        "panes": random.integers(1, 4, 200),
    }
)
runs["heating"] = 20 + 200 / runs.insulation + 60 * runs.windows / runs.panes
runs["daylight"] = 10 * np.sqrt(runs.windows) * (1.1 - 0.1 * runs.panes)
inputs, targets = runs[["insulation", "windows", "panes"]], runs[["heating", "daylight"]]
problem = vv.SCSVRProblem(inputs, targets, C=100, D=0.1, kernel=vv.RBF(0.15), standardize=True)
predictor = vv.fit(problem, max_support=15).predictor

model = pyo.ConcreteModel()
model.insulation = pyo.Var(bounds=(5, 30))
model.windows = pyo.Var(bounds=(0.1, 0.5))
model.panes = pyo.Var(domain=pyo.Integers, bounds=(1, 3))
model.svr = vv.embed(predictor, {name: model.component(name) for name in inputs})
model.warm = pyo.Constraint(expr=model.svr.outputs["heating"] <= 42)
model.bright = pyo.Constraint(expr=model.svr.outputs["daylight"] >= 5)
model.cost = pyo.Objective(expr=4 * model.insulation + 90 * model.windows * model.panes)


def describe(design):
    choice = ", ".join(f"{name} {design.component(name).value:.3g}" for name in inputs)
    return f"cost {pyo.value(design.cost):.1f} with {choice}"


designs = []
for panes in (1, 2, 3):
    for start in (10, 25):
        design = model.clone()
        design.panes.fix(panes)
        design.insulation.value, design.windows.value = start, 0.3
        results = pyo.SolverFactory("ipopt").solve(design, load_solutions=False)
        if pyo.check_optimal_termination(results):
            design.solutions.load_from(results)
            designs.append(design)
best = min(designs, key=lambda design: pyo.value(design.cost))
print("Ipopt, a local optimum:", describe(best))
print(best.svr.report())

scip = pyo.SolverFactory("scip_direct")
if scip.available(exception_flag=False):
    results = scip.solve(model, timelimit=60, options={"limits/gap": 1e-3, "display/verblevel": 0})
    print(f"SCIP, {results.solver.termination_condition} to 0.1%:", describe(model))
