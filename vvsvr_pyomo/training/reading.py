"""`read_solution`: a checked result from a solver's solution file."""

from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.atomic import PathLike
from .._util.documents import Content
from .._util.resources import one_blas_thread
from ..errors import FileFormatError
from ..modeling.files.companion import (
    FORMAT,
    by_component,
    companion_path,
    read_groups,
    read_recipe,
    size_of,
)
from ..modeling.files.formulas import evaluate
from ..modeling.files.solutions import Numbers, Solution, parse_solution
from ..modeling.files.writers import CONSTANT_COLUMN
from ..modeling.readings import Readings
from .edited import Audit
from .result import Result, warned
from .settings import Settings
from .solving import result_of


def read_solution(
    exported_path: PathLike,
    solution_path: PathLike,
    *,
    tol: float = 1e-6,
    polish: bool = True,
    kernel: Any = None,
) -> Result:
    """Read what HiGHS, Gurobi, CPLEX or an AMPL solver wrote for a file that `export` made.

    A truncated file, or a solution of another model, is refused. `kernel` is only needed if the
    problem's kernel was a Python function, which no file holds.
    """
    settings, companion = Settings.checked(tol, polish), companion_path(exported_path)
    if not companion.is_file():
        raise FileFormatError(f"{companion} is missing; export writes it, and reading needs it")
    solution = parse_solution(solution_path)
    foreign = f"{solution_path} is truncated, or solves another model than {exported_path}"
    with FORMAT.reading(companion) as content, one_blas_thread():
        recipe = read_recipe(content, kernel)
        variables, constraints = (
            read_groups(content, "variables"),
            read_groups(content, "constraints"),
        )
        columns, rows = _keyed(content, "columns"), _keyed(content, "rows")
        if strays := columns.keys() ^ solution.values.keys() - {CONSTANT_COLUMN}:
            raise FileFormatError(f"{foreign}: only one of them has the column {min(strays)}")
        values = _placed(solution.values, columns, size_of(variables))
        for place, number in content["fixed"]:
            values[place] = number
        audit = _audit(content, values)
        largest = np.abs(np.nan_to_num(values)).max()
        if _is_vouched_for(content, solution) and audit.violation > 1e-3 * largest + 1e-5:
            raise FileFormatError(f"{foreign}: it violates {audit.where} by {audit.violation:.2g}")
        readings = Readings(
            by_component(variables, values),
            by_component(constraints, _placed(solution.duals, rows, size_of(constraints))),
            by_component(variables, _placed(solution.reduced_costs, columns, len(values))),
        )
        own = None if content["objective"] is None else audit
        groups = variables + constraints
        result = result_of(
            recipe, readings, groups, own, solution.ending, settings, solution.source
        )
    if _is_vouched_for(content, solution) and not content["checks"] and (result.gap or 0) > 0.5:
        raise FileFormatError(f"{foreign}: its point is nowhere near the optimum")
    return warned(result)


def _is_vouched_for(content: Content, solution: Solution) -> bool:
    """Whether a bad point must mean another model: the file has no names, and claims success."""
    return content["positional"] and solution.ending == "converged"


def _keyed(content: Content, key: str) -> dict[str, int]:
    if content["positional"]:
        return {str(position): place for position, (_, place) in enumerate(content[key])}
    return dict(content[key])


def _placed(numbers: Numbers, places: dict[str, int], size: int) -> Array:
    """NaN where the file has no number. The two halves of a range row are summed."""
    flat = np.full(size, np.nan)
    for name in numbers.keys() & places.keys():
        place = places[name]
        flat[place] = numbers[name] + (0 if np.isnan(flat[place]) else flat[place])
    return flat


def _audit(content: Content, values: Array) -> Audit:
    known = np.nan_to_num(values)
    names = {place: name for name, place in content["columns"]}
    rows: list[Any] = [
        (name, evaluate(body, known), *bounds) for name, body, *bounds in content["checks"]
    ]
    rows += [(name, known[place], *content["bounds"][place]) for place, name in names.items()]
    integers = [(names[place], known[place]) for place in content["integers"] if place in names]
    objective = evaluate(content["objective"] or 0, known)
    return Audit.of(objective, rows, integers, content["built_objective"])
