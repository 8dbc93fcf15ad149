"""A Gram matrix whose last rows stand for weighted sums of a function's values, not for values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._util.arrays import Array, Indices
from .base import Kernel
from .gram import Gram, KernelGram

EXTENDED = float(np.finfo(np.longdouble).eps / np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class StencilGram(Gram):
    """After the rows of `plain`, row a is sum_s weights[a, s] f(points[a, s]).

    `border` holds those rows of K, and `sizes` what their entries' round-off is relative to.
    """

    plain: KernelGram
    points: Array
    weights: Array
    border: Array
    sizes: Array

    @classmethod
    def of(cls, plain: KernelGram, points: Array, weights: Array) -> StencilGram:
        kernel, size = plain.kernel, len(plain)
        of_plain = kernel.against(plain.points)
        border, sizes = np.zeros((2, len(points), size + len(points)))
        for x, w in zip(points.swapaxes(0, 1), weights.T):
            values = of_plain(x) * w[:, None]
            border[:, :size] += values
            sizes[:, :size] += np.abs(values)
        border[:, size:], sizes[:, size:] = _products(kernel, points, weights)
        # Where two second differences meet, double precision would leave too few digits.
        if len(heavy := np.flatnonzero(weights.all(axis=1))):
            cells, exact = np.ix_(heavy, size + heavy), points[heavy].astype(np.longdouble)
            border[cells] = _products(kernel, exact, weights[heavy])[0]
            sizes[cells] = EXTENDED * sizes[cells] + np.abs(border[cells])
        return cls(plain, points, weights, plain.scale * border, plain.scale * sizes)

    def __len__(self) -> int:
        return len(self.plain) + len(self.border)

    @cached_property
    def diagonal(self) -> Array:
        return np.append(self.plain.diagonal, self.border.diagonal(len(self.plain)).clip(0))

    @cached_property
    def magnitudes(self) -> Array:
        # A row also cancels where it meets the plain ones.
        own = np.maximum(self.sizes.diagonal(len(self.plain)), self.sizes.max(axis=1))
        return np.append(self.plain.diagonal, own)

    @property
    def feature_count(self) -> float:
        return self.plain.feature_count

    def rows(self, rows: Indices) -> Array:
        size, values = len(self.plain), np.empty((len(rows), len(self)))
        is_plain = rows < size
        values[is_plain, :size] = self.plain.rows(rows[is_plain])
        values[is_plain, size:] = self.border[:, rows[is_plain]].T
        values[~is_plain] = self.border[rows[~is_plain] - size]
        return values

    def subset(self, rows: Indices) -> Gram:
        """`rows` must list the plain ones first."""
        size = len(self.plain)
        plain, own = self.plain.subset(rows[rows < size]), rows[rows >= size] - size
        if not len(own):
            return plain
        parts = (part[np.ix_(own, rows)] for part in (self.border, self.sizes))
        return StencilGram(plain, self.points[own], self.weights[own], *parts)

    def scaled(self, factor: float) -> Gram:
        parts = {"border": factor * self.border, "sizes": factor * self.sizes}
        return replace(self, plain=self.plain.scaled(factor), **parts)

    def _bordered(self, of_plain: Array, border: Array, V: Array) -> Array:
        size = len(self.plain)
        return np.vstack([of_plain + border[:, :size].T @ V[size:], border @ V])

    def times(self, V: Array) -> Array:
        return self._bordered(self.plain.times(V[: len(self.plain)]), self.border, V)

    def rough_times(self, V: Array) -> Array:
        return self._bordered(self.plain.rough_times(V[: len(self.plain)]), self.border, V)

    def times_with_magnitude(self, V: Array, G: Array) -> tuple[Array, Array]:
        plain = slice(len(self.plain))
        products, sizes = self.plain.times_with_magnitude(V[plain], G[plain])
        return self._bordered(products, self.border, V), self._bordered(sizes, self.sizes, abs(G))


def _products(kernel: Kernel, points: Any, weights: Array) -> tuple[Array, Array]:
    """Of the stencils with each other, and the sums of their terms' sizes."""
    products, sizes = np.zeros((2, len(points), len(points)), points.dtype)
    flat, used = points.reshape(-1, points.shape[2]), weights.ravel() != 0
    starts = np.append(0, np.cumsum(np.count_nonzero(weights, axis=1))[:-1])
    evaluate = kernel.against(flat[used])
    for x, w in zip(points.swapaxes(0, 1), weights.T):
        own = w != 0
        values = evaluate(x[own]) * w[own, None] * weights.ravel()[used]
        products[own] += np.add.reduceat(values, starts, axis=1)
        sizes[own] += np.add.reduceat(np.abs(values), starts, axis=1)
    return (products + products.T) / 2, sizes


def with_points(gram: Gram, points: Array) -> Gram:
    """With a further row for the value at each point."""
    if isinstance(gram, KernelGram):
        return replace(gram, points=np.vstack([gram.points, points]))
    assert isinstance(gram, StencilGram)
    width = gram.weights.shape[1]
    return StencilGram.of(
        gram.plain,
        np.vstack([gram.points, np.repeat(points[:, None], width, axis=1)]),
        np.vstack([gram.weights, np.tile(np.eye(1, width), (len(points), 1))]),
    )


def as_expansion(gram: Gram, coef: Array) -> tuple[Array, Array]:
    """The points and the coefficients of the function with `coef` on the rows."""
    if isinstance(gram, StencilGram):
        plain, own = np.split(coef, [len(gram.plain)])
        by_point = (gram.weights[:, :, None] * own[:, None]).reshape(-1, coef.shape[1])
        return np.vstack([gram.plain.points, *gram.points]), np.vstack([plain, by_point])
    assert isinstance(gram, KernelGram)
    return gram.points, coef
