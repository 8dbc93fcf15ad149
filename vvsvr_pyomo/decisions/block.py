"""`embed`: a fitted function as a Block of the user's own Pyomo model."""

from contextlib import suppress
from operator import mul
from typing import Any

import numpy as np
import pyomo.environ
from pyomo.environ import Block, Constraint, Expression, RangeSet, Set

from .._util.arrays import Array, Interval, linear_range
from .._util.memory import within_memory
from ..errors import InputError
from ..modeling.expressions import Expr, dot
from ..modeling.guard import pyomo_section
from ..predictor.function import Predictor
from ..predictor.region import DomainChoice
from .domains import add_domain, add_levels, box_of
from .inputs import ordered_inputs
from .outputs import add_outputs, variable
from .piecewise import add_piecewise
from .report import Reporter, defining_rows, output_spreads, present_values

# Bounds that are only there for global solvers and big-M are widened by this share of their range,
# so that they never hold back an interior-point solver.
MARGIN = 0.1
# Outputs whose spreads differ by more than this factor cannot be variables side by side.
MAX_SPREAD_RATIO = 1e5


@within_memory()
def embed(
    predictor: Predictor,
    inputs: Any,
    *,
    domain: DomainChoice = "envelope",
    max_error: Any = None,
    active: Any = None,
) -> Block:
    """A Block whose `outputs` equal `predictor.predict(inputs)`, in the user's units.

    `inputs` are variables, expressions or numbers: a sequence, or anything indexed by column.
    `domain` keeps them in the training rows' "envelope", "hull" or "box", in a mapping of
    (low, high) ranges, or nowhere (None). After a solve, the block's `report()` says whether the
    optimum is near the data.

    `max_error`, a number or a mapping by target, makes the block piecewise linear and never further
    than that from `predict`. Its variable inputs and its outputs are then zero where the binary
    `active` is.
    """
    predictor = getattr(predictor, "predictor", predictor)
    if not isinstance(predictor, Predictor):
        raise InputError(
            f"predictor must be a Predictor, not a {type(predictor).__name__}; use "
            "result.predictor or Predictor.from_sklearn"
        )
    given, on = ordered_inputs(predictor, inputs), 1 if active is None else active
    if active is not None and max_error is None:
        raise InputError(
            "active needs max_error; keep an exact block outside the Disjuncts that use its outputs"
        )
    if active is not None and not (hasattr(active, "is_binary") and active.is_binary()):
        raise InputError(f"active must be one binary variable, not {active!r}")
    with pyomo_section():
        block = Block(concrete=True, doc="a fitted support vector regression")
        if max_error is None:
            _add_exact(block, predictor, given, domain)
        else:
            add_piecewise(block, predictor, given, domain, max_error, on)
        if domain is not None:
            add_levels(block, predictor, given, on)
    bounds, rows = [y.bounds for y in block.outputs.values()], defining_rows(block)
    block.report = Reporter(predictor, given, block.outputs, bounds, on, [row.expr for row in rows])
    return block


def _add_exact(block: Block, predictor: Predictor, given: list[Expr], domain: DomainChoice) -> None:
    start, box = _start(predictor, given), box_of(predictor, domain)
    x = _add_inputs(block, predictor, given, start, box)
    add_domain(block, predictor, domain, x)
    coef: Array
    if predictor.kernel.linear:
        terms, coef, ranges = x, predictor.centers.T @ predictor.coef, box
    else:
        ranges, coef = predictor.kernel.value_range(predictor.centers, box), predictor.coef
        terms = _add_kernel_terms(block, predictor, x, start, ranges)
    if ranges is not None:
        low, high = predictor.output_scaling.to_user(
            np.add(linear_range(coef, ranges), predictor.bias)
        )
        with suppress(InputError):  # not every kernel has bounds through its norm
            proven = predictor.bounds(domain)
            low, high = np.maximum(low, proven[0]), np.minimum(high, proven[1])
        ranges = _widened(low, high)
    _add_expansion(block, predictor, terms, coef, start, ranges)


def _start(predictor: Predictor, given: list[Expr]) -> Array:
    """In standard units: the inputs' present values, or else the middle of the data."""
    middle = 0 if predictor.domain is None else predictor.domain.scaling.offset
    present = present_values(given)
    return predictor.input_scaling.to_standard(np.where(np.isfinite(present), present, middle))


def _widened(low: Array, high: Array) -> Interval:
    margin = np.where(high > low, MARGIN * (high - low), 1) + 1e-9 * np.maximum(-low, high)
    return low - margin, high + margin


def _add_inputs(
    block: Block, predictor: Predictor, given: list[Expr], start: Array, box: Interval | None
) -> list[Expr]:
    block.columns = RangeSet(0, len(given) - 1, doc="the inputs")
    scaling, doc = predictor.input_scaling, "the inputs, in the predictor's own units"
    units = zip(block.columns, scaling.scale.tolist(), scaling.offset.tolist())
    standard = {k: (given[k] - offset) / scale for k, scale, offset in units}
    if box is None:
        # A variable would have no bounds, where the user's own may have some.
        block.x = Expression(block.columns, rule=standard, doc=doc)
    else:
        block.x = variable(block.columns, start, box, doc)
        links = {k: block.x[k] == entry for k, entry in standard.items()}
        block.link = Constraint(block.columns, rule=links, doc="ties x to the user's inputs")
    return list(block.x.values())


def _add_kernel_terms(
    block: Block, predictor: Predictor, x: list[Expr], start: Array, ranges: Interval | None
) -> list[Expr]:
    kernel = predictor.kernel
    terms = [kernel.expression(x, center, pyomo.environ) for center in predictor.centers.tolist()]
    block.centers = Set(initialize=range(len(terms)), doc="the support vectors")
    first, bounds = kernel(start[None], predictor.centers)[0], ranges and _widened(*ranges)
    block.kernel = variable(block.centers, first, bounds, "k(x, center), which all outputs share")
    rows = {i: block.kernel[i] == term for i, term in enumerate(terms)}
    block.kernel_value = Constraint(block.centers, rule=rows, doc="defines kernel")
    return list(block.kernel.values())


def _add_expansion(
    block: Block,
    predictor: Predictor,
    terms: list[Expr],
    coef: Array,
    start: Array,
    ranges: Interval | None,
) -> None:
    scaling = predictor.output_scaling
    first = predictor.predict(predictor.input_scaling.to_user(start)[None]).ravel()
    spreads, names = output_spreads(predictor), predictor.output_names or range(len(first))
    is_scaled = spreads.max() > MAX_SPREAD_RATIO * spreads.min()
    add_outputs(block, names, first, ranges, spreads if is_scaled else None)
    # Each row is in units of its output's spread, so that a solver's tolerance suits them all.
    coef, levels = coef * scaling.scale / spreads, scaling.to_user(predictor.bias) / spreads
    combine = (
        dot if all(term.is_variable_type() for term in terms) else lambda c, x: sum(map(mul, c, x))
    )
    block.expansion = Constraint(
        block.targets,
        rule={
            name: block.outputs[name] / spread - combine(column, terms) == level
            for name, column, spread, level in zip(
                block.targets, coef.T.tolist(), spreads.tolist(), levels.tolist()
            )
        },
        doc="the fitted function",
    )
