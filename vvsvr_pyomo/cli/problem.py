"""From a command's arguments to a problem."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Indices
from .._util.levels import level_name
from ..errors import InputError
from ..kernels.names import named_kernel
from ..problems import AggregatedSVRProblem, Problem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem
from ..training.tuning.parameters import TUNABLE, tune
from .cells import key
from .levels import column_levels
from .shapes import shape_arguments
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


@dataclass(frozen=True, eq=False)
class Source:
    """A problem, with the numbers of its rows in the file and the column of --groups."""

    problem: Problem
    lines: Indices
    groups: list[str] | None


def read_problem(arguments: Namespace) -> Source:
    """The problem as the table and the options give it, before tuning."""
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
    groups = [table.find(name) for name in given(arguments, "groups").values()]
    inputs = table.find_all(arguments.inputs) or table.others(
        [*targets, *ignored, *weights, *groups]
    )
    used = [*inputs, *targets, *weights]
    if twice := [place for place in used if [*used, *ignored].count(place) > 1]:
        raise InputError(f"the column {table.names[twice[0]]!r} is given more than one role")
    if not inputs:
        raise InputError(f"{arguments.data} has no column left to be an input")
    declared = table.find_all(arguments.levels)
    for place in set(declared) - set(inputs):
        raise InputError(f"--levels names {table.names[place]!r}, which is not an input")
    levels = {k: found for k in inputs if (found := column_levels(table, k, k in declared))}
    columns = dict(zip(used, table.inputs(used, levels)))
    for place in inputs if len(inputs) > 1 and not arguments.inputs else ():
        if counts_rows(columns[place][:, 0]):
            raise InputError(
                f"the column {table.names[place]!r} merely counts the rows. Leave it out with "
                "--ignore, or if it is an input, name all inputs in --inputs"
            )
    names = [
        level_name(table.names[place], level) if level else table.names[place]
        for place in inputs
        for level in levels.get(place, [""])
    ]
    gamma = arguments.gamma
    if arguments.kernel == "poly" and gamma is None:
        gamma = 1 / len(names)  # so that a cubic of many standardised inputs stays near 1
    problem = CLASSES[kind][0](
        np.hstack([columns[place] for place in inputs]),
        np.hstack([columns[place] for place in targets]),
        kernel=named_kernel(arguments.kernel, gamma, arguments.degree, arguments.coef0),
        sample_weight=columns[weights[0]][:, 0] if weights else None,
        standardize=not arguments.no_standardize,
        input_names=tuple(names),
        output_names=tuple(table.names[place] for place in targets),
        levels={table.names[place]: found for place, found in levels.items()},
        **given(arguments, "C", "epsilon"),
        **shape_arguments(arguments, table),
        **own,
    )
    return Source(problem, table.lines, list(map(key, table.texts(groups[0]))) if groups else None)


def tuned(problem: Problem, arguments: Namespace) -> Problem:
    """With the parameters that the user has not given chosen from the data."""
    kept = given(arguments, *TUNABLE)
    wanted = {*problem.parameters, *["gamma"] * (arguments.kernel == "rbf")} & set(TUNABLE)
    return problem if arguments.no_tune or wanted <= kept.keys() else tune(problem, keep=kept)
