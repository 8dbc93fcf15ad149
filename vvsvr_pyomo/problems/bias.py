"""The bias from the coefficients: by the KKT conditions at the support vectors."""

import math

import numpy as np

from .._util.arrays import Array, nonzero_rows
from .certificate import dual_point
from .form import Candidate, StandardForm
from .kkt import at_bound


def margin_bias(form: StandardForm, candidate: Candidate, errors: Array) -> Array | None:
    """The bias that the KKT conditions at the support vectors give, if they determine it.

    `errors` are those at `candidate.bias`, which serves only to tell the rows' states apart.
    """
    loss = form.loss
    if form.errors_give_dual or (form.D and candidate.multipliers is None):
        return None
    Z = dual_point(form, candidate, errors)
    rows = nonzero_rows(Z)
    if not len(rows):
        return None
    form, Z, errors = form.on_rows(rows), Z[rows], errors[rows]
    sizes, signs = loss.dual_norm(Z), np.sign(Z)
    equations = _Equations(errors)
    if loss.is_smooth:
        equations.entries(sizes, signs * loss.epsilon + Z / (2 * form.cost))
        return equations.solve(candidate.bias)

    # A row close to either end of (0, C) may be noise, so it counts for little.
    margin = ~at_bound(form, Z, errors) * sizes * np.maximum(1 - sizes / form.cost, 0)
    if loss.entrywise or loss.epsilon == 0:
        equations.entries(margin, signs * loss.epsilon)
    shares = np.abs(Z) / np.maximum(sizes, 1e-300)
    error_shares = np.abs(errors) / (loss.norm(errors) + loss.epsilon + 1e-300)
    if loss.entrywise:
        pass
    elif loss.p == 1:
        # Section IV-A, with e_ij = 0 wherever |G_ij| is below the row's norm.
        free = 1 - shares > np.maximum(error_shares, 1e-9)
        equations.entries(free * (1 - shares) * sizes, 0)
        equations.sums(margin, signs * ~free, loss.epsilon)
    elif loss.p == math.inf:
        # Section IV-C, with the ties between the errors of a bounded row's nonzero entries.
        tied = shares > np.maximum(error_shares.max(axis=1, keepdims=True) - error_shares, 1e-9)
        equations.entries(margin * tied * shares, signs * loss.epsilon)
        lead = signs * (np.arange(form.n_outputs) == shares.argmax(axis=1)[:, None])
        for output, unit in enumerate(np.eye(form.n_outputs)):
            equations.sums((tied * np.abs(Z))[:, [output]], signs * unit - lead, 0)
    elif loss.epsilon:
        # Equation (21). For p > 2 it magnifies the noise in small entries.
        trust = margin * (shares + 1e-12) if loss.p > 2 else margin
        equations.entries(trust, signs * loss.epsilon * shares ** (loss.q - 1))
    return equations.solve(candidate.bias)


class _Equations:
    """Weighted linear conditions on the errors, solved for the shift of the bias."""

    def __init__(self, errors: Array) -> None:
        self._errors = errors
        self._normal = np.zeros((errors.shape[1],) * 2)
        self._rhs = np.zeros(errors.shape[1])

    def entries(self, weights: Array, targets: Array | float) -> None:
        """e_ij = target_ij."""
        weights = np.broadcast_to(weights, self._errors.shape)
        self._normal += np.diag(weights.sum(axis=0))
        self._rhs += (weights * (self._errors - targets)).sum(axis=0)

    def sums(self, weights: Array, signs: Array, target: float) -> None:
        """signs_i . e_i = target."""
        weighted = (weights * signs).T
        self._normal += weighted @ signs
        self._rhs += weighted @ ((signs * self._errors).sum(axis=1) - target)

    def solve(self, bias: Array) -> Array | None:
        roots = np.sqrt(self._normal.diagonal())
        if not roots.all() or np.linalg.eigvalsh(self._normal / roots / roots[:, None])[0] < 1e-10:
            return None
        return bias + np.linalg.solve(self._normal, self._rhs)
