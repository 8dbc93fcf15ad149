"""The suite on every installed solver: the study of docs/studies.md.

python benchmarks/study.py FOLDER
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import header, row

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots

folder = Path(sys.argv[1])
with ThreadPoolExecutor(2) as threads:
    ours, theirs = (
        vv.compare(
            datasets.suite(),
            time_limit=2,
            out=folder / "study.csv",
            executor=threads,
            own_defaults=own,
        )
        for own in (False, True)
    )
plots.performance_profile(ours).savefig(folder / "profile.png", dpi=100)
header(
    "The suite",
    "solver",
    "version",
    "models",
    "certified",
    "seconds",
    "certified on its own defaults",
    "uncertified claims",
    "wrong claims",
)
versions, alone = ours.groupby("solver")["solver_version"].max(), vv.summarize(theirs)
for name, own in vv.summarize(ours).iterrows():
    plain = alone.loc[name]
    shares = f"{own.certified:.0%}", f"{plain.certified:.0%}"
    row(
        name,
        versions[name],
        own.runs,
        shares[0],
        own.seconds,
        shares[1],
        plain.uncertified_claims,
        plain.wrong_claims,
    )
