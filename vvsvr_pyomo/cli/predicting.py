"""`vvsvr predict`."""

import csv
import io
import sys
from argparse import Namespace

from .._util.arrays import as_columns
from .._util.atomic import replacing
from ..errors import InputError
from ..predictor.function import Predictor
from .output import as_json, check_output
from .tables import FORMULA_STARTS, read_table


def predict(arguments: Namespace) -> int:
    if arguments.out:
        check_output(arguments.out, arguments.model, arguments.data)
    predictor = Predictor.load(arguments.model)
    inputs = predictor.input_names or ()
    table = read_table(
        arguments.data, inputs, arguments.sheet, arguments.decimal, arguments.encoding
    )
    places = [table.find(name) for name in inputs] or list(range(len(table.names)))
    if len(set(places)) != predictor.n_inputs:
        raise InputError(
            f"the model takes {predictor.n_inputs} inputs{'' if inputs else ' by position'}, "
            f"and {arguments.data} has {len(set(places))} columns for them"
        )
    values = as_columns(predictor.predict(table.numbers(places)))
    names = predictor.output_names or [f"y{j + 1}" for j in range(predictor.n_outputs)]
    if arguments.json:
        text = as_json(dict(zip(names, values.T.tolist()))) + "\n"
    else:
        stream = io.StringIO()
        writer = csv.writer(stream, lineterminator="\n")
        # The quote keeps a spreadsheet from running a name as a formula.
        writer.writerow(
            f"'{name}" if name.lstrip(" ").startswith(FORMULA_STARTS) else name for name in names
        )
        writer.writerows(values.tolist())
        text = stream.getvalue()
    if arguments.out:
        with replacing(arguments.out) as temporary:
            temporary.write_text(text, encoding="utf-8")
    else:
        sys.stdout.write(text)
    return 0
