"""`vvsvr predict`."""

import csv
import io
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np

from .._util.arrays import Array, as_columns
from .._util.atomic import replacing
from .._util.cell_text import as_text
from .._util.levels import user_columns
from ..errors import InputError
from ..predictor.function import Predictor
from .cells import WORKBOOKS
from .overwriting import check_outputs, mark_as_predictions, unless_predictions, unlock
from .printing import as_json, note
from .tables import read_table


def predict(arguments: Namespace) -> int:
    predictor = Predictor.load(arguments.model)
    inputs = user_columns(predictor.input_names, predictor.levels)
    table = read_table(
        arguments.data, inputs, arguments.sheet, arguments.decimal, arguments.encoding
    )
    places = [table.find(name) for name in inputs] or list(range(len(table.names)))
    if len(set(places)) != (len(inputs) or predictor.n_inputs):
        raise InputError(
            f"the model takes {predictor.n_inputs} inputs{'' if inputs else ' by position'}, "
            f"and {arguments.data} has {len(set(places))} columns for them"
        )
    levels = {table.find(name): own for name, own in predictor.levels.items()}
    points = np.hstack(table.inputs(places, levels))
    names = predictor.output_names or [f"y{j + 1}" for j in range(predictor.n_outputs)]
    # A blank row of the table stays one, so that the output lines up beside it.
    rows: list[list[float | None]] = [[None] * len(names)] * (table.lines[-1] - table.header_line)
    for line, row in zip(
        table.lines - table.header_line - 1, as_columns(predictor.predict(points)).tolist()
    ):
        rows[line] = row
    if arguments.json:
        text = as_json(dict(zip(names, zip(*rows)))) + "\n"
    else:
        stream = io.StringIO()
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(as_text, names))
        writer.writerows(rows)
        text = stream.getvalue()
    if arguments.out:
        read = (arguments.model, arguments.data)
        check_outputs(arguments, [arguments.out], read, unless_predictions(text))
        if Path(arguments.out).suffix.lower() in WORKBOOKS and not arguments.force:
            raise InputError(
                f"predict writes CSV, which {arguments.out} would hide; name a .csv file, "
                "or use --force"
            )
        unlock(arguments, [arguments.out])
        with replacing(arguments.out) as temporary:
            temporary.write_text(text, encoding="utf-8")
            mark_as_predictions(temporary, text)
    else:
        sys.stdout.write(text)
    _note_extrapolation(predictor, points)
    return 0


def _note_extrapolation(predictor: Predictor, points: Array) -> None:
    if not predictor.domain or not (outside := points != points.clip(*predictor.domain.box)).any():
        return
    names = predictor.input_names or range(1, predictor.n_inputs + 1)
    columns = ", ".join(map(str, (names[k] for k in np.flatnonzero(outside.any(axis=0)))))
    note(
        f"{outside.any(axis=1).sum():,} of {len(points):,} rows lie outside the training ranges "
        f"(of {columns}), where the predictions are extrapolated"
    )
