"""A linear, convex quadratic or second-order cone program in Clarabel's standard form:

min 1/2 x' P x + q' x   subject to   b - A x in a product of cones
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._util.arrays import Array, Indices, linear_range
from ...errors import UnsupportedModelError
from ..program import Program
from .facts import CONVEX, describe

# An eigenvalue below this share of the largest is round-off.
NEGLIGIBLE = 1e-10


@dataclass(frozen=True, eq=False)
class ConeRow:
    """A quadratic row as the cone matrix @ (x, 1), whose first entry is the radius."""

    row: int
    matrix: sparse.csr_array
    # d objective / d bound, for a minimisation, from the cone's entries and their dual values.
    multiplier: Callable[[Array, Array], float]


@dataclass(frozen=True, eq=False)
class ConicForm:
    """A holds the equations, then the inequalities, then the cones."""

    P: sparse.csc_array
    q: Array
    A: sparse.csc_array
    b: Array
    equations: int
    sources: Indices  # the row of the program, or after those its variable, of each linear row
    signs: Array
    cones: list[ConeRow]

    @classmethod
    def of(cls, program: Program) -> ConicForm:
        """Refuses any other kind of model."""
        if program.kind not in CONVEX:
            raise UnsupportedModelError(
                f"clarabel cannot take this model ({describe(program.kind)}): only LPs, convex QPs "
                "and second-order cones, which are written as sum(x**2) <= t**2 with t >= 0"
            )
        count, quadratic = len(program.variables), np.unique(program.products.rows)
        P = 2 * program.sense * _quadratic_part(program, 0)
        if not _is_semidefinite(P):
            raise UnsupportedModelError(
                "clarabel cannot take this model: its objective is not convex"
            )
        linear = sparse.vstack([program.linear[1:], sparse.eye_array(count)], format="csr")
        low, high = np.hstack([program.row_bounds - program.constants[1:], program.variable_bounds])
        curved = quadratic[quadratic > 0] - 1
        low[curved], high[curved] = -np.inf, np.inf
        masks = (low == high, (high < np.inf) & (low != high), (low > -np.inf) & (low != high))
        equal, upper, lower = map(np.flatnonzero, masks)
        sources = np.concatenate([equal, upper, lower])
        signs = np.repeat([1.0, -1.0], [len(equal) + len(upper), len(lower)])
        cones = [_cone_row(program, row) for row in curved.tolist()]
        blocks = [
            sparse.diags_array(signs) @ linear[sources],
            *(-c.matrix[:, :count] for c in cones),
        ]
        levels = [
            high[equal],
            high[upper],
            -low[lower],
            *(c.matrix[:, [count]].toarray()[:, 0] for c in cones),
        ]
        q = program.sense * program.linear[[0]].toarray()[0]
        A = sparse.vstack(blocks, format="csc")
        return cls(
            sparse.triu(P, format="csc"),
            q,
            A,
            np.concatenate(levels),
            len(equal),
            sources,
            signs,
            cones,
        )

    def multipliers(self, program: Program, slacks: Array, duals: Array) -> Array:
        """Pyomo's: d objective / d bound for each row, and then for each variable."""
        found, start = np.zeros(len(program.rows) + len(program.variables)), len(self.sources)
        np.add.at(found, self.sources, -self.signs * duals[:start])
        for cone in self.cones:
            own = slice(start, start := start + cone.matrix.shape[0])
            found[cone.row] = cone.multiplier(slacks[own], duals[own])
        return program.sense * found


def _quadratic_part(program: Program, function: int) -> sparse.csr_array:
    """The symmetric Q of x' Q x."""
    terms, size = program.products, len(program.variables)
    own = slice(*np.searchsorted(terms.rows, [function, function + 1]))
    half = sparse.csr_array(
        (terms.coefficients[own] / 2, (terms.first[own], terms.second[own])), (size, size)
    )
    return half + half.T


def _is_semidefinite(matrix: sparse.csr_array) -> bool:
    """By Cholesky, one connected block at a time."""
    labels, diagonal = connected_components(matrix, directed=False)[1], matrix.diagonal()
    for label in np.flatnonzero(np.bincount(labels) > 1):
        block = matrix[(own := labels == label)][:, own].toarray()
        try:
            np.linalg.cholesky(block + NEGLIGIBLE * np.abs(block).max() * np.eye(len(block)))
        except np.linalg.LinAlgError:
            return False
    return bool((diagonal >= 0).all())


def _cone_row(program: Program, row: int) -> ConeRow:
    """Write the row as g(x) <= 0. It is a cone if g is convex, or has one negative square."""
    low, high = program.row_bounds[:, row] - program.constants[row + 1]
    refusal = UnsupportedModelError(
        f"clarabel cannot take {program.rows[row].name}: a quadratic row must be convex, or a cone "
        "such as sum(x**2) <= t**2 or sum(x**2) <= y*z whose t, y and z have the lower bound 0"
    )
    if np.isfinite(low) == np.isfinite(high):
        raise refusal
    sign, level = (1, high) if np.isfinite(high) else (-1, low)
    Q, a = sign * _quadratic_part(program, row + 1), sign * program.linear[[row + 1]]
    used = np.union1d(Q.indices, a.indices)
    squares, affine = Q[used][:, used].toarray(), np.append(a[:, used].toarray(), -sign * level)

    def placed(rows: Array) -> sparse.csr_array:
        entries, columns = sparse.coo_array(rows), np.append(used, len(program.variables))
        return sparse.csr_array(
            (entries.data, (entries.row, columns[entries.col])), (len(rows), columns[-1] + 1)
        )

    positive, negative = _roots(squares)
    if not len(negative):
        # |F x|^2 + s <= 0 is |(2 F x, k + s / k)| <= k - s / k, best scaled with k^2 near |s|.
        k = np.sqrt(abs(level)) or 1.0
        constant = k * np.eye(len(affine))[-1]
        rows = [
            constant - affine / k,
            constant + affine / k,
            *np.pad(2 * positive, ((0, 0), (0, 1))),
        ]
        return ConeRow(row, placed(np.array(rows)), lambda _, z: -sign * (z[0] - z[1]) / k)
    whole = np.pad(squares, (0, 1))
    whole[-1] += affine / 2
    whole[:, -1] += affine / 2
    positive, negative = _roots(whole)
    box = np.column_stack([program.variable_bounds[:, used].clip(-1e100, 1e100), [1, 1]])
    for radius in (*negative, *-negative) if len(negative) == 1 else ():
        radius = radius * (np.abs(radius) > NEGLIGIBLE * np.abs(radius).max())
        if linear_range(radius, (box[0], box[1]))[0] >= -NEGLIGIBLE * abs(radius[-1]):
            matrix = placed(np.vstack([radius, positive]))
            return ConeRow(row, matrix, lambda s, z: -sign * z[0] / (2 * s[0] + 1e-300))
    raise refusal


def _roots(matrix: Array) -> tuple[Array, Array]:
    """F and N with matrix = F' F - N' N."""
    values, vectors = matrix.diagonal(), np.eye(len(matrix))
    threshold = 0.0
    if np.count_nonzero(matrix) > np.count_nonzero(values):
        values, vectors = np.linalg.eigh(matrix)
        threshold = 1e-3 * NEGLIGIBLE * np.abs(values).max()
    roots = (vectors * np.sqrt(np.abs(values))).T
    return roots[values > threshold], roots[values < -threshold]
