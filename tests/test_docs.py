"""The README, the manual and the examples do what they say."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import INSTALLED, ROOT, python

from vvsvr_pyomo import datasets

pytestmark = pytest.mark.slow
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# The install command is run by test_package, and these tests are the test command.
SETS_UP = ("pip install", "tests/run", ".ci/run")
EXAMPLES = {
    "brudnak_example_1": "3.222979543  0.149401, 0.153577    15 (16)",
    "brudnak_example_2": "46          95",
    "design_on_a_surrogate": "near the data",
    "dispatch": "every curve is within its error: True",
    "drezet_table_1": "4 to 4 (3)",
    "drezet_table_2": "SCSVR, D = 20",
    "exact_support_limit": "optimal",
    "matern_kernel": "least at x = 5.6, embedded exactly: True",
    "monotone_and_bounded": "rows for the shape: optimal",
    "proven_design": "strength 70: infeasible",
    "search_on_dask": "'C': 100",
    "shares_sum_to_one": "constrained  sums miss 1 by up to",
    "solve_elsewhere": "16 of 50 rows",
    "solver_tour": "highs   3.408769574",
    "support_budget": "max_support",
    "tube": "of 50 rows are support vectors",
}


def lines_of(text):
    return [line.rstrip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_and_prints_what_is_shown(page, tmp_path):
    blocks = BLOCK.findall(page.read_text())
    if "ipopt" not in INSTALLED and any("ipopt" in code for _, code in blocks):
        pytest.skip("ipopt is not installed")
    by_kind = {kind: [code for k, code in blocks if k == kind] for kind in ("python", "text", "sh")}
    assert sum(map(len, by_kind.values())) == len(blocks)
    printed = python("\n".join(by_kind["python"]), cwd=tmp_path)
    assert lines_of(printed) == lines_of("".join(by_kind["text"]))

    for folder in ("examples", "benchmarks"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in lines_of("".join(by_kind["sh"])):
        if not any(command in line for command in SETS_UP):
            done = subprocess.run(
                line, shell=True, cwd=tmp_path, env=os.environ | path, capture_output=True
            )
            assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda s: s.stem)
def test_an_example_runs(script, tmp_path):
    needs = {
        "design_on_a_surrogate": {"ipopt"},
        "matern_kernel": {"ipopt"},
        "exact_support_limit": {"gurobi", "cplex", "xpress", "scip"},
    }.get(script.stem, INSTALLED)
    if not needs & INSTALLED:
        pytest.skip(f"it needs one of {sorted(needs)}")
    arguments = []
    if script.stem == "drezet_table_2":  # Boston is not shipped; any table of numbers will do
        X, Y = datasets.hwang(200, noise=0.1)
        np.savetxt(
            tmp_path / "table.csv", np.column_stack([X, Y[:, 0]]), delimiter=",", header="a,b,y"
        )
        arguments = ["table.csv"]
    command = [sys.executable, script, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert EXAMPLES[script.stem] in done.stdout
    assert "AccuracyWarning" not in done.stderr
