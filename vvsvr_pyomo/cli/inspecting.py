"""`vvsvr demo`, `vvsvr compare` and `vvsvr solvers`: commands that print a table."""

import math
from argparse import Namespace

import pandas
from tabulate import tabulate

from ..datasets import example_1
from ..modeling.building import build
from ..modeling.solvers.catalogue import available_solvers
from ..problems import Problem
from ..studies import comparison
from ..training.solving import solve
from .output import as_json
from .problem import given, read_problem, tuned
from .tables import split_names

PAPER_SUPPORT = {1: 16, 2: 16, math.inf: 19}
FORMATS = {
    "p": "{:g}",
    "objective": "{:.9g}",
    "gap": "{:.0e}",
    "raw_gap": "{:.0e}",
    "bias_error": "{:.0e}",
    "build_seconds": "{:.3f}",
    "solve_seconds": "{:.3f}",
    "bias": "{0[0]:.6f}, {0[1]:.6f}",
}


def _print(arguments: Namespace, table: pandas.DataFrame) -> None:
    cells = table.astype(object).where(table.notna(), None)
    if arguments.json:
        print(as_json(cells.to_dict("records")))
        return
    for name, column in cells.items():
        cells[name] = column.map(FORMATS.get(str(name), "{}").format, na_action="ignore")
    print(tabulate(cells.fillna(""), "keys", "plain", showindex=False, disable_numparse=True))


def demo(arguments: Namespace) -> int:
    rows = []
    for p, in_paper in PAPER_SUPPORT.items():
        for formulation in ("dual", "primal"):
            model = build(example_1(p), formulation)
            result = solve(model)
            facts = {
                name: getattr(result, name)
                for name in ("solver", "status", "objective", "gap", "bias")
            }
            rows.append(
                {
                    "p": p,
                    "model": model.name,
                    **facts,
                    "support": len(result.support),
                    "paper": in_paper,
                }
            )
    if not arguments.json:
        print('Brudnak, "Vector-Valued Support Vector Regression", example 1: 50 rows, 2 outputs\n')
    _print(arguments, pandas.DataFrame(rows))
    return 0 if all(row["status"] == "optimal" for row in rows) else 3


def compare(arguments: Namespace) -> int:
    problem: Problem
    if arguments.data is None:
        problem = example_1().replace(**given(arguments, "p", "C", "epsilon"))
    else:
        problem = tuned(read_problem(arguments)[0], arguments)
    solvers, formulations = split_names(arguments.solvers), split_names(arguments.formulations)
    _print(
        arguments,
        comparison.compare(problem, solvers, formulations, time_limit=arguments.time_limit),
    )
    return 0


def solvers(arguments: Namespace) -> int:
    _print(arguments, available_solvers())
    return 0
