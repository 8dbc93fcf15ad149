"""Pyomo redirects the process's output and pauses its garbage collector: one thread at a time."""

import os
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


if hasattr(os, "register_at_fork"):
    # A fork waits for the section to end, or the child would inherit locks that nobody releases.
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
