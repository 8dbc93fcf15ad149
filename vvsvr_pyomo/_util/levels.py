"""Inputs that are one of a few levels, such as a material. Each level is a column of 0 and 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError

Levels = dict[str, tuple[str, ...]]


def level_name(column: str, level: str) -> str:
    return f"{column}={level}"


def level_text(level: Any) -> str:
    """A whole number is one level, whether it comes as 2 or as 2.0."""
    is_whole = isinstance(level, float | np.floating) and float(level).is_integer()
    return str(int(level) if is_whole else level)


def as_levels(given: Mapping[Any, Any] | None) -> Levels:
    levels = {str(column): tuple(map(level_text, own)) for column, own in (given or {}).items()}
    for column, own in levels.items():
        if not own or len(set(own)) < len(own):
            raise InputError(f"the levels of {column!r} must be distinct, and at least one")
    return levels


def levels_of(table: Any) -> Levels:
    """Those that occur in a DataFrame's columns of the dtype "category"."""
    columns = table.items() if hasattr(table, "columns") else ()
    return {
        str(name): tuple(sorted(map(level_text, column.dropna().unique())))
        for name, column in columns
        if column.dtype.name == "category"
    }


def indicators(column: str, cells: Any, levels: tuple[str, ...]) -> dict[str, Any]:
    """By the name of each level's column. A missing value stays one."""
    import pandas

    spelt = [str(cell) if str(cell) in levels else level_text(cell) for cell in cells]
    texts, missing = np.array(spelt, dtype=object), np.asarray(pandas.isna(cells))
    for row in np.flatnonzero(~np.isin(texts, levels) & ~missing)[:1]:
        raise InputError(
            f"{column} has the unseen level {texts[row]!r}; it was fitted on {list(levels)}"
        )
    return {level_name(column, one): np.where(missing, np.nan, texts == one) for one in levels}


def expanded(table: Any, levels: Levels) -> Any:
    """The DataFrame with each column of levels replaced, in its place, by their indicators."""
    if not levels.keys() & set(map(str, getattr(table, "columns", ()))):
        return table
    import pandas

    parts = [
        pandas.DataFrame(indicators(str(name), cells, levels[str(name)]), table.index)
        if str(name) in levels
        else cells
        for name, cells in table.items()
    ]
    return pandas.concat(parts, axis=1)


def level_columns(names: tuple[str, ...] | None, levels: Levels) -> dict[str, list[int]]:
    """For each input of levels, the place of each level's column."""
    places = {name: place for place, name in enumerate(names or ())}
    return {
        column: [places[level_name(column, one)] for one in own] for column, own in levels.items()
    }


def source_columns(names: tuple[str, ...], levels: Levels) -> list[str]:
    """For each input, the user's column that it comes from."""
    owners = {level_name(column, one): column for column, own in levels.items() for one in own}
    return [owners.get(name, name) for name in names]


def user_columns(names: tuple[str, ...] | None, levels: Levels) -> list[str]:
    """The columns as the user gave them, with one for each input of levels."""
    return list(dict.fromkeys(source_columns(names or (), levels)))
