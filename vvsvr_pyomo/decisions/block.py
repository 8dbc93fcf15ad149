"""`embed`: a fitted function as a Block of the user's own Pyomo model."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from pyomo.environ import Block, Constraint, RangeSet, Set, Var, exp

from .._util.arrays import Array, as_number, check_choice
from ..errors import InputError
from ..kernels.base import RBF, Linear, Polynomial
from ..modeling.expressions import Expr, dot, total
from ..modeling.guard import pyomo_section
from ..predictor.function import Predictor
from .report import Reporter, present_values

# Bounds that only help global solvers are widened by this share, so that none is ever active.
MARGIN = 1e-3
Interval = tuple[Array, Array]


def embed(predictor: Predictor, inputs: Any, *, domain: str | None = "hull") -> Block:
    """A Block whose `outputs` equal `predictor.predict(inputs)`, in the user's units.

    `inputs` are variables, expressions or numbers: a sequence, or a mapping by column name.
    `domain` keeps them in the training rows' convex "hull", in their "box", or nowhere (None).
    After a solve, the block's `report()` says whether the optimum is near the data.
    """
    predictor = getattr(predictor, "predictor", predictor)
    _check(predictor, domain)
    given = _ordered(predictor, inputs)
    start, box = _start(predictor, given), _box(predictor, domain)
    with pyomo_section():
        block = Block(concrete=True, doc="a fitted support vector regression")
        x = _add_inputs(block, predictor, given, start, box)
        if domain == "hull":
            _add_hull(block, predictor, x)
        if isinstance(predictor.kernel, Linear):
            terms, coef, ranges = x, predictor.centers.T @ predictor.coef, box
        else:
            ranges, coef = _kernel_ranges(predictor, box), predictor.coef
            terms = _add_kernel_terms(block, predictor, x, start)
        _add_outputs(block, predictor, terms, coef, start, ranges)
    block.report = Reporter(predictor, given, block.outputs)
    return block


def _check(predictor: Any, domain: str | None) -> None:
    if not isinstance(predictor, Predictor):
        raise InputError(
            f"predictor must be a Predictor, not a {type(predictor).__name__}; use "
            "result.predictor or Predictor.from_sklearn"
        )
    if not isinstance(predictor.kernel, RBF | Polynomial | Linear):
        raise InputError(
            "embed needs the kernel as a formula: RBF, Polynomial or Linear, not a Precomputed "
            "or callable one"
        )
    if domain is not None:
        check_choice(domain, "domain (unless None)", ("hull", "box"))
        if predictor.domain is None:
            raise InputError(
                "predictor has no training rows; give from_sklearn X, or use domain=None"
            )


def _ordered(predictor: Predictor, inputs: Any) -> list[Expr]:
    names, width = predictor.input_names, predictor.n_inputs
    if hasattr(inputs, "is_indexed") and not inputs.is_indexed():
        given = [inputs]
    elif hasattr(inputs, "keys"):
        keys = list(inputs.keys())
        if names and any(isinstance(key, str) for key in keys):
            if missing := [name for name in names if name not in keys]:
                raise InputError(f"inputs lacks {missing}; the predictor takes {list(names)}")
            keys = list(names)
        elif isinstance(inputs, Mapping):
            if set(keys) != set(range(width)):
                raise InputError(
                    f"inputs has the keys {keys}, which the predictor lacks; pass a list"
                )
            keys = list(range(width))
        given = [inputs[key] for key in keys]
    else:
        given = list(inputs) if np.iterable(inputs) else [inputs]
    if len(given) != width:
        raise InputError(f"inputs has {len(given)} entries, and the predictor takes {width}")
    for place, entry in enumerate(given):
        if isinstance(entry, Real):
            given[place] = as_number(entry, f"inputs[{place}]", least=-1e100)
        elif not (hasattr(entry, "is_numeric_type") and entry.is_numeric_type()):
            raise InputError(f"inputs[{place}] must be one variable, expression or number")
    return given


def _start(predictor: Predictor, given: list[Expr]) -> Array:
    """In standard units: the inputs' present values, or else the middle of the data."""
    middle = 0 if predictor.domain is None else predictor.domain.inputs.mean(axis=0)
    present = present_values(given)
    return predictor.input_scaling.to_standard(np.where(np.isfinite(present), present, middle))


def _box(predictor: Predictor, domain: str | None) -> Interval | None:
    """In standard units. The user's own bounds are left out, since the user may change them."""
    if domain is None or predictor.domain is None:
        return None
    rows = predictor.domain.inputs
    low, high = predictor.input_scaling.to_standard(np.array([rows.min(axis=0), rows.max(axis=0)]))
    # A hair wider, or a constant column would leave Ipopt an equation without a variable.
    hair = 1e-10 * (1 + high - low) + 1e-15 * np.abs(high)
    return low - hair, high + hair


