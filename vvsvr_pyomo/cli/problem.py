"""From a command's arguments to a problem."""

from argparse import Namespace
from typing import Any

from .._util.arrays import Indices
from ..errors import InputError
from ..kernels.names import named_kernel
from ..problems import AggregatedSVRProblem, Problem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem
from ..training.tuning import TUNABLE, tune
from .suspects import counts_rows
from .tables import read_table, split_names

CLASSES: dict[str, tuple[type[Problem], tuple[str, ...]]] = {
    "vvsvr": (VVSVRProblem, ("p",)),
    "aggregated": (AggregatedSVRProblem, ()),
    "squared": (SquaredSVRProblem, ()),
    "scsvr": (SCSVRProblem, ("D", "loss", "penalty", "max_support")),
}


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: found for name in names if (found := getattr(arguments, name, None)) is not None}


def read_problem(arguments: Namespace) -> tuple[Problem, Indices]:
    """The problem as the table and the options give it, and its rows' numbers in the file."""
    sparse = given(arguments, *CLASSES["scsvr"][1])
    kind = arguments.problem or ("scsvr" if sparse else "vvsvr")
    own = given(arguments, "p") | sparse
    if strays := sorted(own.keys() - set(CLASSES[kind][1])):
        raise InputError(f"--{strays[0].replace('_', '-')} does not apply to the problem {kind}")
    own.pop("max_support", None)
    if not arguments.targets:
        raise InputError("--targets must name the columns to predict")

    wanted = [arguments.targets, *split_names(arguments.targets), *split_names(arguments.inputs)]
    table = read_table(
        arguments.data, wanted, arguments.sheet, arguments.decimal, arguments.encoding
    )
    targets, ignored = table.find_all(arguments.targets), table.find_all(arguments.ignore)
    weights = [table.find(arguments.weights)] if arguments.weights else []
    inputs = table.find_all(arguments.inputs) or table.others([*targets, *ignored, *weights])
    used = [*inputs, *targets, *weights]
    if twice := [place for place in used if [*used, *ignored].count(place) > 1]:
        raise InputError(f"the column {table.names[twice[0]]!r} is given more than one role")
    if not inputs:
        raise InputError(f"{arguments.data} has no column left to be an input")
    values = table.numbers(used)
    for place, column in zip(inputs, values.T):
        if not arguments.inputs and len(inputs) > 1 and counts_rows(column):
            raise InputError(
                f"the column {table.names[place]!r} merely counts the rows. Leave it out with "
                "--ignore, or if it is an input, name all inputs in --inputs"
            )
    # Scaled so that a cubic of many standardised inputs stays near 1.
    gamma = (
        1 / len(inputs)
        if arguments.kernel == "poly" and arguments.gamma is None
        else arguments.gamma
    )
    problem = CLASSES[kind][0](
        values[:, : len(inputs)],
        values[:, len(inputs) : len(inputs) + len(targets)],
        kernel=named_kernel(arguments.kernel, gamma, arguments.degree, arguments.coef0),
        sample_weight=values[:, -1] if weights else None,
        standardize=not arguments.no_standardize,
        input_names=tuple(table.names[place] for place in inputs),
        output_names=tuple(table.names[place] for place in targets),
        **given(arguments, "C", "epsilon"),
        **own,
    )
    return problem, table.lines


def tuned(problem: Problem, arguments: Namespace) -> Problem:
    """With the parameters that the user has not given chosen from the data."""
    kept = given(arguments, *TUNABLE)
    wanted = {*problem.parameters, *["gamma"] * (arguments.kernel == "rbf")} & set(TUNABLE)
    return problem if arguments.no_tune or wanted <= kept.keys() else tune(problem, keep=kept)
