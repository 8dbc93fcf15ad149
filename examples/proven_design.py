"""From a table of trials to a proven best design, with listed values and a safety margin.

Then the Pareto front of cost and strength. It needs pip alone.
"""

import numpy as np
import pandas as pd
import pyomo.environ as pyo

import vvsvr_pyomo as vv

# In place of pd.read_excel: simulated trials of a moulded part.
rng = np.random.default_rng(0)
trials = pd.DataFrame(
    rng.uniform([1, 180, 0], [4, 260, 30], (200, 3)), columns=["wall", "heat", "fibre"]
)
cure = np.exp(-(((trials.heat - 215 - trials.fibre / 2) / 30) ** 2))
trials["strength"] = 20 * np.sqrt(trials.wall) * cure * (1 + trials.fibre / 50) + rng.normal(
    size=200
)

problem = vv.tune(vv.VVSVRProblem(trials.iloc[:, :3], trials[["strength"]], standardize=True))
predictor = vv.fit(problem).predictor
(margin,) = vv.cross_validate(problem).margin(0.9)

WALLS = [1.5, 2.0, 2.5, 3.0, 3.5]
model = pyo.ConcreteModel()
model.x = x = pyo.Var(["wall", "heat", "fibre"])
model.svr = vv.embed(predictor, x)
model.uses = pyo.Var(WALLS, domain=pyo.Binary)
model.one_wall = pyo.Constraint(expr=sum(model.uses.values()) == 1)
model.listed = pyo.Constraint(expr=x["wall"] == sum(wall * model.uses[wall] for wall in WALLS))
model.needed = pyo.Param(mutable=True, initialize=0)
model.safe = pyo.Constraint(expr=model.svr.outputs["strength"] - margin >= model.needed)
model.cost = pyo.Objective(expr=2 * x["wall"] + 0.01 * x["heat"] + 0.1 * x["fibre"])

print(f"90% margin: {margin:.1f}")
for model.needed.value in (20, 30, 40, 50, 70):
    outcome = vv.optimize(model)
    line = f"strength {model.needed.value}: {outcome.status}"
    if outcome.objective is not None:
        design = ", ".join(f"{name} {x[name].value:.1f}" for name in x)
        line += f", cost {outcome.objective:.2f} at {design}"
        line += " (far from the data)" if model.svr.report().far_from_data else ""
    print(line)
