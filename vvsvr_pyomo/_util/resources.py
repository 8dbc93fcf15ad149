"""What a computation may use: BLAS threads, memory and time."""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders = 0
_usual_threads: list[int] = []


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(usual: bool) -> None:
    for library, count in zip(_blas_libraries(), _usual_threads):
        library.set_num_threads(count if usual else 1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread: NumPy's and SciPy's pools fight over small matrices.

    The setting is process-wide, so it is restored when the last of several threads leaves.
    """
    global _holders
    with _lock:
        if not _holders:
            _usual_threads[:] = [library.num_threads for library in _blas_libraries()]
            _set_threads(usual=False)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _set_threads(usual=True)


def blas_threads_for(size: float) -> AbstractContextManager[None]:
    """Inside `one_blas_thread`, give the threads back for work on a matrix of `size` entries."""
    return nullcontext() if size < 1e6 else _usual_blas_threads()


@contextmanager
def _usual_blas_threads() -> Iterator[None]:
    with _lock:
        _set_threads(usual=True)
    try:
        yield
    finally:
        with _lock:
            _set_threads(usual=not _holders)


def worker_count() -> int:
    """How many threads to use: as many as the user lets BLAS have."""
    with _lock:
        counts = _usual_threads if _holders else [lib.num_threads for lib in _blas_libraries()]
        return min(counts, default=1)


def memory_bytes() -> float:
    """The least of the machine's memory, its container's limit and the process's limit."""
    limits = [math.inf]
    with suppress(AttributeError, ImportError, ValueError):
        import resource

        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


class Clock:
    """The time limit of one call, and its progress line on standard error.

    With `progress=None` the line appears in a terminal or notebook once work has taken 2 s.
    """

    def __init__(self, time_limit: float | None = None, progress: bool | None = False) -> None:
        self._started = time.perf_counter()
        self._limit = math.inf if time_limit is None else time_limit
        self._show_after = {None: 2.0, True: 0.0, False: math.inf}[progress]
        self._forced = progress is True
        self._line: Any = None

    @property
    def limited(self) -> bool:
        return self._limit < math.inf

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    @property
    def remaining(self) -> float:
        return self._limit - self.elapsed

    @property
    def expired(self) -> bool:
        return self.remaining <= 0

    def report(self, text: str) -> None:
        """Say how far the work has come."""
        if self.elapsed < self._show_after:
            return
        if self._line is None:
            from tqdm import tqdm

            # tqdm's `disable=None` asks for a terminal, which a notebook's stream is not.
            notebook = type(sys.stderr).__module__.startswith("ipykernel")
            disable = False if self._forced or notebook else None
            self._line = tqdm(bar_format="{desc}", leave=False, disable=disable)
        self._line.set_description_str(f"vvsvr {self.elapsed:.0f} s: {text}")

    def close(self) -> None:
        """Clear the progress line."""
        if self._line is not None:
            self._line.close()
