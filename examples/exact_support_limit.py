"""The best SCSVR with at most four support vectors, by binaries, beside the greedy choice.

It needs a solver for MIQPs: Gurobi, CPLEX, Xpress or SCIP.
"""

import pyomo.environ as pyo

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

LIMIT = 4
problem = vv.SCSVRProblem(*datasets.sinc(rows=25), C=10, D=0.5, kernel=vv.RBF(1))
greedy = vv.fit(problem, max_support=LIMIT)

# No better fit can have D |beta_i| above the greedy objective, so this bound cuts nothing off.
big_m = greedy.objective / problem.D
model = vv.build(problem)
model.used = pyo.Var(model.samples, domain=pyo.Binary)
model.switch = pyo.Constraint(
    model.samples, rule=lambda m, i: m.alpha[i] + m.alpha_star[i] <= big_m * m.used[i]
)
model.limit = pyo.Constraint(expr=sum(model.used.values()) <= LIMIT)

for result in (greedy, vv.solve(model)):
    print(f"{result.status:<10} {result.solver:<7} {result.objective:.4f}, rows {result.support}")
