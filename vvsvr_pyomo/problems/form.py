"""The one form that all four problems share, and on which every algorithm works:

minimise  h tr(G' K G) + sum_i C w_i loss(Y_i - (K G)_i - b) + D penalty(G)
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from .._util.arrays import Array, Indices
from ..kernels.gram import Gram
from .loss import Loss, row_norms

Family = Literal["vector", "aggregated", "squared", "sparse"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed solution. `multipliers` is the dual point Z, where G does not imply it."""

    coef: Array
    bias: Array
    multipliers: Array | None = None


@dataclass(frozen=True, eq=False)
class StandardForm:
    """A problem in standard units, without its rows of weight 0."""

    family: Family
    gram: Gram
    Y: Array
    weights: Array
    labels: Indices  # the user's index of each row
    C: float
    loss: Loss
    D: float = 0.0
    penalty: str | None = None
    allowed: Indices | None = None  # SCSVR on a working set: the rows that may be centers

    @property
    def n_rows(self) -> int:
        return self.Y.shape[0]

    @property
    def n_outputs(self) -> int:
        return self.Y.shape[1]

    @property
    def h(self) -> float:
        """Brudnak halves the regulariser; Drezet and Harrison do not."""
        return 0.5 if self.family in ("vector", "aggregated") else 1.0

    @cached_property
    def cost(self) -> Array:
        """C w, as a column."""
        return self.C * self.weights[:, None]

    @property
    def lasso(self) -> bool:
        """Whether the penalty, and not the tube, decides which rows are support vectors."""
        return self.D > 0 and self.penalty == "l1"

    @property
    def centers(self) -> Indices:
        """The rows that may carry a coefficient."""
        return np.arange(self.n_rows) if self.allowed is None else self.allowed

    def total_loss(self, excess: Array) -> float:
        return float((self.cost * excess**self.loss.power).sum())

    def total_penalty(self, coef: Array) -> float:
        if not self.D:
            return 0.0
        return self.D * float((row_norms(coef, 2) if self.lasso else coef**2).sum())

    def on_rows(self, rows: Indices) -> "StandardForm":
        """The problem with only these rows of the data."""
        return replace(
            self,
            gram=self.gram.subset(rows),
            Y=self.Y[rows],
            weights=self.weights[rows],
            labels=self.labels[rows],
        )

    def restricted(self, rows: Indices) -> "StandardForm":
        """The problem in which only these rows, given in order, may be support vectors."""
        if len(rows) == self.n_rows:
            return self
        return replace(self, allowed=rows) if self.D else self.on_rows(rows)

    def narrow(self, candidate: Candidate, rows: Indices) -> Candidate:
        """A candidate of this problem as one of `restricted(rows)`."""
        if self.D:
            return replace(candidate, coef=self._scatter(candidate.coef[rows], rows))
        Z = candidate.multipliers
        return Candidate(candidate.coef[rows], candidate.bias, None if Z is None else Z[rows])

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
    def of(cls, form: StandardForm) -> "Normalisation":
        center = form.Y[0] + np.full(form.n_rows, 1 / form.n_rows) @ (form.Y - form.Y[0])
        y_unit = _power_of_two(np.abs(form.Y - center).mean())
        # Where C bounds the coefficients, that bound is their size.
        least_k = y_unit ** (2 - form.loss.power) / form.cost.mean()
        return cls(center, y_unit, _power_of_two(max(form.gram.diagonal.mean(), least_k)))

    def form(self, form: StandardForm) -> StandardForm:
        return replace(
            form,
            gram=form.gram.scaled(1 / self.k_unit),
            Y=(form.Y - self.center) / self.y_unit,
            C=form.C * self.k_unit * self.y_unit ** (form.loss.power - 2),
            loss=replace(form.loss, epsilon=form.loss.epsilon / self.y_unit),
            D=form.D / (self.y_unit if form.lasso else self.k_unit),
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
