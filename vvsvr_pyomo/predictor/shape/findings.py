"""What is known of each requirement: search for a violation, and prove that there is none."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..._util.arrays import Array
from ..._util.clock import Clock
from ..bounds import BATCH
from .proof import SHARPENING_BOXES, Prover
from .requirements import Requirement, Shape
from .search import Minima, Slack, local_minima

if TYPE_CHECKING:
    import pandas

    from ..function import Predictor

Verdict = Literal["proven", "unproven", "violated"]
VERDICTS: tuple[Verdict, ...] = ("proven", "unproven", "violated")

# The samples, starts and steps of a search: before a proof, and after one that could not end.
QUICK_SEARCH, THOROUGH_SEARCH = (600, 24, 12), (20_000, 300, 30)
MOST_EFFORT = 8  # a quick search grows with the points at which the requirement is active
# Without a time limit the proofs of one call get this much work.
PROOF_WORK = 60.0


@dataclass(frozen=True, eq=False)
class Finding:
    """No slack is below `bound`. `minima` is None if the slack is zero everywhere."""

    requirement: Requirement
    verdict: Verdict
    bound: float
    minima: Minima | None
    is_blocked_by_round_off: bool = False

    @property
    def least_seen(self) -> float:
        return float(self.minima.slacks[0]) if self.minima else 0.0


class Inspector:
    """Inspects one function after another, within one allowance of work."""

    def __init__(self, shape: Shape, clock: Clock, proves: bool = True) -> None:
        self.shape, self._clock, self._random = shape, clock, np.random.default_rng(0)
        self._proves, self._work = proves, math.inf if clock.limited else PROOF_WORK

    def search(self, predictor: Predictor, one: Requirement, hints: Array | None) -> Finding:
        """A quick look, which proves only what holds trivially."""
        if one.order and (
            not one.inputs
            or predictor.kernel.derivative_vanishes(one.order)
            or not predictor.coef[:, one.output].any()
        ):
            return Finding(one, "proven", 0.0, None)
        hints = None if self._clock.expired else hints
        effort = 1 + min(0 if hints is None else len(hints) // QUICK_SEARCH[1], MOST_EFFORT)
        samples, starts, steps = QUICK_SEARCH
        minima = local_minima(
            Slack(predictor, self.shape, one),
            self._random,
            effort * samples,
            effort * starts,
            steps,
            hints,
        )
        return Finding(one, "violated" if minima.slacks[0] < 0 else "unproven", -math.inf, minima)

    def settle(self, predictor: Predictor, found: Finding, threshold: float) -> Finding:
        """Go on from `search` to a proof, which stops early at a slack below `threshold`."""
        if (minima := found.minima) is None or not self._proves:
            return found
        slack = Slack(predictor, self.shape, found.requirement)
        bound, is_blocked, hints = -math.inf, False, minima.points
        if prover := Prover.of(slack):
            slacks, errors = prover.at_points(minima.points[:BATCH])
            is_blocked = bool(errors[slacks < 2 * errors].any())
            cannot_prove = is_blocked or found.least_seen < 0
            work = SHARPENING_BOXES * prover.box_work if cannot_prove else self._work
            proof = prover.prove(
                found.least_seen, -math.inf if cannot_prove else threshold, work, self._clock
            )
            self._work, bound = max(self._work - proof.work, 0), proof.bound
            if bound >= 0:
                return Finding(found.requirement, "proven", bound, minima)
            hints = np.vstack([hints, proof.witnesses])
        is_open = len(hints) == len(minima.points) and not self._clock.expired
        effort = THOROUGH_SEARCH if is_open else QUICK_SEARCH
        minima = local_minima(slack, self._random, *effort, hints)
        highest = sum(prover.at_points(minima.points[:1])) if prover else minima.slacks[0]
        verdict: Verdict = "violated" if highest < 0 else "unproven"
        return Finding(found.requirement, verdict, bound, minima, is_blocked)

    def inspect(self, predictor: Predictor) -> list[Finding]:
        looks = (self.search(predictor, one, None) for one in self.shape.requirements)
        return [self.settle(predictor, found, 0.0) for found in looks]


def worst_finding(findings: Sequence[Finding]) -> Finding:
    return max(findings, key=lambda one: (VERDICTS.index(one.verdict), -one.least_seen))


def user_units(predictor: Predictor, shape: Shape, one: Requirement, directions: Array) -> Array:
    """What a slack of 1 along each direction is in the user's units."""
    moves = np.linalg.norm(directions * predictor.input_scaling.scale, axis=-1)
    return predictor.output_scaling.scale[one.output] / moves**one.order


def shown_findings(findings: Sequence[Finding]) -> list[Finding]:
    """One for each constraint and output: of two limits, the nearer one."""
    groups: dict[Any, list[Finding]] = {}
    for found in findings:
        key = found.requirement.constraint, found.requirement.output
        groups.setdefault(key, []).append(found)
    return list(map(worst_finding, groups.values()))


def findings_table(
    predictor: Predictor, shape: Shape | None, findings: Sequence[Finding]
) -> pandas.DataFrame:
    import pandas

    rows = [_row(predictor, shape, found) for found in shown_findings(findings) if shape]
    columns = ["constraint", "output", "status", "limit", "worst", "found", "point"]
    return pandas.DataFrame(rows, columns=columns)


def _row(predictor: Predictor, shape: Shape, found: Finding) -> list[Any]:
    one, names = found.requirement, predictor.output_names
    limit, worst, seen, point = one.constraint.sides[one.sign], 0.0, 0.0, None
    if found.minima:
        axes = np.diag(shape.lengths)[list(one.inputs) or [0]]
        worst = (found.bound * user_units(predictor, shape, one, axes)).min()
        seen = float(
            found.least_seen * user_units(predictor, shape, one, found.minima.directions[0])
        )
        point = tuple(predictor.input_scaling.to_user(found.minima.points[0]).tolist())
    if one.has_ignored_input:
        worst, seen = min(worst, 0.0), min(seen, 0.0)
    output = names[one.output] if names else one.output
    ends = [limit + one.sign * float(slack) for slack in (worst, seen)]
    return [repr(one.constraint), output, found.verdict, limit, *ends, point]
