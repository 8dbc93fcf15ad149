"""Three ways to few support vectors, and what each costs in error."""

import numpy as np

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots

X, Y = datasets.hwang(1000, noise=0.1)
test_X, test_Y = datasets.hwang(2000, seed=1)
sparse = vv.SCSVRProblem(X, Y, C=100, D=0.1, kernel=vv.RBF(8))
tube = vv.VVSVRProblem(X, Y, C=100, kernel=vv.RBF(8))

series = {
    "max_support": [vv.fit(sparse, max_support=count) for count in (15, 25, 40, 60)],
    "raising D": [vv.fit(sparse.replace(D=D)) for D in (5000, 1500, 300, 30, 3)],
    "raising epsilon": [vv.fit(tube.replace(epsilon=radius)) for radius in (2, 1.3, 0.8, 0.5)],
}
for name, results in series.items():
    errors = {len(fit.support): np.mean((fit.predict(test_X) - test_Y) ** 2) for fit in results}
    print(f"{name:<16}", ", ".join(f"{count}: {error:.3f}" for count, error in errors.items()))
plots.error_against_support(series, test_X, test_Y).savefig("support_budget.png")
