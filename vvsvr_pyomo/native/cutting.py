"""Fit under shape constraints: solve, add the worst violations as rows, repeat, and then prove."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array, Mask
from ..predictor.function import Predictor
from ..predictor.shape.findings import Finding, Inspector
from ..predictor.shape.search import Slack
from ..problems.base import Problem
from ..problems.cuts import Cuts
from ..problems.form import Candidate
from . import constants as tuned
from .optimum import Solved, solve_form
from .solver import BuiltIn
from .subsolver import Goal, Start, Subsolver


@dataclass(frozen=True, eq=False)
class Shaped:
    """`problem` has the cuts with which it was solved."""

    problem: Problem
    solved: Solved
    findings: list[Finding]
    solver: str


def solve_with_shape(
    problem: Problem, final: Subsolver, goal: Goal, first: Start, proves: bool
) -> Shaped:
    """The built-in solver finds the points. Another one, as `final`, then goes on from them."""
    assert problem.shape
    # A looser fit need not meet its rows, and so would be cut at the same points for ever.
    goal = replace(goal, gap=min(goal.gap, 8e-7), target=min(goal.target, 1e-9))
    inspector, clock = Inspector(problem.shape, goal.clock, proves), goal.clock
    cuts, subsolver = Cuts.none(problem.X.shape[1]), final if final.quick else BuiltIn()
    rounds = [
        solved := solve_form((problem := problem.with_cuts(cuts)).form, subsolver, goal, first)
    ]
    idle, doublings, widening = np.zeros(0, int), 0, 1
    least_margins = _margins(problem, solved.point.errors, solved.point.candidate.bias)
    while True:
        start, count = solved.point.candidate, len(rounds)
        function = problem.predictor(start.coef, start.bias)
        doublings += count % tuned.ROUNDS_PER_DOUBLING == 0 or len(cuts) > tuned.MANY_CUTS
        margins = least_margins * 2 ** min(doublings, tuned.MOST_DOUBLINGS)
        is_last = count >= tuned.MAX_CUTTING_ROUNDS or len(cuts) > tuned.MAX_CUTS
        is_last = is_last or clock.expired or solved.gap > 0.01
        active = problem.whole_form.limits.own(start.coef) > 0
        findings = _findings(inspector, function, cuts[active], margins, is_last)
        if doublings < tuned.MOST_DOUBLINGS and any(one.round_off for one in findings):
            doublings = min(doublings + 2, tuned.MOST_DOUBLINGS)
            margins = least_margins * 2**doublings
        new = _new_cuts(problem, findings, margins)
        clock.report(f"{len(cuts):,} points hold the shape, {len(new):,} more to add")
        # Differences have large coefficients that cancel. Longer ones lose fewer digits.
        is_blurred = solved.point.certificate.round_off > tuned.BLURRED_GAP and active.any()
        widens = is_blurred and (_steps(problem, cuts, 2 * widening) > cuts.steps).any()
        if is_last or clock.expired or (subsolver is final and not (len(new) or widens)):
            break
        if len(new) or widens:
            widening *= 2 if widens else 1
            idle = np.where(active, 0, idle + 1)
            kept = idle < tuned.IDLE_ROUNDS
            cuts, idle = cuts[kept] + new, np.append(idle[kept], np.zeros(len(new), int))
            cuts = _corrected(
                problem,
                function,
                replace(cuts, margins=margins[cuts.owners], steps=_steps(problem, cuts, widening)),
            )
            start = _carried_over(start, kept, len(new))
        else:
            subsolver = final
        further = problem.with_cuts(cuts)
        rounds.append(solve_form(further.whole_form, subsolver, goal, Start(start)))
        if clock.expired and rounds[-1].gap > 1e-3:
            break  # the round before is the better answer
        problem, solved = further, rounds[-1]
    building, checking = np.sum([(one.build_seconds, one.check_seconds) for one in rounds], axis=0)
    solved = replace(solved, build_seconds=building, check_seconds=checking)
    return Shaped(problem, solved, findings, subsolver.name)


def _margins(problem: Problem, errors: Array, bias: Array) -> Array:
    """For each requirement: a share of the first fit's spread, over a length or half the region."""
    form, shape = problem.form, problem.shape
    assert shape
    spreads = np.maximum((form.Y - errors[: form.n_rows]).std(axis=0), 1e-3 * form.Y.std(axis=0))
    spreads = np.where(
        spreads > 1e-9 * np.abs(bias), spreads, np.maximum(1e-3 * np.abs(bias), 1e-3)
    )
    bounds = [one for one in shape.requirements if not one.order]
    for low, high in ((a, b) for a in bounds for b in bounds if a.sign > b.sign):
        if low.output == high.output:
            spreads[low.output] = min(spreads[low.output], high.level - low.level)
    shares = shape.lengths / np.maximum(shape.lengths, shape.half_widths)
    return tuned.MARGIN * np.array(
        [
            spreads[one.output] * shares[list(one.inputs)].min(initial=1) ** one.order
            for one in shape.requirements
        ]
    )


