"""Branch and bound over boxes of the functions' inputs and the integers, hundreds at a time.

A cut (weights on the inputs, the integers and the outputs, and a constant) bounds the cost from
below. With the outputs' Taylor polynomials put in, it is bounded over a box without a linear
program. Each box tries the cost itself and its parent's cut, and only then solves one for its own.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._util.arrays import Array, Mask
from ..._util.clock import Clock
from .boxes import FRACTIONAL, Boxes, propagated
from .incumbent import Incumbent
from .pool import Pool
from .reduced import Function, LinearProgram
from .relaxation import NO_BOUND, Relaxation, no_cut

BATCH, MAX_OPEN_BOXES = 384, 400_000
SAMPLES = 256
LEAST_GAIN = 0.01  # of the tolerance, that a local search must promise
# The cost has weights of about 1, and the linear programs cannot resolve a much smaller variation.
LEAST_VARIATION = 1e-3
BY_PENALTIES = 1e-8  # nor one below this share of the penalties that the best point pays
MOST_BY_CUT, SHARE_BY_CUT = 10, 1e-3  # or this share of what the best point pays
CUTOFF = 0.95  # of the tolerance; the rest is for round-off on the way back to the model
# In choosing a split, the weight of a constrained output beside that of the cut.
CONSTRAINT_WEIGHT = 0.05


@dataclass(frozen=True, eq=False)
class Found:
    """`value` is infinite if no point was found. `variation` is the cost's standard deviation."""

    point: Array
    value: float
    bound: float
    variation: float
    is_complete: bool  # no box is left
    exact_point: Array | None  # a dearer one beside `point` that needs no leeway


