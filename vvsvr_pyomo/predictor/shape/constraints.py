"""The shape constraints as users write them. Columns are known by name, or by position from 0."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, ClassVar

from ..._util.arrays import LARGEST_VALUE, as_number
from ...errors import InputError

Column = str | int


def _as_column(given: Any, name: str) -> Column:
    """A tuple is a label of a MultiIndex."""
    if isinstance(given, bool) or not isinstance(given, str | tuple | Integral):
        raise InputError(f"{name} must be a column's name or position, not {given!r}")
    return str(given) if isinstance(given, str | tuple) else int(given)


@dataclass(frozen=True, repr=False)
class ShapeConstraint(ABC):
    """Limits on the function's derivative of some `order`. `output=None` means every output."""

    order: ClassVar[int]

    def __post_init__(self) -> None:
        if (output := getattr(self, "output")) is not None:  # noqa: B009
            object.__setattr__(self, "output", _as_column(output, "output"))

    @property
    @abstractmethod
    def columns(self) -> tuple[Column, ...] | None:
        """The inputs by which it differentiates; None for all."""

    @property
    @abstractmethod
    def sides(self) -> dict[int, float]:
        """Each lower limit under the key 1, and each upper limit under -1."""

    def __repr__(self) -> str:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        words = (
            repr(value) if name.startswith("input") else f"{name}={value!r}"
            for name, value in given.items()
            if value is not None
        )
        return f"{type(self).__name__}({', '.join(words)})"


@dataclass(frozen=True, repr=False)
class _Monotone(ShapeConstraint):
    order = 1

    input: Column
    output: Column | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "input", _as_column(self.input, "input"))

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.input,)


class Increasing(_Monotone):
    """The output never falls as this input grows."""

    @property
    def sides(self) -> dict[int, float]:
        return {1: 0.0}


class Decreasing(_Monotone):
    """The output never rises as this input grows."""

    @property
    def sides(self) -> dict[int, float]:
        return {-1: 0.0}


@dataclass(frozen=True, repr=False)
class _Curved(ShapeConstraint):
    order = 2

    inputs: Any = None
    output: Column | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (given := self.inputs) is not None:
            listed = (
                given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            )
            object.__setattr__(self, "inputs", tuple(_as_column(x, "inputs") for x in listed))
            if not self.inputs:
                raise InputError("inputs is empty; name at least one, or None for all")

    @property
    def columns(self) -> tuple[Column, ...] | None:
        return self.inputs


class Convex(_Curved):
    """The output is jointly convex in these inputs, of which there may be three."""

    @property
    def sides(self) -> dict[int, float]:
        return {1: 0.0}


class Concave(_Curved):
    """The output is jointly concave in these inputs, of which there may be three."""

    @property
    def sides(self) -> dict[int, float]:
        return {-1: 0.0}


@dataclass(frozen=True, repr=False)
class Bounded(ShapeConstraint):
    """The output stays between `low` and `high`, in your units. Either may be None."""

    order = 0

    low: float | None = None
    high: float | None = None
    output: Column | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, open_end in (("low", -float("inf")), ("high", float("inf"))):
            end = getattr(self, name)
            is_open = end is None or (isinstance(end, float) and end == open_end)
            checked = None if is_open else as_number(end, name, least=-LARGEST_VALUE)
            object.__setattr__(self, name, checked)
        if not self.sides:
            raise InputError("Bounded needs low, high or both")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise InputError(f"{self} needs low to be below high")

    @property
    def columns(self) -> tuple[Column, ...]:
        return ()

    @property
    def sides(self) -> dict[int, float]:
        return {sign: end for sign, end in ((1, self.low), (-1, self.high)) if end is not None}


KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Increasing, Decreasing, Convex, Concave, Bounded)
}


def as_constraints(given: Any) -> tuple[ShapeConstraint, ...]:
    """From one constraint, several or None; without repeats."""
    several = isinstance(given, Iterable) and not isinstance(given, str | dict)
    listed = () if given is None else tuple(given) if several else (given,)
    for one in listed:
        if not isinstance(one, ShapeConstraint):
            raise InputError(f"constraints must be such as Increasing('dose'), not {one!r}")
    return tuple(dict.fromkeys(listed))
