"""Fit under shape constraints: solve, add the worst violations as rows, repeat, and then prove."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array, Mask
from ..errors import TooLargeError
from ..predictor.function import Predictor
from ..predictor.shape.findings import Finding, Inspector
from ..predictor.shape.search import Slack
from ..problems.base import Problem
from ..problems.cuts import Cuts
from ..problems.form import Candidate
from .optimum import Solved, solve_form
from .solver import BuiltIn
from .subsolver import Goal, Start, Subsolver

# These are part of what "optimal" promises; docs/shapes.md states them.
# The margin is a share of the fit's spread; it doubles if work drags on.
MARGIN, MOST_DOUBLINGS, ROUNDS_PER_DOUBLING, MANY_CUTS = 1e-3, 4, 15, 1000
MOST_CORRECTION = 100  # margins; a larger one makes the function wilder, and so the next larger
CUT_BELOW = 1 / 3  # of the margin
MAX_NEW_CUTS = 120  # in a round, for one requirement
IDLE_ROUNDS, MAX_CUTTING_ROUNDS, MAX_CUTS = 2, 100, 3000
MAX_SPAN = 500  # kernel lengths in an input; a slope or a curvature needs a few cuts in each
# A difference's step, in half-widths of the region; and by order its range, in kernel lengths.
STEP_IN_REGION, STEP_RANGES = 0.1, ((1, 1), (0.01, 0.01), (0.02, 0.06))
# Where round-off takes this much of the gap, steps double, up to these.
MOST_ROUND_OFF, LONGEST_STEPS = 2e-7, (1, 0.08, 0.32)
# A looser fit need not meet its cuts, and so would be cut at the same points for ever.
LOOSEST_GAP, LOOSEST_TARGET = 8e-7, 1e-9
# A round that gets so many new cuts is not the last; it need only meet them roughly.
ROUGH_GAP, ROUGH_FROM_CUTS = 0.1, 5
# Past these gaps a round is no basis for more cuts, and is worse than the one before.
USELESS_GAP, UNFINISHED_GAP = 0.01, 1e-3


@dataclass(frozen=True, eq=False)
class Shaped:
    """`problem` has the cuts with which it was solved."""

    problem: Problem
    solved: Solved
    findings: list[Finding]
    solver: str


def solve_with_shape(
    problem: Problem,
    final: Subsolver,
    goal: Goal,
    first: Start,
    proves: bool,
    earlier: Problem | None = None,
) -> Shaped:
    """The built-in solver finds the cuts. Another one, as `final`, then goes on from them.

    The cuts of an `earlier` problem with the same constraints are tried first.
    """
    assert problem.shape
    goal = replace(goal, gap=min(goal.gap, LOOSEST_GAP), target=min(goal.target, LOOSEST_TARGET))
    inspector, clock = Inspector(problem.shape, goal.clock, proves), goal.clock
    problem, subsolver = problem.with_cuts(None), final if final.quick else BuiltIn()
    solved, name = solve_form(problem.form, subsolver, goal, first), subsolver.name
    rounds, cutter = [solved], _Cutter(problem, solved)
    problem, rough_gap = problem.with_cuts(cutter.cuts), 0.0
    while True:
        point = solved.point.candidate
        function = problem.predictor(point.coef, point.bias)
        is_useless = solved.gap > USELESS_GAP + rough_gap
        is_last = cutter.is_spent or clock.expired or (is_useless and not rough_gap)
        active = problem.whole_form.limits.own(point.coef) > 0
        findings = _findings(
            inspector, function, cutter.cuts[active], cutter.margins, is_last, not rough_gap
        )
        new = cutter.new_cuts([] if is_useless else findings)  # with none, the next round is exact
        if earlier and len(new) and len(rounds) == 1:
            new += _cuts_like(earlier, problem, function)
        clock.report(f"{len(cutter.cuts):,} cuts hold the shape, {len(new):,} more to add")
        widens = bool(active.any()) and cutter.should_widen(solved)
        is_done = subsolver is final and not (len(new) or widens or rough_gap)
        if is_last or clock.expired or is_done:
            break
        if len(new) or widens:
            kept = cutter.renew(function, active, new, widens)
            point = _carried_over(point, kept, len(new))
        elif not rough_gap:
            subsolver = final
        is_rough = subsolver.quick and len(new) >= ROUGH_FROM_CUTS and not cutter.is_spent
        rough_gap = ROUGH_GAP if is_rough else 0.0
        aim = replace(goal, gap=ROUGH_GAP, target=ROUGH_GAP) if is_rough else goal
        further = problem.with_cuts(cutter.cuts)
        rounds.append(solve_form(further.whole_form, subsolver, aim, Start(point)))
        if clock.expired and rounds[-1].gap > UNFINISHED_GAP:
            break
        problem, solved, name = further, rounds[-1], subsolver.name
    building, checking = np.sum([(one.build_seconds, one.check_seconds) for one in rounds], axis=0)
    solved = replace(solved, build_seconds=building, check_seconds=checking)
    return Shaped(problem, solved, findings, name)


class _Cutter:
    """The cuts from round to round, with their margins and the lengths of their differences."""

    def __init__(self, problem: Problem, free: Solved) -> None:
        self._problem, self.cuts = problem, Cuts.none(problem.X.shape[1])
        self._least_margins = _margins(problem, free.point.errors, free.point.candidate.bias)
        self._idle = np.zeros(0, int)
        self._rounds, self._doublings, self._widening = 1, 0, 1

    @property
    def margins(self) -> Array:
        return self._least_margins * 2 ** min(self._doublings, MOST_DOUBLINGS)

    @property
    def is_spent(self) -> bool:
        return self._rounds >= MAX_CUTTING_ROUNDS or len(self.cuts) > MAX_CUTS

    def new_cuts(self, findings: list[Finding]) -> Cuts:
        self._doublings += 2 * any(one.is_blocked_by_round_off for one in findings)
        return _new_cuts(self._problem, findings, self.margins)

    def should_widen(self, solved: Solved) -> bool:
        """Differences have large coefficients that cancel. Longer ones lose fewer digits."""
        can = (_steps(self._problem, self.cuts, 2 * self._widening) > self.cuts.steps).any()
        return bool(can) and solved.point.certificate.round_off > MOST_ROUND_OFF

    def renew(self, function: Predictor, active: Mask, new: Cuts, widens: bool) -> Mask:
        """Drop the cuts that have long been idle, and add the new. Which were kept."""
        self._widening *= 2 if widens else 1
        idle = np.where(active, 0, self._idle + 1)
        kept = idle < IDLE_ROUNDS
        cuts, self._idle = self.cuts[kept] + new, np.append(idle[kept], np.zeros(len(new), int))
        steps = _steps(self._problem, cuts, self._widening)
        cuts = replace(cuts, margins=self.margins[cuts.owners], steps=steps)
        self.cuts, self._rounds = _corrected(self._problem, function, cuts), self._rounds + 1
        self._doublings += self._rounds % ROUNDS_PER_DOUBLING == 0 or len(cuts) > MANY_CUTS
        return kept


def _cuts_like(earlier: Problem, problem: Problem, function: Predictor) -> Cuts:
    """Its cuts in this problem's units, as far as they lie in this region."""
    shape, old, cuts = problem.shape, earlier.cuts, Cuts.none(problem.X.shape[1])
    if not (shape and old and earlier.shape and earlier.X.shape == problem.X.shape):
        return cuts
    if earlier.constraints != problem.constraints or earlier.levels != problem.levels:
        return cuts
    points = problem.input_scaling.to_standard(earlier.input_scaling.to_user(old.points))
    inside = points.clip(*shape.box)
    is_inside = np.isclose(points, inside, 1e-9, 1e-9 * shape.lengths).all(axis=1)
    for k, one in enumerate(shape.requirements):
        if len(own := inside[is_inside & (old.owners == k)]) and (one.inputs or not one.order):
            cuts += _bare_cuts(k, own, Slack(function, shape, one).least(own)[1])
    return cuts


