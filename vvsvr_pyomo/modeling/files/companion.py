"""What sits beside an exported model, so that reading its solution rebuilds nothing."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ..._util.arrays import Array, evenly_spaced
from ..._util.atomic import PathLike
from ..._util.documents import Content, Format, kernel_content, read_array, read_kernel
from ...errors import FileFormatError
from ...problems import AggregatedSVRProblem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem
from ..building import Recipe, has_built_objective
from ..features import Features
from ..readings import Group, members
from .formulas import to_formula

FORMAT = Format("vvsvr-export", version=1)
PROBLEMS = {
    kind.__name__: kind
    for kind in (VVSVRProblem, AggregatedSVRProblem, SquaredSVRProblem, SCSVRProblem)
}
# An unedited model has the certificate; a few of its rows only tell its solutions from others'.
SPOT_CHECKS = 10


def companion_path(exported: PathLike) -> Path:
    return Path(f"{Path(exported)}.json")


def entries(model: ConcreteModel, ctype: type) -> list[Any]:
    """The model's variables or constraints, in the order in which the companion counts them."""
    return [entry for _, listed in members(model, ctype) for entry in listed]


def describe(model: ConcreteModel, recipe: Recipe, edited: bool) -> Content:
    """Everything about the model that does not depend on the file's format."""
    problem, variables = recipe.problem, entries(model, Var)
    places = {id(x): place for place, x in enumerate(variables)}
    active = set(map(id, model.component_data_objects(Constraint, active=True)))
    checked = [
        row
        for _, rows in members(model, Constraint)
        for row in (rows if edited else [rows[k] for k in evenly_spaced(len(rows), SPOT_CHECKS)])
        if id(row) in active
    ]
    (objective,) = model.component_data_objects(Objective, active=True)
    shared = ("X", "Y", "sample_weight", "input_names", "output_names")
    return {
        "problem": next(name for name, kind in PROBLEMS.items() if isinstance(problem, kind)),
        "arguments": {name: getattr(problem, name) for name in shared}
        | {name: "inf" if x == math.inf else x for name, x in problem.parameters.items()}
        | {"standardize": bool(problem.standardize)},
        "kernel": kernel_content(problem.kernel),
        "formulation": recipe.formulation,
        "features": recipe.factor and asdict(recipe.factor) if hasattr(model, "W") else None,
        "at": recipe.at,
        "variables": [asdict(group) for group, _ in members(model, Var)],
        "constraints": [asdict(group) for group, _ in members(model, Constraint)],
        "bounds": [(None, None) if x.fixed else x.bounds for x in variables],
        "fixed": [(places[id(x)], float(x.value)) for x in variables if x.fixed],
        "integers": [places[id(x)] for x in variables if x.is_integer()],
        "checks": [(row.name, to_formula(row.body, places), row.lb, row.ub) for row in checked],
        "built_objective": has_built_objective(model),
        "objective": to_formula(objective.expr, places) if edited else None,
    }


def read_recipe(content: Content, kernel: Any) -> Recipe:
    if content["kernel"] is not None:
        kernel = read_kernel(content["kernel"])
    elif kernel is None:
        raise FileFormatError("the model's kernel was a Python function; pass it as kernel=")
    problem = PROBLEMS[content["problem"]](kernel=kernel, **content["arguments"])
    at = None if content["at"] is None else read_array(content, "at", -1, problem.X.shape[1])
    factor = None
    if (stored := content["features"]) is not None:
        rows = problem.form.n_rows + (0 if at is None else len(at))
        L = read_array(stored, "L", rows, len(stored["L"][0]))
        factor = Features(L, np.arange(rows)[np.array(stored["pivots"], dtype=np.intp)])
    return Recipe(problem, content["formulation"], factor, at, 0.0)


def read_groups(content: Content, key: str) -> list[Group]:
    groups = [Group(g["name"], tuple(g["shape"]), g["per_sample"]) for g in content[key]]
    if not 0 <= size_of(groups) <= 1e8:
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
