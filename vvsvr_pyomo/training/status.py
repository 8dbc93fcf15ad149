"""The one place where a status is decided. docs/certificate.md says what each promises."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["optimal", "heuristic", "feasible", "inaccurate", "time_limit"]


@dataclass(frozen=True)
class Evidence:
    """What our own checks have shown about a point. Both measures are relative."""

    gap: float | None  # how far from optimal it may be; None if that could not be checked
    violation: float = 0.0
    where: str = ""  # the constraint that it violates most
    out_of_time: bool = False
    on_budget: bool = False  # the gap is among the functions on centers that were chosen greedily


def decide_status(evidence: Evidence, tol: float) -> Status:
    feasible = evidence.violation <= tol
    if feasible and evidence.gap is not None and evidence.gap <= tol:
        return "heuristic" if evidence.on_budget else "optimal"
    if evidence.out_of_time:
        return "time_limit"
    return "feasible" if feasible and evidence.gap is None else "inaccurate"
