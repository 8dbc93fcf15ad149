"""Fits under shape constraints: the table of docs/shapes.md.

python benchmarks/shapes.py [--data FOLDER] [--time-limit S]
"""

import argparse
import runpy
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyomo.environ as pyo
from common import header, load, row, timed

import vvsvr_pyomo as vv

known = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "tests" / "shapes.py"))


def on_a_grid(problem, count=11):
    """Monotone in two inputs and non-negative, as rows on `prediction` at a grid's points."""
    axes = np.linspace(problem.X.min(axis=0), problem.X.max(axis=0), count).T
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    model = vv.build(problem.replace(constraints=()), "primal", at=grid)
    values = np.array([model.prediction[a, 0] for a in model.points], object).reshape(count, count)
    pairs = [*zip(values[1:].flat, values[:-1].flat), *zip(values.T[1:].flat, values.T[:-1].flat)]
    model.rows = pyo.ConstraintList(rule=[a >= b for a, b in pairs] + [a >= 0 for a in values.flat])
    return vv.solve(model)


def cases(folder):
    for rows, inputs in ((500, 2), (2000, 2), (500, 4), (2000, 4)):
        make = partial(known.ramp, inputs=inputs)
        yield f"monotone and non-negative, {rows:,} x {inputs}", make(rows), make, known.ALL_THREE
    make = known.production
    yield "concave, 500 x 2", make(500), make, [vv.Concave()]
    if mpg := load(folder, "mpg"):
        yield "mpg, falling in three of six inputs", mpg, None, list(map(vv.Decreasing, (1, 2, 3)))


def main(arguments):
    columns = "status", "s", "points", "violation", "test error, of the free fit's"
    header("Shape constraints", "problem", *columns)
    for name, (X, y, *_), make, constraints in cases(arguments.data):
        problem = vv.tune(vv.VVSVRProblem(X, y, standardize=True, constraints=constraints))
        job = partial(vv.fit, problem, time_limit=arguments.time_limit, progress=False)
        (seconds,), (result,) = timed(job)
        slack = min(known.least_slack(result.predictor, one, count=10**6) for one in constraints)
        ratio = ""
        if make:
            (new, _, true), free = make(5000, seed=1), vv.fit(problem.replace(constraints=()))
            errors = [np.mean((fit.predict(new) - true) ** 2) for fit in (result, free)]
            ratio = errors[0] / errors[1]
        row(name, result.status, seconds, len(result.cuts), slack < 0 or "none", ratio)
        if X.shape == (500, 2) and len(constraints) == 3:
            (seconds,), (result,) = timed(partial(on_a_grid, problem))
            falls = (result.predictor.gradient(new) < 0).any(axis=1).mean()
            row("the same on a grid", result.status, seconds, 341, f"on {falls:.0%} of the box", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="a folder with mpg.csv")
    parser.add_argument("--time-limit", type=float, help="for each fit, and so for its proof")
    warnings.simplefilter("ignore", vv.AccuracyWarning)
    main(parser.parse_args())
