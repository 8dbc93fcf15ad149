"""Brudnak's second example: one joint fit needs fewer support vectors than five separate ones.

The paper's sample of Hwang's functions is not at hand, so this draws new ones. Name a solver to
use it in place of the built-in one, as in `python brudnak_example_2.py ipopt`.
"""

import sys

import numpy as np

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots

solver = sys.argv[1] if len(sys.argv) > 1 else None
shared = {"C": 100, "kernel": vv.RBF(gamma=8)}

print("sample  support vectors: joint, aggregated   mean MSE: joint, aggregated")
print("paper                       55          92            0.0320      0.0443")
for seed in range(5):
    X, Y = datasets.hwang(13_600, seed=seed)
    # The cube of half-width 0.3485 has the volume of the ball of radius 0.5.
    joint = vv.fit(vv.VVSVRProblem(X[:2000], Y[:2000], p=2, epsilon=0.5, **shared), solver)
    separate = vv.fit(vv.AggregatedSVRProblem(X[:2000], Y[:2000], epsilon=0.3485, **shared), solver)
    errors = [np.mean((fit.predict(X[2000:]) - Y[2000:]) ** 2) for fit in (joint, separate)]
    counts = f"{len(joint.support):22} {len(separate.support):11}"
    print(f"{seed:<7} {counts} {errors[0]:17.4f} {errors[1]:11.4f}")
plots.support_map(joint, separate).savefig("example_2_support.png")
