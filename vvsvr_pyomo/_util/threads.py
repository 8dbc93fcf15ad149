"""BLAS threads: one for small matrices, and the user's own number for large ones."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# From this many entries on, work on a matrix gains from threads.
THREADED_ENTRIES = 1e6

_lock, _own = threading.Lock(), threading.local()
_holders = 0
_usual_threads: list[int] = []


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(usual: bool) -> None:
    for library, count in zip(_blas_libraries(), _usual_threads):
        library.set_num_threads(count if usual else 1)
        # From threadpoolctl 3.8 on, other threads cannot set OpenBLAS until this one lets go.
        if release := getattr(library, "clear_controlling_thread", None):
            release()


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
        with _shared_pool():
            yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _set_threads(usual=True)


@contextmanager
def _shared_pool() -> Iterator[ThreadPoolExecutor]:
    """One for the outermost block of this thread, since threads are slow to start."""
    if pool := getattr(_own, "pool", None):
        yield pool
        return
    _own.pool = pool = ThreadPoolExecutor(worker_count())
    try:
        yield pool
    finally:
        _own.pool = None
        pool.shutdown(cancel_futures=True)


def blas_threads_for(entries: float) -> AbstractContextManager[None]:
    """Inside `one_blas_thread`, give the threads back for work on a large matrix."""
    return nullcontext() if entries < THREADED_ENTRIES else _usual_blas_threads()


@contextmanager
def _usual_blas_threads() -> Iterator[None]:
    with _lock:
        if _holders:
            _set_threads(usual=True)
    try:
        yield
    finally:
        with _lock:
            if _holders:
                _set_threads(usual=False)


def in_threads[Done](work: Callable[[Any], Done], tasks: Sequence[Any]) -> Iterator[Done]:
    """The results in order. Tasks that have not begun are dropped when the caller stops."""
    if len(tasks) < 2:
        yield from map(work, tasks)
        return
    with _shared_pool() as pool:
        yield from pool.map(work, tasks)


def worker_count() -> int:
    """How many threads to use: as many as the user lets BLAS have."""
    with _lock:
        counts = _usual_threads if _holders else [lib.num_threads for lib in _blas_libraries()]
        return min(counts, default=1)


def _after_fork() -> None:
    _own.pool = None  # its threads did not come along
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_after_fork
    )
