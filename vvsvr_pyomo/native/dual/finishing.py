"""The last digits of a dual: by Newton steps, or by the interior-point method where they crawl."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from ..._util.clock import OutOfTimeError
from ...kernels.gram import DenseGram
from ...problems.certificate import ROUND_OFF, certify
from ...problems.form import Candidate, StandardForm
from .. import constants as tuned
from ..subsolver import Goal
from .centring import can_centre, centred
from .newton import Newton, best_iterate
from .work import centring_step_work


def finished(
    form: StandardForm,
    start: Candidate,
    sigma: float,
    goal: Goal,
    step_work: float,
    best: Candidate | None = None,
    is_stiff: bool = False,
) -> Candidate:
    """`best` is the answer so far. `step_work` is that of the first Newton step."""
    if step_work > tuned.DEAR_WORK:
        goal = replace(goal, target=goal.gap)
    if goal.rough_gap or not can_centre(form):
        return by_newton(form, start, sigma, goal, best)
    gap, work = partial(_gap, form, goal), tuned.NEWTON_CREDIT * centring_step_work(form)
    if work > tuned.STIFF_STEPS * step_work or not is_stiff:
        best = by_newton(form, start, sigma, goal, best, most_work=work)
        if goal.clock.expired or gap(best) <= goal.gap:
            return best
        start = best
    with suppress(np.linalg.LinAlgError, OutOfTimeError):
        interior, sparse = centred(form, goal.clock)
        if certify(form, interior, round_off=False).gap < tuned.NEAR_GAP:
            if gap(sparse) <= goal.gap:
                return sparse
            start, best = interior, sparse
            sigma = tuned.CENTRED_SIGMA * np.abs(interior.coef).max()
    return by_newton(form, start, sigma, goal, best)


def by_newton(
    form: StandardForm,
    start: Candidate,
    sigma: float,
    goal: Goal,
    best: Candidate | None = None,
    most_work: float = math.inf,
) -> Candidate:
    if form.loss.is_smooth:  # the coefficients then have only half the digits of the gap
        goal = replace(goal, target=min(goal.target, 1e-14))
    newton = Newton(form.gram, form.Y, form.prox, form.balance)
    iterates = newton.iterates(start, sigma, exact_zeros=not goal.rough_gap)
    iterates = takewhile(lambda found: found or newton.work < most_work, iterates)
    score = (lambda _: 0) if goal.rough_gap else partial(_gap, form, goal)
    return best_iterate(iterates, score, best or start, goal)


def _gap(form: StandardForm, goal: Goal, candidate: Candidate) -> float:
    """Zero where round-off leaves nothing to gain: at a huge C, dear steps would go on in vain."""
    plain = certify(form, candidate, round_off=False)
    if goal.gap < plain.gap < 0.1 and isinstance(form.gram, DenseGram):
        error = ROUND_OFF * form.gram.diagonal.max() * np.abs(candidate.coef).sum()
        if 10 * error * form.cost.sum() > plain.gap * plain.objective:
            full = certify(form, candidate)
            if full.gap <= goal.gap or full.round_off > max(1.25 * goal.gap, full.gap / 2):
                return 0.0
    return plain.gap
