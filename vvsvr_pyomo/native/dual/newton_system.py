"""The linear system of a Newton step, solved in whichever space is smallest.

For H = sigma * Jacobian, find the step R + X in the coefficients, and d in the bias, with

    X = -H (K (R + X) + s d' - shift),     sum_i s_i X_i = d / tau - imbalance.

`s` holds the rows' shares in the balance; a row with a rank-one term has the share 1. `tau` damps
the bias step, which is undetermined where H is singular.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import blas

from ..._util.arrays import Array, Indices
from ..._util.threads import blas_threads_for
from ...kernels.gram import FactorGram, Gram, submatrix
from ...problems.prox import Jacobian
from ..constants import CALL
from ..linalg import add_to_diagonal, cholesky, cholesky_inverse, cholesky_solve, symmetric_solve


@dataclass(frozen=True, eq=False)
class NewtonSystem:
    gram: Gram
    jacobian: Jacobian
    sigma: float
    tau: float
    R: Array
    shift: Array | float
    shares: Array
    imbalance: Array

    @property
    def F(self) -> Array:
        return self.gram.times(self.R) - self.shift

    def solve(self) -> tuple[Array, Array, float]:
        """R + X, d, and the work that they took."""
        work, method = cheapest_method(self.gram, self.jacobian, self.R.shape[1])
        return *method(self), work


Method = Callable[[NewtonSystem], tuple[Array, Array]]


def cheapest_method(gram: Gram, jacobian: Jacobian, outputs: int) -> tuple[float, Method]:
    """The work of one step, in floating-point operations, and the method that needs it."""
    blocks = [np.count_nonzero(column) for column in jacobian.diagonal.T]
    terms = len(jacobian.rows)
    free = sum(blocks) * outputs // len(blocks) + (terms if jacobian.stretch is None else 0)
    by_blocks = sum(size**3 + 150 * size**2 + 40 * CALL for size in blocks)
    options: list[tuple[float, Method]] = [
        (free**3 / 3 + 150 * free**2, _by_free_directions),
        (by_blocks + 2 / 3 * terms**3 + 100 * len(blocks) * terms**2, _by_outputs),
    ]
    if blocks == [terms] and terms and jacobian.stretch is not None:
        options.insert(0, (options[1][0], _by_one_block))
    if isinstance(gram, FactorGram):
        rank = gram.L.shape[1] + 1
        size = rank * outputs
        work = sum(blocks) * rank**2 + (terms + size / 3 + 100) * size**2 + 40 * CALL
        options.append((work, _by_features))
    return min(options, key=lambda option: option[0])


def _block(gram: Gram, rows: Indices) -> Array:
    return gram.subset(rows).whole()


def _by_free_directions(system: NewtonSystem) -> tuple[Array, Array]:
    """Write H = B B' and factorise I + B' K B. The most accurate of the three."""
    J, (size, m) = system.jacobian, system.R.shape
    roots = np.sqrt(system.sigma * J.diagonal) * np.ones(m)
    rows, outputs = roots.nonzero()
    B = np.eye(m)[outputs]
    if J.stretch is not None and len(J.rows):
        units, pull = np.zeros((size, m)), np.zeros(size)
        units[J.rows], pull[J.rows] = J.units, np.sqrt(J.stretch) - 1
        B += units[rows] * (pull[rows] * units[rows, outputs])[:, None]
    B *= roots[rows]
    if J.stretch is None:
        rows, B = np.concatenate([rows, J.rows]), np.vstack([B, np.sqrt(system.sigma) * J.units])
    matrix = _block(system.gram, rows)
    matrix *= B @ B.T
    by_bias = B * system.shares[rows, None]
    rhs = np.column_stack([-np.einsum("ij,ij->i", B, system.F[rows]), by_bias])
    solved = cholesky_solve(cholesky(add_to_diagonal(matrix, 1)), rhs)
    reduced = by_bias.T @ solved
    d = symmetric_solve(
        add_to_diagonal(reduced[:, 1:].copy(), 1 / system.tau), reduced[:, 0] + system.imbalance
    )
    X = np.zeros((size, m))
    np.add.at(X, rows, B * (solved[:, 0] - solved[:, 1:] @ d)[:, None])
    return system.R + X, d


def _by_outputs(system: NewtonSystem) -> tuple[Array, Array]:
    """Factorise each output's block (one for all if they share it), then a Schur complement.

    The unknowns that tie the outputs together are one per rank-one term, and the bias step.
    """
    J, F, (size, m) = system.jacobian, system.F, system.R.shape
    terms, U = len(J.rows), J.units
    schur, rhs = np.zeros((terms + m, terms + m)), np.zeros(terms + m)
    rhs[terms:] = system.imbalance
    if J.stretch is None:
        schur[:terms, :terms] = -_block(system.gram, J.rows) * (U @ U.T)
        schur[:terms, terms:] = -U
        corner = np.full(terms, -1 / system.sigma)
        rhs[:terms] = np.einsum("ij,ij->i", U, F[J.rows])
    else:
        corner = J.stretch / (1 - J.stretch)
    add_to_diagonal(schur, np.concatenate([corner, np.full(m, 1 / system.tau)]))

    shared = J.diagonal.shape[1] == 1
    blocks = []
    for index, outputs in enumerate([np.arange(m)] if shared else np.arange(m)[:, None]):
        rows = J.diagonal[:, index].nonzero()[0]
        if not len(rows):
            continue
        roots = np.sqrt(system.sigma * J.diagonal[rows, index])[:, None]
        matrix = _block(system.gram, rows)
        matrix *= roots
        matrix *= roots.T
        factor = cholesky(add_to_diagonal(matrix, 1))
        by_bias = roots * system.shares[rows, None]
        solved = cholesky_solve(factor, np.hstack([by_bias, -roots * F[rows][:, outputs]]))
        touched = np.arange(terms) if shared else U[:, index].nonzero()[0]
        units = U[touched][:, outputs]
        # `border` takes the terms' unknowns into this block: by the kernel, or by position.
        if J.stretch is None:
            border: Any = system.gram.rows(J.rows[touched])[:, rows] * roots.T
            half = blas.dtrsm(1.0, factor, border.T, lower=True)
            coupling, seen = half.T @ half, border @ solved
        else:
            border = np.searchsorted(rows, J.rows[touched])
            coupling, seen = cholesky_inverse(factor) if terms else np.zeros((0, 0)), solved[border]
            coupling = coupling if len(border) == len(coupling) else submatrix(coupling, border)
        coupling *= units @ units.T
        schur[np.s_[:terms, :terms] if len(touched) == terms else np.ix_(touched, touched)] += (
            coupling
        )
        biases, summed = terms + outputs, (by_bias.T @ solved)[0]
        schur[touched[:, None], biases] += units * seen[:, :1]
        schur[biases, biases] += summed[0]
        rhs[touched] += np.einsum("ij,ij->i", units, seen[:, 1:])
        rhs[biases] += summed[1:]
        blocks.append((rows, outputs, roots, factor, solved, touched, units, border))

    schur[terms:, :terms] = schur[:terms, terms:].T
    tied = symmetric_solve(schur, rhs)
    X = np.zeros((size, m))
    if J.stretch is None:
        X[J.rows] = U * tied[:terms, None]
    for rows, outputs, roots, factor, solved, touched, units, border in blocks:
        pushed = units * tied[touched, None]
        if J.stretch is None:
            load = border.T @ pushed
        else:
            load = np.zeros((len(rows), len(outputs)))
            load[border] = pushed
        free = solved[:, 1:] - solved[:, :1] * tied[terms + outputs] - cholesky_solve(factor, load)
        X[rows[:, None], outputs] = roots * free
    return system.R + X, tied[terms:]


def _by_one_block(system: NewtonSystem) -> tuple[Array, Array]:
    """`_by_outputs` in half the calls, for one shared block whose rows all have terms."""
    J = system.jacobian
    assert J.stretch is not None
    rows, U, (terms, m) = J.rows, J.units, J.units.shape
    roots = np.sqrt(system.sigma * J.diagonal[rows])
    matrix = _block(system.gram, rows)
    matrix *= roots
    matrix *= roots.T
    factor = cholesky(add_to_diagonal(matrix, 1))
    solved = cholesky_solve(factor, np.concatenate([roots, -roots * system.F[rows]], axis=1))
    by_bias, free, summed = solved[:, :1], solved[:, 1:], roots[:, 0] @ solved
    schur = np.zeros((terms + m, terms + m))
    schur[:terms, :terms] = cholesky_inverse(factor) * (U @ U.T)
    schur[:terms, terms:] = border = U * by_bias
    schur[terms:, :terms] = border.T
    corner = J.stretch / (1 - J.stretch), [summed[0] + 1 / system.tau] * m
    rhs = np.concatenate([np.einsum("ij,ij->i", U, free), summed[1:] + system.imbalance])
    tied = symmetric_solve(add_to_diagonal(schur, np.concatenate(corner)), rhs)
    step, d = system.R.copy(), tied[terms:]
    step[rows] += roots * (free - by_bias * d - cholesky_solve(factor, U * tied[:terms, None]))
    return step, d


def _by_features(system: NewtonSystem) -> tuple[Array, Array]:
    """For K = L L', solve for the step in the weights L' (R + X) and in the bias."""
    assert isinstance(system.gram, FactorGram)
    J, L, m = system.jacobian, system.gram.L, system.R.shape[1]
    width = L.shape[1] + 1
    diagonal = system.sigma * J.diagonal
    if J.stretch is None:
        U, gains = J.units, np.full(len(J.rows), system.sigma)
    else:
        U, gains = np.sqrt(diagonal[J.rows]) * J.units, J.stretch - 1

    def times_hessian(V: Array) -> Array:
        product = diagonal * V
        product[J.rows] += U * (gains * np.einsum("ij,ij->i", U, V[J.rows]))[:, None]
        return product

    def features(rows: Indices) -> Array:
        return np.column_stack([L[rows], system.shares[rows]])

    matrix = np.zeros((m * width, m * width))
    for output in range(m):
        if output < diagonal.shape[1]:
            rows = diagonal[:, output].nonzero()[0]
            weighted = features(rows) * np.sqrt(diagonal[rows, output])[:, None]
            block = weighted.T @ weighted
            add_to_diagonal(block, np.append(np.ones(width - 1), 1 / system.tau))
        place = slice(output * width, (output + 1) * width)
        matrix[place, place] = block
    for sign in (1.0, -1.0):
        chosen = (sign * gains > 0).nonzero()[0]
        for start in range(0, len(chosen), 2048):
            part = chosen[start : start + 2048]
            scaled = U[part] * np.sqrt(sign * gains[part])[:, None]
            lifted = scaled[:, :, None] * features(J.rows[part])[:, None, :]
            with blas_threads_for(lifted.size * 4):
                flat = lifted.reshape(len(part), -1).T
                blas.dsyrk(sign, flat, beta=1.0, c=matrix.T, lower=True, overwrite_c=True)
    factor = cholesky(matrix)

    def summed(V: Array) -> Array:
        """The step in the weights, and the imbalance, that the step V would leave."""
        return np.column_stack([V.T @ L, system.shares @ (V - system.R) + system.imbalance])

    def solved(rhs: Array) -> tuple[Array, Array]:
        step = cholesky_solve(factor, rhs.ravel()).reshape(m, width)
        return step, times_hessian(L @ step[:, :-1].T + np.outer(system.shares, step[:, -1]))

    pulled = system.R + times_hessian(np.broadcast_to(system.shift, system.R.shape))
    step, pushed = solved(summed(pulled))
    dV = pulled - pushed
    # That difference cancels digits, and K would magnify the loss: refine it.
    damping = np.append(np.ones(width - 1), 1 / system.tau)
    for _ in range(2):
        further, pushed = solved(summed(dV) - step * damping)
        dV, step = dV - pushed, step + further
    return dV, step[:, -1]
