"""Pyomo redirects the process's output and pauses its garbage collector: one thread at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pyomo.common.gc_manager import PauseGC

_lock = threading.RLock()


@contextmanager
def pyomo_section() -> Iterator[None]:
    """Build, write or solve a model. The collector would rescan its many new objects in vain."""
    with _lock, PauseGC():
        yield
