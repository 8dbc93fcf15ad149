"""Prove that a requirement's slack is nowhere negative, by splitting boxes until each shows it."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from ..._util.arrays import Array, Indices
from ..._util.clock import Clock
from ..._util.threads import in_threads, worker_count
from ...errors import InputError, TooLargeError
from ...kernels.taylor import UNIT_ROUND_OFF, Derivative, Polynomials
from ..bounds import BATCH, Bounder, halves
from ..mixes import count_mixes
from .search import Slack

# The first boxes aim at half the least slack seen, and not at zero, so that the bound says more.
SHARPENING_BOXES = 1000
MAX_OPEN_BOXES, MAX_DEPTH = 1_000_000, 60
MAX_WITNESSES = 30
# With this many boxes open, so many probes forecast the rest. They may be off by this factor.
FORECAST_AT, PROBES, FORECAST_ERROR = 4000, 256, 1.5


@dataclass(frozen=True, eq=False)
class Proof:
    """No slack is below `bound`. `witnesses` are points whose slack may be below the threshold."""

    bound: float
    witnesses: Array
    work: float


class Prover:
    """Bounds on one slack over boxes, which are columns. Work is in seconds of a usual core."""

    def __init__(self, slack: Slack) -> None:
        function, self._one, self._shape = slack.predictor, slack.requirement, slack.shape
        # The bound on round-off grows with the distance to the farthest center.
        near = function.kernel.reaching(function.centers, self._shape.box)
        coef = self._one.sign * function.coef[near][:, [self._one.output]]
        self._bounder = Bounder.of(function.kernel, function.centers[near], coef)
        self._derivatives: list[Derivative] = list(
            combinations_with_replacement(self._one.inputs, self._one.order)
        )
        ends = [0.0] if self._one.order else [function.bias[self._one.output], -self._one.level]
        self._offset = self._one.sign * sum(ends)
        # Of that sum, and of the way from standard units to the user's. A constant has none.
        far = abs(function.output_scaling.offset / function.output_scaling.scale)[self._one.output]
        exact = self._one.order or (not far and not coef.any())
        self._round_off = 0 if exact else 4 * UNIT_ROUND_OFF * (np.abs(ends).sum() + far)
        width, centers = len(self._shape.lengths), len(coef)
        order = self._bounder.expansion.order_for(self._one.order) + self._one.order
        per_term = centers / 20 + 30 * len(self._derivatives)
        self.box_work = 1e-9 * (9 * centers + per_term * math.comb(width + order, order))

    @classmethod
    def of(cls, slack: Slack) -> Prover | None:
        """None if the function has no bounds: for its kernel, or for its many inputs."""
        try:
            return cls(slack)
        except InputError, TooLargeError:
            return None

    def _bounded(self, middle: Array, radius: Array) -> tuple[Array, Array, Array, Indices]:
        """Each box's bound, the slack at its middle, that one's error, and the side to split."""
        entries = self._bounder.polynomials(middle, radius, self._derivatives)
        terms = entries[0].terms
        per_length = np.array([self._shape.lengths[list(by)].prod() for by in self._derivatives])
        coef = np.hstack([entry.coef for entry in entries]) * per_length[:, None]
        error = np.vstack([entry.error for entry in entries]) * per_length[:, None]
        if len(entries) > 1:
            bound, whole = _least_eigenvalue(Polynomials(terms, coef, error), len(self._one.inputs))
        else:
            whole = Polynomials(terms, coef, error)
            bound = whole.least()[0]
        if not self._one.order:
            bound = np.maximum(bound, -self._bounder.expansion.size[0])
        scores = self._bounder.split_scores(whole, radius).sum(axis=1)
        sides = np.where(radius > 0, scores, -1).argmax(axis=0)
        values, noise = whole.coef[0, 0] + self._offset, whole.error[0] + self._round_off
        return bound + self._offset - self._round_off, values, noise, sides

    def at_points(self, points: Array) -> tuple[Array, Array]:
        """The slacks, and how far round-off may have moved them."""
        return self._bounded(points.T, np.zeros(points.T.shape))[1:3]

    def _all_bounded(self, middle: Array, radius: Array, clock: Clock) -> list[Array] | None:
        """None if time runs out."""
        count, parts = middle.shape[1], []
        batches = [np.s_[:, first : first + BATCH] for first in range(0, count, BATCH)]
        for part in in_threads(lambda batch: self._bounded(middle[batch], radius[batch]), batches):
            parts.append(part)
            clock.report(f"proving {self._one.constraint}, {count:,} boxes open")
            if clock.expired and len(parts) < len(batches):
                return None
        return list(map(np.concatenate, zip(*parts)))

    def _can_end(self, middle: Array, radius: Array, boxes: float, clock: Clock) -> bool:
        """Whether these open boxes need at most about so many more, by Knuth's random probes."""
        random, started = np.random.default_rng(0), clock.elapsed
        weight, needed, probed = 1.0, 0.0, 0
        while (count := middle.shape[1]) and needed <= FORECAST_ERROR * boxes:
            chosen = random.permutation(count)[:PROBES]
            needed, weight = needed + weight * count, weight * count / len(chosen)
            middle, radius, probed = middle[:, chosen], radius[:, chosen], probed + len(chosen)
            bounds, _, _, sides = self._bounded(middle, radius)
            is_open = ~(bounds >= 0)
            middle, radius = halves(middle[:, is_open], radius[:, is_open], sides[is_open])
            if probed > MAX_DEPTH * PROBES or clock.expired:
                break
        seconds = needed * (clock.elapsed - started) / probed / worker_count()
        return needed <= FORECAST_ERROR * boxes and seconds <= FORECAST_ERROR * clock.remaining

    def prove(self, least_seen: float, threshold: float, work: float, clock: Clock) -> Proof:
        """Breadth first, until all boxes are closed, a slack is too low, or it cannot end."""
        if count_mixes(self._shape.levels) > MAX_OPEN_BOXES / 10:
            return Proof(-math.inf, np.zeros((0, len(self._shape.lengths))), 0)
        middle, radius = self._shape.boxes()
        inherited: Array = np.full(middle.shape[1], -math.inf)
        witnesses: Array = middle.T[:0]
        closed, boxes, affordable, is_forecast = math.inf, 0, work / self.box_work, False
        aim = least_seen - abs(least_seen) / 2
        for _ in range(MAX_DEPTH * len(middle)):
            count = middle.shape[1]
            if count > min(affordable - boxes, MAX_OPEN_BOXES):
                break
            if count > FORECAST_AT and not is_forecast:
                is_forecast = True
                if not self._can_end(middle, radius, affordable - boxes, clock):
                    break
            if (bounded := self._all_bounded(middle, radius, clock)) is None:
                break
            bounds, values, _, sides = bounded
            bounds, boxes = np.fmax(bounds, inherited), boxes + count
            is_open = ~(bounds >= (aim if boxes < SHARPENING_BOXES or aim < 0 else 0))
            closed = min(closed, bounds[~is_open].min(initial=math.inf))
            inherited = np.tile(bounds[is_open], 2)
            worst = np.argsort(values)[:MAX_WITNESSES]
            witnesses = middle.T[worst[values[worst] < threshold]]
            if len(witnesses) or not is_open.any():
                break
            middle, radius = halves(middle[:, is_open], radius[:, is_open], sides[is_open])
        return Proof(min(closed, inherited.min(initial=math.inf)), witnesses, boxes * self.box_work)


