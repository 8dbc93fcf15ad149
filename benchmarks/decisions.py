"""`optimize` and piecewise blocks beside their peers: the tables of docs/decisions.md.

python benchmarks/decisions.py [--data FOLDER] [--peer-seconds S] [SECTION ...]
"""

import argparse
import copy
import runpy
import time
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import functions as fn
import numpy as np
import pyomo.environ as pyo
from common import header, load, row, timed

import vvsvr_pyomo as vv

example = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "examples" / "dispatch.py"))
FUNCTIONS = {
    "peaks": (fn.peaks, 500, 2),
    "Hartmann 3": (fn.hartmann3, 500, 3),
    "Hartmann, 4 inputs": (fn.hartmann4, 1000, 4),
    "Friedman 1": (fn.friedman, 1000, 5),
    "Hartmann 6": (fn.hartmann6, 1000, 6),
}
PRICES = [0.11, 0.06, 0.04, 0.001, 2.0, 0.012, 0.01]  # per kilogram of slump's ingredients
GOALS = {
    "slump, strength": ("slump", lambda m, y: -y[2]),
    "slump, cheapest mix": ("slump", lambda m, y: cheapest(m, y)),
    "enb, total load": ("enb", lambda m, y: y[0] + y[1]),
}


def cheapest(model, y):
    model.limits = pyo.ConstraintList(rule=[y[2] >= 40, y[0] >= 20])
    return sum(price * x for price, x in zip(PRICES, model.x.values()))


@cache
def fitted(name, folder=None):
    data = fn.sample(*FUNCTIONS[name], 0.01, 0) if name in FUNCTIONS else load(folder, name)
    return data and vv.fit(vv.tune(vv.VVSVRProblem(*data, standardize=True))).predictor


def design(predictor, goal, domain):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(predictor.n_inputs), bounds=dict(enumerate(zip(*predictor.domain.box))))
    model.svr = vv.embed(predictor, model.x, domain=domain)
    model.goal = pyo.Objective(expr=goal(model, model.svr.outputs))
    return model


def peer_gap(name, model, seconds, outcome):
    """What a global solver leaves after this long, in our unit; or its time, if it finishes."""
    solver = pyo.SolverFactory(name)
    if not solver.available(exception_flag=False):
        return "not installed"
    unit = abs(outcome.objective - outcome.bound) / outcome.gap
    options = (
        {"limits/absgap": 1e-4 * unit, "display/verblevel": 0}
        if "scip" in name
        else {"epsilonA": 1e-4 * unit, "epsilonR": 1e-9}
    )
    started = time.perf_counter()
    try:
        results = solver.solve(model, timelimit=seconds, options=options, load_solutions=False)
    except RuntimeError:
        return "no point"
    # Pyomo calls any feasible point of MAiNGO's optimal, so the bound decides.
    gap = (outcome.objective - (results.problem.lower_bound or -np.inf)) / unit
    return f"solved in {time.perf_counter() - started:.2g} s" if gap <= 2e-4 else f"{gap:.3g}"


def optima(arguments):
    header(
        "Proven optima",
        "function",
        "terms x inputs",
        "box, s",
        "envelope, s",
        "peers' limit, s",
        "SCIP's gap",
        "MAiNGO's gap",
    )
    goals = {name: (name, lambda m, y: y[0]) for name in FUNCTIONS} | GOALS
    for name, (source, goal) in goals.items():
        if arguments.only in name and (predictor := fitted(source, arguments.data)):
            models = [design(predictor, goal, domain) for domain in ("box", "envelope")]
            times, outcomes = timed(
                *(partial(vv.optimize, model, progress=False) for model in models), budget=0.5
            )
            assert all(outcome.status == "optimal" for outcome in outcomes)
            seconds = min(100 * times[0], arguments.peer_seconds)
            gaps = [
                peer_gap(peer, design(predictor, goal, "box"), seconds, outcomes[0])
                if seconds
                else ""
                for peer in ("scip_direct", "appsi_maingo")
            ]
            row(
                name,
                f"{len(predictor.centers)} x {predictor.n_inputs}",
                *times,
                float(seconds),
                *gaps,
            )


def piece_error(predictor, block):
    """The largest miss of the block's planes, at random points of each piece."""
    from vvsvr_pyomo.decisions.piecewise import _made

    pieces = list(_made[predictor].values())[-1]
    t = np.sin(np.random.default_rng(0).uniform(-np.pi, np.pi, (200, *pieces.middle.shape)))
    points = predictor.input_scaling.to_user((pieces.middle + pieces.radius * t).swapaxes(1, 2))
    planes = predictor.output_scaling.to_user(pieces.levels[0] + (pieces.slopes[0] * t).sum(axis=1))
    return np.abs(
        predictor.predict(points.reshape(-1, predictor.n_inputs)).ravel() - planes.ravel()
    ).max()


