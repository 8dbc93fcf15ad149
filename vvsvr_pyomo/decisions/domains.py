"""The bounds and rows that keep a block's inputs where its function can be trusted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pyomo.environ import Block, Constraint, RangeSet, Var

from .._util.arrays import LARGEST_VALUE, Interval, as_number, check_choice
from ..errors import InputError
from ..modeling.expressions import Expr, dot, total
from ..predictor.domain import Domain
from ..predictor.function import Predictor

DomainChoice = str | Mapping[Any, tuple[float | None, float | None]] | None

# Room beyond a plane, in standard deviations, so that a flat domain still has an interior.
HAIR = 1e-9


def box_of(predictor: Predictor, domain: DomainChoice) -> Interval | None:
    """In standard units. The user's own bounds are left out, since the user may change them."""
    if domain is None:
        return None
    if isinstance(domain, Mapping):
        ends = _given_ranges(predictor, domain)
    else:
        check_choice(domain, "domain (unless a mapping or None)", ("envelope", "hull", "box"))
        ends = _known(predictor).box
    low, high = predictor.input_scaling.to_standard(np.array(ends))
    # A hair wider, or a constant column would leave Ipopt an equation without a variable.
    hair = 1e-10 * np.where(high > low, high - low, 1) + 1e-15 * np.maximum(-low, high)
    return low - hair, high + hair


def _known(predictor: Predictor) -> Domain:
    if predictor.domain is None:
        raise InputError(
            "predictor knows no training rows; give from_sklearn X, or a range for every input in "
            "domain=, or use domain=None"
        )
    return predictor.domain


def _given_ranges(predictor: Predictor, ranges: Mapping[Any, Any]) -> Interval:
    """An input or an end that is not given keeps that of the training rows."""
    names, ends = predictor.input_names or (), np.full((2, predictor.n_inputs), np.nan)
    for key, pair in ranges.items():
        place = names.index(str(key)) if str(key) in names else key
        if place not in range(predictor.n_inputs):
            raise InputError(f"domain names {key!r}; the inputs are {names or 'numbered from 0'}")
        if np.shape(pair) != (2,):
            raise InputError(f"domain[{key!r}] must be (low, high), not {pair!r}")
        for side, end in enumerate(pair):
            if end is not None:
                ends[side, place] = as_number(end, f"domain[{key!r}]", least=-LARGEST_VALUE)
    if np.isnan(ends).any():
        ends = np.where(np.isnan(ends), _known(predictor).box, ends)
    for place in np.flatnonzero(ends[0] > ends[1]):
        raise InputError(f"domain is empty for the input {names[place] if names else place}")
    return ends[0], ends[1]


def add_domain(block: Block, predictor: Predictor, domain: DomainChoice, x: list[Expr]) -> None:
    """The rows that a domain has beyond its box."""
    if domain == "envelope":
        _add_envelope(block, predictor, x)
    elif domain == "hull":
        _add_hull(block, predictor, x)


def _add_envelope(block: Block, predictor: Predictor, x: list[Expr]) -> None:
    envelope, own = _known(predictor).envelope, predictor.input_scaling
    per_unit = envelope.directions / envelope.scaling.scale
    shift = per_unit @ (envelope.scaling.offset - own.offset)
    hair = HAIR + 4e-16 * np.abs(per_unit) @ np.abs(envelope.scaling.offset)
    lower, upper = (
        (envelope.lower + shift - hair).tolist(),
        (envelope.upper + shift + hair).tolist(),
    )
    rows = {k: (lower[k], dot(row, x), upper[k]) for k, row in enumerate(per_unit * own.scale)}
    block.envelope = Constraint(list(rows), rule=rows, doc="planes that touch the training rows")


def _add_hull(block: Block, predictor: Predictor, x: list[Expr]) -> None:
    if (known := _known(predictor)).rows is None:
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
    block.convex = Constraint(expr=total(shares) == 1, doc="the weights sum to one")
    middle, spread = vertices.mean(axis=0), np.ptp(vertices, axis=0)
    # With too few vertices for one equation per input, Ipopt needs a hair of room instead.
    few = len(vertices) <= np.count_nonzero(spread)
    rows = {}
    for k in np.flatnonzero(spread).tolist():
        body = dot(np.append(middle[k] - vertices[:, k], 1) / spread[k], [*shares, x[k]])
        level = float(middle[k] / spread[k])
        rows[k] = (level - HAIR, body, level + HAIR) if few else body == level
    block.hull = Constraint(list(rows), rule=rows, doc="x is the weighted mean of the vertices")
