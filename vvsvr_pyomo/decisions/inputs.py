"""The user's variables, expressions and numbers, in the order of a predictor's inputs."""

import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from pyomo.core.base.indexed_component_slice import IndexedComponent_slice
from pyomo.environ import units

from .._util.arrays import LARGEST_VALUE, as_number
from .._util.labels import label_order
from .._util.levels import indicators, level_name, level_text, user_columns
from ..errors import InputError
from ..modeling.expressions import Expr
from ..predictor.function import Predictor


def ordered_inputs(predictor: Predictor, inputs: Any) -> list[Expr]:
    """Anything with keys is matched by them. Pyomo's units are divided out."""
    width = predictor.n_inputs
    if isinstance(inputs, IndexedComponent_slice):
        inputs = dict(inputs.wildcard_items())
    elif (
        isinstance(inputs, Mapping)
        and not predictor.input_names
        and set(inputs) != set(range(width))
    ):
        raise InputError(
            f"inputs has the keys {list(inputs)}, which the predictor lacks; pass a list"
        )
    columns = user_columns(predictor.input_names, predictor.levels)
    if isinstance(inputs, list | tuple) and len(inputs) == len(columns) < width and columns:
        inputs = dict(zip(columns, inputs))  # one entry for each input of levels
    if predictor.levels and hasattr(inputs, "keys"):
        inputs = dict(inputs.items())
        for column, own in predictor.levels.items():
            if column in inputs:
                inputs |= _by_level(column, inputs[column], own)
    if hasattr(inputs, "is_indexed") and not inputs.is_indexed():
        given = [inputs]
    elif hasattr(inputs, "keys"):
        keys = list(inputs.keys())
        order = label_order(keys, width, predictor.input_names, "inputs")
        given = [inputs[keys[place]] for place in order]
    else:
        given = list(inputs) if np.iterable(inputs) else [inputs]
    if len(given) != width:
        raise InputError(f"inputs has {len(given)} entries, and the predictor takes {width}")
    return [_plain(entry, f"inputs[{place}]") for place, entry in enumerate(given)]


def _by_level(column: str, given: Any, levels: tuple[str, ...]) -> dict[str, Any]:
    """An entry for each level's column, from one level or from a binary for each."""
    if isinstance(given, IndexedComponent_slice):
        given = dict(given.wildcard_items())
    if isinstance(given, str | Real | np.bool_):
        return {name: x[0] for name, x in indicators(column, [given], levels).items()}
    if not hasattr(given, "keys") or list(given.keys()) == [None]:
        raise InputError(
            f"inputs[{column!r}] must be one of {list(levels)}, or a binary for each by its name"
        )
    keys = list(given.keys())
    labels = [level_text(key) if isinstance(key, float) else key for key in keys]
    order = label_order(labels, len(levels), levels, f"inputs[{column!r}]")
    if len(keys) != len(levels):
        raise InputError(
            f"inputs[{column!r}] has the keys {keys[:30]}, and needs one for each level that was "
            f"fitted and no other: {list(levels)}"
        )
    return {level_name(column, one): given[keys[k]] for one, k in zip(levels, order)}


def _plain(entry: Any, name: str) -> Expr:
    if isinstance(entry, Real):
        return as_number(entry, name, least=-LARGEST_VALUE)
    if not (hasattr(entry, "is_numeric_type") and entry.is_numeric_type()):
        raise InputError(f"{name} must be one variable, expression or number")
    if "pint" not in sys.modules:  # then nothing can have units
        return entry
    own = units.get_units(entry)
    return entry if own is None or str(own) == "dimensionless" else entry / own