def grid_pieces(predictor, error):
    """The pieces that `nonlinear_to_pwl` makes on the coarsest uniform grid within `error`.

    SciPy's interpolation on the same triangulation finds that grid.
    """
    from pyomo.contrib.piecewise import DomainPartitioningMethod, PiecewiseLinearFunction
    from scipy.interpolate import LinearNDInterpolator

    low, high = predictor.domain.box
    points = np.random.default_rng(0).uniform(low, high, (20_000, len(low)))
    for count in range(3, 200):
        grid = np.stack(np.meshgrid(*np.linspace(low, high, count).T), -1).reshape(-1, len(low))
        planes = LinearNDInterpolator(grid, predictor.predict(grid).ravel())
        if np.nanmax(np.abs(planes(points) - predictor.predict(points).ravel())) <= error:
            break
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(len(low)), bounds=dict(enumerate(zip(low, high))))
    scaling = predictor.input_scaling
    standard = [(x - at) / by for x, at, by in zip(model.x.values(), scaling.offset, scaling.scale)]
    terms = (predictor.kernel.expression(standard, z, pyo) for z in predictor.centers.tolist())
    model.goal = pyo.Objective(
        expr=pyo.sum_product(
            predictor.coef[:, 0].tolist(), list(terms), index=range(len(predictor.coef))
        )
    )
    pyo.TransformationFactory("contrib.piecewise.nonlinear_to_pwl").apply_to(
        model, num_points=count, domain_partitioning_method=DomainPartitioningMethod.UNIFORM_GRID
    )
    (made,) = model.component_data_objects(PiecewiseLinearFunction)
    return len(made._simplices)


def pieces(arguments):
    header(
        "Binaries at equal measured error",
        "function",
        "error, of the range",
        "ours",
        "s",
        "uniform grid",
        "share",
    )
    for name, share in (
        ("peaks", 0.03),
        ("peaks", 0.01),
        ("Hartmann 3", 0.1),
    ):
        predictor, model = fitted(name), pyo.ConcreteModel()
        model.x = pyo.Var(range(predictor.n_inputs))
        spread, started = (
            float(np.ptp(predictor.predict(predictor.domain.inputs))),
            time.perf_counter(),
        )
        block = vv.embed(predictor, model.x, domain="box", max_error=share * spread)
        seconds, error = time.perf_counter() - started, piece_error(predictor, block)
        theirs = grid_pieces(predictor, error)
        row(
            name,
            f"{error / spread:.1%}",
            len(block.chosen),
            seconds,
            theirs,
            len(block.chosen) / theirs,
        )


def ranges(arguments):
    header("An output's bounds, in true ranges", "function", "width")
    for name in [*FUNCTIONS, "slump", "enb"]:
        if predictor := fitted(name, arguments.data):
            models = [
                design(predictor, lambda m, y, sign=sign: sign * y[0], "envelope")
                for sign in (1, -1)
            ]
            true = -sum(vv.optimize(model, tol=0.01, progress=False).objective for model in models)
            row(name, float(np.ptp(models[0].svr.outputs[0].bounds)) / true)


def by_hand(kind, curve, power, on):
    """Pyomo's `Piecewise` on the fewest even steps that meet the example's error."""
    (low,), (high,) = curve.domain.box
    line = np.linspace(low, high, 2000)
    grids, true = (np.linspace(low, high, count) for count in range(2, 999)), curve.predict(line)
    grid = next(
        g
        for g in grids
        if np.abs(np.interp(line, g, curve.predict(g)) - true).max() <= example.MAX_ERROR
    )
    block, fuel = pyo.Block(concrete=True), curve.predict(grid).tolist()
    block.x, block.y = pyo.Var(bounds=(low, high)), pyo.Var()
    block.curve = pyo.Piecewise(
        block.y, block.x, pw_pts=grid.tolist(), f_rule=fuel, pw_constr_type="EQ", pw_repn=kind
    )
    block.tie = pyo.Constraint(expr=block.x == power + low * (1 - on))
    block.off = pyo.Constraint(expr=power <= high * on)
    block.outputs = pyo.Expression([0], rule={0: block.y - fuel[0] * (1 - on)})
    return block


def dispatch(arguments):
    header("The dispatch on HiGHS, to 0.1%", "curves", "binaries", "build and solve, s", "cost")
    curves = {name: example.fuel_curve(*unit) for name, unit in example.UNITS.items()}

    def solved(fuel_block):
        model = example.dispatch(copy.deepcopy(curves), fuel_block)
        pyo.SolverFactory("highs").solve(model, options={"mip_rel_gap": 1e-3})
        return model

    makers = {"embed": example.embedded}
    makers |= {f"Piecewise, {kind}": partial(by_hand, kind) for kind in ("INC", "MC", "DCC", "CC")}
    times, models = timed(*(partial(solved, maker) for maker in makers.values()), budget=3)
    for name, seconds, model in zip(makers, times, models):
        binaries = sum(x.is_binary() for x in model.component_data_objects(pyo.Var))
        row(name, binaries, seconds, f"{pyo.value(model.cost):,.0f}")


if __name__ == "__main__":
    by_name = {section.__name__: section for section in (optima, pieces, ranges, dispatch)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(by_name))
    parser.add_argument("--data", help="a folder with slump.csv and enb.csv")
    parser.add_argument("--only", default="", help="the optima whose names hold this")
    parser.add_argument("--peer-seconds", type=float, default=300, help="the most that a peer gets")
    arguments = parser.parse_args()
    for name in arguments.sections:
        by_name[name](arguments)
