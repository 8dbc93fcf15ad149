"""Labelled rows and columns are matched by label, or their mismatch is an error."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from .arrays import Array, as_array, as_columns
from .levels import Levels, expanded

Names = tuple[str, ...]


def _is_series(values: Any) -> bool:
    return hasattr(values, "iloc") and values.ndim == 1


def as_table(values: Any) -> Any:
    """A DataFrame for anything else that labels its columns; other values as they are."""
    if hasattr(values, "iloc") or hasattr(values, "toarray"):
        return values
    if columns := getattr(values, "column_names", None) or getattr(values, "columns", None):
        as_names(columns, len(columns), "the table")
        table: Any = {name: np.asarray(values[name]) for name in columns}  # Arrow or Polars
    elif isinstance(values, Mapping):
        table = values if any(map(np.ndim, values.values())) else [values]
    elif isinstance(values, np.ndarray) and values.dtype.names:
        table = np.atleast_1d(values)
    elif isinstance(values, list | tuple) and values and hasattr(values[0], "keys"):
        table = [dict(row) for row in values]
    elif hasattr(values, "dims") and values.ndim in (1, 2):  # xarray
        return values.to_pandas()
    else:
        return values
    import pandas

    try:
        return pandas.DataFrame(table)
    except ValueError as error:
        raise InputError(f"the columns do not form a table: {error}") from error


def column_names(table: Any) -> Names | None:
    """None where the columns have no labels, or are merely numbered from 0."""
    if hasattr(table, "columns"):
        labels = list(table.columns)
        return None if labels == list(range(len(labels))) else tuple(map(str, labels))
    name = getattr(table, "name", None)
    return (name,) if isinstance(name, str) and name else None


def as_names(names: Iterable[Any] | None, count: int, owner: str) -> Names | None:
    """`count` distinct names for the columns of `owner`."""
    if names is None:
        return None
    listed = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(listed) != count:
        raise InputError(f"{owner} has {count} columns but {len(listed)} names")
    if repeated := [name for name, uses in Counter(listed).items() if uses > 1]:
        raise InputError(f"{owner} has more than one column named {repeated[0]!r}; rename one")
    return listed


def place_of(key: Any, names: Names | None, count: int, owner: str, kind: str) -> int:
    """The position of the column that `key` names. A name wins over a position."""
    if names and str(key) in names:
        return names.index(str(key))
    if isinstance(key, bool) or not isinstance(key, int | np.integer) or key not in range(count):
        known = ", ".join(names) if names else f"numbered from 0 to {count - 1}"
        raise InputError(f"{owner} names {key!r}; the {kind} are {known}")
    return int(key)


def label_order(labels: Sequence[Any], width: int, names: Names | None, owner: str) -> list[int]:
    """The place among `labels` of each of `width` columns, known by their `names` or from 0.

    Labels that name none of the columns are taken in their order, where that cannot mislead.
    """
    texts, numbers = list(map(str, labels)), list(map(str, range(width)))
    if names and set(names) & set(texts):
        numbers = []
    for wanted in (names, numbers):
        if wanted and set(wanted) <= set(texts) and (wanted is names or len(texts) == width):
            as_names(used := [text for text in texts if text in wanted], len(used), owner)
            return [texts.index(name) for name in wanted]
    if names and (set(names) & set(texts) or any(isinstance(label, str) for label in labels)):
        missing = [name for name in names if name not in texts]
        raise InputError(f"{owner} lacks the columns {missing}; it has {texts[:30]}")
    counted = all(isinstance(label, int | np.integer) for label in labels)
    if counted and list(labels) != sorted(labels):
        raise InputError(
            f"{owner} has the labels {texts[:30]}, which are neither the columns' nor in "
            "ascending order; pass its entries in the order of the columns, without labels"
        )
    return list(range(len(labels)))


def in_order(values: Any, name: str, width: int, names: Names | None) -> Any:
    """`values` with any labelled columns in the order of `names`, and the others left out."""
    table = as_table(values)
    if _is_series(table):
        labels = set(map(str, table.index))
        is_row = names and labels >= set(names) and (width > 1 or not names[0].isdigit())
        is_column = column_names(table) and table.name in (names or ())
        if is_row or (
            not is_column and width > 1 and not labels <= set(map(str, range(len(table))))
        ):
            table = table.to_frame().T
        elif column_names(table):
            table = table.to_frame()
    if hasattr(table, "columns"):
        return table.iloc[:, label_order(list(table.columns), width, names, name)]
    return table


def as_points(
    values: Any, name: str, width: int, names: Names | None, levels: Levels | None = None
) -> Array:
    """Rows of `width` numbers, from an array or from a table with these `names`."""
    if levels:
        values = as_table(values)
        is_row = _is_series(values) and levels.keys() <= set(values.index)
        values = expanded(
            values.to_frame().T if is_row else values.to_frame() if _is_series(values) else values,
            levels,
        )
    points = as_array(in_order(values, name, width, names), name, allow_empty=True)
    if points.ndim == 1 and width > 1 and len(points) == width:
        raise InputError(f"{name} is one-dimensional; for one row of {width} inputs pass [row]")
    points = as_columns(points)
    if points.shape[1] != width:
        raise InputError(f"{name} has {points.shape[1]} columns, but {width} are needed")
    return points


def row_index(table: Any) -> Any:
    """The pandas index of a Series or DataFrame, else None."""
    return table.index if hasattr(table, "iloc") else None


def shared_index(indexes: Mapping[str, Any]) -> Any:
    """The one index that the named arguments have, or None if none of them has any."""
    labelled = [(name, index) for name, index in indexes.items() if index is not None]
    for name, index in labelled[1:]:
        first, own = labelled[0]
        if len(index) == len(own) and not index.equals(own):
            row = next((k for k in range(len(own)) if index[k] != own[k]), 0)
            raise InputError(
                f"{first} and {name} differ in their index: row {row} is labelled {own[row]} in "
                f"one and {index[row]} in the other. Align them with {name}.loc[{first}.index], "
                f"or pass {name}.to_numpy() to pair the rows by position"
            )
    return labelled[0][1] if labelled else None
