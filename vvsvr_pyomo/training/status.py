"""The one place where a status is decided. docs/certificate.md says what each promises."""

from dataclasses import dataclass
from typing import Literal

from ..predictor.shape.findings import Verdict

Status = Literal["optimal", "heuristic", "feasible", "unproven", "inaccurate", "time_limit"]


@dataclass(frozen=True)
class Evidence:
    """What our own checks have shown about a point. Both measures are relative."""

    gap: float | None  # how far from optimal it may be; None if that could not be checked
    violation: float = 0.0
    where: str = ""  # the constraint that it violates most
    out_of_time: bool = False
    on_budget: bool = False  # the gap is among the functions on centers that were chosen greedily
    shape: Verdict = "proven"


def decide_status(evidence: Evidence, tol: float) -> Status:
    feasible, proven = evidence.violation <= tol, evidence.shape == "proven"
    feasible = feasible and evidence.shape != "violated"
    if feasible and evidence.gap is not None and evidence.gap <= tol:
        return "unproven" if not proven else "heuristic" if evidence.on_budget else "optimal"
    if evidence.out_of_time:
        return "time_limit"
    if feasible and evidence.gap is None:
        return "feasible" if proven else "unproven"
    return "inaccurate"
