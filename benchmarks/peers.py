"""Time the library beside its peers, and print the tables of docs/benchmarks.md.

python benchmarks/peers.py [--data FOLDER] [SECTION ...]
"""

import math
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import cvxpy as cp
import joblib
import numpy as np
import pyomo.environ as pyo
from common import (
    HWANG,
    TARGETS,
    certified,
    header,
    joint,
    load,
    row,
    run_sections,
    standardized,
    timed,
)
from scipy.linalg import lapack, solve_triangular
from sklearn.linear_model import LassoLars
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multioutput import MultiOutputRegressor
from sklearn.svm import SVR

import vvsvr_pyomo as vv
from vvsvr_pyomo.datasets import hwang


def libsvm(X, Y, **parameters):
    with joblib.parallel_config(backend="threading"):
        return MultiOutputRegressor(SVR(**parameters), n_jobs=2).fit(X, Y)


def real_set(folder, name, C=10):
    if data := load(folder, name):
        yield (
            name,
            *map(standardized, data),
            {"gamma": 1 / data[0].shape[1], "C": C, "epsilon": 0.1},
        )


def lars(X, y, gamma, C, D):
    """SCSVR as the lasso |R beta - z|^2 + D |beta|_1, where R' R = K + C K H K."""
    K = rbf_kernel(X, gamma=gamma)
    centred = K - K.mean(axis=0)
    R, pivots, rank, _ = lapack.dpstrf(K + C * centred.T @ centred)
    R, order = np.triu(R[:rank]), pivots - 1
    z = solve_triangular(R[:, :rank], (C * centred.T @ y)[order[:rank]], trans="T")
    lasso = LassoLars(alpha=D / 2 / rank, fit_intercept=False, max_iter=100_000, fit_path=False)
    with warnings.catch_warnings(action="ignore"):
        beta = lasso.fit(R[:, np.argsort(order)], z).coef_.ravel()
    return (
        beta @ K @ beta + C * np.sum((y - y.mean() - centred @ beta) ** 2) + D * np.abs(beta).sum()
    )


def scsvr(folder):
    header(
        "SCSVR and LassoLars",
        "data",
        "LassoLars, s",
        "its excess objective",
        "built-in, s",
        "times as fast",
    )
    X, Y = hwang(2000, noise=0.25)
    cases = [("noisy Hwang, 2,000 rows, f4", X, Y[:, 3], 8, 10, 1)]
    if boston := load(folder, "boston"):
        X, Y = ((A - A.min(axis=0)) / np.ptp(A, axis=0) for A in boston)
        cases.append(("Boston", X, Y[:, 0], 0.2, 1000, 1))
    for name, X, y, gamma, C, D in cases:
        problem = partial(vv.SCSVRProblem, X, y, C=C, D=D, kernel=vv.RBF(gamma))
        (theirs, ours), (objective, result) = timed(
            partial(lars, X, y, gamma, C, D), lambda make=problem: certified(make())
        )
        row(name, theirs, f"{objective / result.objective - 1:.0e}", ours, theirs / ours)


def prediction(folder):
    header("Prediction", "data", "scikit-learn, s", "predict, s", "times as fast")
    X, Y = hwang(13_600)
    cases = [("Hwang, 11,600 rows", X[:2000], Y[:2000], HWANG, X[2000:])]
    cases += [(*case, case[1]) for case in real_set(folder, "sarcos_test")]
    for name, X, Y, parameters, new in cases:
        models = libsvm(X, Y, **parameters), joint(X, Y, **parameters)
        with joblib.parallel_config(backend="threading"):
            theirs, ours = timed(*(partial(model.predict, new) for model in models))[0]
        row(name, theirs, ours, theirs / ours)


def clarabel(X, Y, p, epsilon):
    L, pivots, rank, _ = lapack.dpstrf(rbf_kernel(X, gamma=8), tol=1e-10, lower=True)
    L = np.tril(L)[np.argsort(pivots), :rank]
    W, b = cp.Variable((rank, Y.shape[1])), cp.Variable((1, Y.shape[1]))
    loss = cp.sum(cp.pos(cp.norm(Y - L @ W - b, p, axis=1) - epsilon))
    with warnings.catch_warnings(action="ignore"):
        return cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + 100 * loss)).solve(solver="CLARABEL")


