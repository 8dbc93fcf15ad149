"""The picture of docs/concepts.md: a fit, its tube and its support vectors."""

import numpy as np
from matplotlib.figure import Figure

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

x, y = datasets.sinc(rows=50, noise=0.1)
problem = vv.VVSVRProblem(x, y, C=1, epsilon=0.12, kernel=vv.RBF(1))
result = vv.fit(problem)
grid, states = np.linspace(-5, 5, 400), result.kkt()["state"]
curve = result.predict(grid)

figure = Figure(figsize=(7.5, 3.6), layout="constrained")
axes = figure.subplots()
axes.fill_between(grid, curve - 0.12, curve + 0.12, alpha=0.2, label="the tube: f ± epsilon")
axes.plot(grid, curve, label="the fitted function f")
for state, style, label in [
    ("inside", "k.", "inside: no effect on f"),
    ("margin", "go", "on its edge: a support vector"),
    ("bounded", "rs", "outside: a support vector that\ncosts C per unit of excess"),
]:
    axes.plot(x[states == state], y[states == state], style, markersize=5, label=label)
axes.set(xlabel="x", ylabel="y")
axes.legend(fontsize="small", loc="upper left")
figure.savefig("tube.png", dpi=100)
print(f"{len(result.support)} of {len(x)} rows are support vectors")
