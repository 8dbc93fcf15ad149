"""Weights that would mislead a solver: those that are mere round-off, and needless big-M."""

from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ...errors import UnsupportedModelError
from .reduced import LinearProgram

PROPAGATIONS = 12
NOISE = 1e-10  # of the other terms of a row
BY_FIXED = 1e-4  # so a term is noise, too, if it is lost in the last digits of the fixed ones
ENDLESS, UNKNOWN_SIZE = 1e15, 1e3  # a variable with no bound below the first counts as the second
LEAST_BIG_M = 0.01  # of the range of its row's other terms, or else of its least weight
MOST_LOST, MOST_LOST_IF_ROUND = 1e-5, 1e-3  # of a row's size, to the round-off of its big-M
ROUND_NUMBER = 1024  # a multiple of so many round-offs


def without_round_off(program: LinearProgram, bounds: Array, fixed: Array) -> LinearProgram:
    """Without the weights that are next to nothing both in their row and for their variable.

    Such a remainder of the user's arithmetic would be taken for a link, or for a pivot. A weight
    may also be tiny since its variable is huge, so terms are compared as far as `bounds` tell.
    `fixed` is the size of each row's terms in fixed variables.
    """
    entries = np.abs(program.rows)
    shares = entries / (np.maximum(entries.max(axis=1, initial=0), fixed)[:, None] + 1e-300)
    is_noise = shares < NOISE * shares.max(axis=0, initial=0)
    # A row's leeway over such a weight is no bound on its variable.
    telling = program.rows * ~(is_noise & (entries > 0) & (fixed > 0)[:, None]).any(axis=1)[:, None]
    sizes = np.abs(implied_bounds(replace(program, rows=telling), bounds)).max(axis=0)
    least = entries * sizes.clip(max=1)
    most = entries * np.where(sizes < ENDLESS, sizes.clip(1), UNKNOWN_SIZE)
    least[:, program.integers] = 0  # their weights may be big-M
    # Beside a large penalty all else is tiny, so a term is held against the least that is certain.
    certain = least.min(axis=1, where=~is_noise & (least > 0), initial=np.inf)
    certain = np.where(certain < np.inf, np.maximum(certain, BY_FIXED * fixed), fixed)
    is_noise &= most < NOISE * certain[:, None]
    is_noise |= (sizes < ENDLESS) & (most < NOISE * BY_FIXED * fixed[:, None])
    return replace(program, rows=program.rows * ~is_noise)


def without_big_m(program: LinearProgram, bounds: Array) -> LinearProgram:
    """Each binary's weight in an inequality is cut to what the variables within `bounds` need."""
    integers = np.arange(program.n_inputs, program.n_branched)
    binaries = integers[(bounds[0, integers] == 0) & (bounds[1, integers] == 1)]
    one_sided = np.isfinite(program.row_bounds).sum(axis=0) == 1
    chosen = np.flatnonzero(one_sided & program.rows[:, binaries].any(axis=1))
    if not len(chosen):
        return program
    stated, rows, ends = bounds, program.rows.copy(), program.row_bounds.copy()
    bounds = implied_bounds(program, stated)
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
        most = max(excess, LEAST_BIG_M * (span or np.abs(before[before != 0]).min()))
        after = before.clip(-most, most)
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


def implied_bounds(program: LinearProgram, bounds: Array) -> Array:
    """The bounds, narrowed by what each row leaves for each of its variables."""
    rows, bounds = np.vstack([program.rows, -program.rows]), bounds.copy()
    ends = np.append(program.row_bounds[1], -program.row_bounds[0]) + np.tile(program.leeway, 2)
    own, columns = np.nonzero(rows * np.isfinite(ends)[:, None])
    weights = rows[own, columns]
    for _ in range(PROPAGATIONS):
        least = weights * np.where(weights > 0, *bounds[:, columns])
        endless = np.isinf(least)
        least[endless] = 0
        room = ends[own] - np.bincount(own, least)[own] + least
        room += 1e-11 * (np.abs(ends[own]) + np.bincount(own, np.abs(least))[own])
        room[np.bincount(own, endless)[own] > endless] = np.inf
        np.minimum.at(bounds[1], columns[weights > 0], (room / weights)[weights > 0])
        np.maximum.at(bounds[0], columns[weights < 0], (room / weights)[weights < 0])
    return bounds
