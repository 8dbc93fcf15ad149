"""Crashes, hangs, Ctrl-C, full disks and threads leave nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SMALL, assert_optimal, python
from threadpoolctl import threadpool_info

import vvsvr_pyomo as vv

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="these tests send POSIX signals"),
]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files, which must end empty."""
    folder = tmp_path / "scratch é"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def faulty_ipopt(tmp_path, monkeypatch):
    """Put an Ipopt on the path that notes its process, and then runs the given shell line."""
    real, pid = shutil.which("ipopt"), tmp_path / "pid"

    def install(line):
        script = tmp_path / "ipopt"
        script.write_text(
            f'#!/bin/sh\ncase "$1" in -v*|--v*) exec "{real}" "$@";; esac\n'
            f'echo $$ > "{pid}"\n{line}\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        return pid

    yield install
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", pid.read_text().strip()], capture_output=True
    )
    assert state.stdout.strip()[:1] in (b"", b"Z")


@pytest.mark.needs("ipopt")
@pytest.mark.usefixtures("scratch")
class TestFaultySolver:
    def test_killed(self, faulty_ipopt):
        faulty_ipopt("kill -9 $$")
        with pytest.raises(vv.SolverError, match=r"ipopt failed.*highs"):
            vv.solve(vv.build(SMALL["p1"]), "ipopt")

    def test_hung(self, faulty_ipopt):
        faulty_ipopt("exec sleep 600")
        with pytest.raises(vv.TimeLimitError, match="hung"):
            vv.solve(vv.build(SMALL["p1"]), "ipopt", time_limit=0.5)

    def test_a_crash_is_a_row_of_compare(self, faulty_ipopt):
        faulty_ipopt("kill -SEGV $PPID; exec sleep 600 >/dev/null 2>&1")
        assert list(vv.compare(SMALL["p1"], ["ipopt", "vvsvr"], ["dual"])["status"]) == [
            "crashed",
            "optimal",
        ]

    def test_ctrl_c(self, faulty_ipopt):
        faulty_ipopt("sleep 1; kill -INT $PPID; exec sleep 600")
        code = (
            "import vvsvr_pyomo as vv\n"
            "model = vv.build(vv.VVSVRProblem([0, 1, 2], [0, 1, 0]))\n"
            "try: vv.solve(model, 'ipopt')\n"
            "except KeyboardInterrupt: print(vv.solve(model, 'highs').status)"
        )
        assert python(code, preexec_fn=_hear_ctrl_c) == "optimal\n"


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_ctrl_c_stops_the_built_in_solver():
    code = (
        "import vvsvr_pyomo as vv; from vvsvr_pyomo.datasets import hwang\n"
        "problem = vv.VVSVRProblem(*hwang(200_000, 0.25), C=100, kernel=vv.RBF(8))\n"
        "try: print(flush=True); vv.fit(problem)\n"
        "except KeyboardInterrupt: print('stopped')"
    )
    command = [sys.executable, "-c", code]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=_hear_ctrl_c
    ) as run:
        run.stdout.readline()
        time.sleep(1)
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=60)[0] == "stopped\n"


@pytest.mark.parametrize("name", ["model.json", "model.lp", "model.mps", "model.nl"])
def test_a_full_disk_keeps_the_old_file(name, tmp_path):
    (tmp_path / name).write_text("old")
    code = (
        "import resource, sys, vvsvr_pyomo as vv; from vvsvr_pyomo.datasets import example_1\n"
        "model, predictor = vv.build(example_1()), vv.fit(example_1()).predictor\n"
        "path = sys.argv[1]\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))\n"
        "try: predictor.save(path) if path.endswith('json') else vv.export(model, path)\n"
        "except OSError as error: print(error.filename)"
    )
    assert python(code, tmp_path / name).strip() == str(tmp_path / name)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.needs("ipopt")
@pytest.mark.usefixtures("scratch")
def test_fits_in_parallel_threads():
    jobs = [
        (SMALL[kind], solver)
        for kind in ("p1", "pinf", "scsvr")
        for solver in ("ipopt", "highs", None)
    ] * 2
    expected = [vv.fit(*job).objective for job in jobs]
    before = sys.stdout, threadpool_info()
    with ThreadPoolExecutor(6) as pool:
        for result, objective in zip(pool.map(lambda job: vv.fit(*job), jobs), expected):
            assert_optimal(result, objective)
    assert (sys.stdout, threadpool_info()) == before


@pytest.mark.parametrize("solver", ["scip", "gurobi", "cplex", "highs"])
def test_ctrl_c_inside_a_solver_ends_the_call(solver):
    """The model gets a market-split problem, which no solver finishes in minutes."""
    code = """
import os, subprocess, sys, numpy as np, pyomo.environ as pyo, vvsvr_pyomo as vv
model = vv.build(vv.VVSVRProblem([0, 1, 2], [0, 1, 0]), "primal")
vv.solve(model, sys.argv[1])
model.pick, model.miss = pyo.Var(range(50), domain=pyo.Binary), pyo.Var(range(6), bounds=(0, None))
model.split, picks = pyo.ConstraintList(), list(model.pick.values())
for k, row in enumerate(np.random.default_rng(0).integers(100, size=(6, 50)).tolist()):
    model.split.add(pyo.quicksum(np.multiply(row, picks)) + model.miss[k] == sum(row) // 2)
model.objective.expr = sum(model.miss.values())
subprocess.Popen(f"sleep 2; kill -INT {os.getpid()}", shell=True)
try: print(vv.solve(model, sys.argv[1], time_limit=20).status)
except KeyboardInterrupt: print("stopped")
"""
    # A solver's own notice of the signal may be flushed after ours.
    assert "stopped" in python(code, solver, preexec_fn=_hear_ctrl_c).splitlines()
