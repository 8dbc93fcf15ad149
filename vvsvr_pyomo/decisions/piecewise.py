"""A block of linear rows and binaries that stays within a proven error of a predictor."""

import math
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pyomo.core.expr.numvalue import is_potentially_variable
from pyomo.environ import Binary, Block, Constraint, RangeSet, Var

from .._util.arrays import Array, as_number
from .._util.threads import one_blas_thread
from ..errors import InputError, TooLargeError
from ..modeling.expressions import Expr, dot, total
from ..predictor.function import Predictor
from ..predictor.pieces import MAX_PIECES, PieceMaker, Pieces, TooManyPiecesError
from ..predictor.region import DomainChoice, Region, as_column_box, region_of
from .domains import add_domain
from .outputs import add_outputs
from .report import output_spreads

LARGEST_ROW_UNIT = 1e6  # solvers drop weights that are far below its inverse

# Blocks of one predictor share their pieces.
_made: WeakKeyDictionary[Predictor, dict[str, Pieces]] = WeakKeyDictionary()


def add_piecewise(
    block: Block,
    predictor: Predictor,
    given: list[Expr],
    domain: DomainChoice,
    max_error: Any,
    on: Expr,
) -> None:
    """In the chosen piece, x = its lower corner + its widths * `across`."""
    if domain is None:
        raise InputError(
            "max_error needs a domain to cut into pieces; give one, or ranges by input"
        )
    names, errors = _errors(predictor, max_error)
    outputs = [
        list(predictor.output_names or range(predictor.n_outputs)).index(name) for name in names
    ]
    region = _with_numbers(predictor, region_of(predictor, domain), given)
    pieces = _pieces(predictor, region, outputs, errors, repr(domain))
    free, scaling = np.flatnonzero(pieces.radius[:, 0]).tolist(), predictor.input_scaling

    block.pieces, block.columns = RangeSet(0, len(pieces) - 1), RangeSet(0, len(given) - 1)
    block.chosen = Var(block.pieces, domain=Binary, doc="1 for the piece that holds the inputs")
    block.across = Var(block.pieces, free, bounds=(0, 1), doc="how far across it each input lies")
    chosen, shares = list(block.chosen.values()), {k: list(block.across[:, k]) for k in free}
    block.one = Constraint(expr=total(chosen) == on, doc="one piece is chosen, if the block is on")
    rows = {key: share <= block.chosen[key[0]] for key, share in block.across.items()}
    block.within = Constraint(block.pieces, free, rule=rows, doc="only the chosen piece has shares")

    low, high = np.minimum(region.box[0], 0).tolist(), np.maximum(region.box[1], 0).tolist()
    block.x = Var(block.columns, bounds=dict(enumerate(zip(low, high))), doc="the standard inputs")
    corners, widths = pieces.middle - pieces.radius, 2 * pieces.radius
    rows = {
        k: block.x[k] == dot(corners[k], chosen) + dot(widths[k], shares.get(k, []))
        for k in block.columns
    }
    block.position = Constraint(block.columns, rule=rows, doc="x lies in the chosen piece")
    inputs = zip(given, scaling.offset.tolist(), scaling.scale.tolist(), block.x.items())
    links = {
        k: (scale * x + offset * on - (own if is_potentially_variable(own) else own * on))
        / min(scale, LARGEST_ROW_UNIT)
        == 0
        for own, offset, scale, (k, x) in inputs
        if not isinstance(own, float)
    }
    block.link = Constraint(list(links), rule=links, doc="ties x to the user's inputs")
    if np.count_nonzero(region.box[1] > region.box[0]) > 1 or domain == "hull":
        add_domain(block, predictor, domain, list(block.x.values()), on)

    scale, spreads = (
        predictor.output_scaling.scale[outputs, None],
        output_spreads(predictor)[outputs].tolist(),
    )
    levels = pieces.levels * scale + predictor.output_scaling.offset[outputs, None]
    slopes, reach = pieces.slopes * scale[:, None], np.abs(pieces.slopes).sum(axis=1) * scale
    ends = np.array([(levels - reach).min(axis=1), (levels + reach).max(axis=1)])
    ends = ends if isinstance(on, int) else np.array([ends[0].clip(None, 0), ends[1].clip(0)])
    units = np.array(spreads) if max(spreads) > LARGEST_ROW_UNIT else None
    add_outputs(block, names, ends.mean(axis=0), (ends[0], ends[1]), units)
    # A large offset on each binary would let a solver's tolerance on them move the output far.
    planes = {
        name: (y - float(level.mean()) * on) / spread
        == dot((level - level.mean() - slope.sum(axis=0)) / spread, chosen)
        + total(dot(2 * own / spread, shares[k]) for k, own in zip(free, slope))
        for (name, y), level, slope, spread in zip(block.outputs.items(), levels, slopes, spreads)
    }
    block.plane = Constraint(block.targets, rule=planes, doc="the chosen piece's plane")


def _errors(predictor: Predictor, max_error: Any) -> tuple[list[Any], Array]:
    """The outputs that the block is to have, and their errors in the user's units."""
    names = list(predictor.output_names or range(predictor.n_outputs))
    if not hasattr(max_error, "keys"):
        max_error = dict.fromkeys(names, max_error)
    if not len(max_error) or any(name not in names for name in max_error.keys()):  # noqa: SIM118
        raise InputError(
            f"max_error must name some of the targets {names}, not {list(max_error.keys())}"
        )
    names = [name for name in names if name in max_error]
    return names, np.array([as_number(max_error[name], "max_error", strict=True) for name in names])


def _with_numbers(predictor: Predictor, region: Region, given: list[Expr]) -> Region:
    """With each number as a range of one point. A lone variable input gets the planes as bounds."""
    numbers = np.array([own if isinstance(own, float) else math.nan for own in given])
    standard, (low, high) = predictor.input_scaling.to_standard(numbers), region.box
    hair = 1e-9 * (1 + high - low)
    outside = ((standard < low - hair) | (standard > high + hair)).any()
    low, high = np.where(np.isnan(standard), region.box, standard)
    if len(free := np.flatnonzero(high > low)) == 1:
        slopes = region.planes[:, free[0]]
        rest, used = region.planes @ low - slopes * low[free], np.abs(slopes) > 1e-12
        ends = np.sort(
            (np.array([region.lower, region.upper]) - rest)[:, used] / slopes[used], axis=0
        )
        low[free], high[free] = (
            ends[0].max(initial=low[free[0]]),
            ends[1].min(initial=high[free[0]]),
        )
    region = replace(region, box=(low, high))
    if outside or (low > high).any() or not region.meets(*as_column_box(region.box))[0]:
        raise InputError("the inputs that are given as numbers lie outside the domain")
    return region


def _pieces(
    predictor: Predictor, region: Region, outputs: list[int], errors: Array, domain: str
) -> Pieces:
    made, key = (
        _made.setdefault(predictor, {}),
        repr((domain, np.array(region.box).tolist(), outputs, errors.tolist())),
    )
    if key not in made:
        try:
            with one_blas_thread():
                made[key] = PieceMaker(
                    predictor, region, outputs, errors / predictor.output_scaling.scale[outputs]
                ).make()
        except TooManyPiecesError as error:
            fitting = ", ".join(f"{1.05 * own:.2g}" for own in error.args[0] * errors)
            raise TooLargeError(
                f"this max_error needs over {MAX_PIECES:,} pieces; max_error={fitting} would fit. "
                "Or give more inputs as numbers, or narrow the domain"
            ) from None
    if not len(made[key]):
        raise InputError("the inputs that are given as numbers lie outside the domain")
    return made[key]
