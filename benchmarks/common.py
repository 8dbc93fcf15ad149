"""Timing, data and table printing for the benchmarks."""

import argparse
import gc
import math
import time
from pathlib import Path

import numpy as np

import vvsvr_pyomo as vv
from vvsvr_pyomo.datasets import hwang

HWANG = {"gamma": 8, "C": 100, "epsilon": 0.3484975}

# Public data sets, each a CSV file with a header and its targets last: how many those are.
TARGETS = {
    "slump": 3,
    "jura": 3,
    "oes10": 16,
    "enb": 2,
    "wq": 14,
    "sarcos_test": 7,
    "scm20d": 16,
    "boston": 1,
    "edm": 2,
    "atp7d": 6,
    **dict.fromkeys(("mpg", "california", "kin40k", "protein", "diamonds"), 1),
}


def timed(*jobs, budget=3.0):
    """The least time of each job, and its last answer.

    Jobs take turns, so that a busy spell of the machine falls on all. Each runs up to 15 times,
    while it is within `budget` seconds.
    """
    times, answers = [[] for _ in jobs], [None] * len(jobs)
    for _ in range(15):
        for place, job in enumerate(jobs):
            if sum(times[place]) < budget:
                gc.collect()  # so that no job pays for the garbage of another
                started = time.perf_counter()
                answers[place] = job()
                times[place].append(time.perf_counter() - started)
    return [min(own) for own in times], answers


def load(folder, name):
    """(X, Y), or None if the folder lacks the file."""
    if folder is None or not (path := next(Path(folder).glob(f"{name}.csv*"), None)):
        return None
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    return table[:, : -TARGETS[name]], table[:, -TARGETS[name] :]


def standardized(values, like=None):
    like = values if like is None else like
    return (values - like.mean(axis=0)) / np.where(like.std(axis=0) > 0, like.std(axis=0), 1)


def equal_volume(half_width, outputs, p):
    """The radius of the p-norm ball that has the volume of a cube of this half-width."""
    return half_width * math.gamma(1 + outputs / p) ** (1 / outputs) / math.gamma(1 + 1 / p)


def header(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def joint(X, Y, gamma, C, epsilon, p=2, solver=None):
    radius = equal_volume(epsilon, Y.shape[1], p)
    return certified(vv.VVSVRProblem(X, Y, p=p, C=C, epsilon=radius, kernel=vv.RBF(gamma)), solver)


def certified(problem, solver=None):
    result = vv.fit(problem, solver, progress=False)
    assert result.status == "optimal", result
    return result


def run_sections(description, sections):
    """The command line of a script whose sections each take the folder of data sets."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(by_name)} (default: all)")
    parser.add_argument("--data", help=f"a folder with any of {', '.join(TARGETS)}, as .csv")
    arguments = parser.parse_args()
    joint(*hwang(100), **HWANG)  # so that no timing includes the imports
    for section in [by_name[name] for name in arguments.sections] or sections:
        section(arguments.data)


def waves(rows, inputs=8, outputs=3):
    """Noisy data of full rank, on which nearly every row is a support vector."""
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, inputs))
    Y = np.sin(X @ random.normal(size=(inputs, outputs)) / math.sqrt(inputs))
    return X, Y + random.normal(0, 0.2, Y.shape)
