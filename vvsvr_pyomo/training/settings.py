"""The keywords that `solve`, `fit` and `extract` share, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._util.arrays import as_number
from .._util.clock import Clock, as_time_limit
from ..errors import InputError
from ..version import BUILT_IN


@dataclass(frozen=True)
class Settings:
    tol: float = 1e-6
    polish: bool = True
    tee: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)
    own_defaults: bool = False  # the solver runs once, without the library's settings for it
    proves: bool = True  # shape constraints are proven, and not merely searched

    @classmethod
    def checked(
        cls,
        tol: float = 1e-6,
        polish: bool = True,
        time_limit: float | None = None,
        options: Mapping[str, Any] | None = None,
        tee: bool = False,
        progress: bool | None = False,
    ) -> Settings:
        if not isinstance(options, Mapping | None):
            raise InputError(f"options must be a dict of the solver's options, not {options!r}")
        clock = Clock(as_time_limit(time_limit), None if progress is None else bool(progress))
        return cls(as_number(tol, "tol", strict=True), polish, tee, dict(options or {}), clock)

    def with_options_of(self, built_in: Any) -> Settings:
        """For the built-in solver, whose options are `tol` and `time_limit`, on its object too."""
        options = dict(getattr(built_in, "options", {})) | self.options
        if unknown := options.keys() - {"tol", "time_limit"}:
            raise InputError(
                f"{BUILT_IN} has the options tol and time_limit, not {sorted(unknown)}"
            )
        if (limit := options.get("time_limit")) is not None:
            self.clock.shorten(as_number(limit, "time_limit", strict=True))
        return replace(
            self, tol=as_number(options.get("tol", self.tol), "tol", strict=True), options={}
        )
