"""The table that the command line is tried on."""

import pandas as pd

from vvsvr_pyomo import datasets

X, Y = datasets.hwang(60, noise=0.05)
FRAME = pd.DataFrame(
    {"Wall area": 2000 * X[:, 0], "x2": X[:, 1], "Y1": Y[:, 0], "Y2": Y[:, 1]}
).round(4)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
FIXED = ["--targets", "Y1,Y2", "--C", "10", "--epsilon", "0.1", "--gamma", "0.5", "--holdout", "0"]
