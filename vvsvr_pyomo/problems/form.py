"""The one form that all four problems share, and on which every algorithm works:

minimise  h tr(G' K G) + sum_i C w_i loss(Y_i - (K G)_i - b) + D penalty(G)

Shape constraints add `limits`: further rows that have no loss, and must hold.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from .._util.arrays import Array, Indices
from ..kernels.gram import Gram
from .limits import Balance, HeldRows, Limits
from .loss import Loss, Prox
from .penalty import Penalty

Family = Literal["vector", "aggregated", "squared", "sparse"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed solution. `multipliers` is the dual point Z, where G does not imply it."""

    coef: Array
    bias: Array
    multipliers: Array | None = None

    def on_rows(self, rows: Indices | slice) -> Candidate:
        Z = self.multipliers
        return Candidate(self.coef[rows], self.bias, None if Z is None else Z[rows])


@dataclass(frozen=True, eq=False)
class StandardForm:
    """A problem in standard units, without its rows of weight 0."""

    family: Family  # for choosing among the formulations; algorithms ask the loss and the penalty
    gram: Gram
    Y: Array
    weights: Array
    labels: Indices  # the user's index of each row
    C: float
    loss: Loss
    h: float = 0.5  # Brudnak halves the regulariser; Drezet and Harrison do not
    penalty: Penalty = Penalty()  # noqa: RUF009
    # Whether the coefficients are the dual's variables, and so sum to zero. SCSVR's are free.
    balanced: bool = True
    allowed: Indices | None = None  # SCSVR on a working set: the rows that may be centers
    limits: Limits = Limits()  # noqa: RUF009
    held: HeldRows | None = None  # only in the built-in solver's own subproblems

    @property
    def n_rows(self) -> int:
        return self.Y.shape[0]

    @property
    def n_samples(self) -> int:
        """The rows of data. The limits' rows follow them."""
        return self.n_rows - len(self.limits)

    @property
    def data(self) -> StandardForm:
        """The problem without its limits."""
        return self._without_limits if self.limits else self

    @cached_property
    def _without_limits(self) -> StandardForm:
        return self.on_rows(np.arange(self.n_samples))

    @cached_property
    def balance(self) -> Balance:
        return Balance.of(self.n_rows, self.limits, self.held.total if self.held else 0.0)

    @cached_property
    def prox(self) -> Prox:
        """That of the dual in G."""
        return Prox(self.loss, self.cost / (2 * self.h), self.limits)

    @property
    def n_outputs(self) -> int:
        return self.Y.shape[1]

    @property
    def D(self) -> float:
        return self.penalty.D

    @cached_property
    def cost(self) -> Array:
        """C w, as a column."""
        return self.C * self.weights[:, None]

    @property
    def errors_give_dual(self) -> bool:
        """Whether the dual point is the loss's gradient, so that a candidate needs none."""
        return self.loss.is_smooth and not self.balanced

    @property
    def centers(self) -> Indices:
        """The rows that may carry a coefficient."""
        return np.arange(self.n_rows) if self.allowed is None else self.allowed

    def errors(self, fitted: Array, bias: Array) -> Array:
        """E, given K G."""
        errors = self.Y - self.balance.spread(bias)
        errors -= fitted
        return errors

    def total_loss(self, excess: Array) -> float:
        return float(self.loss.value(excess[: self.n_samples], self.cost[: self.n_samples]).sum())

    def on_rows(self, rows: Indices) -> StandardForm:
        """The problem with only these rows. Any of limits come last."""
        return replace(
            self,
            gram=self.gram.subset(rows),
            Y=self.Y[rows],
            weights=self.weights[rows],
            labels=self.labels[rows],
            limits=self.limits and self.limits[rows[rows >= self.n_samples] - self.n_samples],
        )

    def restricted(self, rows: Indices) -> StandardForm:
        """The problem in which only these rows, given in order, may be support vectors."""
        if len(rows) == self.n_rows:
            return self
        return replace(self, allowed=rows) if self.D else self.on_rows(rows)

    def narrow(self, candidate: Candidate, rows: Indices) -> Candidate:
        """A candidate of this problem as one of `restricted(rows)`."""
        if self.D:
            return replace(candidate, coef=self._scatter(candidate.coef[rows], rows))
        return candidate.on_rows(rows)

    def widen(self, candidate: Candidate, rows: Indices) -> Candidate:
        """A candidate of `restricted(rows)` as one of this problem."""
        if self.D:
            return candidate
        Z = None if candidate.multipliers is None else self._scatter(candidate.multipliers, rows)
        return Candidate(self._scatter(candidate.coef, rows), candidate.bias, Z)

    def _scatter(self, values: Array, rows: Indices) -> Array:
        whole = np.zeros(self.Y.shape)
        whole[rows] = values
        return whole


@dataclass(frozen=True, eq=False)
class Normalisation:
    """A change of units that brings Y, K and the coefficients near 1, and keeps the optimum.

    Solvers' tolerances are absolute, so they stop far from the optimum on small or large data.
    """

    center: Array
    y_unit: float
    k_unit: float

    @classmethod
    def of(cls, form: StandardForm) -> Normalisation:
        form = form.data
        center = form.Y[0] + np.full(form.n_rows, 1 / form.n_rows) @ (form.Y - form.Y[0])
        y_unit = _power_of_two(np.abs(form.Y - center).mean())
        # Where C bounds the coefficients, that bound is their size.
        least_k = y_unit ** (2 - form.loss.power) / form.cost.mean()
        return cls(center, y_unit, _power_of_two(max(form.gram.diagonal.mean(), least_k)))

    def form(self, form: StandardForm) -> StandardForm:
        power = form.penalty.power
        per_penalty = self.y_unit ** (2 - power) * self.k_unit ** (power - 1)
        return replace(
            form,
            gram=form.gram.scaled(1 / self.k_unit),
            Y=(form.Y - form.balance.spread(self.center)) / self.y_unit,
            limits=replace(form.limits, margins=form.limits.margins / self.y_unit),
            C=form.C * self.k_unit * self.y_unit ** (form.loss.power - 2),
            loss=replace(form.loss, epsilon=form.loss.epsilon / self.y_unit),
            penalty=replace(form.penalty, D=form.D / per_penalty),
        )

    def apply(self, candidate: Candidate) -> Candidate:
        bias = (candidate.bias - self.center) / self.y_unit
        return _rescaled(candidate, self.k_unit / self.y_unit, bias)

    def undo(self, candidate: Candidate) -> Candidate:
        bias = self.center + self.y_unit * candidate.bias
        return _rescaled(candidate, self.y_unit / self.k_unit, bias)


def _rescaled(candidate: Candidate, factor: float, bias: Array) -> Candidate:
    Z = candidate.multipliers
    return Candidate(factor * candidate.coef, bias, None if Z is None else factor * Z)


def _power_of_two(value: float) -> float:
    """The nearest one, because scaling by it is exact."""
    return float(2.0 ** np.round(np.log2(value))) if value > 0 else 1.0
