"""Shape constraints in a predictor's standard units, as one inequality for each output and side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._util.arrays import Array, Interval, Mask
from ..._util.labels import place_of
from ..._util.levels import source_columns
from ...errors import InputError
from ..mixes import Levelled, boxes_by_mix, levels_within
from ..region import given_ranges
from .constraints import ShapeConstraint, as_constraints

if TYPE_CHECKING:
    from ..function import Predictor

MAX_JOINT_INPUTS = 3


@dataclass(frozen=True)
class Requirement:
    """slack(x) = sign (D f(x) - level) >= 0, where D differentiates along any mix of `inputs`.

    Derivatives are per kernel length. Inputs that the kernel ignores are not among `inputs`;
    if the constraint names one, the slack along it is zero.
    """

    constraint: ShapeConstraint
    output: int
    inputs: tuple[int, ...]
    sign: int
    level: float
    has_ignored_input: bool = False

    @property
    def order(self) -> int:
        return self.constraint.order


@dataclass(frozen=True, eq=False)
class Shape:
    """The `requirements` hold throughout `box`. `ranges` are the same in the user's units.

    `lengths` are the kernel's, by input. An input of levels is always at one of them.
    """

    requirements: tuple[Requirement, ...]
    box: Interval
    ranges: Interval
    lengths: Array
    matters: Mask  # false for an input that the kernel ignores
    levels: tuple[Levelled, ...] = ()

    @classmethod
    def of(cls, predictor: Predictor, constraints: Any, region: Any) -> Shape:
        """Only the predictor's kernel, names, units and domain are read."""
        if not predictor.kernel.takes_points:
            raise InputError("constraints need the kernel at new points, which Precomputed() lacks")
        if not isinstance(region, Mapping | None):
            raise InputError(f"region must map inputs to (low, high), and is {region!r}")
        ends = given_ranges(predictor, region or {}, "region")
        low, high = map(predictor.input_scaling.to_standard, ends)
        lengths = predictor.kernel.lengths(np.where(high > low, (high - low) / 2, 1))
        matter, units = np.isfinite(lengths), predictor.output_scaling
        requirements = (
            Requirement(
                one,
                output,
                tuple(k for k in _inputs(predictor, one) if matter[k]),
                sign,
                0.0 if one.order else float((end - units.offset[output]) / units.scale[output]),
                not matter[_inputs(predictor, one)].all(),
            )
            for one in as_constraints(constraints)
            for output in _outputs(predictor, one)
            for sign, end in one.sides.items()
        )
        levels = levels_within(predictor, (low, high))
        return cls(
            tuple(requirements), (low, high), ends, np.where(matter, lengths, 1), matter, levels
        )

    @property
    def half_widths(self) -> Array:
        widths = self.box[1] - self.box[0]
        for one in self.levels:
            widths[one.columns] = 0
        return widths / 2

    def widest_input(self, names: Sequence[str] | None) -> tuple[float, str]:
        """Its range in kernel lengths, and its name and range in words."""
        spans = 2 * self.half_widths / self.lengths * self.matters
        k, (low, high) = int(spans.argmax()), self.ranges
        return spans[k], f"{names[k] if names else f'input {k}'}, {low[k]:.6g} to {high[k]:.6g}"

    def at_random_levels(self, points: Array, random: np.random.Generator) -> Array:
        for one in self.levels:
            points[:, one.columns] = random.choice(one.values, len(points))
        return points

    def boxes(self) -> tuple[Array, Array]:
        return boxes_by_mix(self.box, self.levels)

    def share_of_length(self, one: Requirement) -> float:
        """The least reach of its inputs, in lengths."""
        return float((self.reach / self.lengths)[list(one.inputs)].min(initial=1))

    @property
    def reach(self) -> Array:
        """By input, a distance within the box over which the function can change much."""
        return np.minimum(self.lengths, self.half_widths)

    def refuse_contradictions(self) -> None:
        """Those that leave no room for a margin, such as a rise and a fall in one input."""
        for one, other in combinations(self.requirements, 2):
            if (one.output, one.order, one.sign) != (other.output, other.order, -other.sign):
                continue
            if {*one.inputs} & {*other.inputs} or (
                not one.order and one.sign * (one.level - other.level) >= 0
            ):
                raise InputError(f"{one.constraint} and {other.constraint} contradict each other")


def _outputs(predictor: Predictor, constraint: Any) -> list[int]:
    if constraint.output is None:
        return list(range(predictor.n_outputs))
    names, count = predictor.output_names, predictor.n_outputs
    return [place_of(constraint.output, names, count, repr(constraint), "outputs")]


def _inputs(predictor: Predictor, constraint: ShapeConstraint) -> list[int]:
    names, count, columns = predictor.input_names, predictor.n_inputs, constraint.columns
    if columns is None:
        sources = source_columns(names, predictor.levels) if names else [None] * count
        places = [k for k, source in enumerate(sources) if source not in predictor.levels]
    else:
        for column in predictor.levels.keys() & set(columns):
            raise InputError(f"{constraint} names {column!r}, whose levels have no order")
        places = sorted({place_of(x, names, count, repr(constraint), "inputs") for x in columns})
    if len(places) > MAX_JOINT_INPUTS:
        raise InputError(
            f"{constraint} is in {len(places)} inputs, and the limit is {MAX_JOINT_INPUTS}; "
            "name those that you mean in inputs="
        )
    return places
