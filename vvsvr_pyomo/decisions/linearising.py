"""A user's model as a linear program, beside the functions of its blocks."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyomo.environ import Block, Constraint
from pyomo.repn import generate_standard_repn

from .._util.arrays import Array, Indices
from ..errors import TooLargeError, UnsupportedModelError
from ..modeling.program import Program, beyond, bounds_of
from ..modeling.snapshot import same_expression
from ..native.search.penalties import cost_unit
from ..native.search.presolve import without_big_m, without_round_off
from ..native.search.reduced import CANCELLED, Function, LinearProgram, eliminated, tidied
from ..native.search.scaling import in_natural_units
from .report import Reporter, defining_rows, output_spreads

MAX_INPUTS, MAX_FUNCTIONS, MAX_INTEGERS, MAX_VARIABLES = 100, 8, 300, 3000
EARLIER_ANSWER = 1e-7  # of a row's terms
MOST_LEEWAYS = 8  # a greater miss is no earlier answer's
PIECEWISE = "Embed with max_error=, and solve the model with HiGHS or another MILP solver"


@dataclass(frozen=True, eq=False)
class Linearised:
    """`program` minimises the model's objective over `unit`, which is negative to maximise."""

    program: LinearProgram
    functions: list[Function]
    shapes: list[Array | None]
    variables: list[Any]
    blocks: list[Block]
    unit: float
    spread: float  # the objective's, from the blocks that have linear rows only
    sizes: Array  # of those variables that are inputs or outputs of blocks
    stated: Program  # the model's own linear rows


def embedded_blocks(model: Block) -> list[Block]:
    blocks = model.block_data_objects(active=True)
    return [block for block in blocks if isinstance(getattr(block, "report", None), Reporter)]


def exact_blocks(model: Block) -> list[Block]:
    """Those that `embed` made and that still have their nonlinear rows."""
    rows = ((block, defining_rows(block)) for block in embedded_blocks(model))
    return [block for block, own in rows if own and all(row.active for row in own)]


def linearised(model: Block) -> Linearised:
    blocks = exact_blocks(model)
    given = _linear_part(model, blocks)
    places = {id(x): (k, x) for k, x in enumerate(given.variables)}
    used = [
        [j for j, y in enumerate(b.outputs.values()) if _matters(b, j, y, places)] for b in blocks
    ]
    inputs = [x for block in blocks for x in block.x.values()]
    outputs = [[*b.outputs.values()][j] for b, own in zip(blocks, used) for j in own]
    ties = [_affine_form(x) for x in inputs + outputs]
    for x in (x for tie in ties for x in tie.linear_vars):
        places.setdefault(id(x), (len(places), x))
    variables = [x for _, x in places.values()]
    columns, counts = _columns(variables, len(inputs), len(outputs))
    size = len(ties) + len(variables)
    recovery, stated = np.eye(size)[columns], np.tile([[-np.inf], [np.inf]], size)
    stated[:, columns] = bounds_of(variables)
    bounds = stated.copy()
    _drop_own_bounds(blocks, used, places, columns, bounds)

    # The program's own inputs and outputs each equal an affine form of the model's variables.
    functions, shapes, (origins, stretches) = _functions(blocks, used, sum(counts[:2]))
    own = np.append(np.arange(len(inputs)), np.arange(sum(counts[:2]), sum(counts)))
    links = -np.eye(size)[own] / stretches[:, None]
    for link, tie in zip(links, ties):
        link[columns[[places[id(x)][0] for x in tie.linear_vars]]] = tie.linear_coefs
    levels = origins - [tie.constant for tie in ties]

    sizes = _output_sizes(embedded_blocks(model), places)
    gauges = np.diag(1 / np.where(sizes, sizes, 1))[sizes > _output_sizes(blocks, places)]
    sizes += _input_sizes(embedded_blocks(model), places)
    fixed, leeway = np.pad([given.fixed_sizes[0], _leeway(given, sizes)], [(0, 0), (0, len(links))])
    linear = given.linear.toarray() @ recovery[: len(given.variables)]
    program = LinearProgram(
        linear[0],
        float(given.constants[0]),
        np.vstack([linear[1:], links]),
        np.hstack([given.row_bounds - given.constants[1:], [levels, levels]]),
        bounds,
        *counts,
        recovery,
        np.zeros(len(variables)),
        leeway,
    )
    program = without_big_m(without_round_off(program, stated, fixed), stated)
    program = in_natural_units(eliminated(program), gauges)
    program = tidied(program.loosened(program.leeway))
    spread = _spread(program, gauges)
    unit = given.sense * cost_unit(program, spread)
    program = program.in_cost_unit(unit)
    return Linearised(program, functions, shapes, variables, blocks, unit, spread, sizes, given)


