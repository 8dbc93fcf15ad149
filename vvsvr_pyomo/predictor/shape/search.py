"""Look for the points at which a requirement has the least slack. It takes any kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..._util.arrays import Array, Indices, evenly_spaced
from .requirements import Requirement, Shape

if TYPE_CHECKING:
    from ..function import Predictor

# By order of the derivative: the weights of the values at x - h, x and x + h, for h = 1.
STENCILS = np.array([[0, 1, 0], [-0.5, 0, 0.5], [1, -2, 1]])
# Derivatives of the gradient are differences over this share of the box's reach.
DIFFERENCE = 1e-3
# In reaches: how far apart the starts of a descent are, and its first, longest and last step.
APART, FIRST_STEP, LONGEST_STEP, LAST_STEP = 0.4, 0.1, 1.0, 2e-3
POOL_PER_START = 12
SAME_POINT = 0.03


@dataclass(frozen=True, eq=False)
class Slack:
    """A requirement's slack for a predictor, as a function of points in standard units."""

    predictor: Predictor
    shape: Shape
    requirement: Requirement

    def _slopes(self, points: Array) -> Array:
        function, one = self.predictor, self.requirement
        if not len(function.centers):
            return np.zeros(points.shape)
        coef = one.sign * function.coef[:, [one.output]]
        return function.kernel.gradient(points, function.centers, coef)[:, 0]

    def _values(self, points: Array) -> Array:
        function, one = self.predictor, self.requirement
        values = function.kernel.expand(points, function.centers, function.coef[:, [one.output]])
        return one.sign * (values[:, 0] + function.bias[one.output] - one.level)

    @property
    def _step(self) -> float:
        """In lengths."""
        return DIFFERENCE * max(self.shape.share_of_length(self.requirement), 0.1)

    def _beside(self, points: Array, directions: Array) -> list[Array]:
        moves = self._step * directions
        return np.split(self._slopes(np.vstack([points + moves, points - moves])), 2)

    def least(self, points: Array) -> tuple[Array, Array]:
        """The slack, and the direction of one length along which it is least."""
        order, inputs = self.requirement.order, list(self.requirement.inputs)
        if not order:
            return self._values(points), np.zeros(points.shape)
        axes = np.diag(self.shape.lengths)[inputs]
        if order == 1:
            return self._slopes(points) @ axes[0], np.tile(axes[0], (len(points), 1))
        columns = [np.subtract(*self._beside(points, axis)) @ axes.T for axis in axes]
        hessians = np.stack(columns, axis=1) / (2 * self._step)
        values, vectors = np.linalg.eigh(hessians)
        return values[:, 0], vectors[:, :, 0] @ axes

    def along(self, points: Array, directions: Array) -> tuple[Array, Array]:
        """The slack along these directions, and its gradient."""
        if not self.requirement.order:
            return self._values(points), self._slopes(points)
        up, down = self._beside(points, directions)
        mean, change = (up + down) / 2, (up - down) / (2 * self._step)
        if self.requirement.order == 1:
            return (mean * directions).sum(axis=1), change
        return (change * directions).sum(axis=1), 2 * (mean - self._slopes(points)) / self._step**2

    def differences(self, points: Array, directions: Array, steps: Array) -> Array:
        """The slack by the `STENCILS`."""
        order, moves = self.requirement.order, steps[:, None] * directions
        values = [self._values(points + side * moves) for side in (-1, 0, 1)]
        return STENCILS[order] @ values / steps**order

    def with_gradient(self, points: Array, directions: Array) -> tuple[Array, Array]:
        """`directions` are those of nearby points, and serve where there is no other."""
        joint = len(self.requirement.inputs) > 1
        return self.along(points, self.least(points)[1] if joint else directions)


@dataclass(frozen=True, eq=False)
class Minima:
    """Local minima of a slack, and other low points away from them; the least first."""

    points: Array
    directions: Array
    slacks: Array


