"""Turn what users pass into checked floats, or say exactly what is wrong with it."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Names = tuple[str, ...]

# Past this, squares and products of the data leave double precision.
LARGEST_VALUE = 1e100


def as_array(values: Any, name: str, *, allow_empty: bool = False) -> Array:
    """A finite, read-only float64 copy of a vector or matrix."""
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if np.ma.is_masked(values):
        values = values.astype(float).filled(np.nan)
    try:
        raw = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths") from error
    if raw.ndim not in (1, 2):
        raise InputError(f"{name} must be a vector or a matrix, not {raw.ndim}-dimensional")
    if raw.size == 0 and not allow_empty:
        raise InputError(f"{name} is empty (its shape is {raw.shape})")
    if raw.dtype.kind in "cmMV":
        raise InputError(f"{name} must hold real numbers, not {raw.dtype}")
    if raw.dtype.kind not in "biuf":
        for position, entry in np.ndenumerate(np.asarray(values, dtype=object)):
            if not isinstance(entry, Real | Decimal | np.bool_):
                what = "text" if isinstance(entry, str | bytes) else "a value that is no number"
                raise InputError(f"{name} has {what} ({entry!r}) in {_place(values, position)}")
    array = np.array(raw, dtype=np.float64, order="C")
    if array.size and not -LARGEST_VALUE <= array.min() <= array.max() <= LARGEST_VALUE:
        position = tuple(np.argwhere(~(np.abs(array) <= LARGEST_VALUE))[0])
        raise InputError(
            f"{name} has {_fault(float(array[position]))} in {_place(values, position)}"
        )
    array.flags.writeable = False
    return array


def _fault(value: float) -> str:
    if math.isnan(value):
        return "a missing value (NaN)"
    if math.isinf(value):
        return "an infinite value"
    return f"a value beyond {LARGEST_VALUE:g} ({value:g})"


def _place(values: Any, position: tuple[int, ...]) -> str:
    if len(position) == 1:
        return f"row {position[0]}"
    column = repr(values.columns[position[1]]) if hasattr(values, "columns") else position[1]
    return f"row {position[0]}, column {column}"


def as_columns(array: Array) -> Array:
    """A vector as a matrix of one column; a matrix as it is."""
    return array[:, None] if array.ndim == 1 else array


def column_names(values: Any) -> Names | None:
    """The column names of a pandas object, or None where it only has numbered columns."""
    labels = list(values.columns) if hasattr(values, "columns") else [getattr(values, "name", 0)]
    if not any(isinstance(label, str) for label in labels):
        return None
    return tuple(map(str, labels))


def as_names(names: Sequence[str] | None, count: int, owner: str) -> Names | None:
    """`count` distinct names for the columns of `owner`."""
    if names is None:
        return None
    if len(names) != count:
        raise InputError(f"{owner} has {count} columns but {len(names)} names")
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"{owner} has more than one column named {repeated[0]!r}; rename one")
    return tuple(map(str, names))


def as_points(values: Any, name: str, width: int, names: Names | None) -> Array:
    """Rows of `width` inputs. Named columns are matched by name, and extra ones ignored."""
    if names and hasattr(values, "columns") and (given := column_names(values)):
        if missing := [column for column in names if column not in given]:
            raise InputError(f"{name} lacks the input columns {missing}; it has {list(given)}")
        used = [column for column in given if column in names]
        as_names(used, len(used), name)
        values = values[[values.columns[given.index(column)] for column in names]]
    points = as_array(values, name, allow_empty=True)
    if points.ndim == 1 and width > 1 and len(points) == width:
        raise InputError(f"{name} is one-dimensional; for one row of {width} inputs pass [row]")
    points = as_columns(points)
    if points.shape[1] != width:
        raise InputError(f"{name} has {points.shape[1]} columns, but {width} are needed")
    return points


def as_number(value: Any, name: str, *, least: float = 0, strict: bool = False) -> float:
    """A finite real number that is at least `least`, or above it if `strict`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (least <= number <= LARGEST_VALUE) or (strict and number == least):
        relation = "greater than" if strict else "at least"
        raise InputError(f"{name} must be finite and {relation} {least:g}, not {number:g}")
    return number


def as_count(value: Any, name: str, *, least: int = 1) -> int:
    """A whole number that is at least `least`."""
    number = as_number(value, name, least=least)
    if not number.is_integer():
        raise InputError(f"{name} must be a whole number, not {number:g}")
    return int(number)


def check_choice(value: Any, name: str, choices: Sequence[str]) -> None:
    """Refuse a value that is not one of the named options."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def nonzero_rows(matrix: Array) -> Indices:
    """Indices of the rows that are not entirely zero."""
    return np.flatnonzero(np.abs(matrix) @ np.ones(matrix.shape[1]))


def evenly_spaced(total: int, count: int) -> Indices:
    """At most `count` indices spread over `range(total)`."""
    return np.arange(total) if total <= count else np.arange(count) * total // count
