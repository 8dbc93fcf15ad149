"""Fits with many support vectors: hold the rows whose state is settled, and solve for the rest.

Most support vectors of noisy data lie well outside the tube, with their coefficients at the bound.
Only the rows in doubt need a dense matrix.
"""

import math
from dataclasses import replace

import numpy as np

from .._util.arrays import Array, Indices, Mask
from .._util.clock import OutOfTimeError
from ..problems.certificate import feasible_dual
from ..problems.form import Candidate, StandardForm
from ..problems.limits import HeldRows
from ..problems.norms import inner
from . import constants as tuned
from .dual.admm import rho_at
from .dual.guessing import guessed, sketch_for
from .dual.solving import first_point, solve_dual
from .subsolver import Goal, Start, Subsolver


def holds_rows(form: StandardForm, subsolver: Subsolver) -> bool:
    """Whether this module can solve the form in the subsolver's place."""
    return subsolver.quick and not form.D and form.allowed is None


def solve_by_holding(form: StandardForm, start: Start, goal: Goal) -> Candidate:
    """`form` must be normalised. If time runs out, the answer is the last round's."""
    if form.n_rows < tuned.HOLDING_LEAST_ROWS or not (form.loss.has_corners or start.candidate):
        return solve_dual(form, start, goal)
    if start.candidate is None:
        start = _guess(form, goal)
    candidate = first_point(form, start)
    try:
        fitted = start.fitted(form.gram)
        errors = form.errors(fitted, candidate.bias) if start.errors is None else start.errors
        undecided, gap = _UndecidedRows(form), math.inf
        # Without corners only rows inside the tube are held, and those seldom prove wrong.
        solved_to = tuned.FIRST_HELD_GAP * form.loss.has_corners
        objective = _objective(form, candidate, errors)
        for _ in range(tuned.MAX_HOLDING_ROUNDS):
            rows = undecided.next_rows(candidate.coef, errors)
            if len(rows) > tuned.MOST_UNDECIDED * form.n_rows:
                return solve_dual(form, Start(candidate, errors=errors), goal)
            goal.clock.report(f"{len(rows):,} undecided rows, gap {gap:.1e}")
            solved_to = min(solved_to, gap / 10) * (gap > tuned.EXACT_BELOW_GAP)
            part = _with_others_held(form, rows, candidate.coef, fitted, objective)
            warm = Start(candidate.on_rows(rows), start.distance, errors=errors[rows])
            found = solve_dual(part, warm, replace(goal, gap=max(solved_to, goal.gap / 2)))
            coef = candidate.coef.copy()
            coef[rows] = found.coef
            # Balancing the dual point costs least on these rows, whose errors are small.
            Z = 2 * form.h * coef
            Z[rows] = feasible_dual(part, Z[rows])
            change, candidate = coef - candidate.coef, Candidate(coef, found.bias, Z)
            if goal.clock.expired:
                break
            fitted += form.gram.times(change)
            errors, presumed = form.errors(fitted, candidate.bias), objective
            objective = _objective(form, candidate, errors)
            gap = _gap_outside(form, rows, coef, errors) / objective
            if gap < goal.gap / 10 and not solved_to and presumed < 1.5 * objective:
                break
    except OutOfTimeError:
        pass
    return candidate


def _guess(form: StandardForm, goal: Goal) -> Start:
    zero = first_point(form, Start())
    rho = rho_at(form, zero.coef, form.errors(zero.coef, zero.bias))
    sketch = sketch_for(form.gram, rho, tuned.GUESS_ERROR)
    batch = guessed(form, sketch, zero, zero.coef, rho, goal.clock)
    return Start(batch.sparse, errors=batch.errors)


class _UndecidedRows:
    """Chooses each round's rows: those that are free, wrong, or close to another state."""

    def __init__(self, form: StandardForm) -> None:
        self._form = form
        self._undecided: Mask = np.zeros(form.n_rows, bool)
        self._drops = np.zeros(form.n_rows, np.int8)

    def next_rows(self, G: Array, errors: Array) -> Indices:
        form = self._form
        room = form.loss.room(G, errors, form.prox.cost)
        room[form.n_samples :] = -np.inf
        room[self._drops >= tuned.MAX_DROPS] = -np.inf
        free = int(np.count_nonzero(room == -np.inf))
        wrong = int(np.count_nonzero(room < 0)) - free
        near = tuned.NEAR_PER_FREE * free + tuned.NEAR_PER_WRONG * wrong + tuned.LEAST_NEAR
        if form.loss.has_corners and not self._undecided.any():
            near += tuned.FIRST_NEAR * free
        count = free + int(min(wrong + near, max(free, tuned.MAX_NEW_UNDECIDED)))
        order, total = np.argsort(room), form.balance.excess(G)
        # The rows in doubt must be able to balance all others, with something to spare.
        needed = form.loss.dual_norm(np.cumsum(G[order], axis=0) - total).max(axis=1)
        can_balance = np.cumsum(form.prox.cost[order, 0]) > 1.2 * needed
        count = count + int(np.argmax(np.append(can_balance[count - 1 :], True)))
        chosen = np.zeros(form.n_rows, bool)
        chosen[order[:count]] = True
        self._drops += self._undecided & ~chosen
        self._undecided = chosen
        return np.flatnonzero(chosen)


def _with_others_held(
    form: StandardForm, rows: Indices, G: Array, fitted: Array, objective: float
) -> StandardForm:
    part, total = form.on_rows(rows), np.delete(G, rows, axis=0).sum(axis=0)
    of_held = fitted[rows] - part.gram.times(G[rows])
    return replace(part, Y=part.Y - of_held, held=HeldRows(total, objective))


def _objective(form: StandardForm, candidate: Candidate, errors: Array) -> float:
    regulariser = form.h * abs(inner(candidate.coef, form.errors(errors, candidate.bias)))
    return regulariser + form.total_loss(form.loss.excess(errors)) + 1e-300


def _gap_outside(form: StandardForm, rows: Indices, G: Array, errors: Array) -> float:
    """What the held rows add to the duality gap."""
    excess, Z = form.loss.excess(errors), 2 * form.h * G
    excess[rows] = Z[rows] = 0
    return form.total_loss(excess) + form.loss.conjugate(Z, form.cost) - inner(Z, errors)
