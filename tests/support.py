"""Problems and helpers that several test modules share."""

import json
import math
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.predictor.scaling import Scaling

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
SOLVERS = vv.available_solvers()
KNOWN, INSTALLED = set(SOLVERS["solver"]), set(SOLVERS.query("available")["solver"])
CASES = {case["name"]: case for case in json.loads((DATA / "cases.json").read_text())}

# Brudnak's first example: objective, bias and number of support vectors, by p.
EXAMPLE_1 = {
    1: (3.408769574, [0.16979862, 0.17311993], 16),
    1.5: (3.289534327, [0.15904175, 0.15842894], None),
    2: (3.222979543, [0.14940087, 0.15357746], 15),
    3: (3.156752688, [0.14211275, 0.14899970], None),
    math.inf: (3.042260038, [0.15201645, 0.14548937], 19),
}


def case_problem(case):
    kernel = dict(case["kernel"])
    kernel = getattr(vv, kernel.pop("name"))(**kernel)
    return getattr(vv, case["problem"])(case["X"], case["Y"], kernel=kernel, **case["parameters"])


def small_problems(**shared):
    """One problem of every kind, small enough for the free editions."""
    X, Y = datasets.two_curves(14)
    Y = Y + np.random.default_rng(1).normal(0, 0.1, Y.shape)
    shared = {"C": 3, "kernel": vv.RBF(0.4)} | shared
    y = Y[:, 1]
    return {
        "p1": vv.VVSVRProblem(X, Y, p=1, **shared),
        "p2": vv.VVSVRProblem(X, Y, p=2, **shared),
        "p3": vv.VVSVRProblem(X, Y, p=3, **shared),
        "pinf": vv.VVSVRProblem(X, Y, p=math.inf, **shared),
        "scalar": vv.VVSVRProblem(X, y, p=1, **shared),
        "aggregated": vv.AggregatedSVRProblem(X, Y, **shared),
        "squared": vv.SquaredSVRProblem(X, y, **shared),
        "scsvr": vv.SCSVRProblem(X, y, D=0.5, **shared),
        "scsvr-l2": vv.SCSVRProblem(X, y, D=0.5, penalty="l2", **shared),
        "scsvr-tube": vv.SCSVRProblem(X, y, D=0.5, epsilon=0.1, **shared),
        "scsvr-absolute": vv.SCSVRProblem(X, y, D=0.5, epsilon=0.1, loss="absolute", **shared),
        "scsvr-group": vv.SCSVRProblem(X, Y, D=0.5, **shared),
    }


SMALL = small_problems()
MODELS = [(kind, name) for kind, problem in SMALL.items() for name in vv.formulation_names(problem)]


def random_problem(seed, most_rows=60):
    """Any class, kernel and norm, with ties, repeated inputs, heavy tails and zero weights."""
    random = np.random.default_rng(seed)
    kind = random.choice(["vector"] * 3 + ["aggregated", "squared", "sparse", "sparse", "group"])
    rows, inputs = int(random.integers(3, most_rows)), int(random.integers(1, 5))
    outputs = 1 if kind in ("squared", "sparse") else int(random.choice([1, 2, 3, 5]))
    X = random.normal(size=(rows, inputs))
    X = np.round(X) if random.random() < 0.2 else X
    Y = np.sin(X @ random.normal(size=(inputs, outputs))) + random.choice([0, 20])
    Y += random.choice([0, 0.02, 0.3]) * random.standard_t(3, Y.shape)
    kernels = [vv.RBF(), vv.RBF(10 ** random.uniform(-1, 1)), vv.Linear(), vv.Polynomial(2, 0.5)]
    shared = {
        "C": 10 ** random.uniform(-1.5, 2.5),
        "epsilon": 0 if kind == "group" else random.choice([0, 0.02, 0.1, 0.5]),
        "kernel": kernels[random.integers(4)],
        "standardize": random.random() < 0.3,
    }
    if seed % 3 == 0 and shared["kernel"] is kernels[1]:
        shared["kernel"] = vv.RBF(kernels[1].gamma * 3.0 ** -np.arange(inputs))
    if random.random() < 0.3:
        shared["sample_weight"] = np.append(1, random.choice([0, 0.5, 1, 3], rows - 1))
    if kind == "vector":
        return vv.VVSVRProblem(X, Y, p=random.choice([1, 2, math.inf, 1.5, 4]), **shared)
    if kind in ("aggregated", "squared"):
        return (vv.SquaredSVRProblem if kind == "squared" else vv.AggregatedSVRProblem)(
            X, Y, **shared
        )
    shared["D"] = (random.random() > 0.15) * 10 ** random.uniform(-2, 1)
    if kind == "sparse":
        shared["loss"] = str(random.choice(["squared", "absolute"]))
        shared["penalty"] = str(random.choice(["l1", "l1", "l2"]))
    return vv.SCSVRProblem(X, Y, **shared)


def close(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def assert_optimal(result, objective):
    assert result.status == "optimal"
    assert result.objective == pytest.approx(objective, rel=1e-6, abs=1e-12 * (objective == 0))


@contextmanager
def unwarned():
    with warnings.catch_warnings(action="ignore", category=vv.AccuracyWarning):
        yield


def python(code, *arguments, **keywords):
    """Run code in a new process, and give what it prints."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def noisy(rows, outputs=1, inputs=4, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, inputs))
    Y = np.sin(X @ random.normal(size=(inputs, outputs)) / 2)
    return X, Y + random.normal(0, 0.3, Y.shape)


def optimal(problem, **keywords):
    result = vv.fit(problem, **keywords)
    assert result.status == "optimal"
    return result


def expansion(kernel, centers, coef):
    centers, coef = np.reshape(centers, (len(coef), -1)) * 1.0, np.array(coef, float)[:, None]
    units = Scaling.identity(centers.shape[1]), Scaling.identity(1)
    return vv.Predictor(kernel, centers, coef, np.zeros(1), *units, flat=True)
