"""The program that is searched, with as few variables as its equations allow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._util.arrays import Array, Indices
from ...kernels.taylor import Expansion

CANCELLED = 1e-13
TOUCHING = 1e-7  # bounds that cross by no more than this meet
LEAST_PIVOT = 1e-7  # of the largest weight of its row, or of its variable


@dataclass(frozen=True, eq=False)
class Function:
    """z[outputs] = expansion(z[inputs])"""

    expansion: Expansion
    inputs: Indices
    outputs: Indices


@dataclass(frozen=True, eq=False)
class LinearProgram:
    """min cost . z + constant, with row_bounds[0] <= rows @ z <= row_bounds[1] and z in `bounds`.

    The first `n_inputs` variables are the functions' inputs, the next are integers, and then come
    the outputs. The model's own variables are `recovery @ z + shift`. `offsets` is the size of the
    terms that substitutions have put into `constant`, where they may have cancelled. `leeway` is
    the round-off by which each row may be missed.
    """

    cost: Array
    constant: float
    rows: Array
    row_bounds: Array
    bounds: Array
    n_inputs: int
    n_integers: int
    n_outputs: int
    recovery: Array
    shift: Array
    leeway: Array
    offsets: float = 0.0

    @property
    def n_branched(self) -> int:
        return self.n_inputs + self.n_integers

    @property
    def integers(self) -> slice:
        return slice(self.n_inputs, self.n_branched)

    @property
    def n_kept(self) -> int:
        return self.n_branched + self.n_outputs

    @property
    def smooth(self) -> Indices:
        """The inputs and the outputs."""
        return np.delete(np.arange(self.n_kept), self.integers)

    def substituted(self, offset: Array, matrix: Array, bounds: Array) -> LinearProgram:
        """In new variables w within `bounds`, where z = offset + matrix @ w."""
        entries = np.abs(self.rows)
        return replace(
            self,
            cost=_cleaned(self.cost @ matrix, np.abs(self.cost) @ np.abs(matrix)),
            constant=self.constant + float(self.cost @ offset),
            offsets=self.offsets + float(np.abs(self.cost) @ np.abs(offset)),
            rows=_cleaned(self.rows @ matrix, entries @ np.abs(matrix)),
            row_bounds=_cleaned(self.row_bounds - self.rows @ offset, entries @ np.abs(offset)),
            bounds=bounds,
            recovery=self.recovery @ matrix,
            shift=self.shift + self.recovery @ offset,
        )

    def in_cost_unit(self, unit: float) -> LinearProgram:
        constant, offsets = self.constant / unit, self.offsets / abs(unit)
        return replace(self, cost=self.cost / unit, constant=constant, offsets=offsets)

    def loosened(self, amounts: Array) -> LinearProgram:
        return replace(self, row_bounds=self.row_bounds + np.outer([-1, 1], amounts))

    def without_leeway(self) -> LinearProgram:
        """Of one that was loosened by it."""
        return replace(self.loosened(-self.leeway), leeway=0 * self.leeway)

    def with_rows(self, rows: Array, row_bounds: Array) -> LinearProgram:
        return replace(
            self,
            rows=np.vstack([self.rows, rows]),
            row_bounds=np.hstack([self.row_bounds, row_bounds]),
            leeway=np.pad(self.leeway, (0, len(rows))),
        )

    def with_bounds_as_rows(self, columns: Indices) -> LinearProgram:
        return self.with_rows(np.eye(len(self.cost))[columns], self.bounds[:, columns])


def _cleaned(sums: Array, terms: Array) -> Array:
    """Zero where terms of this size have cancelled.

    An equation that follows from others leaves only round-off, which scaling would make a limit.
    """
    return np.where(np.abs(sums) > CANCELLED * terms, sums, 0)


def eliminated(program: LinearProgram) -> LinearProgram:
    """Without the other continuous variables that an equation determines. Their bounds stay.

    A bounded one stays while it shares its equation with another, as a shortfall does with a
    surplus. Its penalty would otherwise pass to the outputs, and set the scale of the gap.
    A row gets the leeway of all that went into it, unless it bounds one input and may fix it.
    """
    size = len(program.cost)
    equal = np.flatnonzero(program.row_bounds[0] == program.row_bounds[1])
    equal = equal[np.argsort(np.count_nonzero(program.rows[equal], axis=1), kind="stable")]
    system = np.column_stack([program.rows[equal], -program.row_bounds[0, equal]])
    terms = np.abs(system)  # the largest that has gone into each entry
    lost = program.leeway[equal]
    pivots: dict[int, int] = {}
    is_free = np.isinf(program.bounds[:, program.n_kept :]).all(axis=0)
    weights = np.abs(program.rows[:, program.n_kept :]).max(axis=0, initial=0)
    widths = np.ptp(program.bounds[:, program.n_kept :], axis=0)
    widths = np.where(widths > 0, widths.clip(max=1), 1)  # a narrow variable's terms are smaller
    for k in _until_settled(len(system), pivots):
        sizes = np.abs((equation := system[k])[program.n_kept : size])
        sizes *= is_free | (np.count_nonzero(sizes) == 1)
        sizes *= sizes > LEAST_PIVOT * np.minimum(weights, terms[k, :size].max() / widths)
        if sizes.any():
            column = program.n_kept + int(sizes.argmax())
            terms[k] /= abs(equation[column])
            lost[k] /= abs(equation[column])
            equation /= equation[column]
            others = np.flatnonzero(system[:, column])
            others = others[others != k]
            factors = system[others, column]
            terms[others] = np.maximum(terms[others], np.outer(np.abs(factors), terms[k]))
            lost[others] += np.abs(factors) * lost[k]
            system[others] = _cleaned(system[others] - np.outer(factors, equation), terms[others])
            pivots[column] = k
    gone, used = np.array(list(pivots), np.intp), list(pivots.values())
    left = np.setdiff1d(np.arange(size), gone)
    matrix, offset = np.eye(size)[:, left], np.zeros(size)
    matrix[gone], offset[gone] = -system[used][:, left], -system[used, size]
    rows, ends = program.rows.copy(), program.row_bounds.copy()
    rows[equal], ends[:, equal] = system[:, :size], -system[:, size]
    stay = np.setdiff1d(np.arange(len(rows)), equal[used])
    leeway = program.leeway.copy()
    leeway[equal] = lost
    program = replace(program, rows=rows[stay], row_bounds=ends[:, stay], leeway=leeway[stay])
    program = program.with_bounds_as_rows(gone[np.isfinite(program.bounds[:, gone]).any(axis=0)])
    leeway = program.leeway + np.abs(program.rows[:, gone]) @ lost[used]
    program = program.substituted(offset, matrix, program.bounds[:, left])
    on_input = program.rows[:, : program.n_inputs].any(axis=1)
    leeway[on_input & (np.count_nonzero(program.rows, axis=1) == 1)] = 0
    return replace(program, leeway=leeway)


def _until_settled(count: int, pivots: dict[int, int]) -> Iterator[int]:
    """The equations that have no pivot, again and again while the caller finds new ones."""
    known = -1
    while known < (known := len(pivots)):
        yield from sorted(set(range(count)) - set(pivots.values()))


def tidied(program: LinearProgram) -> LinearProgram:
    """Each row's largest continuous entry is 1, and a row of one variable has become a bound."""
    entries, integers = np.abs(program.rows), program.integers
    largest = entries.max(axis=1, initial=0)
    lengths = np.delete(entries, integers, axis=1).max(axis=1, initial=0)
    lengths = np.where(lengths > 0, np.maximum(lengths, 1e-6 * largest), largest)
    # An empty row keeps its bounds, up to the round-off of the constants that went into them.
    empty = np.where(lengths > 0, 0, 1e-9) * np.array([[-1], [1]])
    lengths = np.where(lengths > 0, lengths, 1)
    rows, ends = program.rows / lengths[:, None], program.row_bounds / lengths + empty
    single, bounds = np.count_nonzero(rows, axis=1) == 1, program.bounds.copy()
    columns, signs = rows[single].nonzero()[1], rows[single].sum(axis=1)
    own = np.where(signs > 0, ends[:, single], -ends[::-1, single])
    np.maximum.at(bounds[0], columns, own[0])
    np.minimum.at(bounds[1], columns, own[1])
    touch = (bounds[0] > bounds[1]) & (bounds[0] <= bounds[1] + TOUCHING)
    bounds[:, touch] = bounds[:, touch].mean(axis=0)
    low, high = bounds[:, integers]
    bounds[:, integers] = np.ceil(low - TOUCHING), np.floor(high + TOUCHING)
    leeway = program.leeway / lengths * rows.any(axis=1)
    kept = (~single | (leeway > 0)) & np.isfinite(ends).any(axis=0)
    program = replace(program, bounds=bounds, leeway=leeway[kept])
    return replace(program, rows=rows[kept], row_bounds=ends[:, kept])