def _margins(problem: Problem, errors: Array, bias: Array) -> Array:
    """For each requirement: a share of the first fit's spread, over a length or half the region."""
    form, shape = problem.form, problem.shape
    assert shape
    spreads = np.maximum((form.Y - errors[: form.n_rows]).std(axis=0), 1e-3 * form.Y.std(axis=0))
    varies = (spreads > 1e-9 * np.abs(bias)) & (np.ptp(form.Y, axis=0) > 0)
    spreads = np.where(varies, spreads, np.maximum(1e-3 * np.abs(bias), 1e-3))
    bounds = [one for one in shape.requirements if not one.order]
    for low, high in ((a, b) for a in bounds for b in bounds if a.sign > b.sign):
        if low.output == high.output:
            spreads[low.output] = min(spreads[low.output], high.level - low.level)
    shares = shape.lengths / np.maximum(shape.lengths, shape.half_widths)
    return MARGIN * np.array(
        [
            spreads[one.output] * shares[list(one.inputs)].min(initial=1) ** one.order
            for one in shape.requirements
        ]
    )


def _findings(
    inspector: Inspector,
    function: Predictor,
    active: Cuts,
    margins: Array,
    is_last: bool,
    is_exact: bool,
) -> list[Finding]:
    """Proofs are dear, so they wait until a search finds nothing to add."""
    requirements, thresholds = inspector.shape.requirements, CUT_BELOW * margins
    findings = [
        inspector.search(function, one, active.points[active.owners == k])
        for k, one in enumerate(requirements)
    ]
    is_cut = np.isin(np.arange(len(margins)), active.owners)
    is_low = [one.least_seen < level for one, level in zip(findings, thresholds * is_cut)]
    if (any(is_low) or not is_exact) and not is_last:
        return findings
    for k, found in enumerate(findings):
        findings[k] = found = inspector.settle(function, found, thresholds[k] / 2)
        if found.verdict != "proven" and found.least_seen < thresholds[k] and not is_last:
            break
    return findings


