"""Directions of unit dual norm. A row of coefficients is a non-negative mix of its own few.

With the sum of the mix in place of the row's norm, every problem is a quadratic program. Its
optimum is the true one once each row has the direction in which its error points.
"""

import math
from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array, Indices, Mask
from .certificate import dual_point
from .form import Candidate, StandardForm
from .norms import conjugate_exponent, row_norms

# How far a fan of directions opens around a row's own: at least, at most, and for a new row.
NARROWEST, WIDEST, NEW = 1e-4, 0.5, 0.3
# For p = inf an error gets its axis once it reaches this share of the row's largest.
NEAR_LARGEST = 0.7


@dataclass(frozen=True, eq=False)
class Directions:
    rows: Indices  # the place among the centers of each direction's row
    units: Array

    @classmethod
    def axes(cls, cells: Mask) -> Directions:
        """Both ways along each of these (row, output) cells. For p = inf no others are needed."""
        rows, outputs = np.nonzero(cells)
        units = np.eye(cells.shape[1])[outputs]
        return cls(np.tile(rows, 2), np.vstack([units, -units]))

    @classmethod
    def towards(cls, form: StandardForm, coef: Array) -> Directions:
        """The axes, and the direction of each row of `coef` that is not zero."""
        axes, rows = cls.axes(np.ones(coef.shape, bool)), np.flatnonzero(coef.any(axis=1))
        units = _unit(coef[rows], conjugate_exponent(form.loss.p))
        return cls(np.append(axes.rows, rows), np.vstack([axes.units, units]))

    @classmethod
    def around(cls, form: StandardForm, start: Candidate | None) -> Directions:
        """Those that hold `start`, and let each row turn towards its error."""
        p, centers = form.loss.p, form.data.centers
        if start is None or not start.coef.any():
            pulls = (form.data.Y - form.data.Y.mean(axis=0))[centers]
            return cls.towards(form, 0 * pulls if p == math.inf else _steepest(pulls, p))
        G, pulls = start.coef[centers], form.errors(form.gram.times(start.coef), start.bias)
        pulls = pulls[: form.n_samples]
        if not form.balanced:
            pulls = form.gram.rows(centers) @ (dual_point(form, start, pulls) - 2 * start.coef)
        if p == math.inf:
            sizes = np.abs(pulls)
            level = np.maximum((sizes * (G != 0)).max(axis=1, keepdims=True), form.loss.epsilon)
            cells = (G != 0) | (sizes >= NEAR_LARGEST * level)
            return cls.axes(cells | ~cells.any(axis=0))
        q, used = conjugate_exponent(p), G.any(axis=1, keepdims=True)
        wanted = _steepest(pulls, p)
        own = np.where(used, _unit(G, q), wanted)
        turn = wanted - own
        width = np.where(used, row_norms(turn, 2).clip(NARROWEST, WIDEST), NEW)
        # Towards the error, but with the row's own direction still inside: that pins the bias.
        middle = own + turn * np.minimum(0.5, 0.9 * width / (row_norms(turn, 1) + 1e-300))
        steps = np.vstack([np.eye(form.n_outputs), -np.eye(form.n_outputs)])
        fan = np.vstack([own, wanted, *(middle + width * step for step in steps)])
        rows, kept = np.tile(np.arange(len(G)), 2 + len(steps)), fan.any(axis=1)
        return cls(rows[kept], _unit(fan[kept], q))


def _unit(vectors: Array, q: float) -> Array:
    return vectors / (row_norms(vectors, q) + 1e-300)


def _steepest(errors: Array, p: float) -> Array:
    """For each error e, the u of unit dual norm with u . e = |e|_p."""
    return np.sign(errors) * np.abs(_unit(errors, p)) ** (p - 1)
