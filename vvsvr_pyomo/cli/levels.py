"""Which of a table's columns hold levels, and what those are."""

import re
from collections import Counter, defaultdict

from ..errors import InputError
from .cells import key, listing
from .numerals import is_number
from .printing import note
from .tables import LEVEL_OR_MISSING, Table

MAX_LEVELS = 20
DATE = re.compile(
    r"(?i)\d{1,4}[-/.]\d{1,2}([-/.]\d|$)|\d{1,2}:\d\d|"
    r"(\d{1,2}[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]\d"
)
QUANTITY = re.compile(r"[$€£] ?[-\d.,]+|[-+]?[\d.,]+ ?[$€£%]")
# In a code this short, such as m and M, the case may be the meaning.
SHORT_CODE = 2


def column_levels(table: Table, place: int, is_declared: bool) -> tuple[str, ...] | None:
    """Each in its usual spelling. None for a column with a number, unless it is declared."""
    if not is_declared and any(map(is_number, set(map(str, table.cells[:, place])) - {"nan"})):
        return None
    where = f"{table.path}: the column {table.names[place]!r}"
    texts = table.texts(place, LEVEL_OR_MISSING if is_declared else ())
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        spellings[text if is_declared and len(text) <= SHORT_CODE else key(text)][text] += 1
    words = sorted(own.most_common(1)[0][0] for own in spellings.values())
    if fault := _fault(words, len(texts), is_declared):
        raise InputError(f"{where} {fault}, or leave it out with --ignore")
    for shared, own in spellings.items():
        if len(own) > 1 and len(shared) <= SHORT_CODE:
            raise InputError(
                f"{where} has {listing([*own])}. If they are one level, spell them alike; "
                "if not, name the column in --levels"
            )
        if len(own) > 1:
            note(f"{where} has {listing([*own])}, which count as one level")
        elif own.total() == 1:
            (text,) = own
            note(
                f"{where} has {text!r} only in row {table.lines[texts.index(text)]}; "
                "if that is a typing error or a summary, correct or delete the row"
            )
    for word in (word for word in words if word.casefold() in LEVEL_OR_MISSING):
        note(f"{where} has the level {word!r}; if that marks missing values, delete their rows")
    return tuple(words)


def _fault(words: list[str], rows: int, is_declared: bool) -> str | None:
    if not is_declared and any(map(DATE.match, words)):
        return "holds dates or times; turn them into numbers, name it in --levels if they are not"
    if not is_declared and all(map(QUANTITY.fullmatch, words)):
        return "holds numbers with a unit; delete the unit"
    if len(words) > min(MAX_LEVELS, rows / 2):
        return f"is free text, with {len(words)} different values; reduce it to a few levels"
    return None