class Search:
    def __init__(
        self, program: LinearProgram, functions: list[Function], tol: float, clock: Clock
    ) -> None:
        self._program, self._functions, self._tol, self._clock = program, functions, tol, clock
        self._relaxation = Relaxation(program, functions, clock)
        self._best = Incumbent(program, functions, self._relaxation)
        count, kept = program.n_branched, program.n_kept
        random = np.random.default_rng(0).random((count, SAMPLES))
        points = (
            program.bounds[0, :count, None]
            + np.ptp(program.bounds[:, :count], axis=0)[:, None] * random
        )
        self._samples = np.vstack([points, self._best.tangents(points[: program.n_inputs])[0]])
        self._own_cut = (
            None if program.cost[kept:].any() else np.append(program.cost[:kept], 0)[:, None]
        )
        self._samples[program.n_inputs : count] = 0  # an integer's range says nothing of the scale
        limited = program.rows[:, count:kept].any(axis=0) | np.isfinite(
            program.bounds[:, count:kept]
        ).any(axis=0)
        self._constrained = limited / (self._samples[count:].std(axis=1) + 1e-100)
        # The rows of inputs and integers alone.
        self._plain = np.count_nonzero(program.rows[:, count:], axis=1) == 0
        self._is_determined = len(program.cost) == program.n_inputs + program.n_outputs
        self._big_m = np.abs(program.rows[:, program.n_inputs : count]).max(0, initial=1)[:, None]
        self._closed = math.inf  # the least bound of the boxes that were dropped

    @property
    def _variation(self) -> float:
        """A cost on other variables varies as its cut at the best point does."""
        own = float((self._program.cost[: len(self._samples)] @ self._samples).std())
        if self._own_cut is not None:
            return own
        # A penalty makes the cut as steep as itself, and would hide all the other costs.
        most = max(MOST_BY_CUT, SHARE_BY_CUT * self._best.paid)
        return max(own, min(float((self._best.cut[:-1] @ self._samples).std()), most))

    @property
    def _gap_unit(self) -> float:
        return max(self._variation, LEAST_VARIATION, BY_PENALTIES * self._best.paid)

    @property
    def _allowance(self) -> float:
        return self._tol * self._gap_unit

    @property
    def _cutoff(self) -> float:
        return self._best.value - CUTOFF * self._allowance

    def run(self, gives_up: bool, start: Array | None = None) -> Found:
        """If it `gives_up`, it ends when memory is full; otherwise it then goes depth first."""
        if start is not None:
            self._best.offer(start[:, None])
        pool, widest = self._branch(gives_up)
        # The allowance follows the best point, so boxes may have been dropped under a wider one.
        while not len(pool) and self._closed < self._cutoff and widest > self._allowance:
            pool, widest = self._branch(gives_up)
        best = self._best
        bound, unit = float(min(pool.least_bound, self._closed, best.value)), self._gap_unit
        most_loss = max(bound + CUTOFF * self._allowance - best.value, 0)
        exact = best.polish(most_loss) if best.value < math.inf else None
        return Found(best.point, best.value, min(bound, best.value), unit, not len(pool), exact)

    def _branch(self, gives_up: bool) -> tuple[Pool, float]:
        """The boxes that are left, and the widest allowance that was in force."""
        program, count = self._program, self._program.n_branched
        pool, rounds, widest, self._closed = Pool(2 * count + program.n_kept + 1), 0, 0.0, math.inf
        root = np.append(program.bounds[:, :count], no_cut(program))
        pool.add(np.array([NO_BOUND]), root[:, None])
        while size := len(pool):
            full = size > MAX_OPEN_BOXES
            if rounds and (self._clock.expired or (full and gives_up)):
                break
            rounds += 1
            bounds, boxes = pool.take(BATCH, full)
            low, high, cuts = np.split(boxes, [count, 2 * count])
            pool.add(*self._children(bounds, low, high, cuts, rounds))
            self._closed = min(self._closed, pool.drop_above(self._cutoff))
            widest = max(widest, self._allowance)
            gap = (self._best.value - pool.least_bound) / (self._variation or 1)
            self._clock.report(f"{size:,} open boxes, gap {gap:.1e}")
        return pool, widest

    def _children(
        self, bounds: Array, low: Array, high: Array, cuts: Array, rounds: int
    ) -> tuple[Array, Array]:
        """Bound a batch, and split the boxes that stay open."""
        program = self._program
        low, high, meets = propagated(program, self._plain, low, high)
        boxes = Boxes(program, self._functions, low[:, meets], high[:, meets])
        bounds, cuts = bounds[meets], cuts[:, meets]
        by_cut, slopes, plain = boxes.bound(cuts)
        if self._own_cut is not None:
            own = boxes.bound(self._own_cut)
            better = own[0] >= by_cut
            cuts = np.where(better, self._own_cut, cuts)
            by_cut, slopes, plain = (
                np.where(better, *pair) for pair in zip(own, (by_cut, slopes, plain))
            )
        bounds = np.maximum(bounds, by_cut)
        points = np.where(slopes > 0, boxes.low, boxes.high)
        to_solve, improved = np.ones(len(bounds), bool), False
        if self._is_determined:
            improved = self._best.offer(np.vstack([boxes.middle, boxes.values]))
            planes = boxes.levels + (boxes.slopes * (points - boxes.middle)).sum(axis=1)
            # Where the cost's own least corner is feasible, a linear program has nothing to add.
            to_solve = ~(better & self._best.is_feasible(np.vstack([points, planes])))
        to_solve &= bounds < self._cutoff
        if to_solve.any():
            optima = self._solve_each(boxes, np.flatnonzero(to_solve), bounds, cuts, points)
            improved |= self._best.offer_relaxed(optima)
            by_cut, slopes, plain = boxes.bound(cuts)
            bounds = np.maximum(bounds, by_cut)
        inputs, least_gain = slice(program.n_inputs), LEAST_GAIN * self._allowance
        is_due = rounds.bit_count() <= 1 + (rounds > 8) or rounds % 16 == 0
        if improved and rounds > 2:
            step = boxes.radius[inputs].mean(axis=1)
            self._best.search(self._best.point[inputs], step, least_gain)
        elif is_due and (bounds < self._cutoff).any():
            merits = (cuts[:-1] * np.vstack([boxes.middle, boxes.values])).sum(axis=0) + cuts[-1]
            k = np.where(bounds < self._cutoff, merits, np.inf).argmin()
            start, ends = (points[inputs, k], boxes.radius[inputs, k]), (boxes.low, boxes.high)
            if not self._best.search(*start, least_gain):
                self._best.search(*start, least_gain, np.array(ends)[:, program.n_inputs :, k])
        stay = bounds < self._cutoff
        self._closed = min(self._closed, bounds[~stay].min(initial=np.inf))
        return self._split(boxes, stay, bounds, cuts, points, slopes, plain)

    def _solve_each(
        self, boxes: Boxes, chosen: Any, bounds: Array, cuts: Array, points: Array
    ) -> Array:
        """Improve the bounds, cuts and points of the chosen boxes in place, and give the optima."""
        optima: list[Array] = [np.zeros((len(self._program.cost), 0))]
        count, ends = self._program.n_inputs, np.array([boxes.low, boxes.high])
        levels = boxes.levels - (boxes.slopes * boxes.middle[:count]).sum(axis=1)
        for k in chosen.tolist():
            found = self._relaxation.solve(
                ends[..., k], boxes.slopes[..., k], levels[:, k], boxes.errors[:, k]
            )
            if found is None:
                bounds[k] = np.inf
                continue
            bounds[k], cuts[:, k] = max(bounds[k], found.value - 1e-8), found.cut
            points[:, k] = found.point[: len(points)]
            optima.append(found.point[:, None])
            if self._clock.expired:
                break
        return np.hstack(optima)

    def _split(
        self,
        boxes: Boxes,
        stay: Mask,
        bounds: Array,
        cuts: Array,
        points: Array,
        slopes: Array,
        plain: Array,
    ) -> tuple[Array, Array]:
        program, count = self._program, self._program.n_inputs
        # Along a steep slope, only a slice of the box can beat the incumbent.
        kept = (
            np.minimum((self._best.value - plain) / (np.abs(slopes) + 1e-100), 2).clip(0)
            * boxes.radius
        )
        low = np.where(slopes < 0, boxes.high - kept, boxes.low)[:, stay]
        high = np.where(slopes > 0, boxes.low + kept, boxes.high)[:, stay]
        weights = (
            np.abs(cuts[program.n_branched : -1])
            + CONSTRAINT_WEIGHT * (self._variation or 1) * self._constrained[:, None]
        )
        scores = np.zeros(boxes.low.shape)
        scores[:count] = (weights[:, None] * boxes.curvatures).sum(axis=0) + 1e-30 * boxes.radius[
            :count
        ]
        scores = scores[:, stay] * ((high - low) / (2 * boxes.radius[:, stay] + 1e-300)) ** 2
        points, at = points[:, stay], (low + high) / 2
        open_integers = high[count:] - low[count:] >= 1
        fractions = np.abs(points[count:] - points[count:].round()) * open_integers
        # Under a big-M, a tiny fraction holds its row open.
        fractions = np.maximum(fractions, (fractions * self._big_m).clip(max=2 * FRACTIONAL))
        scores[count:] = np.where(fractions > FRACTIONAL, 1e100 * fractions, 1e-200 * open_integers)
        below = np.floor(np.where(fractions > FRACTIONAL, points[count:], at[count:]))
        at[count:] = below.clip(low[count:], high[count:] - 1) + 0.5
        # A box that is a point cannot be split, and its bound is all that is known of it.
        whole = scores.max(axis=0, initial=0) > 0
        self._closed = min(self._closed, bounds[stay][~whole].min(initial=np.inf))
        sides = np.arange(len(low))[:, None] == (scores.argmax(axis=0) if len(low) else 0)
        lower = np.vstack([low, np.where(sides, np.minimum(at, high), high), cuts[:, stay]])
        upper = np.vstack([np.where(sides, np.maximum(at, low), low), high, cuts[:, stay]])
        return np.tile(bounds[stay][whole], 2), np.hstack([lower[:, whole], upper[:, whole]])
