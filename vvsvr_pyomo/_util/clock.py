"""The time limit of a call, and its progress line."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from ..errors import TimeLimitError
from .arrays import as_number

# A step that is under way at the time limit gets this many seconds more to finish.
GRACE = 0.5

_enforced: ContextVar[tuple[Clock, float] | None] = ContextVar("deadline", default=None)


class OutOfTimeError(TimeLimitError):
    """A long step was broken off, or not begun."""


def as_time_limit(given: Any) -> float | None:
    return None if given is None else as_number(given, "time_limit", strict=True)


def check_deadline(seconds_needed: float = 0.0) -> None:
    """For long steps, such as a pass over K: raise if `Clock.enforced` leaves no time for it."""
    if (enforced := _enforced.get()) and time.perf_counter() + seconds_needed > enforced[1]:
        enforced[0].shorten(0)
        raise OutOfTimeError("the next step cannot finish within time_limit.")


class Clock:
    """The time limit of one call, its count of iterations, and its progress line on standard error.

    With `progress=None` the line appears in a terminal or notebook once work has taken 2 s.
    """

    def __init__(self, time_limit: float | None = None, progress: bool | None = False) -> None:
        self._started = time.perf_counter()
        self._limit = math.inf if time_limit is None else time_limit
        self._show_after = {None: 2.0, True: 0.0, False: math.inf}[progress]
        self._forced = progress is True
        self._line: Any = None
        self.iterations: int | None = None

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

    def count(self, iterations: int | None) -> None:
        """Add a solver's iterations to those of the call."""
        if iterations is not None:
            self.iterations = (self.iterations or 0) + iterations

    def shorten(self, time_limit: float) -> None:
        self._limit = min(self._limit, time_limit)

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Within this block, long steps raise `OutOfTimeError` rather than overrun the limit."""
        token = _enforced.set((self, time.perf_counter() + max(self.remaining, 0) + GRACE))
        try:
            yield
        finally:
            _enforced.reset(token)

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
