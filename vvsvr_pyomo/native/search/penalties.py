"""Penalties must not set the unit of the cost, in which they would hide all else.

One may be spread over inputs and outputs, as when an equation defines a shortfall. It shows only at
the optimum, where it does nothing but press the point against a limit.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from ..._util.arrays import Array
from .reduced import LinearProgram

EXPLAINED = 1e-12  # a smaller share of a weight is what round-off has left of it


def cost_unit(program: LinearProgram, spread: float) -> float:
    """The weight of the inputs and outputs, or `spread` if that is more; else the least weight."""
    weights = np.abs(program.cost)
    unit = weights[program.smooth].max(initial=spread)
    unit = unit or weights.min(where=weights > 0, initial=np.inf)
    return float(max(unit, 1e-12 * weights.max())) if weights.any() else 1.0


def with_slacks(program: LinearProgram, point: Array, near: float) -> tuple[LinearProgram, Array]:
    """The same program and point, with such costs moved to slacks of the limits that are `near`."""
    smooth, limits = program.smooth, program.with_bounds_as_rows(program.smooth)
    rows = np.vstack([limits.rows, -limits.rows])  # rows @ z >= ends
    ends = np.append(limits.row_bounds[0], -limits.row_bounds[1])
    rooms, lengths = rows @ point - ends, np.abs(rows[:, smooth]).sum(axis=1)
    is_near = (rooms < near * lengths) & (lengths > 0)
    if not is_near.any():
        return program, point
    prices = np.zeros(len(rows))
    prices[is_near] = nnls(rows[is_near][:, smooth].T, program.cost[smooth], maxiter=100_000)[0]
    least = EXPLAINED * np.abs(program.cost[smooth]).max()
    rows, ends, rooms, prices = (part[prices > least] for part in (rows, ends, rooms, prices))
    cost, count = program.cost - prices @ rows, len(prices)
    cost[smooth] *= np.abs(cost[smooth]) > least
    wider = replace(
        program,
        cost=np.append(cost, prices),
        constant=program.constant + float(prices @ ends),
        offsets=program.offsets + float(prices @ np.abs(ends)),
        rows=np.pad(program.rows, [(0, 0), (0, count)]),
        bounds=np.hstack([program.bounds, np.tile([[0], [np.inf]], count)]),
        recovery=np.pad(program.recovery, [(0, 0), (0, count)]),
    )
    wider = wider.with_rows(np.hstack([rows, -np.eye(count)]), np.array([ends, ends]))
    return wider, np.append(point, rooms.clip(0))
