"""ADMM with Anderson acceleration: cheap steps that share one inverse of K + rho I.

The inverse only corrects an anchor point whose residual comes from K itself. So it may be in
single precision, or of a shorter factor, and the fixed point is still exact.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..._util.arrays import Array
from ...kernels.gram import FactorGram, Gram, symmetric_product
from ...problems.form import Candidate, StandardForm
from ...problems.loss import Prox
from .. import constants as tuned
from ..constants import ANDERSON_MEMORY
from ..linalg import add_to_diagonal, cholesky, cholesky_inverse


@dataclass(frozen=True, eq=False)
class Batch:
    """Where some steps have led. The smooth iterate predicts well long before the sparse one."""

    sparse: Candidate
    smooth: Candidate
    errors: Array
    residual: float
    rho: float


def first_rho(gram: Gram, prox: Prox, errors: Array) -> float:
    """As if every row were at its bound, in the direction of its error."""
    if prox.loss.is_smooth:
        return float(1 / (2 * prox.cost.mean()))
    bounded = prox(errors * 1e3 * prox.cost / (np.abs(errors).mean() + 1e-100), 0.0)[0]
    return _balanced_rho(gram, errors, float(np.linalg.norm(bounded)), free_share=0)


def _balanced_rho(gram: Gram, errors: Array, coef_norm: float, free_share: float) -> float:
    """ADMM is quickest with rho near |E| / |G|: a third of it if all support is at its bound."""
    rho = (
        (tuned.BOUNDED_RHO + free_share**2) * float(np.linalg.norm(errors)) / max(coef_norm, 1e-100)
    )
    return max(rho, 1e-11 * float(gram.diagonal.sum()), 1e-100)


def admm_batches(form: StandardForm, start: Candidate, rho: float) -> Iterator[Batch]:
    """It never stops by itself. When rho proves far off, the inverse is made anew."""
    X, bias, G = start.coef, start.bias, start.coef
    gram, prox, balance = form.gram, form.prox, form.balance
    errors = form.errors(gram.times(X), bias) * G.any()
    for changes_left in range(tuned.MAX_RHO_CHANGES, -1, -1):
        inverse = _shifted_inverse(gram, rho)
        unit_response = inverse(balance.shares[:, None])
        stiffness = balance.shares @ unit_response
        shares = unit_response[:, 0] / stiffness
        T: Array = G + errors / rho
        accelerate = Anderson(T.size)
        while True:
            anchor, anchor_bias = X, bias
            offset = form.errors(gram.times(anchor), bias) - rho * anchor
            imbalance = balance.excess(anchor) / stiffness
            accelerate.forget_last()
            for _ in range(tuned.STEPS_PER_BATCH):
                G = prox(T, 1 / rho)[0]
                errors = rho * (T - G)
                rhs = offset + rho * G - errors
                shift = shares @ rhs
                X = anchor + inverse(rhs - balance.spread(shift)) - unit_response * imbalance
                bias = anchor_bias + shift + imbalance
                residual = X - G
                image = T + tuned.RELAXATION * residual
                T = accelerate(image.ravel(), residual.ravel()).reshape(T.shape)
            distance = float(np.linalg.norm(residual)) + 1e-300
            yield Batch(Candidate(G, bias), Candidate(X, bias, G), errors, distance, rho)
            fill = prox.loss.dual_norm(G) / prox.cost
            bounded = np.count_nonzero(fill > 0.999) * (not prox.loss.is_smooth)
            coef_norm = float(max(np.linalg.norm(G), np.linalg.norm(X)))
            wanted = _balanced_rho(
                gram, errors, coef_norm, 1 - bounded / max(int(np.count_nonzero(fill)), 1)
            )
            if changes_left and max(wanted / rho, rho / wanted) >= tuned.RHO_MISMATCH:
                rho = float(np.clip(wanted, rho / 1000, rho * 1000))
                break


def _shifted_inverse(gram: Gram, rho: float) -> Callable[[Array], Array]:
    """Nearly the map V -> (K + rho I)^-1 V."""
    if isinstance(gram, FactorGram):
        tails = np.cumsum(np.einsum("ij,ij->j", gram.L, gram.L)[::-1])
        L = gram.L[:, : max(np.count_nonzero(tails > 0.05 * rho), 1)]
        values, vectors = np.linalg.eigh(L.T @ L)
        half = L @ (vectors / np.sqrt(values.clip(0) + rho))
        return lambda V: (V - half @ (V.T @ half).T) / rho
    is_mild = gram.diagonal.sum() < tuned.SINGLE_PRECISION_CONDITION * rho < 1e20
    precision: type = np.float32 if is_mild else np.float64
    try:
        factor = cholesky(add_to_diagonal(gram.whole().astype(precision), rho))
    except np.linalg.LinAlgError:
        precision = np.float64
        factor = cholesky(add_to_diagonal(gram.whole().copy(), rho))
    inverse = cholesky_inverse(factor, overwrite=True)
    return lambda V: symmetric_product(inverse, V.astype(precision))


class Anderson:
    """Extrapolates a fixed-point iteration from its last few steps."""

    def __init__(self, size: int) -> None:
        self._images, self._residuals = np.empty((2, ANDERSON_MEMORY, size), np.float32)
        self._products = np.zeros((ANDERSON_MEMORY, ANDERSON_MEMORY))
        self._count = 0
        self._last: tuple[Array, Array, float] | None = None

    def forget_last(self) -> None:
        """The map has moved a little, so the next step is not to be compared with the last."""
        self._last = None

    def __call__(self, image: Array, residual: Array) -> Array:
        """The next point, given the plain iteration's next point and its residual."""
        last, length = self._last, float(residual @ residual)
        if last is not None and self._count and length > 2 * last[2]:
            self._count, self._last = 0, None
            return last[0]
        self._last = (image, residual, length)
        if last is not None:
            slot = self._count % ANDERSON_MEMORY
            self._count += 1
            change = residual - last[1]
            # Unit vectors fit single precision, which halves the memory that each step reads.
            size = np.sqrt(change @ change + 1e-10 * length) + 1e-300
            self._residuals[slot], self._images[slot] = change / size, (image - last[0]) / size
            used = min(self._count, ANDERSON_MEMORY)
            products = self._residuals[:used] @ self._residuals[slot]
            self._products[slot, :used] = self._products[:used, slot] = products
        if not (used := min(self._count, ANDERSON_MEMORY)) or not length:
            return image
        size = np.sqrt(length)
        normal = add_to_diagonal(self._products[:used, :used].copy(), 1e-5)
        rhs = self._residuals[:used] @ (residual / size).astype(np.float32)
        _, weights, failed = lapack.dposv(normal, rhs)
        if failed:
            return image
        return image - size * (weights.astype(np.float32) @ self._images[:used])
