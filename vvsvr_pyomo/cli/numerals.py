"""Numbers as people write them: with a decimal point or comma, and perhaps grouped digits."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_BLANKS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)"
    return re.compile(
        rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?", re.ASCII
    )


@dataclass(frozen=True)
class Notation:
    pattern: re.Pattern[str]
    to_python: dict[int, str | None]

    def read(self, cell: str) -> float | None:
        """None if the cell is no number in this notation."""
        cell = cell.translate(_BLANKS).strip()
        return float(cell.translate(self.to_python)) if self.pattern.fullmatch(cell) else None


NOTATIONS = {
    ".": Notation(_pattern(".", ","), dict.fromkeys(map(ord, ", '"))),
    ",": Notation(_pattern(",", "."), dict.fromkeys(map(ord, ". '")) | {ord(","): "."}),
}


def is_number(cell: str) -> bool:
    return any(notation.read(cell) is not None for notation in NOTATIONS.values())


def evidence(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark of the first cell that allows only one; else a cell that allows both."""
    ambiguous = None
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [
                mark for mark, notation in NOTATIONS.items() if notation.read(cell) is not None
            ]
            if len(marks) == 1:
                return marks[0], None
            if marks and (ambiguous is None or "," in cell):
                ambiguous = cell
    return None, ambiguous