def working_set(folder):
    header(
        "The working set and CVXPY, on Hwang's 2,000 rows",
        "p",
        "solver",
        "CVXPY, s",
        "fit, s",
        "times as fast",
    )
    X, Y = hwang(2000)
    for p, epsilon, solvers in (
        (2, 0.5, ("ipopt", "highs", "clarabel")),
        (1, 0.9, ["highs"]),
        (math.inf, 0.3485, ["highs"]),
    ):
        problem = vv.VVSVRProblem(X, Y, p=p, C=100, epsilon=epsilon, kernel=vv.RBF(8))
        jobs = [partial(certified, problem, solver) for solver in solvers]
        (theirs, *times), (objective, *results) = timed(partial(clarabel, X, Y, p, epsilon), *jobs)
        for solver, ours, result in zip(solvers, times, results):
            assert math.isclose(objective, result.objective, rel_tol=1e-6)
            row(p, solver, theirs, ours, theirs / ours)


def plain_pyomo(X, Y, path, triangle):
    """The 1-norm dual with generator sums: over all pairs of rows, or over one triangle of K."""
    K, rows, outputs = rbf_kernel(X, gamma=8), range(len(X)), range(Y.shape[1])
    model = pyo.ConcreteModel()
    G, alpha = model.G, model.alpha = pyo.Var(rows, outputs), pyo.Var(rows, bounds=(0, 100))
    quadratic = sum(
        (1 if triangle and i < k else 0.5) * K[i, k] * G[i, j] * G[k, j]
        for j in outputs
        for i in rows
        for k in rows[i * triangle :]
    )
    linear = sum(Y[i, j] * G[i, j] for i in rows for j in outputs) - 0.9 * sum(alpha.values())
    model.objective = pyo.Objective(expr=linear - quadratic, sense=pyo.maximize)
    model.balance = pyo.Constraint(outputs, rule=lambda _, j: sum(G[:, j]) == 0)
    model.bracket = pyo.Constraint(
        rows, outputs, (1, -1), rule=lambda _, i, j, sign: sign * G[i, j] <= alpha[i]
    )
    model.write(str(path))


def building(folder):
    header(
        "Building and writing the whole dual, 500 x 5",
        "file",
        "build and export, s",
        "times as fast as the double sum",
        "and as the sum over one triangle",
    )
    X, Y = hwang(500)
    problem = vv.VVSVRProblem(X, Y, p=1, C=100, epsilon=0.9, kernel=vv.RBF(8))
    with tempfile.TemporaryDirectory() as scratch:
        for path in (Path(scratch, "dual.lp"), Path(scratch, "dual.nl")):
            plain = [partial(plain_pyomo, X, Y, path, triangle) for triangle in (False, True)]
            *theirs, ours = timed(*plain, lambda path=path: vv.export(vv.build(problem), path))[0]
            row(path.suffix, ours, *(seconds / ours for seconds in theirs))


def memory(folder):
    header(
        "Peak memory of a whole process, on Hwang's functions",
        "rows",
        "solver",
        "p",
        "seconds",
        "MB",
    )
    code = (
        "import sys, time, vvsvr_pyomo as vv; from vvsvr_pyomo.datasets import hwang\n"
        "data, kernel = hwang({}), vv.RBF(8); started = time.perf_counter()\n"
        "problem = vv.VVSVRProblem(*data, p={}, C=100, epsilon={}, kernel=kernel)\n"
        "assert vv.fit(problem, sys.argv[1]).status == 'optimal'\n"
        "seconds, status = time.perf_counter() - started, open('/proc/self/status').read()\n"
        "print(seconds, status.split('VmHWM:')[1].split()[0])"
    )
    runs = [(2000, "ipopt", 2, 0.5), (2000, "highs", 1, 0.9), (2000, "highs", "'inf'", 0.3485)]
    for rows, solver, p, epsilon in runs + [
        (rows, "vvsvr", 2, 0.5) for rows in (250_000, 1_000_000)
    ]:
        printed = subprocess.check_output(
            [sys.executable, "-c", code.format(rows, p, epsilon), solver]
        )
        seconds, kilobytes = map(float, printed.split())
        row(f"{rows:,}", solver, str(p).strip("'"), seconds, round(kilobytes / 1e3))