def _least_eigenvalue(triangle: Polynomials, size: int) -> tuple[Array, Polynomials]:
    """A bound on it, from a symmetric matrix's upper triangle; and the entries that it rests on.

    On the eigenvectors at its middle a box's matrix is nearly diagonal. Its least eigenvalue is at
    least that of the matrix with the least diagonal entries, and minus the largest others.
    """
    rows, columns = np.triu_indices(size)
    places = np.zeros((size, size), np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    matrix, errors = triangle.coef[:, places], triangle.error[places]
    axes = np.linalg.eigh(np.nan_to_num(matrix[0]).transpose(2, 0, 1))[1].transpose(1, 2, 0)
    turned = np.einsum("tikb,kjb->tijb", np.einsum("tlkb,lib->tikb", matrix, axes), axes)
    error = errors.sum(axis=1).max(axis=0) + 1e-14 * np.abs(matrix).sum(axis=(0, 1, 2))
    least, most = Polynomials(triangle.terms, turned, np.zeros(1)).range()
    comparison = np.where(np.eye(size, dtype=bool)[:, :, None], least, np.minimum(least, -most))
    bound = np.linalg.eigvalsh(np.nan_to_num(comparison).transpose(2, 0, 1))[:, 0] - error
    return bound, Polynomials(triangle.terms, turned[:, 0], np.tile(error, (size, 1)))
