"""Figures of fits and comparisons. They need the extra `plot`, and none is shown or saved."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._util.arrays import Array, as_columns, as_count, evenly_spaced
from ._util.labels import as_points, place_of, row_index, shared_index
from .errors import InputError
from .predictor.function import Predictor
from .predictor.region import given_ranges
from .problems import VVSVRProblem
from .problems.norms import row_norms
from .studies.summary import time_ratios
from .training.result import Result
from .training.validation import CrossValidation

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError("the plots need matplotlib: pip install matplotlib") from error

if TYPE_CHECKING:
    import pandas

STATE_STYLES: dict[str, dict[str, Any]] = {
    "inside": {"color": "0.7", "marker": ".", "label": "inside the tube"},
    "margin": {"color": "tab:green", "marker": "o", "label": "on the margin"},
    "bounded": {"color": "tab:red", "marker": "s", "label": "at the bound"},
}


def four_panels(result: Result) -> Figure:
    """Brudnak's figures 1 to 3, for a `VVSVRProblem` with one input and two outputs.

    The fit; the errors with the tube; the coefficients against x; the coefficients in their ball.
    """
    problem, form = result.problem, result.problem.form
    if not isinstance(problem, VVSVRProblem) or (problem.X.shape[1], problem.n_outputs) != (1, 2):
        raise InputError("four_panels needs a VVSVRProblem with one input and two outputs")
    x, Y, coef = problem.X[form.labels, 0], problem.Y[form.labels], result.coef[form.labels]
    states, used = result.kkt()["state"].to_numpy()[form.labels], coef.any(axis=1)
    names, x_name = _output_names(result), (problem.input_names or ["x"])[0]
    figure = Figure(figsize=(9, 7), layout="constrained")
    (fit, errors), (stems, ball) = figure.subplots(2, 2)
    figure.suptitle(f"p = {form.loss.p:g}: {used.sum()} support vectors of {len(x)} rows")

    grid = np.linspace(x.min(), x.max(), 400)
    for j, curve in enumerate(result.predict(grid).T):
        fit.plot(grid, curve, color=f"C{j}", label=names[j])
        fit.plot(x, Y[:, j], ".", color=f"C{j}", markersize=4)
        stems.vlines(x[used], 0, coef[used, j], color=f"C{j}", linewidth=1)
        stems.plot(x[used], coef[used, j], "o", color=f"C{j}", markersize=4, label=names[j])
    fit.plot(np.repeat(x[used], 2), Y[used].ravel(), "ko", fillstyle="none", label="support")
    fit.set(title="(a) data and fit", xlabel=x_name)
    stems.axhline(0, color="0.7", linewidth=0.8)
    stems.set(title="(c) coefficients", xlabel=x_name, ylabel=r"$\Gamma_{ij}$", xlim=fit.get_xlim())

    standard = (Y - result.predict(x)) / problem.output_scaling.scale
    _scatter_in_ball(errors, standard, states, form.loss.p, form.loss.epsilon)
    errors.set(
        title=r"(b) errors, and the ball $\|e\|_p = \epsilon$", xlabel="$e_1$", ylabel="$e_2$"
    )
    # Far below C the coefficients would be one dot, so their largest norm stands in for it.
    largest = float(form.loss.dual_norm(coef).max())
    radius, label = (
        (form.C, "C") if largest > form.C / 3 or not largest else (largest, f"{largest:.3g}")
    )
    _scatter_in_ball(ball, coef, states, form.loss.q, radius)
    title = rf"(d) coefficients, and $\|\Gamma\|_q = {label}$ (C = {form.C:g})"
    ball.set(title=title, xlabel=r"$\Gamma_1$", ylabel=r"$\Gamma_2$")
    for axes in (fit, stems):
        axes.legend(fontsize="small")
    figure.legend(*errors.get_legend_handles_labels(), loc="outside lower right", ncols=3)
    return figure


def _scatter_in_ball(axes: Axes, points: Array, states: Array, p: float, radius: float) -> None:
    angles = np.linspace(0, 2 * math.pi, 361)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    axes.plot(*(radius * circle / row_norms(circle, p)).T, "k", linewidth=1)
    for state, style in STATE_STYLES.items():
        if (states == state).any():
            axes.plot(*points[states == state].T, linestyle="", markersize=5, **style)
    axes.set_aspect("equal", adjustable="datalim")


def _output_names(result: Result | CrossValidation) -> list[str]:
    numbered = [f"y{j + 1}" for j in range(result.problem.n_outputs)]
    return [_plain(name) for name in result.problem.output_names or numbered]


def support_map(vector_valued: Result, aggregated: Result) -> Figure:
    """Brudnak's figure 4: which rows each fit uses, of all that either does."""
    if vector_valued.coef.shape != aggregated.coef.shape:
        raise InputError("support_map needs two results on the same rows and outputs")
    rows = np.union1d(vector_valued.support, aggregated.support)
    each, names = aggregated.coef[rows] != 0, _output_names(aggregated)
    panels = [
        (np.isin(rows, vector_valued.support)[:, None], "vector-valued", ["all"]),
        (each, "one SVR per output", names),
        (each.any(axis=1, keepdims=True), "aggregated", ["all"]),
    ]
    figure = Figure(figsize=(7, 6), layout="constrained")
    for axes, (cells, title, labels) in zip(
        figure.subplots(1, 3, sharey=True, width_ratios=[1, 3, 1]), panels
    ):
        if len(rows):
            axes.imshow(
                cells, cmap="binary", aspect="auto", interpolation="nearest", vmin=0, vmax=1
            )
        counts = [f"{label}\n{count}" for label, count in zip(labels, cells.sum(axis=0))]
        axes.set_xticks(range(len(labels)), counts)
        axes.set_title(title)
    figure.supylabel(f"the {len(rows)} rows that are support vectors of either fit")
    return figure


