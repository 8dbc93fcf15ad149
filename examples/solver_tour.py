"""One model on every solver that takes it; its duals; a new C; and the solver comparison."""

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots

problem = datasets.example_1(p=1)
model = vv.build(problem, "dual")

for solver in ["highs", "ipopt", "gurobi", "cplex", "vvsvr"]:
    try:
        result = vv.solve(model, solver)
    except vv.SolverError as error:  # missing, or past its licence's size
        print(f"{solver:<7} {error}")
    else:
        print(f"{solver:<7} {result.objective:.9f}, gap {result.raw_gap:.0e} before polishing")

result = vv.solve(model, "highs")
print("\nThe multiplier of `balance` is the bias:", result.duals["balance"])
for route, bias in result.bias_estimates.items():
    print(f"  by {route}: {bias}")
print(result.kkt().loc[result.support].head())

model.C = 0.5  # no edit, and no new build
result = vv.solve(model, "highs")
print("\nWith C = 0.5:", result.kkt()["state"].value_counts().to_dict())
print("d objective / d C =", result.reduced_costs["alpha"].clip(0).sum())

table = vv.compare(problem, formulations=["dual"], time_limit=5)
print(table.drop(columns="message").to_string())
plots.solver_comparison(table).savefig("solver_comparison.png")
