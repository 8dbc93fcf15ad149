"""`read_solution`: a checked result from a solver's solution file."""

from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.atomic import PathLike
from .._util.documents import Content
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import FileFormatError
from ..modeling.files import companion
from ..modeling.files.solutions import Numbers, parse_solution
from ..modeling.files.writers import CONSTANT_COLUMN
from ..modeling.program import Program
from ..modeling.readings import ModelValues
from ..modeling.solvers.running import SolverOutput
from ..modeling.units import Units
from .edited import Edits
from .optimality import beyond
from .result import Result, warned
from .settings import Settings
from .solving import result_of


@within_memory()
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
    settings, beside = Settings.checked(tol, polish), companion.companion_path(exported_path)
    if not beside.is_file():
        raise FileFormatError(f"{beside} is missing; export writes it, and reading needs it")
    solution = parse_solution(solution_path)
    foreign = f"{solution_path} is truncated, or solves another model than {exported_path}"
    with companion.FORMAT.reading(beside) as stored, one_blas_thread():
        content = companion.upgraded(stored)
        recipe = companion.read_recipe(content, kernel)
        variables = companion.read_groups(content, "variables")
        constraints = companion.read_groups(content, "constraints")
        columns, rows = _keyed(content, "columns"), _keyed(content, "rows")
        if strays := columns.keys() ^ solution.values.keys() - {CONSTANT_COLUMN}:
            raise FileFormatError(f"{foreign}: only one of them has the column {min(strays)}")
        values = _placed(solution.values, columns, len(content["bounds"]))
        for place, number in content["fixed"]:
            values[place] = number
        duals = _placed(solution.duals, rows, companion.size_of(constraints))
        model = companion.read_checks(content, values)
        program = Program.of(model)
        # A file without names that claims success can only be this far off for another model.
        vouched_for = content["positional"] and solution.ending == "converged"
        if vouched_for and _breaks_rows(program):
            raise FileFormatError(f"{foreign}: it is far from meeting the constraints")
        readings = ModelValues(
            companion.by_component(variables, values),
            companion.by_component(constraints, duals),
            companion.by_component(
                variables, _placed(solution.reduced_costs, columns, len(values))
            ),
        )
        edits = None
        if content["objective"] is not None:
            units = Units.of(
                program, recipe.problem.form, variables, list(model.x.values()), recipe.built
            )
            edits = _edits(content, program, units, duals)
        output = SolverOutput(solution.ending, "", readings)
        result = result_of(
            recipe, output, variables + constraints, edits, settings, solution.source
        )
    if vouched_for and not content["checks"] and (result.gap or 0) > 0.5:
        raise FileFormatError(f"{foreign}: its point is nowhere near the optimum")
    return warned(result)


def _breaks_rows(program: Program) -> bool:
    point = np.nan_to_num(program.point())
    misses = np.append(
        beyond(program.evaluate(point)[0][1:], program.row_bounds),
        beyond(point, program.variable_bounds),
    )
    return not misses.max(initial=0) <= 1e-3 * np.abs(point).max(initial=0) + 1e-5


def _edits(content: Content, program: Program, units: Units, duals: Array) -> Edits:
    places = content["checked_rows"] or ()
    pairs = [(row, duals[place]) for row, place in zip(program.rows, places)]
    has_balance = any(name.startswith("balance[") for name, *_ in content["checks"])
    return Edits(program, units, lambda _: pairs, has_balance, content["built_objective"])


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
