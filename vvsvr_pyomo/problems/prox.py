"""The prox of each loss's conjugate, and its Jacobian. `radius` is the step times epsilon."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Indices, Mask
from .norms import conjugate_exponent, row_norms

TINY = 1e-300
Step = float | Array


@dataclass(frozen=True, eq=False)
class Jacobian:
    """Per row, a diagonal matrix D; each of `rows` adds a term in its unit vector u:

        D^1/2 (I + (stretch - 1) u u') D^1/2,

    or D + u u' if `stretch` is None, in which case u is zero wherever D is not.
    `diagonal` is one column if all outputs share it.
    """

    diagonal: Array
    rows: Indices
    units: Array
    stretch: Array | None


# The prox's value, and a function for its Jacobian, which most callers do not need.
ProxResult = tuple[Array, Callable[[], Jacobian]]


def _diagonal_only(diagonal: Array, outputs: int) -> Jacobian:
    return Jacobian(diagonal, np.zeros(0, np.intp), np.zeros((0, outputs)), np.zeros(0))


def squared(T: Array, radius: Step, slope: Array) -> ProxResult:
    excess = np.abs(T) - radius

    def jacobian() -> Jacobian:
        return _diagonal_only(slope * (excess > 0) if np.any(radius) else slope, T.shape[1])

    return np.copysign(np.maximum(excess, 0), T) * slope, jacobian


def entrywise(T: Array, radius: Step, cost: Array) -> ProxResult:
    excess = np.abs(T) - radius

    def jacobian() -> Jacobian:
        return _diagonal_only(1.0 * ((excess >= 0) & (excess < cost)), T.shape[1])

    return np.copysign(np.minimum(np.maximum(excess, 0), cost), T), jacobian


def two_norm(T: Array, radius: Step, cost: Array) -> ProxResult:
    norms = row_norms(T, 2) + TINY
    excess = norms - radius
    ratio = np.minimum(np.maximum(excess, 0), cost) / norms

    def jacobian() -> Jacobian:
        rows = ((ratio > 0) & (ratio < 1)).nonzero()[0]
        stretch = (excess < cost)[rows, 0] / ratio[rows, 0]
        return Jacobian(ratio, rows, T[rows] / norms[rows], stretch)

    return T * ratio, jacobian


def _water_level(sizes: Array, volume: Step) -> Array:
    """The level at which sum_j max(0, sizes_j - level) = volume, for each row."""
    count = sizes.shape[1]
    # Row k of `tails` sums the k + 1 largest sizes.
    tails = np.tri(count)[:, ::-1] @ np.sort(sizes, axis=1).T
    tails -= np.transpose(volume)
    tails /= np.arange(1, count + 1)[:, None]
    return tails.max(axis=0)[:, None]


def _tied_signs(T: Array, tied: Array, candidates: Mask) -> tuple[Indices, Array, Array]:
    """Rows with several tied entries, their unit sign vectors, and the entries tied alone."""
    counts = tied @ np.ones((T.shape[1], 1))
    rows = (candidates & (counts > 1)).nonzero()[0]
    units = np.copysign(tied[rows], T[rows]) / np.sqrt(counts[rows])
    return rows, units, tied * (candidates & (counts == 1))


def one_norm(T: Array, radius: Step, cost: Array) -> ProxResult:
    sizes = np.abs(T)
    level = np.minimum(np.maximum(_water_level(sizes, radius), 0), cost)

    def jacobian() -> Jacobian:
        clipped = 1.0 * (sizes >= level)
        rows, units, alone = _tied_signs(T, clipped, (level > 0) & (level < cost))
        return Jacobian(1 - clipped + alone, rows, units, None)

    return np.copysign(np.minimum(sizes, level), T), jacobian


def max_norm(T: Array, radius: Step, cost: Array) -> ProxResult:
    sizes = np.abs(T)
    level = _water_level(sizes, cost)
    excess = sizes - np.maximum(level, radius)

    def jacobian() -> Jacobian:
        kept = 1.0 * (excess >= 0)
        rows, units, alone = _tied_signs(T, kept, level > radius)
        return Jacobian(kept - alone, rows, units, np.zeros(len(rows)))

    return np.copysign(np.maximum(excess, 0), T), jacobian


def any_norm(T: Array, radius: Step, cost: Array, p: float) -> ProxResult:
    radii = np.broadcast_to(radius, cost.shape)
    norms = row_norms(T, p)
    # With no tube, a row within its bound is its own prox.
    free = norms < 0 if radii.any() else row_norms(T, conjugate_exponent(p)) <= cost
    rows = ((norms > radii) & ~free).nonzero()[0]
    scale = norms[rows]
    sizes = np.ascontiguousarray(np.maximum(np.abs(T[rows]) / scale, 1e-30).T)
    g, v, bounded = _split(sizes, (radii[rows] / scale)[:, 0], (cost[rows] / scale)[:, 0], p)
    G = T * free
    G[rows] = np.copysign(g.T * scale, T[rows])

    def jacobian() -> Jacobian:
        slope = (p - 1) * g / (v + (p - 1) * g)
        direction = np.sqrt(slope) * v
        length = np.maximum((direction**2).sum(axis=0), TINY)
        stretch = 1 + length / np.maximum((p - 1) * (g * slope * v).sum(axis=0), 1e-100)
        diagonal = np.ones(T.shape) * free
        diagonal[rows] = slope.T
        units = np.copysign((direction / np.sqrt(length)).T, T[rows])
        return Jacobian(diagonal, rows, units, np.where(bounded, 0, stretch + 1e-12))

    return G, jacobian


def _split(sizes: Array, radius: Array, cost: Array, p: float) -> tuple[Array, Array, Mask]:
    """Split each column of `sizes` into g + v, with log g = s + (p - 1) log v.

    The number s is the least at which |v|_p falls to `radius` or |g|_q rises to `cost`; the third
    value says whether it was the latter. Newton's method finds z = log(g / v) for a given s, and
    s itself. Logarithms keep both parts accurate for any p.
    """
    q = p / (p - 1)
    log_sizes, log_cost = np.log(sizes), np.log(cost)
    log_radius = np.log(np.maximum(radius, TINY))
    # Exact for a column with one entry.
    guess = np.clip(np.minimum(1 - radius, cost), 1e-17, 1 - 1e-9)
    s = np.log(guess) - (p - 1) * np.log1p(-guess)
    target = s + (p - 2) * log_sizes
    z = np.where(target > 0, target / (p - 1), target)
    low, high = np.full_like(s, -np.inf), np.full_like(s, np.inf)
    last_miss = high
    for _ in range(100):
        target = s + (p - 2) * log_sizes
        for _ in range(100):
            softplus = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))
            share = np.exp(z - softplus)
            slope = 1 + (p - 2) * share
            move = (target - z - (p - 2) * softplus) / slope
            z += move
            if not np.abs(move).max(initial=0) > 1e-2:
                break
        log_v = log_sizes - softplus - share * move
        log_g = log_v + z
        v_norm, v_slope = _log_norm(log_v, p, share / slope)
        g_norm, g_slope = _log_norm(log_g, q, (1 - share) / slope)
        bounded = g_norm - log_cost > log_radius - v_norm
        miss = np.where(bounded, g_norm - log_cost, log_radius - v_norm)
        inexact = np.abs(move).max(axis=0, initial=0) ** 2
        if not (np.abs(miss) + inexact).max(initial=0) > 4e-15:
            break
        low, high = np.where(miss < -inexact, s, low), np.where(miss > inexact, s, high)
        reach = 10 + np.abs(s)
        step = np.clip(-miss / (np.where(bounded, g_slope, v_slope) + TINY), -reach, reach)
        # Newton's method can cycle inside the bracket, so it must also halve the miss.
        slow = (np.abs(miss) > last_miss / 2 + 1e-9) & np.isfinite(high - low)
        outside, last_miss = (s + step < low) | (s + step > high) | slow, np.abs(miss)
        step[outside] = ((low[outside] + high[outside]) / 2 - s[outside]).clip(-50, 50)
        s += step
        z += step / slope
        if not (np.abs(step) + np.sqrt(inexact)).max(initial=0) > 1e-8:
            log_v -= share * step / slope
            log_g = log_v + z
            break
    return np.exp(log_g), np.exp(log_v), bounded


def _log_norm(logs: Array, p: float, rates: Array) -> tuple[Array, Array]:
    """log |x|_p of each column from log x, and its rate of change from that of log x."""
    top = logs.max(axis=0, initial=-np.inf)
    terms = np.exp(p * (logs - top))
    total = terms.sum(axis=0)
    return top + np.log(total) / p, (terms * rates).sum(axis=0) / total
