"""Read CSV, TSV and xlsx tables as people save them."""

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from .._util.arrays import LARGEST_VALUE, Array, Indices
from ..errors import InputError
from .numerals import NOTATIONS, evidence, is_number

SEPARATORS = ("\t", ";", "|", ",")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
OTHER_FORMATS = {
    "is an ARFF file": r"(?im)^@attribute\s",
    "is in LIBSVM's format": r"(?m)\A(#.*\n)*[-+\d.,eE]+([ \t]+\d+:[-+\d.eE]+)+[ \t]*$",
    "is a JSON file": r'\A\s*(\[\s*)?\{\s*"',
}
SPACED_NUMBERS = re.compile(r"\s*[-+\d.,eE]+( +[-+\d.,eE]+)+\s*")
# How far down the header may be.
HEAD_ROWS = 100
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Cells = np.ndarray[Any, Any]


def key(name: Any) -> str:
    """A column's name without what does not tell columns apart: case, spaces, a guarding quote."""
    text = unicodedata.normalize("NFKC", str(name)).strip()
    if text.startswith("'") and text[1:].startswith(FORMULA_STARTS):
        text = text[1:]
    return re.sub(r"[\s_]+", "", text).casefold()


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
            raise InputError(f"{self.path} has no column {name!r}; it has {_listing(self.names)}")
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
            raise self._fault(bad[0, 0], places[bad[0, 1]], len(bad))
        return values

    def _decimal_mark(self, cells: Cells) -> str:
        mark, ambiguous = evidence(cell for cell in cells.flat if isinstance(cell, str))
        if ambiguous:
            # Columns that are not used may still show how the file writes numbers.
            mark = evidence(cell for cell in self.cells.flat if isinstance(cell, str))[0]
            if mark is None and ("," in ambiguous or self.separator == ";"):
                row, column = np.argwhere(self.cells == ambiguous)[0]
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
        elif is_number(cell):
            fault = f"{cell!r} is too large, or its decimal mark differs from the other numbers'"
        else:
            fault = f"{cell[:60]!r} is text, not a number (fit leaves a column out with --ignore)"
        more = f" ({count - 1} more cells are not numbers either)" if count > 1 else ""
        return InputError(f"{self._place(row, column)}: {fault}{more}")


def _plain_numbers(cells: Cells) -> Array | None:
    """The quick way, for cells that Python reads as they are."""
    try:
        values = cells.astype(float)
    except ValueError:
        return None
    plain = (np.abs(values) <= LARGEST_VALUE).all() and "_" not in "".join(cells.flat)
    return values if plain else None


def _listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:30])) + (", ..." if len(names) > 30 else "")


def split_names(listed: str | None) -> list[str]:
    return [name for name in next(csv.reader([listed or ""], skipinitialspace=True), []) if name]


def read_table(
    path: str, wanted: Sequence[str], sheet: str | None, decimal: str | None, encoding: str
) -> Table:
    """`wanted` are names that the header is expected to hold, by which it is found."""
    keys, separator = set(map(key, wanted)), None
    if Path(path).suffix.lower() in WORKBOOKS:
        cells = _sheet_cells(path, keys, sheet)
    else:
        cells, separator = _text_cells(path, keys, encoding)
    filled = np.frompyfunc(lambda cell: cell != "" and not str(cell).isspace(), 1, 1)(cells).astype(
        bool
    )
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
        raise InputError(f"{path} has no rows below its header, {_listing(names)}")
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


def _matches(row: Sequence[Any], keys: set[str]) -> int:
    return len(keys & set(map(key, row)))


def _header_row(rows: list[list[Any]], keys: set[str]) -> int:
    """The first full row among those with the most of the wanted names. A title is not full."""

    def rank(place: int) -> tuple[int, int]:
        return _matches(rows[place], keys), sum(bool(str(cell).strip()) for cell in rows[place])

    return max(range(len(rows)), key=rank)


def _refuse_earlier_table(path: str, rows: list[list[Any]], keys: set[str]) -> None:
    """`rows` end with the header. Numbers under a header above it would be dropped unseen."""
    *above, header = rows
    for place, (row, below) in enumerate(pairwise(above)):
        under = [str(cell) for name, cell in zip(row, below) if key(name) in keys]
        if under and len(under) >= _matches(header, keys) and all(map(is_number, under)):
            raise InputError(
                f"{path} has a header in row {place + 1} and another in row {len(rows)}; "
                "keep one table in it"
            )


def _refuse_other_formats(path: str, lines: list[str], keys: set[str]) -> None:
    faults = [fault for fault, mark in OTHER_FORMATS.items() if re.search(mark, "\n".join(lines))]
    filled = [line for line in lines if line.strip()]
    # Spaces may also group the digits of a lone column, whose header then is the name wanted.
    spaced = 2 * sum(
        bool(SPACED_NUMBERS.fullmatch(line)) and ", " not in line for line in filled
    ) >= len(filled)
    if spaced and not any(
        _matches(re.split("[,;|\t]", line.replace('"', "")), keys) for line in filled
    ):
        faults.append("has columns that are separated by spaces")
    if faults:
        raise InputError(f"{path} {faults[0]}, which is not read; save it as CSV, TSV or xlsx")


def _text_cells(path: str, keys: set[str], encoding: str) -> tuple[Cells, str]:
    try:
        text = Path(path).read_text(encoding=encoding)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}); save it as "
            "CSV UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    if "\0" in text:
        raise InputError(f"{path} is not a text table; if it is UTF-16, give --encoding utf-16")
    if not text.strip():
        raise InputError(f"{path} is empty")
    lines = text.split("\n")
    _refuse_other_formats(path, lines[:HEAD_ROWS], keys)
    try:
        separator = max(SEPARATORS, key=lambda mark: _fitness(lines[:HEAD_ROWS], mark, keys))
        frame = pandas.read_csv(
            io.StringIO(f"{separator * max(line.count(separator) for line in lines)} \n{text}"),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
        )
    except (csv.Error, pandas.errors.ParserError) as error:
        raise InputError(
            f"{path} is not a well-formed table; is a quote left open? {error}"
        ) from error
    # The first line was put there to make room for the widest row.
    return frame.to_numpy()[1:], separator


def _fitness(lines: list[str], separator: str, keys: set[str]) -> tuple[int, int, bool]:
    """How well a separator splits out the wanted names, and rows of one width."""
    rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    even = max(widths.values(), default=0)
    return (
        max((_matches(row, keys) for row in rows), default=0),
        even,
        not even and separator == "\t",
    )


def _sheet_cells(path: str, keys: set[str], sheet: str | None) -> Cells:
    with Path(path).open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            frames = pandas.read_excel(
                stream, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            raise InputError(
                f"{path} cannot be read as xlsx ({error}); save it as xlsx or CSV"
            ) from error
    sheets = {name: frame.to_numpy() for name, frame in frames.items() if frame.size}
    if sheet is not None:
        chosen = [name for name in frames if key(name) == key(sheet)]
        if not chosen:
            raise InputError(f"{path} has no sheet {sheet!r}; it has {_listing(list(frames))}")
        return frames[chosen[0]].to_numpy()
    scores = {
        name: max(_matches(row, keys) for row in cells[:HEAD_ROWS])
        for name, cells in sheets.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path} has several sheets that may hold the table, {_listing(best)}; "
            "choose one with --sheet"
        )
    return sheets[best[0]] if best else np.zeros((0, 0), object)
