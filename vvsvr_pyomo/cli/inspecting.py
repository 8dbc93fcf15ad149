"""`vvsvr demo` and `vvsvr solvers`."""

import math
from argparse import Namespace

import pandas

from ..datasets import example_1
from ..modeling.building import build
from ..modeling.solvers.catalogue import available_solvers
from ..training.solving import solve
from .printing import print_table

PAPER_SUPPORT = {1: 16, 2: 16, math.inf: 19}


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
    print_table(arguments, pandas.DataFrame(rows))
    return 0 if all(row["status"] == "optimal" for row in rows) else 3


def solvers(arguments: Namespace) -> int:
    print_table(arguments, available_solvers())
    return 0
