"""Units for a user's variables in which a solver's absolute tolerances suit them."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import spsolve

from ..._util.arrays import Array, Mask
from .presolve import ENDLESS, implied_bounds
from .reduced import LinearProgram

# How much each kind of number says about sizes, beside a weight in a row. A cost may be a penalty,
# an integer's weight a big-M, and a limit that holds at zero may never be reached.
BY_COST, BY_INTEGER, BY_LIMIT, BY_WIDTH, BY_USER = 0.1, 0.1, 0.3, 0.01, 1e-4
OUTLYING = 2  # decades, from which a number counts less and less
REWEIGHINGS = 8
USED_UP = 1e-10


def in_natural_units(program: LinearProgram, gauges: Array) -> LinearProgram:
    """Each other variable is moved next to zero, and scaled to matter in its rows.

    `gauges` are forms in the model's own variables that are known to vary by about 1.
    """
    size = len(program.cost)
    low, high = implied_bounds(program, program.bounds)
    offset = np.where(low <= high, np.clip(0, low, high), 0) * (np.arange(size) >= program.n_kept)
    moved = np.abs(program.rows) @ np.abs(offset)
    program = program.substituted(offset, np.eye(size), program.bounds - offset)
    reaches = np.abs(gauges @ program.recovery).max(axis=0, initial=0)
    reaches[: program.n_kept] = 1
    # A limit that the move has all but used up says nothing of sizes.
    limits = program.row_bounds.copy()
    limits[np.abs(limits) <= USED_UP * moved + 100 * program.leeway] = 0
    widths = np.where(high - low > USED_UP * np.abs(offset), high - low, np.inf)
    sizes = _natural_sizes(replace(program, row_bounds=limits), reaches, widths)
    # The constants that go with large offsets are rounded, so two copies of an equation can clash.
    program = program.loosened(1e-15 * moved)
    return program.substituted(np.zeros(size), np.diag(sizes), program.bounds / sizes)


def _natural_sizes(program: LinearProgram, reaches: Array, widths: Array) -> Array:
    """Those that bring the terms of each row nearest to each other, in decades.

    This is the scaling of Curtis and Reid, made robust: a number that the others contradict, such
    as a weight that is mere round-off, loses its say. A size is known where it has a reach.
    """
    is_open = reaches == 0
    sizes = 1 / np.where(is_open, 1, reaches)
    if not is_open.any():
        return sizes
    numbers, trust = _evidence(program, is_open, widths)
    numbers *= np.append(sizes, 1)
    rows, columns = np.nonzero(numbers)
    decades, trust = np.log10(numbers[rows, columns]), trust[rows, columns]
    # The unknowns are the decades by which each open variable, and then each row, is scaled.
    count, moves = int(is_open.sum()), np.append(is_open, False)[columns]
    places = np.append(np.cumsum(is_open)[columns[moves]] - 1, count + rows)
    terms = np.append(np.flatnonzero(moves), np.arange(len(rows)))
    design = coo_array((np.ones(len(terms)), (terms, places)), (len(rows), count + len(numbers)))
    design, misfits = design.tocsr(), decades - np.log10(numbers.max(axis=1) + 1e-300)[rows]
    prior = diags_array(np.append(np.full(count, BY_USER), np.full(len(numbers), 1e-12)))
    for _ in range(REWEIGHINGS):
        # A term that is too large would swamp its row, so it keeps more say than a tiny one.
        powers = np.where((misfits > 0) & (trust == 1), 1, 2)
        weighted = design.T @ diags_array(trust / (1 + (misfits / OUTLYING) ** powers))
        scales = spsolve((weighted @ design + prior).tocsc(), -weighted @ decades)
        misfits = decades + design @ scales
    sizes[is_open] = np.minimum(10 ** scales[:count], widths[is_open])
    return sizes


def _evidence(program: LinearProgram, is_open: Mask, widths: Array) -> tuple[Array, Array]:
    """The sizes of the numbers in the rows, the cost and the widths, with constants last."""
    used = program.rows[:, is_open].any(axis=1)
    low, high = program.row_bounds[:, used]
    needed = np.abs(np.clip(0, low, high))
    limits = np.where(needed > 0, needed, np.minimum(np.abs(low), np.abs(high)))
    bounded = np.flatnonzero(is_open & (widths < ENDLESS))
    weights = np.vstack([program.rows[used], program.cost, np.eye(len(widths))[bounded]])
    constants = np.concatenate([np.where(limits < ENDLESS, limits, 0), [0], widths[bounded]])
    trust = np.ones((len(weights), len(widths) + 1))
    trust[: len(needed), -1] = np.where(needed > 0, 1, BY_LIMIT)
    trust[:, program.integers] = BY_INTEGER
    trust[len(needed)] *= BY_COST
    trust[len(needed) + 1 :] = BY_WIDTH
    return np.abs(np.column_stack([weights, constants])), trust