def _findings(
    inspector: Inspector, function: Predictor, active: Cuts, margins: Array, is_last: bool
) -> list[Finding]:
    """Proofs are dear, so they wait until a search finds nothing to add."""
    requirements, alarms = inspector.shape.requirements, tuned.CUT_BELOW * margins
    findings = [
        inspector.search(function, one, active.points[active.owners == k])
        for k, one in enumerate(requirements)
    ]
    is_held = np.isin(np.arange(len(margins)), active.owners)
    is_low = [one.least_seen < alarm * held for one, alarm, held in zip(findings, alarms, is_held)]
    if any(is_low) and not is_last:
        return findings
    for k, found in enumerate(findings):
        findings[k] = found = inspector.settle(function, found, alarms[k] / 2)
        if found.verdict != "proven" and found.least_seen < alarms[k] and not is_last:
            break
    return findings


def _new_cuts(problem: Problem, findings: list[Finding], margins: Array) -> Cuts:
    """Their steps, margins and corrections are yet to be set."""
    new = Cuts.none(problem.X.shape[1])
    for k, (found, margin) in enumerate(zip(findings, margins)):
        minima, alarm = found.minima, tuned.CUT_BELOW * margin
        if found.verdict == "proven" or minima is None or found.least_seen >= alarm:
            continue
        count = min(int((minima.slacks < 2 * alarm).sum()), tuned.MAX_NEW_CUTS)
        numbers = np.zeros((3, count))
        new += Cuts(np.full(count, k), minima.points[:count], minima.directions[:count], *numbers)
    return new


def _steps(problem: Problem, cuts: Cuts, widening: int) -> Array:
    shape, steps = problem.shape, []
    assert shape
    for one in shape.requirements:
        share = (shape.reach / shape.lengths)[list(one.inputs)].min(initial=1)
        step = np.clip(tuned.STEP_IN_REGION * share, *tuned.STEP_RANGES[one.order])
        steps.append(min(widening * step, tuned.LONGEST_STEPS[one.order]))
    return np.array(steps, float)[cuts.owners]


def _corrected(problem: Problem, function: Predictor, cuts: Cuts) -> Cuts:
    """With each difference's error for this function, so that the derivative gets the margin."""
    shape, corrections = problem.shape, np.zeros(len(cuts))
    assert shape
    for k in np.unique(cuts.owners):
        own = cuts[mine := cuts.owners == k]
        slack = Slack(function, shape, shape.requirements[k])
        exact = slack.along(own.points, own.directions)[0]
        corrections[mine] = slack.differences(own.points, own.directions, own.steps) - exact
    return replace(cuts, corrections=corrections)


def _carried_over(point: Candidate, kept: Mask, added: int) -> Candidate:
    data, of_cuts = np.split(point.coef, [len(point.coef) - len(kept)])
    return Candidate(np.vstack([data, of_cuts[kept], np.zeros((added, data.shape[1]))]), point.bias)
