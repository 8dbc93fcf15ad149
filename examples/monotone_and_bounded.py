"""A yield curve that may not fall and may not pass 100%, from noisy measurements."""

import numpy as np
import pandas as pd

import vvsvr_pyomo as vv

random = np.random.default_rng(0)
data = pd.DataFrame({"dose": random.uniform(0, 10, 40)})
data["yield"] = 100 / (1 + np.exp(4 - 1.3 * data["dose"])) + random.normal(0, 6, 40)
known, region = [vv.Increasing("dose"), vv.Bounded(0, 100)], {"dose": (0, 10)}
problem = vv.VVSVRProblem(
    data[["dose"]], data["yield"], C=10, epsilon=0.05, kernel=vv.RBF(2), standardize=True
)

print("The free fit:")
print(vv.fit(problem).predictor.check(known, region)[["constraint", "status", "found", "point"]])

result = vv.fit(problem.replace(constraints=known, region=region))
print(f"\nWith the constraints it is {result.status}:")
print(result.shape[["constraint", "status", "worst", "margin", "price"]])

model = vv.build(result.problem, "primal")
again = vv.solve(model, "clarabel")
print(f"\nAs a Pyomo model with {len(model.shape)} rows for the shape: {again.status}")
