"""A polytope whose planes touch the hull of the training rows, and which stores none of them."""

from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, evenly_spaced, squared_norms
from .._util.threads import one_blas_thread
from .scaling import Scaling

# Each direction gives two planes. At most this many come from each of the three sources.
MAX_AXES, MAX_PAIRS, MAX_CUTS = 50, 60, 90
CUT_ROUNDS = 6
# Cuts are aimed with this many rows and inputs at most; their levels come from all rows.
MAX_AIMING_ROWS, MAX_CUT_INPUTS = 1500, 30
# A corner that is nearer to the hull than this many standard deviations is left.
LEAST_CUT = 0.02
PROJECTION_STEPS = 120


@dataclass(frozen=True, eq=False)
class Envelope:
    """low <= x <= high in the user's units, and lower <= directions @ scaling(x) <= upper."""

    low: Array
    high: Array
    scaling: Scaling
    directions: Array
    lower: Array
    upper: Array

    @classmethod
    def of(cls, inputs: Array) -> Envelope:
        """Planes along the inputs, the principal axes and correlated pairs; then corners cut."""
        with one_blas_thread():
            scaling = Scaling.standardizing(inputs, np.ones(len(inputs)))
            points, low, high = scaling.to_standard(inputs), inputs.min(axis=0), inputs.max(axis=0)
            varying = points[:, high > low]
            found = (
                _directions(varying) if varying.shape[1] > 1 else np.zeros((0, varying.shape[1]))
            )
            directions = np.zeros((len(found), len(low)))
            directions[:, high > low] = found
            return cls(low, high, scaling, directions, *_levels(points, directions)[:2])


def _levels(points: Array, directions: Array) -> tuple[Array, Array, Array]:
    """The least and greatest value along each direction, and the rows that have them."""
    touching = points[:0]
    for start in range(0, len(points), 4096):
        block = np.vstack([touching, points[start : start + 4096]])
        values = directions @ block.T
        touching = block[np.union1d(values.argmin(axis=1), values.argmax(axis=1))]
    return values.min(axis=1), values.max(axis=1), touching


def _directions(points: Array) -> Array:
    width, covariance = points.shape[1], np.cov(points.T)
    # The thinnest axes say the most: they hold the dependencies between the inputs.
    axes = np.linalg.eigh(covariance)[1].T[:MAX_AXES]
    first, second = np.triu_indices(width, 1)
    strongest = np.argsort(-np.abs(covariance[first, second]), kind="stable")[: MAX_PAIRS // 2]
    one, other = (np.eye(width)[side[strongest]] / np.sqrt(2) for side in (first, second))
    directions = np.vstack([axes, one + other, one - other])
    if width > MAX_CUT_INPUTS:
        return directions

    random, box = np.random.default_rng(0), np.eye(width)
    touching = _levels(points, np.vstack([box, directions]))[2]
    rows = np.vstack([touching, points[evenly_spaced(len(points), MAX_AIMING_ROWS)]])
    rows = rows - rows.mean(axis=0)
    # The rows' own span, so that an exact dependency does not stop the walk to a corner at once.
    _, singular, span = np.linalg.svd(rows, full_matrices=False)
    span = span[singular > 1e-6 * singular[0]]
    rows, count = rows @ span.T, MAX_CUTS // CUT_ROUNDS
    for _ in range(CUT_ROUNDS):
        normals = np.vstack([box, directions]) @ span.T
        normals = normals[squared_norms(normals) > 1e-6]
        lower, upper, _ = _levels(rows, normals)
        corners = _corners(np.vstack([normals / upper[:, None], normals / lower[:, None]]), random)
        directions = np.vstack([directions, _deepest_cuts(rows, corners, count) @ span])
    return directions


def _corners(planes: Array, random: np.random.Generator, count: int = 64) -> Array:
    """Corners of planes @ x <= 1: go in a random direction, sliding along the planes met."""
    headings = random.normal(size=(count, planes.shape[1]))
    corners, met = np.zeros(headings.shape), np.zeros((0, *headings.shape))
    for _ in range(planes.shape[1]):
        speeds = headings @ planes.T
        times = np.maximum(1 - corners @ planes.T, 0) / np.maximum(speeds, 1e-100)
        times[speeds < 1e-9] = np.inf
        corners += np.nan_to_num(times.min(axis=1, keepdims=True), posinf=0) * headings
        normals = planes[times.argmin(axis=1)]
        normals -= (met * (met * normals).sum(axis=2, keepdims=True)).sum(axis=0)
        normals /= np.sqrt(squared_norms(normals) + 1e-100)[:, None]
        headings -= normals * (normals * headings).sum(axis=1, keepdims=True)
        met = np.concatenate([met, normals[None]])
    return corners


def _deepest_cuts(rows: Array, corners: Array, count: int) -> Array:
    """Directions from the hull to the corners, by Frank and Wolfe's method; the best `count`."""
    nearest = np.zeros(corners.shape)
    cuts, depths = np.zeros(corners.shape), np.zeros(len(corners))
    for _ in range(PROJECTION_STEPS):
        away = corners - nearest
        farthest = rows[(away @ rows.T).argmax(axis=1)]
        unit = away / np.sqrt(squared_norms(away) + 1e-100)[:, None]
        depth = ((corners - farthest) * unit).sum(axis=1)
        cuts[depth > depths], depths = unit[depth > depths], np.maximum(depth, depths)
        step = farthest - nearest
        share = (away * step).sum(axis=1) / (squared_norms(step) + 1e-100)
        nearest += share.clip(0, 1)[:, None] * step
    levels = (cuts @ rows.T).max(axis=1)
    chosen: list[np.intp] = []
    while len(chosen) < count and depths[best := depths.argmax()] > LEAST_CUT:
        chosen.append(best)
        depths[corners @ cuts[best] > levels[best]] = 0
    return cuts[chosen]
