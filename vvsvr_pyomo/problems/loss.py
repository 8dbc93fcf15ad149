"""The losses of a row's error e. Each is zero inside the tube |e|_p <= epsilon.

`cost` is C times the row's weight, as a column. Z is the dual variable of the errors.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .._util.arrays import Array
from . import prox
from .limits import Limits
from .norms import conjugate_exponent, row_maxima, row_norms
from .prox import ProxResult, Step


@dataclass(frozen=True)
class Loss(ABC):
    """`entrywise` gives each output its own tube; it is always so with one output.

    Norms come as a column, or as a matrix if entrywise, so that formulas broadcast for both.
    """

    power: ClassVar[int]  # scaling e and epsilon by s scales the loss by s ** power
    is_smooth: ClassVar[bool]  # it has a `gradient`; otherwise Z is bounded by the cost

    epsilon: float
    p: float = 2.0
    entrywise: bool = True

    @property
    def q(self) -> float:
        return conjugate_exponent(self.p)

    def norm(self, errors: Array) -> Array:
        return np.abs(errors) if self.entrywise else row_norms(errors, self.p)

    def dual_norm(self, Z: Array) -> Array:
        return np.abs(Z) if self.entrywise else row_norms(Z, self.q)

    def excess(self, errors: Array) -> Array:
        """How far each error lies outside the tube."""
        return np.maximum(self.norm(errors) - self.epsilon, 0)

    def value(self, excess: Array, cost: Array) -> Array:
        return cost * excess**self.power

    def gradient(self, errors: Array, cost: Array) -> Array:
        raise NotImplementedError

    @property
    def has_corners(self) -> bool:
        """Whether a row's Z can stay at its bound, unchanged, while its error moves."""
        return False

    def room(self, Z: Array, errors: Array, cost: Array) -> Array:
        """By row, about how far the error can move before Z must change; negative if it must now.

        It is minus infinity where Z moves with the error.
        """
        return -row_maxima(np.where(self.dual_norm(Z), np.inf, self.norm(errors) - self.epsilon))

    @abstractmethod
    def conjugate(self, Z: Array, cost: Array) -> float:
        """max over the errors E of <Z, E> less their losses, for a Z within `bounded`."""

    @abstractmethod
    def bounded(self, Z: Array, cost: Array) -> Array:
        """Z with its rows scaled down to where the conjugate is finite."""

    @abstractmethod
    def prox(self, T: Array, step: Step, cost: Array) -> ProxResult:
        """argmin over z of step conjugate(z) + |z - t|^2 / 2, for each row t."""

    @abstractmethod
    def best_shift(self, F: Array, weights: Array) -> float:
        """For one output, the b that minimises the loss of F - b: the middle one, of several."""


class LinearLoss(Loss):
    """max(0, |e|_p - epsilon)"""

    power, is_smooth = 1, False

    @property
    def has_corners(self) -> bool:
        return self.entrywise or self.p in (1, math.inf)

    def room(self, Z: Array, errors: Array, cost: Array) -> Array:
        if not self.has_corners:
            return super().room(Z, errors, cost)
        signs = np.sign(Z) * (np.abs(Z) >= (1 - 1e-12) * cost)
        along, sizes = signs * errors, self.norm(errors)
        if self.entrywise:
            misses = np.where(signs, self.epsilon - along, np.inf)
        elif self.p == 1:  # every entry is at the bound, with the sign of its error
            misses = np.where(signs, np.maximum(-along, self.epsilon - sizes), np.inf)
        else:  # one entry is, whose error is the largest
            lead = along.sum(axis=1, keepdims=True)
            rivals = np.maximum(np.abs(errors) * (signs == 0), self.epsilon)
            misses = np.where(signs.any(axis=1, keepdims=True), rivals - lead, np.inf)
        return -row_maxima(np.where(self.dual_norm(Z), misses, sizes - self.epsilon))

    def conjugate(self, Z: Array, cost: Array) -> float:
        return self.epsilon * float(self.dual_norm(Z).sum())

    def bounded(self, Z: Array, cost: Array) -> Array:
        return Z * (cost / np.maximum(self.dual_norm(Z), cost))

    def prox(self, T: Array, step: Step, cost: Array) -> ProxResult:
        radius = step * self.epsilon
        if self.entrywise:
            return prox.entrywise(T, radius, cost)
        if closed_form := {1: prox.one_norm, 2: prox.two_norm, math.inf: prox.max_norm}.get(self.p):
            return closed_form(T, radius, cost)
        return prox.any_norm(T, radius, cost, self.p)

    def best_shift(self, F: Array, weights: Array) -> float:
        """The loss's slope starts at -sum(w) and gains w_i at each of F_i - eps and F_i + eps."""
        kinks = np.concatenate([F - self.epsilon, F + self.epsilon])
        order = np.argsort(kinks)
        gained = np.cumsum(np.tile(weights, 2)[order])
        level = gained[-1] / 2 * np.array([1 - 1e-13, 1 + 1e-13])
        return float(kinks[order[np.searchsorted(gained, level)]].mean())


class SquaredLoss(Loss):
    """max(0, |e| - epsilon)^2, for each output"""

    power, is_smooth = 2, True

    def gradient(self, errors: Array, cost: Array) -> Array:
        return 2 * cost * np.copysign(self.excess(errors), errors)

    def conjugate(self, Z: Array, cost: Array) -> float:
        return float((self.epsilon * np.abs(Z) + Z**2 / (4 * cost)).sum())

    def bounded(self, Z: Array, cost: Array) -> Array:
        return Z

    def prox(self, T: Array, step: Step, cost: Array) -> ProxResult:
        return prox.squared(T, step * self.epsilon, 1 / (1 + step / (2 * cost)))

    def best_shift(self, F: Array, weights: Array) -> float:
        """Newton's method on the piecewise linear slope, within a shrinking bracket."""
        low, high = F.min(), F.max()
        bias = (low + high) / 2
        for _ in range(100):
            errors = F - bias
            outside = weights * (np.abs(errors) > self.epsilon)
            if not outside.any():
                break
            step = outside @ (errors - np.copysign(self.epsilon, errors)) / outside.sum()
            if abs(step) <= 1e-15 * (abs(bias) + np.abs(errors).max()):
                return float(bias + step)
            low, high = (bias, high) if step > 0 else (low, bias)
            bias = bias + step if low < bias + step < high else (low + high) / 2
        return float(bias)


@dataclass(frozen=True, eq=False)
class Prox:
    """A loss's prox at given costs. For the rows of `limits` it is a projection."""

    loss: Loss
    cost: Array
    limits: Limits = Limits()  # noqa: RUF009

    def __call__(self, T: Array, step: Step) -> ProxResult:
        if not self.limits:
            return self.loss.prox(T, step, self.cost)
        size = len(T) - len(self.limits)
        own_step = step[:size] if isinstance(step, np.ndarray) else step
        G, of_data = self.loss.prox(T[:size], own_step, self.cost[:size])
        active = self.limits.cells(T.shape[1]) & (T[size:] > 0)

        def jacobian() -> prox.Jacobian:
            own = of_data()
            return replace(own, diagonal=np.vstack([own.diagonal * np.ones(T.shape[1]), active]))

        return np.vstack([G, T[size:] * active]), jacobian
