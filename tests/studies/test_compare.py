import math
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support import INSTALLED, SMALL

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots
from vvsvr_pyomo.studies import workers

pytestmark = pytest.mark.slow
TWO = {"=one": SMALL["p1"], "two": SMALL["scsvr"]}


@pytest.fixture
def started(monkeypatch):
    """The workers that were started, and the runs that they got."""
    seen, carry_out = [], workers.Worker.carry_out
    monkeypatch.setattr(
        workers.Worker, "carry_out", lambda self, *job: seen.append(self) or carry_out(self, *job)
    )
    return seen


def test_every_row_tells_the_truth(started):
    table, optimum = vv.compare(SMALL["p1"], time_limit=20), vv.fit(SMALL["p1"])
    assert list(table)[:3] == ["formulation", "solver", "status"] and len(set(started)) == 1
    assert set(table["solver"]) == INSTALLED and set(table["formulation"]) == {
        "dual_1norm",
        "primal",
    }
    good, others = table[table["status"] == "optimal"], table[table["status"] != "optimal"]
    assert {"highs", "clarabel", "vvsvr"} <= set(good["solver"])
    assert list(good["objective"]) == pytest.approx([optimum.objective] * len(good), rel=1e-6)
    assert (good["raw_gap"] <= 1e-6).all() and (good["bias_error"] < 1e-4).all()
    assert (
        good["n_support"][good["solver"] != "scip"] == len(optimum.support)
    ).all()  # it has no duals
    assert (good["objective_error"] < 1e-5).all()
    assert (good[["build_seconds", "solve_seconds", "iterations"]] > 0).all().all()
    assert table["solver_version"].str.match(r"\d+\.\d+").all()
    assert (others["message"] != "").all() and not (others["raw_gap"] <= 1e-6).any()


def test_a_solver_that_is_named_always_gets_a_row():
    problem = SMALL["p2"].replace(kernel=lambda A, B: A @ B.T, standardize=True)
    table = vv.compare(problem, ["highs", "no_such", "vvsvr"], ["dual"])
    assert list(table["status"]) == ["unsupported", "unavailable", "optimal"]
    assert math.isnan(table["objective"][0])
    assert table["objective"][2] == pytest.approx(vv.fit(problem).objective)


def test_labelled_options_and_repeats():
    solvers = {
        "clarabel": {},
        "hasty": ("clarabel", {"max_iter": 2}),
        "odd": ("highs", {"no_such": 1}),
    }
    table = vv.compare(TWO, solvers, ["dual", "bounded"], repeats=2)
    assert (
        list(table["repeat"]) == [0, 1] * 6 and list(table["problem"]) == ["=one"] * 6 + ["two"] * 6
    )
    assert list(table["status"][:6:2]) == ["optimal", "inaccurate", "error"]
    summary = vv.summarize(table)
    assert list(summary["certified"]) == [1, 0, 0] and summary.loc[
        "hasty", "seconds"
    ] == pytest.approx(60)
    times = table["solve_seconds"][table["solver"] == "clarabel"]
    assert summary.loc["clarabel", "seconds"] == pytest.approx(np.prod(times + 1) ** 0.25 - 1)
    lines = plots.performance_profile(table).axes[0].lines
    assert [line.get_ydata()[-1] for line in lines] == [1, 0, 0]
    with pytest.raises(vv.InputError, match="group"):
        vv.compare(TWO, formulations=["group"])


@pytest.mark.needs("ipopt")
def test_a_wrong_claim_on_a_solvers_own_defaults_is_counted():
    problem = datasets.suite()["p1-tiny"]
    table = vv.compare(problem, ["ipopt", "vvsvr"], ["dual"], own_defaults=True)
    assert list(vv.summarize(table)["wrong_claims"]) == [1, 0]


def test_a_second_call_does_only_what_is_missing(started, tmp_path):
    out = tmp_path / "study.csv"
    first = vv.compare(TWO, ["vvsvr"], out=out)
    assert "'=one" in out.read_text() and len(started) == 4
    out.write_bytes((whole := out.read_bytes()).rstrip())
    vv.compare(TWO, ["vvsvr"], out=out)
    assert out.read_bytes() == whole
    out.write_bytes(whole[:-9])
    again = vv.compare(TWO, ["vvsvr"], out=out)
    assert len(started) == 5 and len(pd.read_csv(out)) == 4
    pd.testing.assert_frame_equal(first[:3], again[:3])
    for problem, options in [
        (SMALL["p1"].replace(C=2), {}),
        (SMALL["p1"].replace(Y=SMALL["p1"].Y[::-1]), {}),
        (SMALL["p1"].replace(kernel=vv.RBF(0.41)), {}),
        (SMALL["p1"], {"tol": 1e-7}),
    ]:
        before = len(pd.read_csv(out))
        with ThreadPoolExecutor(1) as threads:
            vv.compare({"=one": problem}, {"vvsvr": options}, ["dual"], out=out, executor=threads)
        assert len(pd.read_csv(out)) == before + 1


def test_another_kind_of_file_is_left_alone(tmp_path):
    (out := tmp_path / "data.csv").write_text("a,b\n1,2")
    with pytest.raises(vv.InputError, match="not the table of a study"):
        vv.compare(TWO, out=out)
    assert out.read_text() == "a,b\n1,2"


@pytest.mark.skipif(os.name != "posix", reason="it sends a POSIX signal")
def test_a_study_that_is_killed_loses_no_finished_row(tmp_path, started):
    out = tmp_path / "study.csv"
    code = "import sys, vvsvr_pyomo as vv; from vvsvr_pyomo.datasets import example_1\n"
    code += "vv.compare(example_1(), ['vvsvr'], ['dual'], repeats=60, out=sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", code, out]) as study:
        while study.poll() is None and (not out.exists() or out.read_text().count("\n") < 10):
            time.sleep(0.01)
        study.send_signal(signal.SIGKILL)
    kept = out.read_text()
    table = vv.compare(datasets.example_1(), ["vvsvr"], ["dual"], repeats=60, out=out)
    assert out.read_text().startswith(kept) and len(started) == 61 - kept.count("\n") > 0
    assert (table["status"] == "optimal").all() and len(pd.read_csv(out)) == 60


def test_a_stall_harms_no_other_run(monkeypatch):
    def stalls(model, parts):
        time.sleep(600)

    monkeypatch.setattr(
        "vvsvr_pyomo.modeling.registry.formulations", [*vv.modeling.registry.formulations]
    )
    monkeypatch.setattr(
        "vvsvr_pyomo.studies.runs.Run.patience",
        property(lambda run: 1 if run.formulation.name == "stalls" else 60),
    )
    vv.register_formulation("stalls", stalls, kind="QP")
    table = vv.compare(SMALL["p1"], ["highs"], ["stalls", "dual"])
    assert list(table["status"]) == ["time_limit", "optimal"]


def test_a_study_on_a_dask_cluster():
    from dask.distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **local) as client:
        table = vv.compare(TWO, ["highs", "vvsvr"], executor=client.get_executor())
    assert len(table) == 8 and (table["status"] == "optimal").all()
