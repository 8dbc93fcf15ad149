"""Boxes with one plane for each output, each proven to stay within an error of a predictor."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Indices, Mask
from ..errors import TooLargeError
from .bounds import Bounder, halves, in_batches
from .function import Predictor
from .mixes import boxes_by_mix, count_mixes, levels_within
from .region import Region

MAX_PIECES, MAX_FREE_INPUTS = 5000, 6
# A plane is fitted to samples, and goes to its proof if they are within this share of the error.
SAMPLED_SHARE = 0.95
SAMPLES_PER_SIDE = {0: 1, 1: 17, 2: 7, 3: 5}
LEAST_BEND = 0.5  # of a side that may be split, beside that of the most bent one
PROOF_DEPTH, PROOF_BOXES = 30, 3000


@dataclass(frozen=True, eq=False)
class Pieces:
    """In standard units: output = level + slopes . t, where x = middle + radius * t.

    Pieces are the last axis. `slopes` are by output and free input.
    """

    middle: Array
    radius: Array
    levels: Array
    slopes: Array

    def __len__(self) -> int:
        return self.middle.shape[1]

    def __getitem__(self, chosen: Mask | Indices) -> Pieces:
        return Pieces(*(part[..., chosen] for part in vars(self).values()))


class PieceMaker:
    """`errors` are in standard units. An input whose range is a point is fixed.

    Each mix of levels has pieces of its own.
    """

    def __init__(
        self, predictor: Predictor, region: Region, outputs: list[int], errors: Array
    ) -> None:
        self._kernel, self._centers, self._region = predictor.kernel, predictor.centers, region
        # In units of the errors, so that each function is allowed 1.
        self._coef, self._errors = predictor.coef[:, outputs] / errors, errors
        self._bounder = Bounder.of(self._kernel, self._centers, self._coef)
        levels = levels_within(predictor, region.box)
        if (mixes := count_mixes(levels)) > MAX_PIECES:
            raise TooLargeError(
                f"a piecewise block takes {MAX_PIECES:,} mixes of levels, not {mixes:,}; "
                "give some inputs as one level"
            )
        self._first = boxes_by_mix(region.box, levels)
        self._bias, self.free = predictor.bias[outputs], np.flatnonzero(self._first[1][:, 0])
        if len(self.free) > MAX_FREE_INPUTS and not predictor.kernel.linear:
            raise TooLargeError(
                f"a piecewise block takes {MAX_FREE_INPUTS} variable inputs, not {len(self.free)}; "
                "give the others as numbers, or embed it exactly and call optimize"
            )
        width = len(self.free)
        side = -np.cos(np.linspace(0, math.pi, SAMPLES_PER_SIDE.get(width, 3))).round(12)
        if predictor.kernel.linear:
            grid = list(map(tuple, np.vstack([np.zeros(width), np.eye(width), -np.eye(width)])))
        else:
            grid = list(itertools.product(side, repeat=width))
        self._grid = np.array(grid).reshape(len(grid), width)
        # By side, the sample that each one becomes when it is moved to the middle of that side.
        places = {point: k for k, point in enumerate(grid)}
        self._centred = [[places[(*t[:k], 0, *t[k + 1 :])] for t in grid] for k in range(width)]

    def make(self) -> Pieces:
        meets = self._region.meets(*self._first)
        middle, radius = (part[:, meets | ~meets.any()] for part in self._first)
        done: list[Pieces] = []
        while middle.size:
            pieces, misses = self._fitted(middle, radius)
            good = misses <= SAMPLED_SHARE
            good[good] = self._proven(pieces[good])
            done.append(pieces[good])
            count, misses = sum(map(len, done)), np.maximum(misses[~good], 1)
            if count + 2 * len(misses) > MAX_PIECES or (len(misses) and not len(self.free)):
                raise TooManyPiecesError(self._factor_that_fits(count, misses))
            middle, radius = self._split(middle[:, ~good], radius[:, ~good], misses)
            meets = self._region.meets(middle, radius)
            middle, radius = middle[:, meets], radius[:, meets]
        middle, radius, levels, slopes = (
            np.concatenate(part, axis=-1) for part in zip(*(vars(p).values() for p in done))
        )
        errors = self._errors[:, None]
        return Pieces(
            middle, radius, levels * errors + self._bias[:, None], slopes * errors[:, None]
        )

    def _factor_that_fits(self, count: int, misses: Array) -> float:
        """A plane's error falls with the square of its size."""
        power = max(len(self.free), 1) / 2
        return float(
            min(
                misses.max() / SAMPLED_SHARE * 1.1,
                max((3 * (count + (misses**power).sum()) / MAX_PIECES) ** (1 / power), 1.5),
            )
        )

    def _fitted(self, middle: Array, radius: Array) -> tuple[Pieces, Array]:
        """Planes, each moved to the middle of its misses; and the largest miss."""
        slopes, misses = self._least_squares(middle, radius)
        least, most = misses.min(axis=1).T, misses.max(axis=1).T
        return Pieces(middle, radius, (least + most) / 2, slopes), ((most - least) / 2).max(axis=0)

    def _least_squares(self, middle: Array, radius: Array) -> tuple[Array, Array]:
        """The slopes, and what they leave by box, sample and output."""
        points = np.repeat(middle.T[:, None], len(self._grid), axis=1)
        points[..., self.free] += radius[self.free].T[:, None] * self._grid
        values = self._kernel.expand(points.reshape(-1, len(middle)), self._centers, self._coef)
        values = values.reshape(*points.shape[:2], self._coef.shape[1])
        slopes = np.einsum("gk,bgf->fkb", self._grid / (self._grid**2).sum(axis=0), values)
        return slopes, values - np.einsum("gk,fkb->bgf", self._grid, slopes)

    def _is_bent(self, middle: Array, radius: Array) -> Mask:
        """By free input and box. Splitting a straight side can look best, and never ends."""
        misses = self._least_squares(middle, radius)[1]
        bends = 0.1 + np.array(
            [np.abs(misses - misses[:, own]).max(axis=(1, 2)) for own in self._centred]
        )
        return bends >= LEAST_BEND * bends.max(axis=0)

    def _split(self, middle: Array, radius: Array, misses: Array) -> tuple[Array, Array]:
        """Across the side that helps most. A box that needs three pieces in a row loses a third."""
        parts = np.ceil(np.sqrt(misses / SAMPLED_SHARE)).clip(2)
        options, costs = [], []
        for side, share in itertools.product(
            self.free, (np.full(len(parts), 0.5), (parts // 2) / parts, 1 - (parts // 2) / parts)
        ):
            own = np.tile(radius, 2), np.tile(middle, 2)
            own[0][side] *= np.append(share, 1 - share)
            own[1][side] += np.append(share - 1, share) * np.tile(radius[side], 2)
            needed = (self._fitted(own[1], own[0])[1] / SAMPLED_SHARE) ** (len(self.free) / 2)
            needed = np.where(needed > 1, needed + 0.7, 1) * self._region.meets(own[1], own[0])
            # Where the samples see nothing, the longest side is split.
            costs.append(
                needed.reshape(2, -1).sum(axis=0)
                * (1 - 1e-3 * radius[side] / np.ptp(self._region.box, axis=0)[side])
            )
            options.append((own[1], own[0]))
        if not options:
            return middle, radius
        bent = np.repeat(self._is_bent(middle, radius), len(costs) // len(self.free), axis=0)
        chosen, boxes = (
            np.tile(np.where(bent, costs, np.inf).argmin(axis=0), 2),
            np.arange(2 * len(parts)),
        )
        middles, radii = np.array(options).swapaxes(0, 1)
        return middles[chosen, :, boxes].T, radii[chosen, :, boxes].T

    def _proven(self, pieces: Pieces) -> Mask:
        """Whether each stays within its error, by bounds over ever smaller parts of it."""
        owners, middle, radius = np.arange(len(pieces)), pieces.middle, pieces.radius
        proven, free = np.ones(len(pieces), bool), self.free

        def bounded(part: slice) -> tuple[Array, ...]:
            (own,), piece = (
                self._bounder.polynomials(middle[:, part], radius[:, part], [()]),
                pieces[owners[part]],
            )
            per_unit = piece.slopes / piece.radius[free]
            own.coef[0] -= piece.levels + (per_unit * (middle[:, part] - piece.middle)[free]).sum(
                axis=1
            )
            own.coef[1 + free] -= (per_unit * radius[free, part]).swapaxes(0, 1)
            scores = self._bounder.split_scores(own, radius[:, part]).sum(axis=1)
            return (
                np.abs(own.range()).max(axis=(0, 1)),
                np.abs(own.coef[0]).max(axis=0),
                scores * (radius[:, part] > 0),
            )

        for _ in range(PROOF_DEPTH):
            if not len(owners):
                break
            worst, at_middle, scores = in_batches(bounded, len(owners))
            proven[owners[at_middle > 1]] = False
            proven &= np.bincount(owners, minlength=len(pieces)) <= PROOF_BOXES
            left = ~(worst <= 1 - 1e-9) & proven[owners]
            middle, radius = halves(
                middle[:, left], radius[:, left], scores[:, left].argmax(axis=0)
            )
            owners = np.tile(owners[left], 2)
        proven[owners] = False
        return proven


class TooManyPiecesError(Exception):
    """Its argument is the factor by which the errors would have to grow."""
