"""How much memory a job may use, and the error for one that needs more."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ..errors import TooLargeError

OWN_GROUPS, GROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_bytes() -> float:
    """The least of the machine's memory, its control groups' limits and the process's limit."""
    limits, process = [psutil.virtual_memory().total, *_group_limits()], psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (space := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(space - process.memory_info().vms)
    return min(limits)


def _group_limits() -> Iterator[int]:
    """Those of cgroup v2 and v1, which psutil does not read. A parent's limit binds too."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for group in (own := Path(path.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):  # not mounted here, or "max"
                    yield int((GROUP_ROOT / controllers / group / name).read_text())


@contextmanager
def within_memory() -> Iterator[None]:
    """For public functions: an allocation that no estimate foresaw is a `TooLargeError` too."""
    try:
        yield
    except MemoryError as error:
        raise TooLargeError(
            f"the job does not fit in memory ({str(error) or 'an allocation failed'}). "
            "Use fewer rows, or raise epsilon (or D)"
        ) from None
