"""Time every path at three sizes, to show where time grows faster than the job.

python benchmarks/sweep.py [PART_OF_A_NAME ...]
"""

import math
import subprocess
import sys
import tempfile
from copy import copy
from functools import partial
from pathlib import Path

import highspy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
from common import header, row, timed, waves

import vvsvr_pyomo as vv
from vvsvr_pyomo.datasets import hwang
from vvsvr_pyomo.estimators import SCSVR, VVSVR

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


def smooth(rows, kind=vv.VVSVRProblem, outputs=5, **changes):
    X, Y = hwang(rows, seed=3)
    return kind(X, Y[:, -outputs:], **{"C": 100, "epsilon": 0.4, "kernel": vv.RBF(8)} | changes)


def noisy(rows, kind=vv.VVSVRProblem, inputs=8, outputs=3, **changes):
    return kind(*waves(rows, inputs, outputs), **{"C": 3} | changes)


def checked(function, *arguments, **keywords):
    def job():
        assert function(*arguments, **keywords).status in ("optimal", "heuristic")

    return job


def fitting(make, *solver, max_support=None, **changes):
    return lambda rows: checked(
        vv.fit, make(rows, **changes), *solver, max_support=max_support, progress=False
    )


def saved(rows):
    vv.fit(noisy(rows), progress=False).predictor.save(FOLDER / "model.json")
    return FOLDER / "model.json"


def loaded(rows):
    return vv.Predictor.load(saved(rows))


def table(rows):
    pd.DataFrame(np.hstack(waves(rows)), columns=list("abcdefghxyz")).to_csv(
        FOLDER / "data.csv", index=False
    )
    return FOLDER / "data.csv"


def command(*arguments):
    line = [sys.executable, "-m", "vvsvr_pyomo", *arguments]
    return partial(subprocess.run, line, check=True, capture_output=True)


def fit_command(rows):
    return command("fit", table(rows), "--targets", "x,y,z", "--out", FOLDER / "named.json")


def predict_command(rows):
    fit_command(500)()
    return command("predict", FOLDER / "named.json", table(rows))


def embedding(rows):
    predictor, model = loaded(rows), pyo.ConcreteModel()
    model.x = pyo.Var(range(8))
    return partial(vv.embed, predictor, model.x)


def solved_model(rows):
    vv.solve(model := vv.build(smooth(rows, p=1)), "vvsvr")
    return model


def reading(rows):
    path, highs = vv.export(vv.build(smooth(rows, p=1)), FOLDER / "model.lp"), highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.setOptionValue("solver", "hipo")
    highs.run()
    highs.writeSolution(str(FOLDER / "model.sol"), 0)
    return checked(vv.read_solution, path, FOLDER / "model.sol")


RISING = [vv.Increasing(0), vv.Increasing(1), vv.Bounded(0)]


def ramp(rows):
    random = np.random.default_rng(5)
    X = pd.DataFrame(random.random((rows, 3)), columns=list("abc"))
    y = np.tanh(4 * X.a * X.b) + 0.3 * np.sin(5 * X.c) ** 2 + random.normal(0, 0.1, rows)
    return X, y.rename("y")


def shaped(rows):
    return vv.VVSVRProblem(*ramp(rows), C=3, kernel=vv.RBF(3), constraints=RISING)


def designing(rows, **keywords):
    predictor = vv.fit(shaped(rows).replace(constraints=()), progress=False).predictor

    def job():
        model = pyo.ConcreteModel()
        model.x = pyo.Var(range(3))
        model.svr = vv.embed(copy(predictor), model.x, **keywords)  # a copy has no pieces yet
        model.best = pyo.Objective(expr=model.svr.outputs["y"] - sum(model.x[:]) / 2, sense=-1)
        assert keywords or vv.optimize(model, progress=False).status == "optimal"

    return job


def shaped_command(rows):
    pd.concat(ramp(rows), axis=1).to_csv(path := FOLDER / "ramp.csv", index=False)
    options = "--targets=y", "--increasing=a,b", "--bounded=0:", f"--out={FOLDER}/ramp.json"
    return command("fit", path, *options)


def optimize_command(rows):
    shaped_command(rows)()
    return command("optimize", FOLDER / "ramp.json", "--maximize=y,-.5*a,-.5*b")


