"""The KKT conditions: which rows are support vectors, and how far each is from its condition."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array, Indices, Mask
from ..kernels.gram import Gram
from .certificate import dual_point
from .form import Candidate, StandardForm
from .norms import row_norms

# A row is nearly a support vector if its reduced cost is above minus this.
NEAR = 1e-2


def reduced_costs(
    form: StandardForm,
    candidate: Candidate,
    errors: Array,
    among: Indices | None = None,
    within: float = 0.0,
) -> tuple[Array, Array]:
    """What each row's coefficient would gain on leaving zero, and in which direction.

    The reduced cost is relative to what holds the coefficient there (epsilon or D): it is negative
    where the coefficient must be zero, and at least zero on the support. With a penalty it needs a
    pass over K, unless only the rows `among` are wanted; that pass may be off by `within`.
    """
    if not form.D:
        costs, limits = form.loss.norm(errors) / max(form.loss.epsilon, 1e-100) - 1, form.limits
        if limits:  # one whose slack is its margin counts as a row that is just near the tube
            own = np.maximum(NEAR * limits.own(errors) / limits.margins, -1)[:, None]
            cells = limits.cells(form.n_outputs) if costs.shape[1] > 1 else np.ones(own.shape, bool)
            costs[form.n_samples :] = np.where(cells, own, -1)
        return costs, errors
    load = dual_point(form, candidate, errors) - 2 * candidate.coef
    if among is None:
        pull = form.gram.times_within(load, within * form.D)
    else:
        pull = np.zeros(errors.shape)
        pull[among] = form.gram.times_on(among, load)
    return row_norms(pull, 2) / form.D - 1, pull


def pruned(form: StandardForm, candidate: Candidate, errors: Array) -> Candidate:
    """Exact zeros where an interior-point solver left noise.

    Of a coefficient and its slack one is zero at the optimum, so the relatively smaller one is.
    """
    if form.D and not form.penalty.selects_rows:
        return candidate
    coef = candidate.coef
    if not form.D and candidate.multipliers is not None:
        coef = candidate.multipliers / (2 * form.h)
    sizes = row_norms(coef, 2) if form.penalty.selects_rows else form.loss.dual_norm(coef)
    slack = -reduced_costs(form, candidate, errors)[0]
    usual = (
        np.abs(errors).mean() / max(form.gram.diagonal.max(), 1e-100)
        if form.penalty.selects_rows
        else 0
    )
    coef = _moved_onto(
        form.gram, coef, sizes >= np.maximum(slack, 1e-300) * max(sizes.max(), usual)
    )
    return replace(candidate, coef=coef) if form.D else Candidate(coef, candidate.bias)


def _moved_onto(gram: Gram, coef: Array, kept: Mask) -> Array:
    """Coefficients on the kept entries alone, with the same fitted values on their rows.

    Merely zeroing the noise would push margin rows out of the tube, at a cost of C per unit.
    """
    moved = coef * kept
    lost = gram.times(coef - moved)
    for outputs, column in zip(np.array_split(np.arange(coef.shape[1]), kept.shape[1]), kept.T):
        rows = np.flatnonzero(column)
        if len(rows) and lost.any():
            K, cells = gram.subset(rows).whole(), np.ix_(rows, outputs)
            ridge = 1e-10 * K.diagonal().max() + 1e-300
            moved[cells] += np.linalg.solve(K + ridge * np.eye(len(K)), lost[cells])
    return moved


def near_support(form: StandardForm, candidate: Candidate, errors: Array) -> Indices:
    """The rows that are support vectors by their errors, or nearly so."""
    if form.D and not form.penalty.selects_rows:
        return form.centers
    near = reduced_costs(form, candidate, errors)[0][form.centers].max(axis=1) > -NEAR
    return form.centers[near] if near.any() and (form.D or form.loss.epsilon) else form.centers


def at_bound(form: StandardForm, Z: Array, errors: Array) -> Mask:
    """Where |Z_i|_q = C w_i, for a linear loss; by complementarity, so that noise is no matter."""
    room = 1 - form.loss.dual_norm(Z) / form.cost
    norms = form.loss.norm(errors)
    return room < 1e-9 + np.minimum(form.loss.excess(errors) / (norms.mean() + 1e-300), 1e-3)


@dataclass(frozen=True, eq=False)
class Conditions:
    """One entry per row."""

    state: Array
    coef_norm: Array
    error_norm: Array
    violation: Array


def conditions(form: StandardForm, candidate: Candidate, errors: Array) -> Conditions:
    """The state of each row, and how far it is from the conditions of that state.

    The violation is in the units of the error, or for SCSVR with D > 0 in those of D.
    """
    loss, G = form.loss, candidate.coef
    sizes = loss.dual_norm(G) if form.balanced else row_norms(G, 2)
    norms = loss.norm(errors) if form.balanced else row_norms(errors, 2)
    used = sizes > 0
    directions = G / np.where(used, sizes, 1)
    states = np.where(used.any(axis=1), "support", "zero")
    if form.D:
        violation = form.penalty.violations(G, reduced_costs(form, candidate, errors)[1])
    elif loss.is_smooth:
        violation = np.abs(loss.gradient(errors, form.cost) / 2 - G) / form.cost
    else:
        bounded = at_bound(form, 2 * form.h * G, errors)
        along = (
            directions * errors if loss.entrywise else (directions * errors).sum(1, keepdims=True)
        )
        outside = norms - loss.epsilon
        off_margin = np.maximum(np.where(bounded, 0, outside), np.where(used, -outside, 0))
        violation = np.maximum(off_margin, np.where(used, norms - along, 0))
        states = np.where(
            bounded.any(axis=1), "bounded", np.where(used.any(axis=1), "margin", "inside")
        )
    return Conditions(states, sizes.max(axis=1), norms.max(axis=1), violation.max(axis=1))
