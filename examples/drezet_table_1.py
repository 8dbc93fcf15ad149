"""Drezet and Harrison's table 1, through the explicit models, on five draws of the noise.

The error is the root of the summed squares against the function without noise.
"""

import numpy as np

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

SETTINGS = {
    datasets.cubic: {"C": 10, "kernel": vv.Polynomial(degree=3, gamma=1, coef0=1)},
    datasets.sinc: {"C": 10, "kernel": vv.RBF(gamma=1)},
}
ROWS = [
    # data, problem, its own parameter, formulation, and the paper's support vectors and error
    (datasets.cubic, vv.SquaredSVRProblem, {"epsilon": 0}, "dual", 101, 0.81),
    (datasets.cubic, vv.SquaredSVRProblem, {"epsilon": 1}, "dual", 26, 1.1),
    (datasets.cubic, vv.SCSVRProblem, {"D": 1e-3}, "constrained", 4, 0.81),
    (datasets.cubic, vv.SCSVRProblem, {"D": 1e-3}, "bounded", 3, 0.81),
    (datasets.sinc, vv.SquaredSVRProblem, {"epsilon": 0.1}, "dual", 60, 0.35),
    (datasets.sinc, vv.SCSVRProblem, {"D": 1}, "bounded", 13, 0.341),
]

print("data   method                   support vectors (paper)  error (paper)")
for data, kind, own, formulation, paper_support, paper_error in ROWS:
    problems = [kind(*data(seed=seed), **SETTINGS[data], **own) for seed in range(5)]
    fits = [vv.solve(vv.build(problem, formulation)) for problem in problems]
    X, clean = data(noise=0)
    counts = [len(fit.support) for fit in fits]
    errors = [np.linalg.norm(fit.predict(X) - clean) for fit in fits]
    method = "{}, {} = {}".format(formulation, *next(iter(own.items())))
    support = f"{min(counts)} to {max(counts)} ({paper_support})"
    error = f"{min(errors):.2f} to {max(errors):.2f} ({paper_error})"
    print(f"{data.__name__:<6} {method:<24} {support:<24} {error}")
