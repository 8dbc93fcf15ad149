"""Rewriting a user's program so that a solver's absolute tolerances suit it."""

from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...errors import UnsupportedModelError
from .reduced import LinearProgram

PROPAGATIONS = 12
# A weight that is mere round-off must not make a variable so small that the solver ignores it: not
# beside its row's constant or integers, and not in the cost.
LEAST_TERM, LEAST_COST = 1e-6, 1e-7
EXTREME_SIZE = 1e9  # in the user's units, and so is its inverse
NOISE = 1e-10  # of the other terms of a row
ENDLESS, UNKNOWN_SIZE = 1e15, 1e3  # a variable with no bound below the first counts as the second
LEAST_BIG_M = 0.01  # of the range of its row's other terms
MOST_LOST, MOST_LOST_IF_ROUND = 1e-5, 1e-3  # of a row's size, to the round-off of its big-M
ROUND_NUMBER = 1024  # a multiple of so many round-offs


def without_round_off(program: LinearProgram, bounds: Array) -> LinearProgram:
    """Without the weights that are next to nothing both in their row and for their variable.

    Such a remainder of the user's arithmetic would be taken for a link, or for a pivot. A weight
    may also be tiny since its variable is huge, so terms are compared as far as `bounds` tell.
    """
    entries, sizes = np.abs(program.rows), np.abs(_implied(program, bounds)).max(axis=0)
    least = entries * sizes.clip(max=1)
    most = entries * np.where(sizes < ENDLESS, sizes.clip(1), UNKNOWN_SIZE)
    least[:, program.integers] = 0  # their weights may be big-M
    shares = entries / (entries.max(axis=1, initial=0)[:, None] + 1e-300)
    is_noise = shares < NOISE * shares.max(axis=0, initial=0)
    # Beside a large penalty all else is tiny, so a term is held against the least that is certain.
    certain = least.min(axis=1, where=~is_noise & (least > 0), initial=np.inf)
    is_noise &= most < NOISE * np.nan_to_num(certain, posinf=0)[:, None]
    return replace(program, rows=program.rows * ~is_noise)


def in_natural_units(program: LinearProgram, gauges: Array) -> LinearProgram:
    """Each other variable is moved next to zero, and scaled to matter in its rows.

    `gauges` are forms in the model's own variables that are known to vary by about 1.
    """
    size = len(program.cost)
    low, high = _implied(program, program.bounds)
    offset = np.where(low <= high, np.clip(0, low, high), 0) * (np.arange(size) >= program.n_kept)
    # The constants that go with large offsets are rounded, so two copies of an equation can clash.
    lost = 1e-15 * np.abs(program.rows) @ np.abs(offset)
    program = program.substituted(offset, np.eye(size), program.bounds - offset)
    program = replace(program, row_bounds=program.row_bounds + np.outer([-1, 1], lost))
    sizes = _natural_sizes(program, high - low, gauges @ program.recovery)
    return program.substituted(np.zeros(size), np.diag(sizes), program.bounds / sizes)


def _natural_sizes(program: LinearProgram, widths: Array, gauges: Array) -> Array:
    """The inputs, outputs and gauges have one, and it spreads from row to row."""
    entries, costs = np.abs(program.rows), np.abs(program.cost)
    integers, sizes = program.integers, np.zeros(len(costs))
    ends = np.abs(program.row_bounds).min(axis=0)
    least_terms = LEAST_TERM * np.maximum(
        np.nan_to_num(ends, posinf=0), entries[:, integers].max(axis=1, initial=0)
    )
    reaches = np.abs(gauges).max(axis=0, initial=0)
    sizes[reaches > 0] = 1 / reaches[reaches > 0]
    sizes[: program.n_kept] = 1
    unit = np.delete(costs * sizes, integers).max(initial=0)
    least_sizes = np.minimum(LEAST_COST * unit / np.where(costs > 0, costs, np.inf), widths)
    # Integers' weights may be big-M, and an extreme size may come of round-off, so those wait.
    for of_integers, extreme in ((0, EXTREME_SIZE), (1, EXTREME_SIZE), (1, 1e100)):
        sizes[integers] = of_integers
        while len(open_ := program.n_kept + np.flatnonzero(sizes[program.n_kept :] == 0)):
            beside, own = (entries * sizes).max(axis=1, initial=0)[:, None], entries[:, open_]
            linked = own * ((own < extreme * beside) & (beside < extreme * own))
            shares = (linked / np.maximum(beside, least_terms[:, None] + 1e-300)).max(0, initial=0)
            if not len(found := open_[shares > 0]):
                break
            sizes[found] = np.maximum(1 / shares[shares > 0], least_sizes[found])
    return np.where(sizes > 0, sizes, np.maximum(least_sizes, 1))


def without_big_m(program: LinearProgram, bounds: Array) -> LinearProgram:
    """Each binary's weight in an inequality is cut to what the variables within `bounds` need."""
    integers = np.arange(program.n_inputs, program.n_branched)
    binaries = integers[(bounds[0, integers] == 0) & (bounds[1, integers] == 1)]
    one_sided = np.isfinite(program.row_bounds).sum(axis=0) == 1
    chosen = np.flatnonzero(one_sided & program.rows[:, binaries].any(axis=1))
    if not len(chosen):
        return program
    stated, rows, ends = bounds, program.rows.copy(), program.row_bounds.copy()
    bounds = _implied(program, stated)
    bounds[:, binaries] = [[0], [1]]
    for k in chosen:
        side = int(np.isfinite(ends[1, k]))
        sign, used = 2 * side - 1, np.flatnonzero(rows[k])
        terms = (sign * rows[k, used] * bounds[:, used]).max(axis=0)
        # A binary that relaxes the row by more than this makes it redundant.
        excess = max(terms.sum() - sign * ends[side, k], 0) * 1.001 + 1e-14 * np.abs(terms).sum()
        others, before = np.setdiff1d(used, binaries), sign * rows[k, binaries]
        weights, big_m = np.abs(rows[k, others]), before.clip(0).sum()
        span = weights @ np.nan_to_num(np.ptp(bounds[:, others], axis=0), posinf=0)
        after = before.clip(-(most := max(excess, LEAST_BIG_M * span)), most)
        size = weights @ np.abs(stated[:, others]).max(axis=0)
        limit = _loosened_limit(sign * ends[side, k], big_m, size, span)
        ends[side, k], rows[k, binaries] = sign * (limit + after.clip(0).sum()), sign * after
    return replace(program, rows=rows, row_bounds=ends)


def _loosened_limit(end: float, big_m: float, size: float, span: float) -> float:
    """end - big_m, plus the round-off of `end`, by which the halves of an equation would clash.

    The row's other terms are at most `size`, and vary by `span`.
    """
    limit, lost = end - big_m, 2 * float(np.spacing(min(abs(end), 2 * big_m)))
    is_round = end % (ROUND_NUMBER * lost) == 0  # it has then most likely lost nothing
    if size and lost > (MOST_LOST_IF_ROUND if is_round else MOST_LOST) * (size + abs(limit)):
        raise UnsupportedModelError(
            f"a big-M of {big_m:.3g} leaves too few digits for its row, whose other terms are "
            f"about {size:.3g}; give a smaller one"
        )
    return limit if is_round and lost > MOST_LOST * span else limit + lost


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
