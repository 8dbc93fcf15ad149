"""`read_solution`: a checked result from a solver's solution file."""

import math
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.atomic import PathLike
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import FileFormatError
from ..modeling.files.companion import FORMAT, Companion, companion_path, size_of
from ..modeling.files.solutions import Numbers, parse_solution
from ..modeling.files.writers import CONSTANT_COLUMN
from ..modeling.program import Program, beyond
from ..modeling.readings import Group, ModelValues
from ..modeling.solvers.running import SolverOutput
from ..modeling.units import Units
from .edited import EditedModel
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
    """Read what a solver wrote for a file that `export` made.

    A truncated file, or a solution of another model, is refused. `kernel` is only needed if the
    problem's kernel was a Python function, which no file holds.
    """
    settings, beside = Settings.checked(tol, polish), companion_path(exported_path)
    if not beside.is_file():
        raise FileFormatError(f"{beside} is missing; export writes it, and reading needs it")
    solution = parse_solution(solution_path)
    foreign = f"{solution_path} is truncated, or solves another model than {exported_path}"
    with FORMAT.reading(beside) as content, one_blas_thread():
        known = Companion.from_content(content)
        recipe, columns = known.recipe(kernel), _keyed(known.columns, solution.positional)
        stated = dict.fromkeys(columns if solution.omits_zeros else (), 0.0) | solution.values
        if strays := columns.keys() ^ stated.keys() - {CONSTANT_COLUMN}:
            raise FileFormatError(f"{foreign}: only one of them has the column {min(strays)}")
        values = _placed(stated, columns, len(known.bounds))
        for place, number in known.fixed:
            values[place] = number
        duals = _placed(
            solution.duals, _keyed(known.rows, solution.positional), size_of(known.constraints)
        )
        program = Program.of(model := known.model_at(values))
        # A file that names no or not all columns, and claims success, is only this far off
        # if it is cut short or another model's.
        vouched_for = (
            solution.positional or solution.omits_zeros
        ) and solution.ending == "converged"
        if vouched_for and _breaks_rows(program):
            raise FileFormatError(f"{foreign}: it is far from meeting the constraints")
        readings = ModelValues(
            _by_component(known.variables, values),
            _by_component(known.constraints, duals),
            _by_component(known.variables, _placed(solution.reduced_costs, columns, len(values))),
        )
        edits, bound = None, None
        if known.objective is not None:
            form, entries = recipe.problem.form, list(model.x.values())
            units = Units.of(program, form, known.variables, entries, recipe.built)
            # In extreme units a solver's tolerances spoil its bound too.
            bound = solution.bound if units.are_moderate else None
            pairs = list(zip(program.rows, duals[known.checked_rows]))
            has_balance = any(name.startswith("balance[") for name, *_ in known.checks)
            edits = EditedModel(program, units, lambda _: pairs, has_balance, known.built_objective)
        output, groups = (
            SolverOutput(solution.ending, "", readings, bound),
            known.variables + known.constraints,
        )
        result = result_of(recipe, output, groups, edits, settings, solution.source)
    if vouched_for and not known.checks and (result.gap or 0) > 0.5:
        raise FileFormatError(f"{foreign}: its point is nowhere near the optimum")
    return warned(result)


def _breaks_rows(program: Program) -> bool:
    point = np.nan_to_num(program.point())
    misses = np.append(
        beyond(program.evaluate(point)[0][1:], program.row_bounds),
        beyond(point, program.variable_bounds),
    )
    return not misses.max(initial=0) <= 1e-3 * np.abs(point).max(initial=0) + 1e-5


def _keyed(places: list[tuple[str, int]], positional: bool) -> dict[str, int]:
    return {str(k) if positional else name: place for k, (name, place) in enumerate(places)}


def _by_component(groups: list[Group], flat: Array) -> dict[str, Array]:
    """One array per component that has any value."""
    parts = np.split(flat, np.cumsum([math.prod(group.shape) for group in groups], dtype=int))
    return {g.name: x.reshape(g.shape) for g, x in zip(groups, parts) if not np.isnan(x).all()}


def _placed(numbers: Numbers, places: dict[str, int], size: int) -> Array:
    """NaN where the file has no number. The two halves of a range row are summed."""
    flat = np.full(size, np.nan)
    for name in numbers.keys() & places.keys():
        place = places[name]
        flat[place] = numbers[name] + (0 if np.isnan(flat[place]) else flat[place])
    return flat
