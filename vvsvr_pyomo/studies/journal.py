"""A study's CSV file, which grows by one whole line for each run."""

import csv
import io
import os
import re
from pathlib import Path

from .._util.atomic import PathLike, is_read_only, is_stream, target_of
from .._util.cell_text import as_text, from_text
from ..errors import InputError
from .runs import COLUMNS, Row


class Journal:
    def __init__(self, path: PathLike) -> None:
        """Reads what the file has. Any other kind of file is refused."""
        self._path, self._is_stream = Path(path), is_stream(path)
        exists = not self._is_stream and target_of(path).exists()
        if exists and is_read_only(self._path):
            raise InputError(f"cannot add to {path}: it is read-only")
        data = self._path.read_bytes() if exists else b""
        *lines, cut_off = data.decode("utf-8-sig", "replace").split("\n")
        header = ",".join(COLUMNS)
        if is_whole := bool(
            re.search(r",[0-9a-f]{20}\s*$", cut_off)
        ):  # an editor may have saved it so
            lines, cut_off = [*lines, cut_off], ""
        if not header.startswith(lines[0].strip() if lines else cut_off) or (
            lines and lines[0].strip() != header
        ):
            raise InputError(f"{path} is not the table of a study; name a new file for out")
        self.rows: dict[str, Row] = {
            row["key"]: {name: _read(cell, COLUMNS[name]) for name, cell in row.items()}
            for row in csv.DictReader(lines)
            if None not in row and row["key"]
        }
        if cut_off:  # by a kill in the middle of a line
            os.truncate(path, data.rfind(b"\n") + 1)
        if is_whole:
            self._append("\n")
        if not lines:
            self._append(header + "\n")

    def add(self, row: Row) -> None:
        cells = [row.get(name) for name in COLUMNS]
        texts = [
            as_text(" ".join(cell.splitlines())) if isinstance(cell, str) else cell
            for cell in cells
        ]
        csv.writer(line := io.StringIO(), lineterminator="\n").writerow(texts)
        self._append(line.getvalue())

    def _append(self, text: str) -> None:
        with self._path.open("ab") as stream:
            stream.write(text.encode())
            stream.flush()
            if not self._is_stream:
                os.fsync(stream.fileno())


def _read(cell: str, kind: object) -> object:
    if kind is str:
        return from_text(cell)
    return cell.lower() == "true" if kind is bool else float(cell) if cell else None