def error_against_support(series: Mapping[str, Sequence[Result]], X: Any, Y: Any) -> Figure:
    """The mean squared error on (X, Y) against the number of support vectors, a line per series."""
    shared_index({"X": row_index(X), "Y": row_index(Y)})
    figure = Figure(figsize=(6.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for label, results in series.items():
        points = sorted(
            (len(result.support), _mean_squared_error(result.predictor, X, Y)) for result in results
        )
        axes.plot(*zip(*points), "o-", label=label)
    axes.set(xlabel="support vectors", ylabel="mean squared error", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _mean_squared_error(predictor: Predictor, X: Any, Y: Any) -> float:
    targets = as_points(Y, "Y", predictor.n_outputs, predictor.output_names)
    return float(np.mean((as_columns(predictor.predict(X)) - targets) ** 2))


def parity(validation: CrossValidation, coverage: float = 0.9) -> Figure:
    """Held-out predictions against their targets, with the margin, in a panel for each output."""
    Y, margins = as_columns(validation.problem.Y), validation.margin(coverage)
    figure, panels = _panels(len(margins))
    predicted, outliers = Y - validation.errors, validation.outliers
    for j, (name, r2) in enumerate(zip(_output_names(validation), validation.scores["r2"])):
        axes, ends = panels[j], np.nanpercentile(Y[:, j], [0, 100])
        axes.fill_between(ends, ends - margins[j], ends + margins[j], alpha=0.2)
        axes.plot(ends, ends, linewidth=1)
        axes.plot(Y[:, j], predicted[:, j], "k.", markersize=4)
        axes.plot(Y[outliers, j], predicted[outliers, j], "ro", fillstyle="none")
        title = f"R2 {r2:.3f}, {coverage:.0%} within {margins[j]:.3g}"
        axes.set(title=title, xlabel=name, ylabel="held-out prediction")
    return figure


def along_input(result: Result, input: Any = 0, curves: int = 9) -> Figure:
    """Each output as one input runs through its range, with the data.

    A curve holds the other inputs at those of one training row. Ticks mark the points at which
    shape constraints are active.
    """
    problem, rows = result.problem, result.problem.form.labels
    if not problem.kernel.takes_points:
        raise InputError("along_input needs the kernel at new points, which Precomputed() lacks")
    X, Y, names = problem.X[rows], as_columns(problem.Y)[rows], _output_names(result)
    k = place_of(input, problem.input_names, X.shape[1], "input", "inputs")
    low, high = given_ranges(result.predictor, problem.region or {}, "region")
    line = np.linspace(min(low[k], X[:, k].min()), max(high[k], X[:, k].max()), 200)
    others = np.unique(X * (np.arange(X.shape[1]) != k), axis=0)
    points = np.repeat(others[evenly_spaced(len(others), as_count(curves, "curves"))], 200, axis=0)
    points[:, k] = np.resize(line, len(points))
    values, cuts = as_columns(result.predict(points)), result.cuts.query("multiplier > 0")
    figure, panels = _panels(len(names))
    for j, axes in enumerate(panels):
        axes.plot(X[:, k], Y[:, j], ".", color="0.7", markersize=4)
        axes.plot(line, values[:, j].reshape(-1, len(line)).T, color="C0", linewidth=1)
        own = cuts["output"] == (problem.output_names[j] if problem.output_names else j)
        ticks = [point[k] for point in cuts["point"][own]]
        axes.plot(ticks, [0.02] * len(ticks), "r|", transform=axes.get_xaxis_transform())
        x_name = problem.input_names[k] if problem.input_names else f"x{k + 1}"
        axes.set(xlabel=_plain(x_name), ylabel=names[j])
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(3.8 * columns, 3.6 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def solver_comparison(table: pandas.DataFrame) -> Figure:
    """The times and the unpolished accuracy in a table from `compare`."""
    figure = Figure(figsize=(9, 1.4 + 0.32 * len(table)), layout="constrained")
    times, gaps = figure.subplots(1, 2, sharey=True)
    places, several = np.arange(len(table)), len(set(table.get("problem", ()))) > 1
    names = table[["solver", "formulation", *["problem"] * several]]
    build, solve = (table[name].fillna(0) for name in ("build_seconds", "solve_seconds"))
    times.barh(places, build, color="0.7", label="build")
    times.barh(places, solve, left=build, label="solve")
    times.set_yticks(places, names.agg(", ".join, axis=1).map(_plain))
    times.set(xlabel="seconds", ylim=(len(table) - 0.5, -0.5))
    times.legend()
    for place, status, gap in zip(places, table["status"], table["raw_gap"]):
        if math.isnan(gap):
            times.annotate(
                status.replace("_", " "),
                (0, place),
                (4, 0),
                textcoords="offset points",
                va="center",
            )
        else:
            gaps.plot(
                np.clip(gap, 1e-16, 1),
                place,
                "o",
                color="tab:green" if status == "optimal" else "tab:red",
            )
    gaps.axvline(1e-6, color="0.5", linestyle="--")
    gaps.set(xscale="log", xlim=(3e-17, 3), xlabel="certified gap of the solver's own point")
    gaps.grid(axis="y", alpha=0.3)
    return figure


def performance_profile(table: pandas.DataFrame) -> Figure:
    """For each solver, the share of the models that it certifies within a factor of the best."""
    ratios = time_ratios(table)
    finite = ratios.to_numpy()[np.isfinite(ratios.to_numpy())]
    end = 2 * finite.max(initial=1)
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for place, (label, own) in enumerate(ratios.items()):
        steps = np.concatenate([[1], np.sort(own[np.isfinite(own)]), [end]])
        shares = np.searchsorted(np.sort(own), steps, side="right") / len(own)
        style = ("-", "--", "-.")[place % 3]
        axes.step(steps, shares, style, where="post", label=_plain(label))
    axes.set(xscale="log", xlim=(1, end), ylim=(0, 1.02), ylabel="share of the models certified")
    axes.set_xlabel("within this factor of the best solver's time")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return figure


def _plain(text: Any) -> str:
    """So that matplotlib does not take a user's text for mathematics."""
    return str(text).replace("$", r"\$")