SPARSE = {"kind": vv.SCSVRProblem, "epsilon": 0, "D": 10}
FEW, MANY, WHOLE = (500, 5000, 50_000), (50, 500, 5000), (4, 40, 400)
PATHS = [
    *((f"fit, smooth, p = {p}", FEW, fitting(smooth, p=p)) for p in (1, 2, 3, math.inf)),
    ("fit, smooth, aggregated", FEW, fitting(smooth, kind=vv.AggregatedSVRProblem)),
    ("fit, smooth, squared", FEW, fitting(smooth, kind=vv.SquaredSVRProblem, outputs=1)),
    ("fit, smooth, SCSVR", FEW, fitting(smooth, outputs=1, **SPARSE)),
    ("fit, smooth, SCSVR, 5 outputs", FEW, fitting(smooth, **SPARSE)),
    ("fit, smooth, SCSVR, max_support", FEW, fitting(smooth, max_support=50, **SPARSE)),
    *((f"fit, noisy, p = {p}", MANY, fitting(noisy, p=p)) for p in (1, 2, 3, math.inf)),
    ("fit, noisy, aggregated", MANY, fitting(noisy, kind=vv.AggregatedSVRProblem)),
    ("fit, noisy, squared", MANY, fitting(noisy, kind=vv.SquaredSVRProblem, outputs=1)),
    ("fit, noisy, SCSVR", MANY, fitting(noisy, outputs=1, **SPARSE)),
    ("fit, noisy, SCSVR, tube", MANY, fitting(noisy, outputs=1, **SPARSE | {"epsilon": 0.2})),
    ("fit, noisy, SCSVR, absolute", MANY, fitting(noisy, outputs=1, loss="absolute", **SPARSE)),
    ("fit, noisy, SCSVR, l2", MANY, fitting(noisy, outputs=1, penalty="l2", **SPARSE)),
    ("fit, noisy, 400 inputs", MANY, fitting(noisy, inputs=400)),
    ("fit, noisy, 50 outputs", MANY, fitting(noisy, outputs=50)),
    ("fit, noisy, Linear", FEW, fitting(noisy, kernel=vv.Linear())),
    ("fit, noisy, Polynomial", MANY, fitting(noisy, kernel=vv.Polynomial(3, 1 / 8))),
    ("fit, noisy, callable", MANY, fitting(noisy, kernel=lambda A, B: vv.RBF(1 / 8)(A, B))),
    ("fit, smooth, Ipopt", FEW, fitting(smooth, "ipopt", epsilon=0.5)),
    ("fit, smooth, HiGHS, aggregated", FEW, fitting(smooth, "highs", kind=vv.AggregatedSVRProblem)),
    ("fit, smooth, HiGHS, SCSVR", FEW, fitting(smooth, "highs", outputs=1, **SPARSE)),
    ("VVSVR estimator, noisy", MANY, lambda rows: partial(VVSVR(C=3).fit, *waves(rows))),
    ("SCSVR estimator, noisy", MANY, lambda rows: partial(SCSVR(C=3, D=10).fit, *waves(rows))),
    ("tune", FEW, lambda rows: partial(vv.tune, noisy(rows))),
    (
        "predict, 500 centers",
        (10_000, 100_000, 1_000_000),
        lambda rows: partial(loaded(500).predict, waves(rows)[0]),
    ),
    ("save", MANY, lambda rows: partial(loaded(rows).save, FOLDER / "copy.json")),
    ("load", MANY, lambda rows: partial(vv.Predictor.load, saved(rows))),
    ("embed", MANY, embedding),
    *(
        (
            f"build, {name}, p = {p}",
            WHOLE,
            lambda rows, name=name, p=p: partial(vv.build, smooth(rows, p=p), name),
        )
        for name, p in (("dual", 2), ("dual", 3), ("dual", math.inf), ("primal", 2))
    ),
    ("build, SCSVR, group", WHOLE, lambda rows: partial(vv.build, smooth(rows, **SPARSE))),
    *(
        (
            f"solve, dual, {solver}",
            WHOLE,
            lambda rows, solver=solver: checked(vv.solve, vv.build(smooth(rows, p=1)), solver),
        )
        for solver in ("highs", "ipopt", "vvsvr")
    ),
    ("extract", WHOLE, lambda rows: checked(vv.extract, solved_model(rows))),
    *(
        (
            f"export, {name}",
            WHOLE,
            lambda rows, name=name: partial(
                vv.export, vv.build(smooth(rows, p=1)), FOLDER / f"a.{name}"
            ),
        )
        for name in ("lp", "mps", "nl")
    ),
    ("read_solution", WHOLE, reading),
    (
        "compare, one row",
        WHOLE,
        lambda rows: partial(vv.compare, smooth(rows), ["vvsvr"], ["dual"]),
    ),
    ("vvsvr fit, noisy", MANY, fit_command),
    ("shaped fit", MANY, fitting(shaped)),
    ("shaped fit, Clarabel", (10, 100, 1000), fitting(shaped, "clarabel")),
    (
        "shaped estimator",
        MANY,
        lambda rows: partial(
            VVSVR(C=3, gamma=3, standardize=False, constraints=RISING).fit, *ramp(rows)
        ),
    ),
    ("shaped cross_validate", MANY, lambda rows: partial(vv.cross_validate, shaped(rows))),
    ("shaped check", MANY, lambda rows: partial(vv.fit(shaped(rows)).predictor.check, RISING)),
    ("shaped vvsvr fit", MANY, shaped_command),
    ("decision, optimize", MANY, designing),
    ("decision, piecewise block", MANY, partial(designing, max_error=0.1)),
    ("decision, vvsvr optimize", MANY, optimize_command),
    ("vvsvr predict", (1000, 10_000, 100_000), predict_command),
]

if __name__ == "__main__":
    header("The sweep", "path", "rows", "small, s", "usual, s", "tenfold, s")
    with SCRATCH:
        for name, sizes, prepare in PATHS:
            if any(part in name for part in sys.argv[1:] or [""]):
                seconds = (timed(prepare(rows), budget=0.3)[0][0] for rows in sizes)
                row(name, " / ".join(f"{rows:,}" for rows in sizes), *(f"{s:.2g}" for s in seconds))
