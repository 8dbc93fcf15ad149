"""The mixes of levels that a box allows. An input of levels is never between them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._util.arrays import Array, Interval
from .._util.levels import level_columns
from ..errors import InputError
from .region import HAIR, as_column_box

if TYPE_CHECKING:
    from .function import Predictor


@dataclass(frozen=True, eq=False)
class Levelled:
    """The `columns` of an input of levels, and a row of their `values` for each level allowed."""

    columns: list[int]
    values: Array


def levels_within(predictor: Predictor, box: Interval) -> tuple[Levelled, ...]:
    """In standard units."""
    units, levels = predictor.input_scaling, []
    for name, columns in level_columns(predictor.input_names, predictor.levels).items():
        values = (np.eye(len(columns)) - units.offset[columns]) / units.scale[columns]
        is_inside = (box[0][columns] - HAIR <= values) & (values <= box[1][columns] + HAIR)
        if not len(values := values[is_inside.all(axis=1)]):
            raise InputError(f"the ranges leave no level of {name!r}")
        levels.append(Levelled(columns, values))
    return tuple(levels)


def count_mixes(levels: Sequence[Levelled]) -> int:
    return math.prod(len(one.values) for one in levels)


def boxes_by_mix(box: Interval, levels: Sequence[Levelled]) -> tuple[Array, Array]:
    """The middle and radius of a box for each mix of levels, as columns."""
    middle, radius = as_column_box(box)
    for one in levels:
        middle, radius[one.columns] = np.repeat(middle, len(one.values), axis=1), 0
        middle[one.columns] = np.tile(one.values.T, middle.shape[1] // len(one.values))
    return middle, np.tile(radius, middle.shape[1])