def _bare_cuts(owner: int, points: Array, directions: Array) -> Cuts:
    """Their steps, margins and corrections are yet to be set."""
    return Cuts(np.full(len(points), owner), points, directions, *np.zeros((3, len(points))))


def _new_cuts(problem: Problem, findings: list[Finding], margins: Array) -> Cuts:
    new = Cuts.none(problem.X.shape[1])
    for k, (found, margin) in enumerate(zip(findings, margins)):
        minima, threshold = found.minima, CUT_BELOW * margin
        if found.verdict == "proven" or minima is None or found.least_seen >= threshold:
            continue
        if found.requirement.order:
            _check_span(problem)
        count = min(int((minima.slacks < 2 * threshold).sum()), MAX_NEW_CUTS)
        new += _bare_cuts(k, minima.points[:count], minima.directions[:count])
    return new


def _check_span(problem: Problem) -> None:
    assert problem.shape
    span, words = problem.shape.widest_input(problem.input_names)
    if span > MAX_SPAN:
        raise TooLargeError(
            f"the range of {words}, is {span:,.0f} kernel lengths, and a slope or a curvature can "
            f"be imposed over {MAX_SPAN}. Correct any outlier, or give a smaller region"
        )


def _steps(problem: Problem, cuts: Cuts, widening: int) -> Array:
    shape, steps = problem.shape, []
    assert shape
    for one in shape.requirements:
        step = np.clip(STEP_IN_REGION * shape.share_of_length(one), *STEP_RANGES[one.order])
        steps.append(min(widening * step, LONGEST_STEPS[one.order]))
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
    return replace(cuts, corrections=np.minimum(corrections, MOST_CORRECTION * cuts.margins))


def _carried_over(point: Candidate, kept: Mask, added: int) -> Candidate:
    data, of_cuts = np.split(point.coef, [len(point.coef) - len(kept)])
    return Candidate(np.vstack([data, of_cuts[kept], np.zeros((added, data.shape[1]))]), point.bias)
