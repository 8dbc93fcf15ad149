"""What sits beside an exported model, so that reading its solution rebuilds nothing."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pyomo.environ import (
    ConcreteModel,
    Constraint,
    Integers,
    Objective,
    SOSConstraint,
    Var,
    maximize,
    minimize,
)

from ..._util.arrays import Array, evenly_spaced
from ..._util.atomic import PathLike
from ..._util.documents import Content, Format, read_array
from ...errors import FileFormatError
from ...kernels.base import Kernel, as_kernel
from ...kernels.names import kernel_content, read_kernel
from ...problems import AggregatedSVRProblem, Problem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem
from ..building import Recipe, balance_gives_bias
from ..features import Features
from ..readings import Group, entries_of, members
from .formulas import to_expression, to_formula

FORMAT = Format("vvsvr-export", version=2)
PROBLEMS = {
    kind.__name__: kind
    for kind in (VVSVRProblem, AggregatedSVRProblem, SquaredSVRProblem, SCSVRProblem)
}
# An unedited model has the certificate; a few of its rows only tell its solutions from others'.
SPOT_CHECKS = 10
MAX_ENTRIES = 10**8


def companion_path(exported: PathLike) -> Path:
    return Path(f"{Path(exported)}.json")


def describe(model: ConcreteModel, recipe: Recipe, edited: bool) -> Content:
    """Everything about the model that does not depend on the file's format."""
    problem, variables = recipe.problem, entries_of(model, Var)
    places = {id(x): place for place, x in enumerate(variables)}
    active = set(map(id, model.component_data_objects(Constraint, active=True)))
    checked = [
        row
        for _, rows in members(model, Constraint)
        for row in (rows if edited else [rows[k] for k in evenly_spaced(len(rows), SPOT_CHECKS)])
        if id(row) in active
    ]
    (objective,) = model.component_data_objects(Objective, active=True)
    row_places = {id(row): place for place, row in enumerate(entries_of(model, Constraint))}
    sets = model.component_data_objects(SOSConstraint, active=True)
    return {
        "problem": next(name for name, kind in PROBLEMS.items() if isinstance(problem, kind)),
        "arguments": _rows_in_use(problem)
        | {name: getattr(problem, name) for name in ("input_names", "output_names")}
        | {name: "inf" if x == math.inf else x for name, x in problem.parameters.items()}
        | {"standardize": bool(problem.standardize)},
        "n_samples": problem.n_samples,
        "samples": problem.form.labels,
        "built": sorted(recipe.built),
        "kernel": kernel_content(problem.kernel),
        "formulation": recipe.formulation,
        "features": recipe.factor and asdict(recipe.factor) if "W" in recipe.built else None,
        "at": recipe.at,
        "variables": [asdict(group) for group, _ in members(model, Var)],
        "constraints": [asdict(group) for group, _ in members(model, Constraint)],
        "bounds": [x.bounds for x in variables],
        "fixed": [(places[id(x)], float(x.value)) for x in variables if x.fixed],
        "integers": [places[id(x)] for x in variables if x.is_integer()],
        "checks": [(row.name, to_formula(row.body, places), row.lb, row.ub) for row in checked],
        "checked_rows": [row_places[id(row)] for row in checked],
        "sets": [(s.level, [(places[id(x)], w) for x, w in s.get_items()]) for s in sets],
        "maximised": objective.sense == maximize,
        "built_objective": balance_gives_bias(model),
        "objective": to_formula(objective.expr, places) if edited else None,
    }


def _rows_in_use(problem: Problem) -> Content:
    """A row of weight 0 is no part of the model, and so none of its companion."""
    rows, weights = problem.form.labels, problem.sample_weight
    X = problem.X[rows] if problem.kernel.takes_points else problem.X[np.ix_(rows, rows)]
    return {
        "X": X,
        "Y": problem.Y[rows],
        "sample_weight": None if weights is None else weights[rows],
    }


