"""Proximal point iterations on the dual, each solved by semismooth Newton steps.

Around a `center`, the dual plus |G - center|^2 / (2 sigma) is equivalent to minimising the smooth

    phi(V, b) = 1/2 tr(V' K V) + sum_i psi(E_i),     E = Y - K V - b,

where psi has the gradient Z = prox(center + sigma E). At its minimum V = Z and sum_i Z_i = 0.
"""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..._util.arrays import Array
from ..._util.clock import OutOfTimeError
from ...kernels.gram import Gram
from ...problems.form import Candidate
from ...problems.limits import Balance
from ...problems.loss import Prox
from ...problems.norms import inner
from ...problems.prox import Jacobian, ProxResult
from .. import constants as tuned
from ..constants import MAX_INNER_STEPS
from ..subsolver import Goal
from .newton_system import NewtonSystem


class Newton:
    """The state of the method. `iterates` runs it."""

    def __init__(self, gram: Gram, Y: Array, prox: Prox, balance: Balance | None) -> None:
        """Without a balance there is no bias."""
        self.gram, self.Y, self.prox = gram, Y, prox
        self.work = 0.0  # so far, in floating-point operations
        self._balance = balance or Balance.of(len(Y))
        scale = float(max(gram.diagonal.max(), 1 / prox.cost.mean()))
        self._largest_sigma = self._sigma_limit = tuned.LARGEST_SIGMA / scale
        self._tau = tuned.BIAS_DAMPING * scale if balance else 1e-200

    def iterates(
        self, start: Candidate, sigma: float, exact_zeros: bool = True
    ) -> Iterator[Candidate | None]:
        """After each step yield None, or a candidate if the step ended a proximal iteration.

        It never stops by itself: the caller knows what is good enough.
        """
        V, bias = start.coef, start.bias
        center = V if start.multipliers is None else start.multipliers
        try_full_step = True
        while True:
            sigma = min(sigma, self._largest_sigma)
            point = self._point(V, bias)
            try:
                point, Z = self._full_step(point, center, sigma) if try_full_step else (point, None)
                steps = 0
                if Z is None:
                    point, Z, steps = yield from self._minimise(point, center, sigma)
            except np.linalg.LinAlgError:
                self._largest_sigma = sigma / 10
                yield None
                continue
            V, bias = point.V, point.bias
            if steps == MAX_INNER_STEPS:
                # Z is not yet the proximal point, and to move the center there could diverge.
                sigma, try_full_step = sigma / 3, False
                continue
            center, try_full_step = Z, True
            self._largest_sigma = min(2 * self._largest_sigma, self._sigma_limit)
            yield Candidate(V * (Z != 0) if exact_zeros else V, bias)
            # The easier this iteration was, the longer the next may be.
            sigma *= next(growth for most, growth in tuned.SIGMA_GROWTH.items() if steps <= most)

    def _point(self, V: Array, bias: Array) -> _Point:
        return _Point(V, bias, self.Y - self._balance.spread(bias) - self.gram.times(V))

    def _step(
        self, jacobian: Jacobian, sigma: float, V: Array, Z: Array, shift: Array | float = 0.0
    ) -> tuple[Array, Array]:
        balance = self._balance.shares, self._balance.excess(Z)
        system = NewtonSystem(self.gram, jacobian, sigma, self._tau, Z - V, shift, *balance)
        dV, d, work = system.solve()
        self.work += work + tuned.NEWTON_CALLS * tuned.CALL
        return dV, d

    def _full_step(self, point: _Point, center: Array, sigma: float) -> tuple[_Point, Array | None]:
        """A full Newton step on the KKT equations; also Z, if that all but solves them.

        At a large sigma a slight error switches a row off. This step reads the rows' states at
        a small one, where the coefficients have their say.
        """
        prox, (V, E) = self.prox, (point.V, point.E)
        small_sigma = 2 * np.abs(V).max() / max(np.abs(E).mean(), 1e-100)
        if not 0 < 3 * small_sigma < sigma:
            return point, None
        Z = prox(V + small_sigma * E, small_sigma)[0]
        residual = Z - V
        subgradient = E - residual / small_sigma
        jacobian = prox(Z + sigma * subgradient, sigma)[1]()
        dV, d = self._step(
            jacobian, sigma, V, Z, shift=residual / small_sigma - (Z - center) / sigma
        )
        landed = self._point(V + dV, point.bias + d)
        Z = prox(landed.V + small_sigma * landed.E, small_sigma)[0]
        before, after = inner(residual, residual), inner(Z - landed.V, Z - landed.V)
        if after < 0.1 * before:
            return landed, Z
        return landed if after < 100 * before else point, None

    def _minimise(
        self, point: _Point, center: Array, sigma: float
    ) -> Generator[None, None, tuple[_Point, Array, int]]:
        """Damped Newton steps on phi, until its gradient is small against the proximal move."""
        V, bias, T = point.V, point.bias, center + sigma * point.E
        Z, jacobian = self.prox(T, sigma)
        steps = 0
        while steps < MAX_INNER_STEPS:
            steps += 1
            residual = Z - V
            dV, d = self._step(jacobian(), sigma, V, Z)
            KdV = self.gram.times(dV)
            dF = KdV + self._balance.spread(d)
            fixed, growth = inner(V, KdV) - np.sum(self._balance.held * d), inner(dV, KdV)
            decrement = inner(residual, KdV) + float(self._balance.excess(Z) @ d)
            if decrement < 0 and growth > tuned.NOTABLE_STEP * abs(inner(V, self.Y)):
                raise np.linalg.LinAlgError("round-off has turned a step uphill")
            t, (Z, jacobian) = line_search(self.prox, T, sigma, dF, fixed, growth, decrement)
            V, bias, T = V + t * dV, bias + t * d, T - t * sigma * dF
            moved, left = inner(Z - center, Z - center), inner(Z - V, Z - V)
            solved = t == 1 and left <= tuned.INNER_RESIDUAL * moved
            solved |= t == 1 and left + moved <= tuned.AT_REST * inner(V, V)
            if solved or decrement <= tuned.INNER_DECREMENT * moved / sigma:
                break
            yield None
        return _Point(V, bias, (T - center) / sigma), Z, steps


