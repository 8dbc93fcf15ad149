"""The bias that minimises the loss, for given coefficients."""

from dataclasses import replace

import numpy as np

from .._util.arrays import Array
from ..kernels.gram import FactorGram
from ..problems.certificate import certify
from ..problems.form import Candidate, StandardForm
from ..problems.loss import Prox
from .constants import BIAS_GAP, COARSE_BIAS_GAP, COARSE_BIAS_ROWS
from .dual.newton import Newton, best_iterate
from .subsolver import Goal


def loss_bias(
    form: StandardForm, biased_errors: Array, start: Candidate, scale: float, near: bool
) -> Array:
    """argmin over b of sum_i C w_i loss(F_i - b), with its own gap relative to `scale`.

    With several outputs this is the problem itself with K = 0, so Newton's method solves it.
    `near` says that `start.bias` is a solver's: if it is good, rows deep in the tube stay there.
    """
    loss = form.loss
    if loss.entrywise:
        return np.array([loss.best_shift(F, form.weights) for F in biased_errors.T])
    errors = biased_errors - start.bias
    norms = loss.norm(errors)[:, 0]
    if norms.max() <= loss.epsilon:
        return start.bias
    rows = np.flatnonzero(norms >= 0.9 * loss.epsilon * near)
    no_kernel = FactorGram(np.zeros((form.n_rows, 0)))
    alone = replace(form, gram=no_kernel, Y=errors).on_rows(rows)
    first = Candidate(start.coef[rows], np.zeros(form.n_outputs))

    def gap(candidate: Candidate) -> float:
        certificate = certify(alone, candidate, round_off=False)
        return (certificate.objective - certificate.lower_bound) / scale

    # On many rows the steps are dear, and a start that is certified coarsely is left as it is.
    if (initial := gap(first)) <= (BIAS_GAP if len(rows) < COARSE_BIAS_ROWS else COARSE_BIAS_GAP):
        return start.bias
    goal = Goal(100 * BIAS_GAP, BIAS_GAP, max_steps=2 if initial < COARSE_BIAS_GAP else 300)
    if near and initial > 1e-4:
        return loss_bias(form, biased_errors, start, scale, near=False)
    size = np.abs(first.coef).max() or form.cost.mean()
    sigma = size / norms[rows].mean() / np.clip(100 * initial, 1e-6, 1)
    iterates = Newton(alone.gram, alone.Y, Prox(loss, alone.cost), alone.balance).iterates(
        first, sigma
    )
    shift = best_iterate(iterates, gap, first, goal).bias
    before, after = (form.total_loss(loss.excess(errors - b)) for b in (0, shift))
    return start.bias + shift if after < before else start.bias


def zero_solution(form: StandardForm) -> Candidate | None:
    """G = 0 with a bias that has every row inside the tube, if there is one."""
    if form.limits:
        zero = zero_solution(form.data)
        zero = zero and Candidate(0 * form.Y, zero.bias.clip(*form.limits.bias_range(form.Y)))
        return None if zero is None or certify(form, zero).gap else zero
    columns = np.asfortranarray(form.Y)
    low, high = columns.min(axis=0), columns.max(axis=0)
    if ((high - low) / 2 > form.loss.epsilon + 2e-15 * np.maximum(-low, high)).any():
        return None
    zero = Candidate(np.zeros(form.Y.shape), (low + high) / 2)
    if certify(form, zero).objective and not form.loss.entrywise:
        # Aim just inside the tube, since only an exact zero can be certified.
        tighter = replace(form, loss=replace(form.loss, epsilon=form.loss.epsilon * (1 - 1e-7)))
        scale = form.cost.min() * form.loss.epsilon + 1e-300
        zero = replace(zero, bias=loss_bias(tighter, form.Y, zero, scale, near=False))
    return None if certify(form, zero).objective else zero
