"""A yield curve that may not fall and may not pass 100%, from noisy measurements."""

import numpy as np

import vvsvr_pyomo as vv

random = np.random.default_rng(0)
dose = np.sort(random.uniform(0, 10, 40))
percent = 100 / (1 + np.exp(4 - 1.3 * dose)) + random.normal(0, 6, 40)
problem = vv.VVSVRProblem(dose, percent, C=10, epsilon=0.05, kernel=vv.RBF(2), standardize=True)

grid = np.linspace(0, 10, 41)
model = vv.build(problem, "primal", at=grid)


@model.Constraint(range(len(grid) - 1))
def rising(model, a):
    return model.prediction[a, 0] <= model.prediction[a + 1, 0]


@model.Constraint(model.points)
def a_percentage(model, a):
    return (0, model.prediction[a, 0], 100)


for name, result in {"free": vv.fit(problem), "constrained": vv.solve(model)}.items():
    curve = result.predict(grid)
    fall = max(0, -np.diff(curve).min())
    print(f"{name:<12} from {curve.min():6.2f} to {curve.max():6.2f}, largest fall {fall:.2f}")
