"""Time, memory and threads."""

import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from support import SMALL, python, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo._util import memory


class Counting(vv.Kernel):
    """An RBF kernel that counts its values, which bounds the work without timing it."""

    semidefinite = True
    values = 0

    def matrix(self, points, centers):
        self.values += len(points) * len(centers)
        return vv.RBF(0.125)(points, centers)


@pytest.mark.slow
@pytest.mark.parametrize("keywords", [{}, {"max_support": 20}, {"solver": "highs"}], ids=str)
def test_scsvr_makes_no_pass_over_a_huge_kernel_after_its_time_limit(keywords):
    X, kernel = np.random.default_rng(0).normal(size=(100_000, 8)), Counting()
    problem = vv.SCSVRProblem(X, np.sin(X[:, 0]), kernel=kernel)
    with unwarned(), suppress(vv.TimeLimitError):
        result = vv.fit(problem, time_limit=0.01, **keywords)
        assert result.status in ("time_limit", "heuristic") and result.lower_bound == 0
    assert kernel.values < len(X) ** 2 / 4


@pytest.mark.parametrize(
    ("groups", "path"),
    [
        ("0::/job/step", "job/memory.max"),
        ("0::/job", "memory.max"),
        ("5:cpu:/x\n4:memory:/job/step", "memory/job/memory.limit_in_bytes"),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
    ],
)
def test_a_control_groups_limit_is_found(groups, path, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(groups)
    (tmp_path / "job" / "step").mkdir(parents=True)
    (tmp_path / "job" / "step" / "memory.max").write_text("max\n")
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("123456789\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUP_ROOT", tmp_path)
    assert memory.memory_bytes() == 123456789


def test_an_allocation_that_fails_is_too_large():
    greedy = SMALL["p2"].replace(kernel=lambda A, B: np.ones(2**47 if len(A) == 3 else 1) * A @ B.T)
    with pytest.raises(vv.TooLargeError, match="memory"):
        vv.fit(greedy).predict([1, 2, 3])


@pytest.mark.slow
def test_the_users_blas_threads_stay_theirs():
    code = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
import vvsvr_pyomo as vv
from vvsvr_pyomo.datasets import hwang
def counts(): return {e["num_threads"] for e in threadpool_info() if e["user_api"] == "blas"}
def limited():
    with threadpool_limits(1): return counts()
problem = vv.VVSVRProblem(*hwang(1100, 0.3))
vv.fit(problem.replace(epsilon=1))
before = counts()
with ThreadPoolExecutor(3) as pool:
    assert pool.submit(limited).result() == {1}
    list(pool.map(vv.fit, [problem] * 5))
    assert counts() == before and limited() == {1}
with threadpool_limits(1):
    vv.fit(problem).kkt()
    assert counts() == {1}
print(counts() == before)
"""
    assert (
        python(code, env=os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"})
        == "True\n"
    )


def solved(_):
    return vv.solve(vv.build(SMALL["p1"]), "highs").status


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_solves_after_and_beside_other_solves():
    with ThreadPoolExecutor(1) as threads:
        busy = threads.map(solved, range(5))
        assert solved(0) == "optimal"
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(solved, [0]).get(60) == "optimal"
        assert set(busy) == {"optimal"}


FORK_IN_THREADED_WORK = """
import os, signal
from vvsvr_pyomo._util.threads import in_threads, one_blas_thread
with one_blas_thread():
    list(in_threads(abs, range(9)))
    if not (child := os.fork()):
        signal.alarm(5)
        os._exit(sum(in_threads(abs, range(9))) - 36)
print(os.waitpid(child, 0)[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_child_of_a_fork_has_threads_of_its_own():
    assert python(FORK_IN_THREADED_WORK).strip() == "0"
