"""What an algorithm is asked for, and where it starts."""

from dataclasses import dataclass, field

from .._util.clock import Clock
from ..problems.form import Candidate


@dataclass(frozen=True)
class Goal:
    """Reach `gap`; go on to `target` while further digits come cheaply."""

    gap: float
    target: float
    clock: Clock = field(default_factory=Clock)
    max_steps: int = 2000
    rough_gap: float = 0.0  # if set, one proximal iteration is enough, or else this gap

    @classmethod
    def for_tolerance(cls, tol: float, clock: Clock) -> "Goal":
        return cls(0.8 * tol, min(tol / 2, max(tol * 1e-4, 1e-13)), clock)


@dataclass(frozen=True)
class Start:
    candidate: Candidate | None = None
    distance: float = 1.0  # from the KKT conditions, in units of the error
    nearly_optimal: bool = False  # it is only to be finished, by Newton steps
