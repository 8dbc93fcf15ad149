"""How hard an algorithm should try."""

from dataclasses import dataclass, field

from .._util.clock import Clock


@dataclass(frozen=True)
class Effort:
    """Reach a gap of `enough`; go on to `target` while further digits come cheaply."""

    enough: float
    target: float
    clock: Clock = field(default_factory=Clock)
    steps: int = 2000
    # How far the start is known to be from the KKT conditions, in units of the error.
    distance: float = 1.0
    # While the working set still changes, one proximal iteration is enough, or else this gap.
    rough: float = 0.0
    polishing: bool = False  # the start is nearly optimal, and only Newton steps may be used

    @classmethod
    def final(cls, tol: float, clock: Clock) -> "Effort":
        return cls(0.8 * tol, min(tol / 2, max(tol * 1e-4, 1e-13)), clock)
