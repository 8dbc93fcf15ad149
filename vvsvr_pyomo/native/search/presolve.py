"""Rewriting a user's program so that a solver's absolute tolerances suit it."""

from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...errors import UnsupportedModelError
from .reduced import LinearProgram

PROPAGATIONS = 12
# A weight that is mere round-off must not make a variable so small that the solver ignores it: not
# beside its row's constant, and not in the cost.
LEAST_TERM, LEAST_COST = 1e-6, 1e-7
LEAST_BIG_M = 0.01  # of the range of its row's other terms
MOST_LOST = 1e-5  # of a row's size, to the round-off of its big-M


def in_natural_units(program: LinearProgram) -> LinearProgram:
    """Each other variable is scaled to matter in its rows as those that have a scale do.

    The inputs and outputs have one, and it spreads from row to row.
    """
    entries, sizes = np.abs(program.rows), np.zeros(len(program.cost))
    sizes[: program.n_inputs] = sizes[program.n_branched : program.n_kept] = 1
    ends = np.abs(np.nan_to_num(program.row_bounds, posinf=0, neginf=0))
    least = LEAST_TERM * np.where(ends > 0, ends, np.inf).min(axis=0, initial=np.inf)
    least[np.isinf(least) | (program.row_bounds == 0).any(axis=0)] = 0
    for integers in (0, 1):  # their weights may be big-M, so they are the last resort
        sizes[program.n_inputs : program.n_branched] = integers
        while len(open_ := program.n_kept + np.flatnonzero(sizes[program.n_kept :] == 0)):
            beside = (entries * sizes).max(axis=1, initial=0)
            beside = np.maximum(beside, least * (beside > 0))[:, None]
            shares = (entries[:, open_] / np.where(beside > 0, beside, np.inf)).max(0, initial=0)
            if not shares.any():
                break
            sizes[open_[shares > 0]] = 1 / shares[shares > 0]
    sizes[sizes == 0] = 1
    costs, others = np.abs(program.cost), slice(program.n_kept, None)
    unit = np.delete(costs[: program.n_kept], slice(program.n_inputs, program.n_branched))
    visible = LEAST_COST * unit.max(initial=0) / np.where(costs > 0, costs, np.inf)
    sizes[others] = np.maximum(sizes, np.minimum(visible, np.ptp(program.bounds, axis=0)))[others]
    return program.substituted(np.zeros(len(sizes)), np.diag(sizes), program.bounds / sizes)


def without_big_m(program: LinearProgram, bounds: Array) -> LinearProgram:
    """Each binary's weight in an inequality is cut to what the variables within `bounds` need."""
    integers = np.arange(program.n_inputs, program.n_branched)
    binaries = integers[(bounds[0, integers] == 0) & (bounds[1, integers] == 1)]
    one_sided = np.isfinite(program.row_bounds).sum(axis=0) == 1
    chosen = np.flatnonzero(one_sided & program.rows[:, binaries].any(axis=1))
    if not len(chosen):
        return program
    bounds, rows, ends = _implied(program, bounds), program.rows.copy(), program.row_bounds.copy()
    bounds[:, binaries] = [[0], [1]]
    for k in chosen:
        side = int(np.isfinite(ends[1, k]))
        sign, used = 2 * side - 1, np.flatnonzero(rows[k])
        terms = (sign * rows[k, used] * bounds[:, used]).max(axis=0)
        # A binary that relaxes the row by more than this makes it redundant.
        excess = max(terms.sum() - sign * ends[side, k], 0) * 1.001 + 1e-14 * np.abs(terms).sum()
        others = np.setdiff1d(used, binaries)
        spans = rows[k, others] * bounds[:, others]
        size = np.abs(spans).max(axis=0).sum()
        limit = max(excess, LEAST_BIG_M * np.nan_to_num(np.ptp(spans, axis=0), posinf=0).sum())
        before = sign * rows[k, binaries]
        after = before.clip(-limit, limit)
        lost = _lost_digits(sign * ends[side, k], before.clip(0).sum(), size)
        own_limit = ends[side, k] - sign * before.clip(0).sum()  # first, or digits would go
        ends[side, k] = own_limit + sign * (after.clip(0).sum() + lost)
        rows[k, binaries] = sign * after
    return replace(program, rows=rows, row_bounds=ends)


def _lost_digits(end: float, big_m: float, size: float) -> float:
    """How far off a limit may be, once it was added to `big_m` to give `end`.

    The two halves of an equation would otherwise clash.
    """
    lost = 2 * float(np.spacing(min(abs(end), 2 * big_m)))
    allowed = MOST_LOST * (size + abs(end - big_m))
    if lost <= allowed:
        return lost
    if lost <= 100 * allowed and end % (1024 * lost) == 0:  # so round a number has lost nothing
        return 0.0
    raise UnsupportedModelError(
        f"a big-M of {big_m:.3g} leaves too few digits for its row, whose other terms are about "
        f"{size:.3g}; give a smaller one"
    )


def _implied(program: LinearProgram, bounds: Array) -> Array:
    """The bounds, narrowed by what each row leaves for each of its variables."""
    rows, bounds = np.vstack([program.rows, -program.rows]), bounds.copy()
    ends = np.append(program.row_bounds[1], -program.row_bounds[0])
    own, columns = np.nonzero(rows * np.isfinite(ends)[:, None])
    weights = rows[own, columns]
    for _ in range(PROPAGATIONS):
        least = weights * np.where(weights > 0, *bounds[:, columns])
        endless = np.isinf(least)
        least[endless] = 0
        room = ends[own] - np.bincount(own, least)[own] + least
        room += 1e-14 * (np.abs(ends[own]) + np.bincount(own, np.abs(least))[own])
        room[np.bincount(own, endless)[own] > endless] = np.inf
        np.minimum.at(bounds[1], columns[weights > 0], (room / weights)[weights > 0])
        np.maximum.at(bounds[0], columns[weights < 0], (room / weights)[weights < 0])
    return bounds
