"""The bounds and rows that keep a block's inputs where its function can be trusted."""

import numpy as np
from pyomo.core.expr import is_potentially_variable
from pyomo.environ import Binary, Block, Constraint, ConstraintList, RangeSet, Var, VarList

from .._util.arrays import Interval
from .._util.levels import level_columns
from ..errors import InputError
from ..modeling.expressions import Expr, dot, total
from ..predictor.function import Predictor
from ..predictor.region import HAIR, DomainChoice, Region, known_domain, region_of


def box_of(predictor: Predictor, domain: DomainChoice) -> Interval | None:
    """In standard units. The user's own bounds are left out, since the user may change them."""
    if domain is None:
        return None
    low, high = region_of(predictor, domain, with_planes=False).box
    # A hair wider, or a constant column would leave Ipopt an equation without a variable.
    hair = 1e-10 * np.where(high > low, high - low, 1) + 1e-15 * np.maximum(-low, high)
    return low - hair, high + hair


def add_domain(
    block: Block, predictor: Predictor, domain: DomainChoice, x: list[Expr], on: Expr = 1
) -> None:
    """The rows that a domain has beyond its box. They also hold where `on` and `x` are zero."""
    if domain == "envelope":
        _add_envelope(block, region_of(predictor, domain), x, on)
    elif domain == "hull":
        _add_hull(block, predictor, x, on)


def _add_envelope(block: Block, region: Region, x: list[Expr], on: Expr) -> None:
    sides = list(
        zip(region.lower.tolist(), (dot(row, x) for row in region.planes), region.upper.tolist())
    )
    if not isinstance(on, int):
        sides = [
            side for low, body, high in sides for side in (low * on <= body, body <= high * on)
        ]
    rows = dict(enumerate(sides))
    block.envelope = Constraint(list(rows), rule=rows, doc="planes that touch the training rows")


def _add_hull(block: Block, predictor: Predictor, x: list[Expr], on: Expr) -> None:
    if (known := known_domain(predictor)).rows is None:
        raise InputError(
            'domain="hull" needs the training rows, and this predictor was saved without them; '
            'use "envelope", or save it with training_rows=True'
        )
    vertices = predictor.input_scaling.to_standard(known.vertices)
    block.vertices = RangeSet(0, len(vertices) - 1, doc="the training rows that span the hull")
    block.share = Var(
        block.vertices, bounds=(0, 1), initialize=1 / len(vertices), doc="their weights"
    )
    shares = list(block.share.values())
    block.convex = Constraint(expr=total(shares) == on, doc="the weights sum to one")
    middle, spread = vertices.mean(axis=0), np.ptp(vertices, axis=0)
    # With too few vertices for one equation per input, Ipopt needs a hair of room instead.
    few = len(vertices) <= np.count_nonzero(spread)
    rows = {}
    for k in np.flatnonzero(spread).tolist():
        body = dot(np.append(middle[k] - vertices[:, k], 1) / spread[k], [*shares, x[k]])
        level = float(middle[k] / spread[k])
        rows[k] = (
            (level - HAIR, body, level + HAIR)
            if few and isinstance(on, int)
            else body == level * on
        )
    block.hull = Constraint(list(rows), rule=rows, doc="x is the weighted mean of the vertices")


def add_levels(block: Block, predictor: Predictor, given: list[Expr], on: Expr) -> None:
    """Exactly one level of each input is on. Other variables are tied to binaries."""
    columns = level_columns(predictor.input_names, predictor.levels)
    entries = {name: [given[k] for k in own] for name, own in columns.items()}
    free = {name: own for name, own in entries.items() if any(map(is_potentially_variable, own))}
    if not free:
        return
    block.level = VarList(domain=Binary, doc="for inputs of levels that are not binary themselves")
    block.one_level = ConstraintList(doc="each input of levels is at exactly one")
    for own in free.values():
        block.one_level.add(sum(x if is_potentially_variable(x) else x * on for x in own) == on)
        for x in filter(is_potentially_variable, own):
            if not (x.is_variable_type() and (x.is_binary() or x.fixed)):
                block.one_level.add(x == block.level.add())