def _linear_part(model: Block, blocks: list[Block]) -> Program:
    _check_count(len(blocks), MAX_FUNCTIONS, "exact blocks")
    for block in blocks:
        _check_unchanged(block)
    skipped = {id(part) for block in blocks for part in (block.kernel_value, block.expansion)}
    _check_linear(given := Program.of(model, skipped=skipped), blocks)
    return given


def _affine_form(expression: Any) -> Any:
    form = generate_standard_repn(expression, quadratic=False)
    if not form.is_linear() and not form.is_constant():
        raise UnsupportedModelError("optimize needs a block's inputs to be linear in the variables")
    return form


def _columns(
    variables: list[Any], n_inputs: int, n_outputs: int
) -> tuple[Indices, tuple[int, int, int]]:
    """Each variable's column in the program, and the counts of inputs, integers and outputs."""
    for x in variables:
        if not (x.is_continuous() or x.is_integer()):
            raise UnsupportedModelError(
                f"the domain of {x.name} has gaps; choose among its values with binaries"
            )
    integer = np.array([not x.is_continuous() for x in variables], dtype=bool)
    counts = n_inputs, int(integer.sum()), n_outputs
    _check_count(n_inputs, MAX_INPUTS, "inputs")
    _check_count(counts[1], MAX_INTEGERS, "integers")
    _check_count(len(variables), MAX_VARIABLES, "variables")
    ends = np.where(integer, n_inputs + np.cumsum(integer), sum(counts) + np.cumsum(~integer))
    return ends - 1, counts


def _check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise TooLargeError(
            f"optimize takes {most:,} {what}, and the model has {count:,}. {PIECEWISE}"
        )


def _leeway(stated: Program, sizes: Array) -> Array:
    """An answer that is in the model may have used a leeway itself, and must still fit."""
    usual, misses = row_round_off(stated, sizes), row_misses(stated)
    return usual + np.where(misses < MOST_LEEWAYS * usual, misses, 0)


def row_misses(stated: Program) -> Array:
    """By how much the model's present values miss each row; NaN where one has none."""
    levels = (stated.linear @ stated.point() + stated.constants)[1:]
    return beyond(levels, stated.row_bounds)


def row_round_off(stated: Program, sizes: Array) -> Array:
    """By how much an earlier answer may miss each row, once its variables are fixed there."""
    weights, fixed = abs(stated.linear)[1:], stated.fixed_sizes
    moves = fixed[1] + fixed.any() * (weights @ sizes[: len(stated.variables)])
    constants = np.abs(stated.constants[1:]) * (weights.sum(axis=1) == 0)
    return EARLIER_ANSWER * moves + CANCELLED * (fixed[0] + constants)


def _output_sizes(blocks: list[Block], places: dict[int, Any]) -> Array:
    """The spread of each variable that is an output of these blocks, and zero for the others."""
    sizes = np.zeros(len(places))
    for block in blocks:
        spreads = output_spreads(block.report.predictor)[block.report.output_places]
        for y, spread in zip(block.outputs.values(), spreads):
            if id(x := _variable_of(y)) in places:
                sizes[places[id(x)][0]] = spread if x is y else 1
    return sizes


def _input_sizes(blocks: list[Block], places: dict[int, Any]) -> Array:
    """The range of each variable that is a block's own copy of an input."""
    sizes = np.zeros(len(places))
    for x in (x for block in blocks for x in getattr(block, "x", {}).values()):
        if id(x) in places:
            sizes[places[id(x)][0]] = np.nan_to_num(np.ptp(bounds_of([x])), posinf=0)
    return sizes


