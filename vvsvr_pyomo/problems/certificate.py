"""The duality gap of a candidate, from the data alone. docs/certificate.md derives it."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Indices, nonzero_rows
from .._util.clock import OutOfTimeError
from .form import Candidate, StandardForm
from .loss import row_norms

ROUND_OFF = 2.0**-52


@dataclass(frozen=True)
class Certificate:
    """`objective` ignores violations that are round-off; `plain_objective` counts them."""

    objective: float
    plain_objective: float
    lower_bound: float
    gap: float


class Evaluation:
    """A candidate's coefficients with their kernel products, which all biases share.

    Algorithms pass `round_off=False` to compare their iterates: it saves a product.
    """

    def __init__(self, form: StandardForm, candidate: Candidate, round_off: bool = True) -> None:
        self.form, self.candidate = form, candidate
        G, m = candidate.coef, form.n_outputs
        Z = candidate.multipliers
        if form.family == "sparse" and form.loss.power == 2:
            Z = None  # it follows from the errors
        else:
            Z = feasible_dual(form, 2 * form.h * G if Z is None else Z)
        columns = G if Z is None else np.hstack([G, Z])
        self._magnitude = None
        if round_off:
            products, self._magnitude = form.gram.times_with_magnitude(columns, G)
        else:
            products = form.gram.times(columns)
        self.fitted = products[:, :m]
        self._dual = None if Z is None else (Z, products[:, m:])

    def errors(self, bias: Array) -> Array:
        return (self.form.Y - bias) - self.fitted

    def loss(self, bias: Array) -> float:
        """The part of the objective that depends on the bias."""
        return self.form.total_loss(self._counted(self.form.loss.excess(self.errors(bias)), bias))

    def _noise(self, bias: Array, rows: Indices) -> Array:
        """r_i, the round-off in the errors of these rows."""
        if self._magnitude is None:
            return np.zeros((len(rows), 1))
        sizes = np.abs(self.form.Y[rows]) + self._magnitude[rows] + np.abs(bias)
        return ROUND_OFF * self.form.loss.norm(sizes)

    def _counted(self, excess: Array, bias: Array) -> Array:
        """The violations, less those that are round-off."""
        if self._magnitude is None:
            return excess
        rows, counted = nonzero_rows(excess), excess.copy()
        counted[rows] *= excess[rows] > 8 * self._noise(bias, rows)
        return counted

    def certificate(self, bias: Array) -> Certificate:
        """gap = (|P - LB| + sum_i r_i |Z_i|_q) / P."""
        form, G, loss = self.form, self.candidate.coef, self.form.loss
        errors = self.errors(bias)
        excess = loss.excess(errors)
        regulariser = max(form.h * inner(G, self.fitted), 0) + form.total_penalty(G)
        objective = plain = regulariser + form.total_loss(excess)
        if self._dual is None:
            Z = feasible_dual(form, squared_loss_gradient(form, errors))
            KZ = None
        else:
            Z, KZ = self._dual
        if KZ is None and form.allowed is not None:
            KZ = np.zeros(Z.shape)
            KZ[form.allowed] = form.gram.rows(form.allowed) @ Z
        elif KZ is None:
            try:
                KZ = form.gram.times(Z)
            except OutOfTimeError:  # this product needs all of K; zero is a dual point too
                Z = KZ = np.zeros(Z.shape)
        dual_norms = loss.dual_norm(Z)
        doubt = 0.0
        if self._magnitude is not None:
            objective = regulariser + form.total_loss(self._counted(excess, bias))
            rows = nonzero_rows(dual_norms)
            doubt = inner(self._noise(bias, rows), dual_norms[rows])

        bound = inner(Z, form.Y - bias) - loss.epsilon * dual_norms.sum() - self._conjugate(Z, KZ)
        if loss.power == 2:
            bound -= (Z**2 / (4 * form.cost)).sum()
        bound = max(0.0, float(bound))
        if objective == 0:
            return Certificate(0.0, plain, 0.0, np.inf if G.any() else 0.0)
        return Certificate(objective, plain, bound, (abs(objective - bound) + doubt) / objective)

    def _conjugate(self, Z: Array, KZ: Array) -> float:
        """A bound on max over G of <Z, K G> - h tr(G' K G) - D penalty(G)."""
        form, G, KG = self.form, self.candidate.coef, self.fitted
        if not form.D and form.allowed is None:
            return max(inner(Z, KZ), 0) / (4 * form.h)
        gradient = (2 * KG - KZ)[form.centers]
        if form.D and not form.lasso:
            return inner(G, KG) + inner(gradient, gradient) / (4 * form.D)
        t = form.D and form.D / max(row_norms(gradient, 2).max(), form.D)
        if form.allowed is None:
            return inner(t * G + (1 - t) / 2 * Z, t * KG + (1 - t) / 2 * KZ)
        # The same, with Z projected on the centers that are allowed.
        K = form.gram.subset(form.allowed).whole()
        step = np.linalg.solve(K + (ROUND_OFF * K.trace() + 1e-300) * np.eye(len(K)), gradient)
        return inner(G, KG) - (1 - t) * inner(G[form.allowed] - (1 - t) / 4 * step, gradient)


def certify(form: StandardForm, candidate: Candidate, round_off: bool = True) -> Certificate:
    """The certificate of a candidate with its own bias."""
    return Evaluation(form, candidate, round_off).certificate(candidate.bias)


def inner(A: Array, B: Array) -> float:
    """tr(A' B)."""
    return float(np.vdot(A, B))


def squared_loss_gradient(form: StandardForm, errors: Array) -> Array:
    """Z_i = 2 C w_i sign(e_i) max(0, |e_i| - epsilon)."""
    return 2 * form.cost * np.copysign(form.loss.excess(errors), errors)


def dual_point(form: StandardForm, candidate: Candidate, errors: Array) -> Array:
    """The multiplier of each row's error."""
    if form.family == "sparse" and form.loss.power == 2:
        return squared_loss_gradient(form, errors)
    return 2 * form.h * candidate.coef if candidate.multipliers is None else candidate.multipliers


def feasible_dual(form: StandardForm, Z: Array) -> Array:
    """Z shrunk until its rows obey their bounds and its columns sum to zero. Zeros stay zero."""
    if len(Z) > 1000 and 2 * len(rows := nonzero_rows(Z)) < len(Z):
        repaired = np.zeros(Z.shape)
        repaired[rows] = feasible_dual(form.on_rows(rows), Z[rows])
        return repaired
    if form.loss.power == 1:
        Z = Z * (form.cost / np.maximum(form.loss.dual_norm(Z), form.cost))
    positive = np.maximum(Z, 0)
    negative = positive - Z
    ones = np.ones(len(Z))
    up, down = ones @ positive, ones @ negative
    lighter = np.minimum(up, down)
    positive *= lighter / np.maximum(up, 1e-300)
    negative *= lighter / np.maximum(down, 1e-300)
    return positive - negative
