"""Proven bounds on a predictor over boxes of its standard inputs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arrays import Array, Interval, Mask
from .._util.threads import one_blas_thread
from ..kernels import Kernel
from ..kernels.taylor import Derivative, Expansion, Polynomials
from .region import Region, as_column_box

BATCH = 512
# An output's range is refined until it overshoots the values seen by this share, or the work is
# spent. That is counted in boxes times the centers and terms of each.
OVERSHOOT, RANGE_WORK, FEWEST_BOXES = 0.1, 2e7, 64


@dataclass(frozen=True, eq=False)
class Bounder:
    """Of the functions sum_i coef_ij k(center_i, x), without any bias. Boxes are columns."""

    expansion: Expansion
    origin: Array
    stretch: Array
    work: float  # for one box

    @classmethod
    def of(cls, kernel: Kernel, centers: Array, coef: Array) -> Bounder:
        expansion, origin, stretch = kernel.expansion(centers, coef)
        terms = math.comb(centers.shape[1] + expansion.order_for(0), centers.shape[1])
        return cls(
            expansion, origin[:, None], stretch[:, None], len(centers) + 10 * terms * coef.shape[1]
        )

    def polynomials(
        self, middle: Array, radius: Array, derivatives: list[Derivative]
    ) -> list[Polynomials]:
        """For each derivative by x, the polynomials of all functions."""
        # A little wider, for the round-off in the boxes' own ends.
        radius = (radius + 4e-16 * (np.abs(middle) + radius)) * self.stretch
        models = self.expansion.models((middle - self.origin) * self.stretch, radius, derivatives)
        chains = [self.stretch[list(factors)].prod() for factors in derivatives]
        own = [model.each() for model in models]
        return [
            Polynomials(one.terms, chain * one.coef, chain * one.error)
            for one, chain in zip(own, chains)
        ]

    def split_scores(self, polynomials: Polynomials, radius: Array) -> Array:
        """By input, function and box: how much of the uncertainty a split there would remove."""
        shares = (radius * self.stretch) ** 2 + 1e-300
        by_error = (
            (polynomials.terms.order + 1)
            * polynomials.error
            * (shares / shares.sum(axis=0))[:, None]
        )
        return polynomials.curvature() + by_error


def halves(middle: Array, radius: Array, sides: Any) -> tuple[Array, Array]:
    """Each box split across its own side."""
    step = np.zeros(radius.shape)
    step[sides, np.arange(radius.shape[1])] = radius[sides, np.arange(radius.shape[1])] / 2
    return np.hstack([middle - step, middle + step]), np.tile(radius - step, 2)


def in_batches(work: Callable[[slice], tuple[Array, ...]], count: int) -> list[Array]:
    """The results of `work` for all boxes, a few hundred at a time."""
    parts = [work(slice(start, start + BATCH)) for start in range(0, max(count, 1), BATCH)]
    return [np.concatenate(part, axis=-1) for part in zip(*parts)]


def output_ranges(bounder: Bounder, region: Region) -> Interval:
    """Each function's least and greatest value. The boxes that overshoot most are split."""
    middle, radius = as_column_box(region.box)
    size, budget = bounder.expansion.size[:, None], max(RANGE_WORK / bounder.work, FEWEST_BOXES)

    def bounded(part: slice) -> tuple[Array, ...]:
        (own,) = bounder.polynomials(middle[:, part], radius[:, part], [()])
        least, most = own.range()
        scores = bounder.split_scores(own, radius[:, part])
        scores += np.abs(own.coef[1 : 1 + len(middle)]) / 4
        ends = np.array([np.maximum(least, -size), np.maximum(-most, -size)])
        return middle[:, part], radius[:, part], ends, scores / (most - least + 1e-300), own.coef[0]

    # `ends` and `seen` hold the least value, and minus the greatest.
    kept: list[Array] = []
    seen = np.full((2, len(size), 1), np.inf)
    with one_blas_thread():
        while True:
            *new, values = in_batches(bounded, middle.shape[1])
            inside = values[:, region.meets(middle, 0 * radius)]
            seen = np.minimum(
                seen, np.array([inside, -inside]).min(axis=2, keepdims=True, initial=np.inf)
            )
            kept = [np.concatenate(pair, axis=-1) for pair in zip(kept, new)] or new
            budget -= middle.shape[1]
            known = np.where(np.isfinite(seen), seen, 0)
            overshoot = ((known - kept[2]) / (1e-300 - known.sum(axis=0))).max(axis=0)
            worst = overshoot.max(axis=0)
            split: Mask = worst > max(OVERSHOOT, 0.5 * float(worst.max(initial=0)))
            if budget <= 0 or not split.any():
                ends = kept[2].min(axis=2, initial=np.inf)
                return ends[0], -ends[1]
            sides = kept[3][:, overshoot.argmax(axis=0), np.arange(len(worst))].argmax(axis=0)
            middle, radius = halves(kept[0][:, split], kept[1][:, split], sides[split])
            meets = region.meets(middle, radius)
            middle, radius, kept = (
                middle[:, meets],
                radius[:, meets],
                [part[..., ~split] for part in kept],
            )
