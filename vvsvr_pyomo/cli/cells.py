"""The cells of a CSV, TSV or xlsx file. `keys` are the wanted names, by which a table is found."""

import csv
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
import pandas

from .._util.cell_text import from_text
from ..errors import InputError

SEPARATORS = ("\t", ";", "|", ",")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
OTHER_FORMATS = {
    "is an ARFF file": r"(?im)^@attribute\s",
    "is in LIBSVM's format": r"(?m)\A(#.*\n)*[-+\d.,eE]+([ \t]+\d+:[-+\d.eE]+)+[ \t]*$",
    "is a JSON file": r'\A\s*(\[\s*)?\{\s*"',
}
SPACED_NUMBERS = re.compile(r"\s*[-+\d.,eE]+( +[-+\d.,eE]+)+\s*")
ROW_NUMBER, SHEET_ROWS = re.compile(rb'<(?:\w+:)?row\b[^<>]*?\sr="(-?\d+)"'), 2**20
# How far down the header may be.
HEAD_ROWS = 100

Cells = np.ndarray[Any, Any]


def key(name: Any) -> str:
    """A column's name without what does not tell columns apart: case, spaces, a guarding quote."""
    text = from_text(unicodedata.normalize("NFKC", str(name)).strip())
    return re.sub(r"[\s_]+", "", text).casefold()


def matches(row: Sequence[Any], keys: set[str]) -> int:
    return len(keys & set(map(key, row)))


def listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:30])) + (", ..." if len(names) > 30 else "")


def _refuse_other_formats(path: str, lines: list[str], keys: set[str]) -> None:
    faults = [fault for fault, mark in OTHER_FORMATS.items() if re.search(mark, "\n".join(lines))]
    spaced = sum(bool(SPACED_NUMBERS.fullmatch(line)) and ", " not in line for line in lines)
    # Spaces may also group the digits of a lone column, whose header then is the name wanted.
    named = any(matches(re.split("[,;|\t]", line.replace('"', "")), keys) for line in lines)
    if spaced and not named:
        faults.append("has columns that are separated by spaces")
    if faults:
        raise InputError(f"{path} {faults[0]}, which is not read; save it as CSV, TSV or xlsx")


def text_cells(path: str, keys: set[str], encoding: str) -> tuple[Cells, str]:
    try:
        text = Path(path).read_text(encoding=encoding)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read as {encoding.removesuffix('-sig')} text ({error}); save it as "
            "CSV UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    if "\0" in text:
        raise InputError(f"{path} is not a text table; if it is UTF-16, give --encoding utf-16")
    lines = text.split("\n")
    _refuse_other_formats(path, lines[:HEAD_ROWS], keys)
    try:
        separator = max(SEPARATORS, key=lambda mark: _fitness(lines[:HEAD_ROWS], mark, keys))
        frame = pandas.read_csv(
            StringIO(f"{separator * max(line.count(separator) for line in lines)} \n{text}"),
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


def _fitness(lines: list[str], separator: str, keys: set[str]) -> tuple[int, int]:
    """How well a separator splits out the wanted names, and rows of one width."""
    rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]
    even = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    return max((matches(row, keys) for row in rows), default=0), even


def _check_row_numbers(stream: BinaryIO) -> None:
    """openpyxl drops a row that is out of order, and counts up to any number."""
    with ZipFile(stream) as workbook:
        for name in (name for name in workbook.namelist() if "worksheets/" in name):
            numbers = [0, *map(int, ROW_NUMBER.findall(workbook.read(name))), SHEET_ROWS + 1]
            if any(first >= second for first, second in pairwise(numbers)):
                raise ValueError("its rows' numbers are damaged")


def sheet_cells(path: str, keys: set[str], sheet: str | None) -> Cells:
    with Path(path).open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            _check_row_numbers(stream)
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
            raise InputError(f"{path} has no sheet {sheet!r}; it has {listing(list(frames))}")
        return frames[chosen[0]].to_numpy()
    scores = {
        name: max(matches(row, keys) for row in cells[:HEAD_ROWS]) for name, cells in sheets.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path} has several sheets that may hold the table, {listing(best)}; "
            "choose one with --sheet"
        )
    return sheets[best[0]] if best else np.zeros((0, 0), object)
