"""Read CSV, TSV and xlsx tables as people save them."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .._util.arrays import LARGEST_VALUE, Array, Indices
from ..errors import InputError
from .cells import HEAD_ROWS, WORKBOOKS, Cells, key, listing, matches, sheet_cells, text_cells
from .numerals import NOTATIONS, evidence, is_number

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
LEVEL_OR_MISSING = {"na", "-"}  # such as North America, sodium, or a low setting
SHEET_ERRORS = {"#ref!", "#div/0!", "#value!", "#name?", "#num!", "#null!"}


@dataclass(frozen=True, eq=False)
class Table:
    """The cells below the header, without blank rows. `lines` numbers them as the file does."""

    path: str
    names: list[str]
    cells: Cells
    lines: Indices
    header_line: int
    separator: str | None
    decimal: str | None

    def find(self, name: str) -> int:
        """The column of this name. Case and spaces only count where they tell two apart."""
        alike = [place for place, own in enumerate(self.names) if own and key(own) == key(name)]
        exact = [place for place in alike if self.names[place] == name.strip()]
        if len(found := exact or alike) > 1:
            raise InputError(f"{self.path} has {len(found)} columns named {name!r}; rename one")
        if not found:
            raise InputError(f"{self.path} has no column {name!r}; it has {listing(self.names)}")
        return found[0]

    def find_all(self, listed: str | None) -> list[int]:
        """The columns of a comma-separated list, in which a name may be quoted."""
        if not listed:
            return []
        whole = key(listed) in map(key, self.names)
        return [self.find(name) for name in ([listed] if whole else split_names(listed))]

    def others(self, taken: Sequence[int]) -> list[int]:
        """The remaining columns, less a nameless one that only counts the rows."""
        places = [place for place in range(len(self.names)) if place not in taken]
        for place in (place for place in places if not self.names[place]):
            counts = [str(cell).strip() for cell in self.cells[:, place]]
            if place or not all(map(str.isdecimal, counts)) or len(set(counts)) < len(counts):
                raise InputError(
                    f"{self.path}: column {place + 1} has values but no name; "
                    "name it, or list the others in --inputs"
                )
        return [place for place in places if self.names[place]]

    def numbers(self, places: Sequence[int]) -> Array:
        """These columns as numbers. Any other cell in them is an error that gives its place."""
        cells = self.cells[:, places]
        mark = self.decimal or self._decimal_mark(cells)
        if mark == "." and self.separator and (values := _plain_numbers(cells)) is not None:
            return values
        notation = NOTATIONS[mark]

        def read(cell: Any) -> float | None:
            if isinstance(cell, str):
                return notation.read(cell)
            return cell if type(cell) in (int, float) else None

        values = np.frompyfunc(read, 1, 1)(cells).astype(float)
        if len(bad := np.argwhere(~(np.abs(values) <= LARGEST_VALUE))):
            row, column = bad[0].tolist()
            raise self._fault(row, places[column], len(bad))
        return values

    def texts(self, place: int, names: Iterable[str] = ()) -> list[str]:
        """A column as plain text. A missing value is an error, unless it is among `names`."""
        texts = list(map(_plain_text, self.cells[:, place]))
        faulty = MISSING - {"none", *map(str.casefold, names)} | SHEET_ERRORS
        for row in (row for row, text in enumerate(texts) if text.casefold() in faulty):
            raise self._fault(row, place, 1)
        return texts

    def inputs(self, places: Sequence[int], levels: Mapping[int, tuple[str, ...]]) -> list[Array]:
        """Each column as numbers; one of `levels` as an indicator for each."""
        plain = [place for place in places if place not in levels]
        columns = dict(zip(plain, self.numbers(plain).T[:, :, None]))
        for place, own in levels.items():
            exact = {level: k for k, level in enumerate(own)}
            known = {key(_plain_text(level)): k for level, k in exact.items()}
            found = [exact.get(text, known.get(key(text), -1)) for text in self.texts(place, own)]
            if -1 in found:
                row = found.index(-1)
                raise InputError(
                    f"{self._place(row, place)}: the level {self.cells[row, place]!r} was not in "
                    f"the training data, which had {listing(own)}"
                )
            columns[place] = np.eye(len(own))[found]
        return [columns[place] for place in places]

    def _decimal_mark(self, cells: Cells) -> str:
        mark, ambiguous = evidence(cell for cell in cells.flat if isinstance(cell, str))
        if ambiguous:
            # Columns that are not used may still show how the file writes numbers.
            mark = evidence(cell for cell in self.cells.flat if isinstance(cell, str))[0]
            if mark is None and ("," in ambiguous or self.separator == ";"):
                row, column = np.argwhere(self.cells == ambiguous)[0].tolist()
                raise InputError(
                    f"{self._place(row, column)}: {ambiguous!r} is ambiguous, since its mark may "
                    "group thousands or start decimals; give --decimal . or --decimal ,"
                )
        return mark or "."

    def _place(self, row: int, column: int) -> str:
        return f"{self.path}, row {self.lines[row]}, column {self.names[column] or column + 1!r}"

    def _fault(self, row: int, column: int, count: int) -> InputError:
        cell = str(self.cells[row, column]).strip()
        if cell.casefold() in MISSING:
            fault = f"missing value{f' ({cell})' if cell else ''}; fill it in, or delete the row"
            if cell.casefold() in LEVEL_OR_MISSING and not any(
                map(is_number, map(str, self.cells[:, column]))
            ):
                fault += ". If it is an input's level, name the column in --levels"
            if not self.separator and not any(self.cells[:, column]):
                fault += ". If the column holds formulas, recalculate the workbook and save it"
        elif cell.casefold() in SHEET_ERRORS:
            fault = f"{cell} is a formula's error; correct it, or delete the row"
        elif is_number(cell):
            fault = f"{cell!r} is too large, or its decimal mark differs from the other numbers'"
        else:
            fault = f"{cell[:60]!r} is text, not a number (fit has --levels and --ignore for that)"
        more = f" ({count - 1} more cells are not numbers either)" if count > 1 else ""
        return InputError(f"{self._place(row, column)}: {fault}{more}")


def _plain_text(cell: Any) -> str:
    """With single spaces; a whole number without the zeros that a program may put after it."""
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", " ".join(str(cell).split()))


def _plain_numbers(cells: Cells) -> Array | None:
    """The quick way, for cells that Python reads as they are."""
    try:
        values = cells.astype(float)
    except ValueError:
        return None
    plain = (np.abs(values) <= LARGEST_VALUE).all() and "_" not in "".join(cells.flat)
    return values if plain else None


def split_names(listed: str | None) -> list[str]:
    return [name for name in next(csv.reader([listed or ""], skipinitialspace=True), []) if name]


def read_table(
    path: str, wanted: Sequence[str], sheet: str | None, decimal: str | None, encoding: str
) -> Table:
    """`wanted` are names that the header is expected to hold, by which it is found."""
    keys, separator = set(map(key, wanted)), None
    if Path(path).suffix.lower() in WORKBOOKS:
        cells = sheet_cells(path, keys, sheet)
    else:
        cells, separator = text_cells(path, keys, encoding)
    filled = np.vectorize(lambda cell: bool(str(cell).strip()), otypes=[bool])(cells)
    if not filled.any():
        raise InputError(f"{path} is empty")
    header = _header_row(cells[:HEAD_ROWS].tolist(), keys)
    _refuse_earlier_table(path, cells[: header + 1].tolist(), keys)
    columns = np.flatnonzero(filled[header:].any(axis=0))
    names = [str(cell).strip() for cell in cells[header, columns]]
    rows = header + 1 + np.flatnonzero(filled[header + 1 :].any(axis=1))
    if not keys & set(map(key, names)) and all(map(is_number, names)):
        if keys:
            raise InputError(f"{path} has no header; its first row must name the columns")
        rows, names, header = np.insert(rows, 0, header), [""] * len(names), header - 1
    if not len(rows):
        raise InputError(f"{path} has no rows below its header, {listing(names)}")
    if len(columns) == 1:
        # With one column, a blank row between others is a missing value.
        rows = np.arange(rows[0], rows[-1] + 1)
    if separator and names[0] and not names[-1]:
        row = rows[filled[rows, columns[-1]].argmax()]
        if filled[row, columns].all():
            raise InputError(
                f"{path}, row {row + 1} has more cells than the header has names; is a name "
                f"missing, or is there a {separator!r} inside a value?"
            )
    return Table(
        path, names, cells[np.ix_(rows, columns)], rows + 1, header + 1, separator, decimal
    )


def _header_row(rows: list[list[Any]], keys: set[str]) -> int:
    """The first full row among those with the most of the wanted names. A title is not full."""

    def rank(place: int) -> tuple[int, int]:
        return matches(rows[place], keys), sum(bool(str(cell).strip()) for cell in rows[place])

    return max(range(len(rows)), key=rank)


def _refuse_earlier_table(path: str, rows: list[list[Any]], keys: set[str]) -> None:
    """`rows` end with the header. Numbers under a header above it would be dropped unseen."""
    *above, header = rows
    for place, (row, below) in enumerate(pairwise(above)):
        under = [str(cell) for name, cell in zip(row, below) if key(name) in keys]
        if under and len(under) >= matches(header, keys) and all(map(is_number, under)):
            raise InputError(
                f"{path} has a header in row {place + 1} and another in row {len(rows)}; "
                "keep one table in it"
            )
