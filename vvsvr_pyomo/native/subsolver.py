"""What the working set needs of a solver, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from ..problems.form import Candidate, StandardForm
from .goal import Goal, Start


@dataclass(frozen=True, eq=False)
class Answer:
    """`candidate` has exact zeros off the support."""

    candidate: Candidate
    unpolished: Candidate | None = None  # the solver's own point, if that is another
    has_own_bias: bool = True
    stalled: bool = False  # the solver was stopped at a time limit
    build_seconds: float = 0.0

    def mapped(self, change: Callable[[Candidate], Candidate]) -> "Answer":
        own = self.unpolished and change(self.unpolished)
        return replace(self, candidate=change(self.candidate), unpolished=own)


class Subsolver(Protocol):
    name: str
    remedy: str  # what the user can do about a job that is too large
    quick: bool  # it starts warm and gives rough answers cheaply, so rounds may be many

    def takes(self, form: StandardForm, rows: int) -> bool:
        """Whether it can hold a working set of this many rows."""

    def solve(self, form: StandardForm, start: Start, goal: Goal) -> Answer: ...