def _spread(program: LinearProgram, gauges: Array) -> float:
    return float(np.abs(program.cost[(gauges @ program.recovery).any(axis=0)]).max(initial=0))


def _check_unchanged(block: Block) -> None:
    """The search reads the predictor in place of these rows, so they must still say the same."""
    now, written = [row.expr for row in defining_rows(block)], block.report.definitions
    if len(now) != len(block.centers) + len(block.targets) or not all(
        map(same_expression, now, written)
    ):
        raise UnsupportedModelError(
            f"the rows of the block {block.name} have been rewritten, as core.scale_model and "
            "contrib.aggregate_vars do. Call optimize on the model before such a transformation; "
            "it needs none"
        )


def _check_linear(given: Program, blocks: list[Block]) -> None:
    for block in blocks:
        block.report.predictor.bounder  # noqa: B018  (it refuses a kernel that has no bounds)
    hidden = {id(block.kernel) for block in blocks}
    curved = [*given.products.rows[:1], *(entry[0] for entry in given.nonlinear)]
    faults = [f"{[given.objective, *given.rows][k].name} is nonlinear" for k in curved]
    faults += [f"{sos.name} is an SOS set" for sos in given.sets]
    faults += [f"{x.name} is used" for x in given.variables if id(x.parent_component()) in hidden]
    faults += [f"{x.name} is fixed" for block in blocks for x in block.kernel.values() if x.fixed]
    if faults:
        raise UnsupportedModelError(
            f"optimize takes a model that is linear apart from its blocks, and {faults[0]}. "
            "Ipopt finds a local optimum of such a model; for a global one, embed with max_error= "
            "and use SCIP or Gurobi"
        )


def _variable_of(output: Any) -> Any:
    return output if output.is_variable_type() else output.expr.arg(1)


def _is_limited(block: Block, place: int, output: Any) -> bool:
    """Whether the user has restricted an output, or freed the inputs for which it has bounds."""
    x, rows = _variable_of(output), block.component_data_objects(Constraint)
    is_changed = x.fixed or not x.is_continuous() or not all(row.active for row in rows)
    return is_changed or output.bounds != block.report.output_bounds[place]


def _matters(block: Block, place: int, output: Any, in_rows: Container[int]) -> bool:
    return id(_variable_of(output)) in in_rows or _is_limited(block, place, output)


def _drop_own_bounds(
    blocks: list[Block], used: list[list[int]], places: dict[int, Any], columns: Any, bounds: Array
) -> None:
    """They always hold, and would pass for constraints that the search must watch."""
    for block, own in zip(blocks, used):
        for j, output in enumerate(block.outputs.values()):
            if j in own and not _is_limited(block, j, output):
                bounds[:, columns[places[id(_variable_of(output))][0]]] = -np.inf, np.inf


def _functions(
    blocks: list[Block], used: list[list[int]], first_output: int
) -> tuple[list[Function], list[Array | None], Array]:
    """Also the origin and stretch that take each input, and then each output, to the search's."""
    functions, first_input, inputs, outputs = [], 0, [np.zeros((2, 0))], []
    shapes: list[Array | None] = []
    for block, own in zip(blocks, used):
        predictor = block.report.predictor
        bounder, scaling, width = predictor.bounder, predictor.output_scaling, predictor.n_inputs
        spreads = output_spreads(predictor)[own]
        weights = np.eye(predictor.n_outputs)[:, own] * scaling.scale[own] / spreads
        expansion = bounder.expansion.restricted(np.zeros(width), np.eye(width), weights)
        functions.append(
            Function(expansion, first_input + np.arange(width), first_output + np.arange(len(own)))
        )
        first_input, first_output = first_input + width, first_output + len(own)
        inputs.append(np.array([bounder.origin[:, 0], bounder.stretch[:, 0]]))
        outputs.append(np.array([scaling.to_user(predictor.bias)[own], 1 / spreads]))
        rows = predictor.domain and predictor.input_scaling.to_standard(predictor.domain.inputs)
        shapes.append(
            np.atleast_2d(np.cov((rows * inputs[-1][1]).T))
            if rows is not None and len(rows) > 1
            else None
        )
    return functions, shapes, np.hstack([*inputs, *outputs])
