"""`tune` and `fit` beside a Gaussian process: the tables of docs/tuning.md.

python benchmarks/accuracy.py [--data FOLDER] [PART_OF_A_NAME ...]
"""

import argparse
import time
import warnings

import functions as fn
import numpy as np
from common import header, load, row, standardized
from sklearn.datasets import load_diabetes
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.metrics import r2_score

import vvsvr_pyomo as vv

# (function, rows, inputs, noise), or the name of a table. The rule was chosen on the first half.
CHOSEN_ON = {
    "slump": "slump",
    "enb": "enb",
    "mpg": "mpg",
    "Friedman, noisy, 5 idle": (fn.friedman, 400, 10, 0.1),
    "borehole": (fn.borehole, 200, 8, 0),
    "Hartmann 6": (fn.hartmann6, 500, 6, 0),
    "Ishigami, 5 idle": (fn.ishigami, 300, 8, 0),
    "peaks, noisy": (fn.peaks, 300, 2, 0.1),
}
HELD_OUT = {
    "jura": "jura",
    "edm": "edm",
    "wq": "wq",
    "diabetes": "diabetes",
    "Friedman": (fn.friedman, 200, 5, 0),
    "borehole, noisy, 7 idle": (fn.borehole, 300, 15, 0.05),
    "Hartmann 3, noisy, 3 idle": (fn.hartmann3, 400, 6, 0.1),
    "piston": (fn.piston, 300, 7, 0),
}
FLOOR = 1e-4


def splits(source, folder, count=None):
    """(X, Y, new X, new Y), standardised: a quarter of a table, or 2,000 rows, are new."""
    if isinstance(source, tuple):
        function, rows, inputs, noise = source
        tables = [
            (fn.sample(function, rows + 2000, inputs, noise, seed), 2000)
            for seed in range(count or 2)
        ]
    else:
        data = load_diabetes(return_X_y=True) if source == "diabetes" else load(folder, source)
        if data is None:
            return
        rows = len(data[0])
        tables = [(data, rows // 4)] * (count or (1 if rows > 1000 else 2 if rows > 300 else 5))
    for seed, ((X, Y), new) in enumerate(tables):
        test, train = np.split(np.random.default_rng(seed).permutation(len(X)), [new])
        yield [
            standardized(A[part], A[train])
            for part in (train, test)
            for A in (X, Y.reshape(len(Y), -1))
        ]


def gaussian_process(X, Y, new):
    kernel = kernels.ConstantKernel() * kernels.RBF(np.full(X.shape[1], X.shape[1] ** 0.5))
    with warnings.catch_warnings(action="ignore"):
        fits = [
            GaussianProcessRegressor(kernel + kernels.WhiteKernel(0.1, (1e-10, 10))).fit(X, y)
            for y in Y.T
        ]
    return np.column_stack([fit.predict(new) for fit in fits])


def ours(X, Y, new):
    result = vv.fit(vv.tune(vv.VVSVRProblem(X, Y)), progress=False)
    assert result.status == "optimal"
    return result.predict(new)


def measured(method, source, folder):
    """The mean of 1 - R2, and of the seconds, over the splits."""
    found = []
    for X, Y, new, truth in splits(source, folder):
        started = time.perf_counter()
        found.append((1 - r2_score(truth, method(X, Y, new)), time.perf_counter() - started))
    return np.mean(found, axis=0) if found else None


def coverage(source, folder):
    shares = []
    for X, Y, new, truth in splits(source, folder, count=20 if isinstance(source, str) else 5):
        problem = vv.tune(vv.VVSVRProblem(X, Y))
        margin = np.asarray(vv.cross_validate(problem).margin(0.9))
        shares.append((np.abs(vv.fit(problem).predict(new) - truth) <= margin).mean())
    return np.mean(shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--data", help="a folder with the tables, as .csv")
    parser.add_argument("--coverage", action="store_true", help="of the 90%% margin, instead")
    arguments = parser.parse_args()
    for title, problems in (("Chosen on", CHOSEN_ON), ("Held out", HELD_OUT)):
        named = {
            name: one
            for name, one in problems.items()
            if any(part in name for part in arguments.names)
        }
        if arguments.coverage:
            header(title, "problem", "new rows within the margin")
            for name, source in named.items():
                row(name, f"{coverage(source, arguments.data):.1%}")
            continue
        header(title, "problem", "peer's 1 - R2", "ours", "ratio", "times as fast")
        ratios = []
        for name, source in named.items():
            if (own := measured(ours, source, arguments.data)) is not None:
                peer = measured(gaussian_process, source, arguments.data)
                ratios.append([max(own[0], FLOOR) / max(peer[0], FLOOR), peer[1] / own[1]])
                row(name, peer[0], own[0], *ratios[-1])
        if ratios:
            row("geometric mean", "", "", *np.exp(np.log(ratios).mean(axis=0)))
