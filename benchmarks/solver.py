"""Time the built-in solver beside LIBSVM, for docs/benchmarks.md.

python benchmarks/solver.py [--data FOLDER] [SECTION ...]
"""

import math
import multiprocessing
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from common import (
    HWANG,
    TARGETS,
    equal_volume,
    header,
    joint,
    load,
    row,
    run_sections,
    standardized,
    timed,
    waves,
)

import vvsvr_pyomo as vv
from vvsvr_pyomo.datasets import hwang

COSTS = (0.1, 1, 10, 100)
# The solver's constants were chosen without these.
HELD_OUT = ("slump", "edm", "atp7d", "jura", "mpg", "protein", "diamonds")
LARGE = ("california", "kin40k", "protein", "diamonds")


def libsvm(X, Y, **parameters):
    """Plain threads, since joblib would add 10 ms to a small job."""
    from sklearn.svm import SVR

    def fit(y):
        return SVR(cache_size=2000, **parameters).fit(X, y)

    if Y.shape[1] == 1:
        return [fit(Y[:, 0])]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(fit, Y.T))


def job(X, Y, C=10, rows=None):
    chosen = np.random.default_rng(0).permutation(len(X))[:rows] if rows and len(X) > rows else ...
    data = {"X": standardized(X[chosen]), "Y": standardized(Y[chosen])}
    return data | {"gamma": 1 / X.shape[1], "C": C, "epsilon": 0.1}


def real_sets(folder, names=TARGETS):
    return ((name, data) for name in names if (data := load(folder, name)))


def grid(folder):
    header("Times as fast as LIBSVM; * where it takes 0.1 s", "data", "rows", "outputs", *COSTS)
    ratios = {}
    libsvm(*hwang(50))  # so that no job pays for the import
    for name, data in sorted(real_sets(folder), key=lambda one: len(one[1][0])):
        cells, half = [], "held out" if name in HELD_OUT else "tuned on"
        for C in COSTS:
            given = job(*data, C, rows=3000)
            theirs, ours = timed(partial(libsvm, **given), partial(joint, **given), budget=1)[0]
            cells.append(f"{theirs / ours:.2g}" + "*" * (theirs >= 0.1))
            for part in (half, "all"):
                ratios.setdefault((theirs >= 0.1, part), []).append(theirs / ours)
        row(name + " (held out)" * (name in HELD_OUT), *given["Y"].shape, *cells)
    header("In sum", "LIBSVM takes", "sets", "jobs", "geometric mean", "worst")
    for (is_long, part), own in sorted(ratios.items()):
        row("longer" if is_long else "under 0.1 s", part, len(own), geometric_mean(own), min(own))


def time_and_memory(given):
    (seconds,), (result,) = timed(partial(joint, **given), budget=1e-9)
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return seconds, len(result.support), round(peak / 1e3)


def large(folder):
    header("Whole sets", "data", "rows", "support", "LIBSVM, s", "fit, s", "times as fast", "MB")
    for name, data in (*real_sets(folder, LARGE), ("noisy, 3 outputs", waves(30_000))):
        given = job(*data)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            ours, support, megabytes = fresh.submit(time_and_memory, given).result()
        (theirs,), _ = timed(partial(libsvm, **given), budget=1e-9)
        row(name, f"{len(data[0]):,}", f"{support:,}", theirs, ours, theirs / ours, megabytes)


def norms(folder):
    columns = ("support", "LIBSVM, s", "p = 2, s", "times as fast", "p = 1", "p = inf", "p = 3")
    header("Hwang's five functions", "rows", "noise", *columns)
    for rows, noise in ((2000, 0), (13_600, 0), (100_000, 0), (2000, 0.25), (20_000, 0.25)):
        data = hwang(rows, noise)
        jobs = [partial(joint, *data, p=p, **HWANG) for p in (2, 1, math.inf, 3)]
        (theirs, ours, *others), answers = timed(partial(libsvm, *data, **HWANG), *jobs)
        relative = (f"{other / ours:.1f}" for other in others)
        row(f"{rows:,}", noise, len(answers[1].support), theirs, ours, theirs / ours, *relative)


def along_path(warm, X, Y, gamma, epsilon, **_):
    radius, result = equal_volume(epsilon, Y.shape[1], 2), None
    for C in np.geomspace(0.1, 100, 30):
        problem = vv.VVSVRProblem(X, Y, C=C, epsilon=radius, kernel=vv.RBF(gamma))
        result = vv.fit(problem, start=result if warm else None, progress=False)
        assert result.status == "optimal"


def path(folder):
    header("30 values of C", "data", "cold, s", "with start=, s", "times as fast")
    cases = [("Hwang, 2,000 rows", dict(zip("XY", hwang(2000))) | HWANG)]
    names = ("mpg", "enb", "california", "protein", "diamonds")
    cases += [(name, job(*data, rows=3000)) for name, data in real_sets(folder, names)]
    for name, given in cases:
        cold, warm = timed(*(partial(along_path, warm, **given) for warm in (False, True)))[0]
        row(name, cold, warm, cold / warm)


def command(folder):
    header("From a shell, on mpg", "command", "s")
    script = (
        "import sys, pandas; from sklearn.svm import SVR; table = pandas.read_csv(sys.argv[1]); "
        "SVR().fit(table.iloc[:, :-1], table.iloc[:, -1])"
    )
    for table in Path(folder).glob("mpg.csv") if folder else ():
        with tempfile.TemporaryDirectory() as scratch:
            fit = ["-m", "vvsvr_pyomo", "fit", table, "--targets=mpg", f"--out={scratch}/m.json"]
            lines = {
                "a script with pandas and `SVR()`": ["-c", script, table],
                "`vvsvr fit`, which tunes and cross-validates": fit,
                "the same, with its parameters given": [*fit, "-C1", "--epsilon=.1", "--gamma=.2"],
            }
            jobs = [partial(subprocess.check_output, [sys.executable, *x]) for x in lines.values()]
            for name, seconds in zip(lines, timed(*jobs, budget=6)[0]):
                row(name, seconds)


if __name__ == "__main__":
    run_sections(__doc__, (grid, large, norms, path, command))
