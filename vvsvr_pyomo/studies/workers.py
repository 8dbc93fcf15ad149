"""Processes that carry out one run after another, so that a crash or a stall harms no other."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from .runs import Row, measure

# A worker that a study has left on a cluster ends after this many seconds without a run.
IDLE_SECONDS = 5.0

_lock = threading.Lock()
_idle: dict[Worker, tuple[str, threading.Timer]] = {}


class Worker:
    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="vvsvr-")
        places = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "TMPDIR": self._folder,
            "TEMP": self._folder,
        }
        with Path(self._folder, "log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import serve; serve()", self._folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | places,
                start_new_session=True,
            )

    def carry_out(self, job: bytes, patience: float) -> Row:
        """The row of a pickled run. After a crash or a stall the worker is of no more use."""
        assert self._process.stdin and self._process.stdout
        watchdog = threading.Timer(patience, self._kill)
        watchdog.start()
        try:
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            code = self._process.wait()
            if not watchdog.is_alive() or watchdog.finished.wait(0.1):
                return {
                    "status": "time_limit",
                    "message": f"hung, and was killed after {patience:.0f} s",
                }
            log = Path(self._folder, "log").read_text(errors="replace").strip()
            return {
                "status": "crashed",
                "message": f"exit code {code}. {log.rpartition(os.linesep)[2]}".strip(),
            }
        finally:
            watchdog.cancel()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _kill(self) -> None:
        """With any solver executable that it has started."""
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self._kill()
        with suppress(OSError), self._process:
            pass
        shutil.rmtree(self._folder, ignore_errors=True)


def run_in_worker(study: str, job: bytes, patience: float) -> Row:
    """On a worker of this study that is idle in this process, or else on a new one."""
    with _lock:
        worker = next((one for one, (owner, _) in _idle.items() if owner == study), None)
        if worker:
            _idle.pop(worker)[1].cancel()
    worker, row = worker or Worker(), None
    try:
        row = worker.carry_out(job, patience)
        return row
    finally:
        if row is None or not worker.is_alive:
            worker.close()
        else:
            timer = threading.Timer(IDLE_SECONDS, close_idle, [study])
            timer.daemon = True
            with _lock:
                _idle[worker] = (study, timer)
            timer.start()


def close_idle(study: str) -> None:
    with _lock:
        own = {one: _idle.pop(one)[1] for one, (owner, _) in list(_idle.items()) if owner == study}
    for worker, timer in own.items():
        timer.cancel()
        worker.close()


def serve() -> None:
    """The worker's own loop: runs from standard input, rows to what was standard output."""
    with os.fdopen(os.dup(1), "wb") as rows, suppress(EOFError, BrokenPipeError):
        os.dup2(2, 1)  # whatever a solver prints goes to the log
        while True:
            pickle.dump(measure(*pickle.loads(pickle.load(sys.stdin.buffer))), rows)
            rows.flush()
    shutil.rmtree(sys.argv[1], ignore_errors=True)
