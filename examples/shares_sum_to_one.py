"""Three shares of a mixture that sum to one at every input, seen or not."""

import numpy as np
import pyomo.environ as pyo

import vvsvr_pyomo as vv

random = np.random.default_rng(0)
x = np.linspace(0, 5, 40)
first, last = np.exp(-x), (1 - np.exp(-x)) ** 2
shares = np.column_stack([first, 1 - first - last, last]) + random.normal(0, 0.03, (40, 3))
problem = vv.VVSVRProblem(x, shares, p=1, C=5, epsilon=0.05, kernel=vv.RBF(0.5))

# The outputs sum to (sum of W's rows) phi(x) + sum of b: make the first zero, the second one.
model = vv.build(problem, "primal")
model.flat = pyo.Constraint(model.features, rule=lambda m, k: sum(m.W[:, k]) == 0)
model.whole = pyo.Constraint(expr=sum(model.b.values()) == 1)

anywhere = np.linspace(-5, 10, 301)
for name, result in {"free": vv.fit(problem), "constrained": vv.solve(model)}.items():
    miss = np.abs(result.predict(anywhere).sum(axis=1) - 1).max()
    print(f"{name:<12} sums miss 1 by up to {miss:.0e}")
