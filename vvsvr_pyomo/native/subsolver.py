"""What a solver is asked for, where it starts, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from .._util.arrays import Array
from .._util.clock import Clock
from ..errors import TooLargeError
from ..kernels.gram import Gram
from ..problems.form import Candidate, Normalisation, StandardForm
from .dual.keeping import Store


@dataclass(frozen=True)
class Goal:
    """Reach `gap`; go on to `target` while further digits come cheaply."""

    gap: float
    target: float
    clock: Clock = field(default_factory=Clock)
    max_steps: int = 2000
    rough_gap: float = 0.0  # if set, one proximal iteration is enough, or else this gap
    store: Store | None = None  # in a sequence of fits

    @classmethod
    def for_tolerance(cls, tol: float, clock: Clock) -> Goal:
        return cls(0.8 * tol, min(tol / 2, max(tol * 1e-4, 1e-13)), clock)


@dataclass(frozen=True)
class Start:
    candidate: Candidate | None = None
    distance: float = 1.0  # from the KKT conditions, in units of the error
    nearly_optimal: bool = False  # it is only to be finished, by Newton steps
    errors: Array | None = None  # those that go with the rows' states, if the candidate's do not
    known: tuple[Array, Array] | None = None  # coefficients like the candidate's, and K times them

    def fitted(self, gram: Gram) -> Array:
        """K times the candidate's coefficients."""
        assert self.candidate
        coef, fitted = self.known or (0, 0)
        return fitted + gram.times(self.candidate.coef - coef)

    def in_units(self, units: Normalisation) -> Start:
        if self.candidate is None:
            return self
        y, k = units.y_unit, units.k_unit
        return replace(
            self,
            candidate=units.apply(self.candidate),
            errors=None if self.errors is None else self.errors / y,
            known=self.known and (self.known[0] * (k / y), self.known[1] / y),
        )


@dataclass(frozen=True, eq=False)
class Answer:
    """`candidate` has exact zeros off the support."""

    candidate: Candidate
    unpolished: Candidate | None = None  # the solver's own point, if that is another
    has_own_bias: bool = True
    stalled: bool = False  # the solver was stopped at a time limit
    improvable: bool = False  # another solve on the same rows, from this start, would do better
    build_seconds: float = 0.0

    def mapped(self, change: Callable[[Candidate], Candidate]) -> Answer:
        own = self.unpolished and change(self.unpolished)
        return replace(self, candidate=change(self.candidate), unpolished=own)


class Subsolver(Protocol):
    name: str
    remedy: str  # what the user can do about a job that is too large
    quick: bool  # it starts warm and gives rough answers cheaply, so rounds may be many

    def takes(self, form: StandardForm, rows: int) -> bool:
        """Whether it can hold a working set of this many rows."""

    def solve(self, form: StandardForm, start: Start, goal: Goal) -> Answer: ...


def check_fits(form: StandardForm, subsolver: Subsolver, rows: int) -> None:
    if not subsolver.takes(form, rows):
        raise TooLargeError(
            f"this fit has about {rows:,} support vectors or more, too many to hold in memory. "
            + subsolver.remedy
        )
