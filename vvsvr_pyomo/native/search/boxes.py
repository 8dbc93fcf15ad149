"""A batch of boxes: what the linear rows leave of them, and the functions on them."""

import numpy as np

from ..._util.arrays import Array, Mask
from ...kernels.taylor import TaylorModel
from .reduced import Function, LinearProgram

FRACTIONAL = 1e-6


class Boxes:
    """A batch, with the functions' polynomials on it. Boxes are columns."""

    def __init__(
        self, program: LinearProgram, functions: list[Function], low: Array, high: Array
    ) -> None:
        self.low, self.high, self.middle, self.radius = (
            low,
            high,
            (low + high) / 2,
            (high - low) / 2,
        )
        self._program, self._functions = program, functions
        self.models: list[TaylorModel] = [
            f.expansion.models(self.middle[f.inputs], self.radius[f.inputs], [()])[0]
            for f in functions
        ]
        # Each output is within `errors` of levels + slopes . (inputs - middle).
        self.values, self.levels, self.errors = np.zeros((3, program.n_outputs, low.shape[1]))
        self.slopes = np.zeros((program.n_outputs, program.n_inputs, low.shape[1]))
        self.curvatures = np.zeros(self.slopes.shape)
        for function, model in zip(functions, self.models):
            own, each = function.outputs - program.n_branched, model.each()
            levels, slopes, errors = each.affine()
            radius, size = self.radius[function.inputs], function.expansion.size[:, None]
            useful = errors < size
            self.values[own], self.levels[own], self.errors[own] = (
                each.coef[0],
                levels * useful,
                np.fmin(errors, size),
            )
            cells = np.ix_(own, function.inputs)
            self.slopes[cells] = (slopes * useful / (radius[:, None] + 1e-300)).swapaxes(0, 1)
            self.curvatures[cells] = (
                each.curvature() + _by_share(each.error, radius[:, None])
            ).swapaxes(0, 1)

    def bound(self, cut: Array) -> tuple[Array, Array, Array]:
        """The cut's lower bound, its slopes across the boxes, and its affine part's bound."""
        count = self._program.n_branched
        slopes = cut[:count] * self.radius
        bound = plain = (
            cut[-1]
            + (cut[:count] * self.middle).sum(axis=0)
            - np.abs(slopes[self._program.n_inputs :]).sum(axis=0)
        )
        for function, model in zip(self._functions, self.models):
            own = model.weighted(np.broadcast_to(cut[function.outputs], model.round_off.shape))
            own.coef[1 : 1 + len(function.inputs)] += slopes[function.inputs]
            level, slopes[function.inputs], error = own.affine()
            bound, plain = (
                bound + own.least(),
                plain + level - error - np.abs(slopes[function.inputs]).sum(axis=0),
            )
        return bound, slopes, plain


def _by_share(error: Array, radius: Array) -> Array:
    return 4 * error * radius**2 / ((radius**2).sum(axis=0) + 1e-300)


def propagated(
    program: LinearProgram, plain: Mask, low: Array, high: Array
) -> tuple[Array, Array, Mask]:
    """Boxes shrunk by what each of the `plain` rows allows, and which of them are not empty."""
    rows, ends = program.rows[plain, : len(low)], program.row_bounds[:, plain, None]
    integers = slice(program.n_inputs, None)
    for _ in range(1 + 2 * bool(program.n_integers)):
        low, high = low.copy(), high.copy()
        low[integers], high[integers] = (
            np.ceil(low[integers] - FRACTIONAL),
            np.floor(high[integers] + FRACTIONAL),
        )
        levels, reach = rows @ (low + high) / 2, np.abs(rows) @ (high - low) / 2
        # How far each row may rise from its least value, and fall from its greatest.
        rise, fall = ends[1] - levels + reach + 1e-9, levels + reach - ends[0] + 1e-9
        tight = (np.minimum(rise, fall) < 2 * reach).any(axis=1)
        meets = (np.minimum(rise, fall) >= 0).all(axis=0) & (low <= high + 1e-9).all(axis=0)
        for k, column in enumerate(rows[tight].T):
            used = np.flatnonzero(tight)[np.abs(column) > 1e-9]
            size, up = np.abs(rows[used, k, None]), rows[used, k, None] > 0
            above = (np.where(up, rise[used], fall[used]) / size).min(axis=0, initial=np.inf)
            below = (np.where(up, fall[used], rise[used]) / size).min(axis=0, initial=np.inf)
            low[k], high[k] = (
                np.maximum(low[k], high[k] - below),
                np.minimum(high[k], low[k] + above),
            )
    low[integers], high[integers] = (
        np.ceil(low[integers] - FRACTIONAL),
        np.floor(high[integers] + FRACTIONAL),
    )
    return low, np.maximum(low, high), meets & (low <= high + 1e-9).all(axis=0)
