"""Timing, data and table printing for the benchmarks."""

import gc
import math
import time
from pathlib import Path

import numpy as np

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