def _all_rows(content: Content, kernel: Kernel) -> Content:
    """The problem's arguments, with each row of weight 0 back in its place as missing values."""
    arguments, total = dict(content["arguments"]), content["n_samples"]
    if total == len(content["samples"]):
        return arguments
    rows = np.array(content["samples"], dtype=np.intp)
    for name, blank in (("X", np.nan), ("Y", np.nan), ("sample_weight", 0.0)):
        given = np.array(arguments[name], dtype=float)
        square = name == "X" and not kernel.takes_points
        shape = (total, *((total,) if square else given.shape[1:]))
        if math.prod(shape) > MAX_ENTRIES:
            raise ValueError(f"it counts {total} rows")
        arguments[name] = np.full(shape, 0.0 if square else blank)
        arguments[name][np.ix_(rows, rows) if square else rows] = given
    return arguments


def upgraded(content: Content) -> Content:
    """Version 1 has all rows, and says less about an edited model; None is for what it lacks."""
    if "built" in content:
        return content
    names = {group["name"] for group in content["variables"] + content["constraints"]}
    is_dual, checks = content["formulation"].startswith("dual"), range(len(content["checks"]))
    in_order = len(checks) == size_of(read_groups(content, "constraints"))
    return content | {
        "n_samples": len(content["arguments"]["X"]),
        "samples": range(len(content["arguments"]["X"])),
        "built": names - ({"b", "W"} if is_dual else set()),
        "checked_rows": checks if in_order and content["built_objective"] else None,
        "sets": [],
        "maximised": is_dual,
    }


def read_checks(content: Content, values: Array) -> ConcreteModel:
    """The stored rows and objective as a model, whose one variable `x` holds `values`."""
    model = ConcreteModel()
    model.x = Var(range(len(values)))
    variables = list(model.x.values())
    for x, bounds, number in zip(variables, content["bounds"], values.tolist(), strict=True):
        x.bounds = [None if end is None else float(end) for end in bounds]
        x.set_value(None if math.isnan(number) else number, skip_validation=True)
    for place in content["integers"]:
        variables[place].domain = Integers
    for place, _ in content["fixed"]:
        variables[place].fixed = True
    model.row = Constraint([name for name, *_ in content["checks"]])
    for name, body, *bounds in content["checks"]:
        low, high = (None if end is None else float(end) for end in bounds)
        model.row[name] = (low, to_expression(body, variables), high)
    for k, (level, items) in enumerate(content["sets"]):
        listed = {n: variables[place] for n, (place, _) in enumerate(items)}
        weights = dict(enumerate(weight for _, weight in items))
        model.add_component(f"SOS set {k}", SOSConstraint(var=listed, weights=weights, sos=level))
    sense = maximize if content["maximised"] else minimize
    model.objective = Objective(
        expr=to_expression(content["objective"] or 0, variables), sense=sense
    )
    return model


def read_recipe(content: Content, kernel: Any) -> Recipe:
    if content["kernel"] is not None:
        kernel = read_kernel(content["kernel"])
    elif kernel is None:
        raise FileFormatError("the model's kernel was a Python function; pass it as kernel=")
    problem = PROBLEMS[content["problem"]](kernel=kernel, **_all_rows(content, as_kernel(kernel)))
    at = None if content["at"] is None else read_array(content, "at", -1, problem.X.shape[1])
    factor = None
    if (stored := content["features"]) is not None:
        rows = problem.form.n_rows + (0 if at is None else len(at))
        L = read_array(stored, "L", rows, len(stored["L"][0]))
        factor = Features(L, np.arange(rows)[np.array(stored["pivots"], dtype=np.intp)])
    return Recipe(problem, content["formulation"], factor, at, 0.0, frozenset(content["built"]))


def read_groups(content: Content, key: str) -> list[Group]:
    groups = [Group(g["name"], tuple(g["shape"]), g["per_sample"]) for g in content[key]]
    if not 0 <= size_of(groups) <= MAX_ENTRIES:
        raise ValueError(f"it counts {size_of(groups)} {key}")
    return groups


def size_of(groups: list[Group]) -> int:
    return sum(math.prod(group.shape) for group in groups)


def by_component(groups: list[Group], flat: Array) -> dict[str, Array]:
    """One array per component that has any value."""
    parts = np.split(flat, np.cumsum([math.prod(group.shape) for group in groups], dtype=int))
    return {
        g.name: part.reshape(g.shape) for g, part in zip(groups, parts) if not np.isnan(part).all()
    }
