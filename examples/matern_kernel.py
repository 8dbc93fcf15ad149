"""A kernel of your own is one class: `matrix` to fit it, and `expression` to embed it."""

from dataclasses import dataclass

import numpy as np
import pyomo.environ as pyo
from scipy.spatial.distance import cdist

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets


@dataclass(frozen=True)
class Matern52(vv.Kernel):
    """k = (1 + r + r^2 / 3) exp(-r), where r = sqrt(5) |x - z| / length."""

    length: float
    semidefinite = True

    def matrix(self, points, centers):
        r = np.sqrt(5) * cdist(points, centers) / self.length
        return (1 + r + r**2 / 3) * np.exp(-r)

    def expression(self, x, center, functions):
        # The tiny constant keeps the root differentiable at the center.
        squared = sum((a - c) ** 2 for a, c in zip(x, center)) + 1e-14
        r = functions.sqrt(5 * squared) / self.length
        return (1 + r + r**2 / 3) * functions.exp(-r)


problem = vv.VVSVRProblem(*datasets.two_curves(), p=1, C=100, kernel=Matern52(2.0))
for result in (vv.solve(vv.build(problem), "highs"), vv.fit(problem)):
    print(f"{result.solver:<6} {result.status} {result.objective:.6f}")

model = pyo.ConcreteModel()
model.x = pyo.Var(initialize=5)
model.svr = vv.embed(result.predictor, model.x)
model.lowest = pyo.Objective(expr=model.svr.outputs[1])
pyo.SolverFactory("ipopt").solve(model)
exact = model.svr.report().embedding_error < 1e-8
print(f"least at x = {model.x.value:.1f}, embedded exactly: {exact}")