def _variable(index: Any, start: Array, ranges: Interval | None, doc: str) -> Var:
    keys = list(index)
    if ranges is None:
        return Var(index, initialize=dict(zip(keys, start.tolist())), doc=doc)
    low, high = ranges
    first = dict(zip(keys, np.clip(start, low, high).tolist()))
    return Var(
        index, initialize=first, bounds=dict(zip(keys, zip(low.tolist(), high.tolist()))), doc=doc
    )


def _widened(low: Array, high: Array) -> Interval:
    margin = MARGIN * (high - low + np.abs(high) + np.abs(low)) + 1e-6
    return low - margin, high + margin


def _add_inputs(
    block: Block, predictor: Predictor, given: list[Expr], start: Array, box: Interval | None
) -> list[Expr]:
    block.columns = RangeSet(0, len(given) - 1, doc="the inputs")
    block.x = _variable(block.columns, start, box, "the inputs, in the predictor's own units")
    scaling = predictor.input_scaling
    units = zip(block.columns, scaling.scale.tolist(), scaling.offset.tolist())
    block.link = Constraint(
        block.columns,
        rule={k: block.x[k] == (given[k] - offset) / scale for k, scale, offset in units},
        doc="ties x to the user's inputs",
    )
    return list(block.x.values())


def _add_hull(block: Block, predictor: Predictor, x: list[Expr]) -> None:
    assert predictor.domain is not None
    vertices = predictor.input_scaling.to_standard(predictor.domain.vertices)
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
        rows[k] = (level - 1e-9, body, level + 1e-9) if few else body == level
    block.hull = Constraint(list(rows), rule=rows, doc="x is the weighted mean of the vertices")


def _kernel_ranges(predictor: Predictor, box: Interval | None) -> Interval | None:
    """The least and greatest value of each kernel term, by interval arithmetic."""
    kernel, centers = predictor.kernel, predictor.centers
    if isinstance(kernel, RBF):
        if box is None:
            return np.zeros(len(centers)), np.ones(len(centers))
        farthest = np.maximum(centers - box[0], box[1] - centers)
        return np.exp(-float(kernel.gamma) * (farthest**2).sum(axis=1)), np.ones(len(centers))
    assert isinstance(kernel, Polynomial)
    if box is None:
        return None
    low, high = (kernel.gamma * end + kernel.coef0 for end in _linear_range(centers.T, box))
    extremes = np.array([low, high, np.clip(0, low, high)]) ** kernel.degree
    return extremes.min(axis=0), extremes.max(axis=0)


def _linear_range(coef: Array, ranges: Interval) -> Interval:
    up, down = np.maximum(coef, 0), np.minimum(coef, 0)
    return ranges[0] @ up + ranges[1] @ down, ranges[1] @ up + ranges[0] @ down


def _add_kernel_terms(
    block: Block, predictor: Predictor, x: list[Expr], start: Array
) -> list[Expr]:
    kernel, centers = predictor.kernel, predictor.centers.tolist()
    if isinstance(kernel, RBF):
        terms = [
            exp(-float(kernel.gamma) * total((a - c) ** 2 for a, c in zip(x, center)))
            for center in centers
        ]
    else:
        assert isinstance(kernel, Polynomial)
        terms = [
            (kernel.gamma * dot(center, x) + kernel.coef0) ** kernel.degree for center in centers
        ]
    block.centers = Set(initialize=range(len(centers)), doc="the support vectors")
    first = kernel(start[None], predictor.centers)[0]
    doc = "k(x, center), which all outputs share"
    # No bounds: global solvers derive them, and Ipopt would lose digits to those near zero.
    block.kernel = _variable(block.centers, first, None, doc)
    rows = {i: block.kernel[i] == term for i, term in enumerate(terms)}
    block.kernel_value = Constraint(block.centers, rule=rows, doc="defines kernel")
    return list(block.kernel.values())


def _add_outputs(
    block: Block,
    predictor: Predictor,
    terms: list[Expr],
    coef: Array,
    start: Array,
    ranges: Interval | None,
) -> None:
    scaling = predictor.output_scaling
    coef, bias = coef * scaling.scale, scaling.to_user(predictor.bias)
    if ranges is not None:
        low, high = _linear_range(coef, ranges)
        ranges = _widened(low + bias, high + bias)
    first = predictor.predict(predictor.input_scaling.to_user(start)[None]).ravel()
    block.targets = Set(initialize=predictor.output_names or range(len(bias)), doc="the outputs")
    block.outputs = _variable(block.targets, first, ranges, "the predictions, in the user's units")
    block.expansion = Constraint(
        block.targets,
        rule={
            name: block.outputs[name] - dot(column, terms) == constant
            for name, column, constant in zip(block.targets, coef.T, bias.tolist())
        },
        doc="the fitted function",
    )