@dataclass(frozen=True, eq=False)
class _Point:
    V: Array
    bias: Array
    E: Array


def line_search(
    prox: Prox, T: Array, sigma: float, dF: Array, fixed: float, growth: float, decrement: float
) -> tuple[float, ProxResult]:
    """A step t in (0, 1] near the minimum of a quadratic plus sum_i psi(E_i - t dF_i).

    The quadratic has the slope `fixed + t growth`, and the whole has `-decrement` at 0. Only
    slopes are used: they keep their digits near the optimum, where differences of values do not.
    """
    t, low, high, at_low, at_high, side = 1.0, 0.0, 1.0, -decrement, 0.0, 0
    for _ in range(40):
        moved = prox(T - t * sigma * dF, sigma)
        slope = fixed + t * growth - inner(moved[0], dF)
        if decrement <= 0 or (slope if t == 1 else abs(slope)) <= tuned.FLAT_SLOPE * decrement:
            break
        # False position, halving the end that is kept twice (the Illinois rule).
        if slope > 0:
            high, at_high, at_low, side = t, slope, at_low / (2 if side > 0 else 1), 1
        else:
            low, at_low, at_high, side = t, slope, at_high / (2 if side < 0 else 1), -1
        step, t = t, low + (high - low) * max(at_low / (at_low - at_high), 0.1)
    else:
        t = step
    return t, moved


def _while_in_time(iterates: Iterator[Candidate | None]) -> Iterator[Candidate | None]:
    with suppress(OutOfTimeError):
        yield from iterates


def best_iterate(
    iterates: Iterator[Candidate | None],
    score: Callable[[Candidate], float],
    start: Candidate,
    goal: Goal,
) -> Candidate:
    """Run until the score reaches the target, stalls at round-off, or steps or time run out."""
    best, least, stalled, gained_at, last_step = start, math.inf, 0, 0, goal.max_steps
    before = goal.clock.iterations or 0
    for candidate in _while_in_time(iterates):
        goal.clock.count(1)
        step = (goal.clock.iterations or 0) - before  # with those of any inner method
        if candidate is not None:
            value = score(candidate)
            stalled = 0 if value < 0.5 * least else stalled + 1
            gained_at = gained_at if stalled else step
            if value < least:
                best, least = candidate, value
            if least <= goal.gap:
                last_step = min(last_step, step + tuned.STEPS_FOR_MORE_DIGITS)
            patience = 2 if least <= goal.gap else 10 if least < 1e-4 else 50
            has_dragged = least < 1e-3 and step - gained_at > tuned.FRUITLESS_STEPS
            if least <= goal.target or stalled >= patience or has_dragged:
                break
        goal.clock.report(f"Newton steps on {len(start.coef):,} rows, gap {least:.1e}")
        if goal.clock.expired or step >= last_step:
            break
    return best