def local_minima(
    slack: Slack,
    random: np.random.Generator,
    samples: int,
    starts: int,
    steps: int,
    hints: Array | None = None,
) -> Minima:
    """Descend from the `hints`, and from the worst of `samples` points that lie well apart."""
    shape = slack.shape
    points = _sample(slack, random, samples)
    slacks = slack.least(points)[0]
    worst = points[np.argsort(slacks)[: POOL_PER_START * starts]]
    first = worst[_apart(worst, shape.reach, APART, starts)]
    points = _descended(slack, first if hints is None else np.vstack([first, hints]), steps)
    # Where a violation is wide, one point at its bottom would only move it aside.
    spread = np.vstack([points, first])
    wide = _apart(spread, shape.reach, APART)
    points = np.vstack([points, spread[wide[wide >= len(points)]]])
    slacks, directions = slack.least(points)
    # Equal slacks are one inequality many times over, as a linear kernel's slope is.
    order = np.unique(slacks, return_index=True)[1]
    kept = order[_apart(points[order], shape.reach, SAME_POINT)]
    return Minima(points[kept], directions[kept], slacks[kept])


def _sample(slack: Slack, random: np.random.Generator, count: int) -> Array:
    """Inside the box, on its faces and corners, and near the centers for a narrow kernel."""
    (low, high), centers = slack.shape.box, slack.predictor.centers
    shares = random.uniform(-1, 1, (count, len(low))) * random.choice([1, 1.5, 5], (count, 1))
    near = centers[random.permutation(len(centers))][evenly_spaced(len(centers), count // 4)]
    near = near + random.normal(0, 0.7, near.shape) * slack.shape.reach
    points = np.vstack([(low + high) / 2 + shares * (high - low) / 2, near]).clip(low, high)
    return slack.shape.at_random_levels(points, random)


def _apart(points: Array, reach: Array, distance: float, most: float = np.inf) -> Indices:
    """The places of the points that have no earlier, kept point within `distance` reaches."""
    columns = np.ascontiguousarray((points / np.where(reach > 0, reach, 1)).T)
    is_left, kept = np.ones(len(points), bool), list[np.intp]()
    while len(kept) < most and is_left[first := is_left.argmax()]:
        kept.append(first)
        moves = columns[:, first:] - columns[:, first, None]
        is_left[first:] &= np.einsum("ij,ij->j", moves, moves) > distance**2
    return np.array(kept, np.intp)


def _descended(slack: Slack, points: Array, steps: int) -> Array:
    """Projected gradient steps with Barzilai and Borwein's lengths, for all points at once."""
    (low, high), reach = slack.shape.box, slack.shape.reach
    points, directions = points.copy(), slack.least(points[:1])[1]
    values, slopes = slack.with_gradient(points, directions)
    rates = np.full(len(points), np.inf)
    for count in range(steps):
        blocked = ((points <= low) & (slopes > 0)) | ((points >= high) & (slopes < 0))
        pull = slopes * reach * ~blocked
        sizes = np.linalg.norm(pull, axis=1) + 1e-200
        rates = np.minimum(rates, (LONGEST_STEP if count else FIRST_STEP) / sizes)
        going = np.flatnonzero((rates * sizes > LAST_STEP) & (sizes > 1e-200))
        if not len(going):
            break
        tried = (points[going] - rates[going, None] * pull[going] * reach).clip(low, high)
        new_values, new_slopes = slack.with_gradient(tried, directions)
        moves, better = tried - points[going], new_values < values[going]
        bend = (moves * (new_slopes - slopes[going])).sum(axis=1)
        length = ((moves / np.where(reach > 0, reach, 1)) ** 2).sum(axis=1)
        wanted = np.where(bend > 0, length / np.where(bend > 0, bend, 1), 3 * rates[going])
        rates[going] = np.where(better, wanted, np.minimum(wanted, rates[going] / 3))
        won = going[better]
        points[won], values[won], slopes[won] = (
            tried[better],
            new_values[better],
            new_slopes[better],
        )
    return points
