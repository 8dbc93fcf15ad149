"""The coordinates in which boxes are drawn: they decide how well boxes fit the feasible set."""

from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...errors import UnsupportedModelError
from .reduced import TOUCHING, Function, LinearProgram, tidied
from .relaxation import Relaxation

# An extent below this share of the input's own range is a fixed value.
FIXED = 1e-8
# Extents below this many kernel widths count alike when frames are compared.
THIN = 0.05


def framed(
    program: LinearProgram, functions: list[Function], shapes: list[Array | None]
) -> tuple[LinearProgram, list[Function]] | None:
    """With tight bounds, without fixed inputs, and along principal axes where those fit better.

    `shapes` are the covariances of each function's training inputs. None if the rows clash.
    """
    relaxation, size = Relaxation(program, functions), len(program.cost)
    identity = np.eye(size)
    bounds = program.bounds.copy()
    for k in range(program.n_branched):
        low, high = relaxation.extent(identity[k])
        bounds[:, k] = max(low, bounds[0, k]), min(high, bounds[1, k])
    if (bounds[0] > bounds[1] + TOUCHING).any():
        return None
    if not np.isfinite(bounds[:, : program.n_branched]).all():
        raise UnsupportedModelError(
            "optimize needs bounds on every integer and on every input of a block; give them, "
            "or embed with a domain"
        )
    widths = np.ptp(bounds[:, : program.n_inputs], axis=0)
    own = np.ptp(program.bounds[:, : program.n_inputs], axis=0)
    fixed = widths <= FIXED * np.minimum(own, 1)
    on_integers = program.rows[:, program.integers].any(axis=1)
    on_integers &= program.row_bounds[0] == program.row_bounds[1]
    discrete = program.rows[on_integers, : program.n_inputs].any(axis=0)

    columns: list[Array] = []
    offset, ends, placed = np.zeros(size), [], []
    for function, shape in zip(functions, shapes):
        inputs = function.inputs
        offset[inputs] = bounds[:, inputs].mean(axis=0)
        axes, extents = identity[:, inputs], bounds[:, inputs] - offset[inputs]
        free = np.flatnonzero(~(fixed | discrete)[inputs])
        if shape is not None and len(free) > 1 and program.rows[:, inputs[free]].any():
            turned = axes[:, free] @ np.linalg.eigh(shape[np.ix_(free, free)])[1]
            along = np.array([relaxation.extent(axis) for axis in turned.T]).T - offset @ turned
            if np.prod(np.ptp(along, axis=0) + THIN) < np.prod(widths[inputs[free]] + THIN):
                axes[:, free], extents[:, free] = turned, along
        axes, extents = axes[:, ~fixed[inputs]], extents[:, ~fixed[inputs]]
        expansion = function.expansion.restricted(
            offset[inputs], axes[inputs], np.eye(len(function.outputs))
        )
        start = sum(part.shape[1] for part in columns)
        placed.append(
            Function(expansion, start + np.arange(axes.shape[1]), function.outputs - fixed.sum())
        )
        columns.append(axes)
        ends.append(np.sort(extents, axis=0))

    free_inputs = np.flatnonzero(~fixed)
    program = replace(program, bounds=bounds).with_bounds_as_rows(free_inputs)
    matrix = np.hstack([*columns, identity[:, program.n_inputs :]])
    program = program.substituted(offset, matrix, np.hstack([*ends, bounds[:, program.n_inputs :]]))
    return tidied(replace(program, n_inputs=len(free_inputs))), placed
