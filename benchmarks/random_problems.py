"""Fit random problems of 200 to 3,000 rows, to find the slowest. For docs/benchmarks.md.

python benchmarks/random_problems.py [FIRST_SEED [COUNT]]
"""

import math
import sys
import time
import warnings
from collections import Counter

import numpy as np
from common import header, row

import vvsvr_pyomo as vv


def data(random):
    """Rounded or skewed inputs at times, and gross outliers in a quarter."""
    rows, inputs = int(200 * 15 ** random.random()), random.choice([1, 2, 3, 5, 8, 20])
    X = random.normal(size=(rows, inputs))
    X = [X, np.round(2 * X) / 2, np.exp(X)][random.choice(3, p=[0.75, 0.15, 0.1])]
    weights = random.normal(size=(inputs, random.choice([1, 1, 2, 3, 6])))
    Y = np.sin(X @ weights * random.choice([1, 2]) / inputs**0.5)
    Y += random.normal(0, random.choice([0, 0.02, 0.2, 0.5]), Y.shape)
    gross = (random.random((rows, 1)) < 0.03) * random.choice([0, 30, 1e3], p=[0.75, 0.125, 0.125])
    return X, Y + gross * random.normal(size=Y.shape)


def problem(random):
    X, Y = data(random)
    per_square = 1 / (X**2).sum(axis=1).mean()
    kernels = [vv.RBF(share * per_square) for share in (0.2, 1, 1, 4)]
    kernels += [vv.Linear(), vv.Polynomial(random.integers(2, 4), per_square)]
    given = {
        "C": 10.0 ** random.choice([-2, -1, 0, 1, 2, 3, 4, 6]),
        "epsilon": random.choice([0, 0.01, 0.1, 0.3]),
        "kernel": random.choice(kernels),
        "sample_weight": random.exponential(size=len(X)) if random.random() < 0.2 else None,
    }
    kind, D = random.integers(7), 10.0 ** random.integers(-1, 2)
    if kind < 3:
        return vv.VVSVRProblem(X, Y, p=random.choice([1, 1.5, 2, 2, 3, math.inf]), **given)
    if kind == 3:
        return vv.AggregatedSVRProblem(X, Y, **given)
    if kind == 4:
        return vv.SquaredSVRProblem(X, Y[:, 0], **given)
    if kind == 5:
        return vv.SCSVRProblem(X, Y, D=D, **given | {"epsilon": 0})
    loss, penalty = random.choice(["squared", "absolute"]), random.choice(["l1", "l1", "l2"])
    return vv.SCSVRProblem(X, Y[:, 0], D=D, loss=str(loss), penalty=str(penalty), **given)


def main(first=0, count=500):
    warnings.simplefilter("ignore", vv.AccuracyWarning)
    runs = []
    for seed in range(first, first + count):
        given, started = problem(np.random.default_rng(seed)), time.perf_counter()
        result = vv.fit(given, time_limit=60, progress=False)
        runs.append((time.perf_counter() - started, seed, result.status, result.gap, given))
    header("The slowest", "s", "seed", "status", "gap", "problem")
    for run in sorted(runs, reverse=True)[:5]:
        row(*run)
    print(f"\nThe median takes {np.median([run[0] for run in runs]):.2g} s.")
    print(
        Counter(
            (status, f"C = {given.C:g}") for *_, status, _, given in runs if status != "optimal"
        )
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
