"""The keywords that `solve`, `fit` and `extract` share, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._util.arrays import as_number
from .._util.resources import Clock
from ..errors import InputError


@dataclass(frozen=True)
class Settings:
    tol: float = 1e-6
    polish: bool = True
    tee: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)

    @classmethod
    def checked(
        cls,
        tol: float,
        polish: bool,
        time_limit: float | None = None,
        options: Mapping[str, Any] | None = None,
        tee: bool = False,
        progress: bool | None = False,
    ) -> "Settings":
        if time_limit is not None:
            time_limit = as_number(time_limit, "time_limit", strict=True)
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a dict of the solver's options, not {options!r}")
        clock = Clock(time_limit, None if progress is None else bool(progress))
        return cls(as_number(tol, "tol", strict=True), polish, tee, dict(options or {}), clock)
