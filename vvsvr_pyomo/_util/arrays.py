"""Turn what users pass into checked floats, or say exactly what is wrong with it."""

import math
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Interval = tuple[Array, Array]

# Past this, squares and products of the data leave double precision.
LARGEST_VALUE = 1e100


def as_array(
    values: Any, name: str, *, allow_empty: bool = False, unused: Mask | None = None
) -> Array:
    """A read-only float64 copy of a vector or matrix, finite in all but the `unused` rows."""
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
    if unused is None or len(unused) != len(raw):
        unused = np.zeros(len(raw), bool)
    if raw.dtype.kind not in "biuf":
        raw = np.array(values, dtype=object)
        for position, entry in np.ndenumerate(raw):
            if isinstance(entry, Real | Decimal | np.bool_):
                continue
            if not unused[position[0]]:
                what = "text" if isinstance(entry, str | bytes) else "a value that is no number"
                may_be_level = (name, what) == ("X", "text") and hasattr(values, "columns")
                hint = '; a column of levels needs .astype("category")' * may_be_level
                raise InputError(
                    f"{name} has {what} ({entry!r}) in {_place(values, position)}{hint}"
                )
            raw[position] = math.nan
    array = np.array(raw, dtype=np.float64, order="C")
    if array.size and not -LARGEST_VALUE <= array.min() <= array.max() <= LARGEST_VALUE:
        faulty = ~(np.abs(array) <= LARGEST_VALUE)
        faulty[unused] = False
        for position in map(tuple, np.argwhere(faulty)[:1].tolist()):
            fault = _fault(float(array[position]))
            raise InputError(f"{name} has {fault} in {_place(values, position)}")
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


def as_number(value: Any, name: str, *, least: float = 0, strict: bool = False) -> float:
    """A finite real number that is at least `least`, or above it if `strict`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if LARGEST_VALUE < number < math.inf:
        raise InputError(f"{name} must be at most {LARGEST_VALUE:g}, not {number:g}")
    if not (least <= number < math.inf) or (strict and number == least):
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
    return np.flatnonzero(np.abs(matrix) @ np.ones(matrix.shape[1]) != 0)


def evenly_spaced(total: int, count: int) -> Indices:
    """At most `count` indices spread over `range(total)`."""
    return np.arange(total) if total <= count else np.arange(count) * total // count


def squared_norms(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


def linear_range(coef: Array, box: Interval) -> Interval:
    """The least and greatest value of x @ coef over the box."""
    up, down = np.maximum(coef, 0), np.minimum(coef, 0)
    return box[0] @ up + box[1] @ down, box[1] @ up + box[0] @ down


def densified(values: Any) -> Any:
    return values.toarray() if hasattr(values, "toarray") else values
