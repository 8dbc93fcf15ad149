"""The duality gap of a candidate, from the data alone. docs/certificate.md derives it."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Indices, nonzero_rows
from .._util.clock import OutOfTimeError
from .form import Candidate, StandardForm
from .norms import inner

ROUND_OFF = 2.0**-52


@dataclass(frozen=True)
class Certificate:
    """`objective` ignores violations that are round-off; `plain_objective` counts them."""

    objective: float
    plain_objective: float
    lower_bound: float
    gap: float
    round_off: float = 0.0  # its share in the gap


class Certifier:
    """Certifies a candidate's coefficients with any bias; all biases share the kernel products.

    Algorithms pass `round_off=False` to compare their iterates: it saves a product.
    """

    def __init__(self, form: StandardForm, candidate: Candidate, round_off: bool = True) -> None:
        self.form, self.candidate = form, candidate
        G, m = candidate.coef, form.n_outputs
        Z = candidate.multipliers
        if form.errors_give_dual:
            Z = None  # it may follow from the errors, and so from the bias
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
        return self.form.errors(self.fitted, bias)

    def loss(self, bias: Array) -> float:
        """The part of the objective that depends on the bias."""
        return self.form.total_loss(self._counted(self.form.loss.excess(self.errors(bias)), bias))

    def _round_off(self, bias: Array, rows: Indices) -> Array:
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
        counted[rows] *= excess[rows] > 8 * self._round_off(bias, rows)
        return counted

    def certificate(self, bias: Array) -> Certificate:
        """gap = (|P - LB| + sum_i r_i |Z_i|_q) / P, and more where a limit is not met."""
        form, G, loss = self.form, self.candidate.coef, self.form.loss
        errors = self.errors(bias)
        excess = loss.excess(errors)
        regulariser = max(form.h * inner(G, self.fitted), 0) + form.penalty.value(G)
        objective = plain = regulariser + form.total_loss(excess)
        Z, KZ = self._dual or self._dual_from(errors)
        round_off = 0.0
        if self._magnitude is not None:
            objective = regulariser + form.total_loss(self._counted(excess, bias))
            rows = nonzero_rows(Z)
            round_off = inner(self._round_off(bias, rows), loss.dual_norm(Z[rows]))
        data = slice(form.n_samples)
        bound = inner(Z, form.Y - form.balance.spread(bias)) - self._conjugate(Z, KZ)
        bound = max(-np.inf if form.held else 0.0, bound - loss.conjugate(Z[data], form.cost[data]))
        scale = form.held.objective if form.held else objective
        unmet = form.limits.shortfall(errors, Z, scale or 1) if form.limits else 0.0
        if form.held:  # shrinking cannot balance rows that pull the same way as the held ones
            unmet += float(np.abs(form.balance.excess(Z / (2 * form.h))).sum() / form.cost.mean())
        if scale == 0:
            return Certificate(0.0, plain, 0.0, np.inf if G.any() else unmet)
        gap = (abs(objective - bound) + round_off) / scale + unmet
        return Certificate(
            objective, plain, max(bound - round_off, min(bound, 0.0)), gap, round_off / scale
        )

    def _dual_from(self, errors: Array) -> tuple[Array, Array]:
        """Z, by default the loss's gradient, and K Z on the centers."""
        form = self.form
        Z = feasible_dual(form, dual_point(form, self.candidate, errors))
        KZ = np.zeros(Z.shape)
        if form.allowed is not None:
            KZ[form.allowed] = form.gram.rows(form.allowed) @ Z
            return Z, KZ
        try:
            return Z, form.gram.times(Z)
        except OutOfTimeError:  # this product needs all of K; zero is a dual point too
            return KZ, KZ

    def _conjugate(self, Z: Array, KZ: Array) -> float:
        """A bound on max over G of <Z, K G> - h tr(G' K G) - D penalty(G)."""
        form, G, KG = self.form, self.candidate.coef, self.fitted
        if not form.D and form.allowed is None:
            return max(inner(Z, KZ), 0) / (4 * form.h)
        pull = (KZ - 2 * KG)[form.centers]
        t, conjugate = form.penalty.conjugate(pull)
        if form.allowed is None or t == 1:
            return conjugate + inner(t * G + (1 - t) / 2 * Z, t * KG + (1 - t) / 2 * KZ)
        # The same, with Z projected on the centers that are allowed.
        K = form.gram.subset(form.allowed).whole()
        step = np.linalg.solve(K + (ROUND_OFF * K.trace() + 1e-300) * np.eye(len(K)), pull)
        return inner(G, KG) + (1 - t) * inner(G[form.allowed] + (1 - t) / 4 * step, pull)


def certify(form: StandardForm, candidate: Candidate, round_off: bool = True) -> Certificate:
    """The certificate of a candidate with its own bias."""
    return Certifier(form, candidate, round_off).certificate(candidate.bias)


def dual_point(form: StandardForm, candidate: Candidate, errors: Array) -> Array:
    """The multiplier of each row's error."""
    if candidate.multipliers is not None:
        return candidate.multipliers
    return (
        form.loss.gradient(errors, form.cost)
        if form.errors_give_dual
        else 2 * form.h * candidate.coef
    )


def feasible_dual(form: StandardForm, Z: Array) -> Array:
    """Z shrunk until its rows obey their bounds and its columns sum to zero. Zeros stay zero."""
    if len(Z) > 1000 and 2 * len(rows := nonzero_rows(Z)) < len(Z):
        repaired = np.zeros(Z.shape)
        repaired[rows] = feasible_dual(form.on_rows(rows), Z[rows])
        return repaired
    size, shares = form.n_samples, form.balance.shares
    Z, of_limits = form.loss.bounded(Z[:size], form.cost[:size]), Z[size:]
    if form.limits:
        Z = np.vstack([Z, np.maximum(of_limits, 0) * form.limits.cells(form.n_outputs)])
    signed = Z if form.balance.is_plain else shares[:, None] * Z
    up = np.ones(len(Z)) @ np.maximum(signed, 0)
    down = np.ones(len(Z)) @ np.maximum(-signed, 0)
    held = 2 * form.h * form.balance.held
    of_up = np.minimum(up, np.maximum(down - held, 0)) / np.maximum(up, 1e-300)
    of_down = np.minimum(down, np.maximum(up + held, 0)) / np.maximum(down, 1e-300)
    return Z * np.where(signed < 0, of_down, np.where(signed > 0, of_up, 1.0))