def whole_models(folder):
    header(
        "enb through Pyomo, where two thirds of the rows are support vectors", "p", "solver", "s"
    )
    for _, X, Y, _ in real_set(folder, "enb"):
        for p, solver in ((2, "ipopt"), (1, "highs")):
            problem = vv.VVSVRProblem(X, Y, p=p, C=10, epsilon=0.1)
            row(p, solver, timed(partial(certified, problem, solver))[0][0])


def embedding(folder):
    header("24 embedded blocks of 500 support vectors", "building, s", "Ipopt through Pyomo, s")
    X, Y = hwang(500, noise=0.25)
    predictor = certified(vv.VVSVRProblem(X, Y, C=10, epsilon=0, kernel=vv.RBF(8))).predictor

    def schedule():
        model = pyo.ConcreteModel()
        model.x = pyo.Var(range(24), bounds=(0.1, 0.9))
        model.hours = pyo.Block(
            range(24), rule=lambda _, t: vv.embed(predictor, [model.x[t], 0.2 + t / 40])
        )
        model.cost = pyo.Objective(expr=sum(hour.outputs[1] for hour in model.hours.values()))
        return model

    models = [schedule() for _ in range(5)]
    solving = min(
        timed(partial(pyo.SolverFactory("ipopt").solve, model), budget=1e-9)[0][0]
        for model in models
    )
    row(timed(schedule)[0][0], solving)


def importing(folder):
    header("Starting up", "command", "s")
    commands = {
        "import NumPy, `scipy.linalg` and Pyomo": "import numpy, scipy.linalg, pyomo.environ",
        "import the library, and use a name": "import vvsvr_pyomo; vvsvr_pyomo.fit",
        "`vvsvr --help`": "from vvsvr_pyomo.cli import main; main(['--help'])",
    }
    jobs = [
        partial(subprocess.check_output, [sys.executable, "-c", code]) for code in commands.values()
    ]
    for name, seconds in zip(commands, timed(*jobs, budget=6)[0]):
        row(name, seconds)


def splits(X, Y):
    """Five random splits of 3 to 1 (one, for a large set), standardised on the training rows."""
    for seed in range(5 if len(X) < 2000 else 1):
        test, train = np.split(np.random.default_rng(seed).permutation(len(X)), [len(X) // 4])
        yield [standardized(A[part], A[train]) for part in (train, test) for A in (X, Y)]


def accuracy(folder):
    header("Mean test R2", "data", "SVR() per output", "tune, then fit")
    for name in [name for name in TARGETS if name != "boston" and load(folder, name)]:
        scores = [
            [
                r2_score(truth, model.predict(new))
                for model in (libsvm(X, Y), certified(vv.tune(vv.VVSVRProblem(X, Y))))
            ]
            for X, Y, new, truth in splits(*load(folder, name))
        ]
        row(name, *(f"{score:.3f}" for score in np.mean(scores, axis=0)))


def budget(folder):
    header("Test 1 - R2 on enb with 50 support vectors", "one SVR per output", "max_support=50")
    misses = []
    for X, Y, new, truth in splits(*data) if (data := load(folder, "enb")) else []:
        problem = vv.tune(vv.SCSVRProblem(X, Y))
        # The peer gets the best of a grid, judged on the test rows themselves.
        grid = [
            (gamma, C, tube)
            for gamma in (0.03, 0.06, 0.125, 0.25)
            for C in (1, 10, 100)
            for tube in np.arange(0.2, 1, 0.04)
        ]
        fits = (libsvm(X, Y, gamma=gamma, C=C, epsilon=tube) for gamma, C, tube in grid)
        small = [
            fit for fit in fits if len({i for one in fit.estimators_ for i in one.support_}) <= 50
        ]
        theirs = min(1 - r2_score(truth, fit.predict(new)) for fit in small)
        misses.append((theirs, 1 - r2_score(truth, vv.fit(problem, max_support=50).predict(new))))
    if misses:
        row(*np.mean(misses, axis=0))


SECTIONS = (
    scsvr,
    prediction,
    working_set,
    whole_models,
    building,
    embedding,
    importing,
    memory,
    accuracy,
    budget,
)

if __name__ == "__main__":
    run_sections(__doc__, SECTIONS)
