"""The dual by the interior-point method, for where Newton steps make little headway."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..._util.arrays import Array
from ..._util.clock import Clock
from ...kernels.gram import DenseGram, Gram
from ...problems.form import Candidate, StandardForm
from .. import constants as tuned
from ..central_path import Corrector, central_path
from ..linalg import add_to_diagonal, cholesky, substituted


def can_centre(form: StandardForm) -> bool:
    """Each output must be a problem of its own, with K at hand."""
    is_separable = form.loss.entrywise and not (form.loss.is_smooth or form.limits)
    return is_separable and isinstance(form.gram, DenseGram)


def centred(form: StandardForm, clock: Clock) -> tuple[Candidate, Candidate]:
    """The end of the central path, and the same with zeros for the rows inside the tube."""
    held = form.balance.held * np.ones(form.n_outputs)
    ends = np.column_stack([_end_of_path(form, *own, clock) for own in zip(form.Y.T, held)])
    G, bias = ends[:-1], ends[-1]
    errors = np.abs(form.errors(form.gram.times(G), bias))
    room = tuned.CENTRED_INSIDE * (form.loss.epsilon - errors)
    is_inside = np.abs(G) * errors.mean() < np.abs(G).mean() * room
    return Candidate(G, bias), Candidate(G * ~is_inside, bias)


def _end_of_path(form: StandardForm, y: Array, held: float, clock: Clock) -> Array:
    design, tube = _KernelDesign(form.gram, held), form.loss.epsilon
    path = central_path(design, y, form.prox.cost[:, 0], tube, is_squared=False)
    for x, Z, products in islice(path, tuned.MAX_CENTRING_STEPS):
        clock.count(1)
        gap = products / (abs(Z @ (y - x[-1]) - tube * np.abs(Z).sum()) + 1e-100)
        clock.report(f"interior-point steps on {len(y):,} rows, gap {gap:.1e}")
        if gap < tuned.CENTRED_GAP or clock.expired:
            break
    return x


@dataclass(frozen=True, eq=False)
class _KernelDesign:
    """x holds the coefficients and the bias."""

    gram: Gram
    held: float

    @property
    def size(self) -> int:
        return len(self.gram) + 1

    def fitted(self, x: Array) -> Array:
        return self.gram.times(x[:-1, None])[:, 0] + x[-1]

    def corrector(self, curvature: Array) -> Corrector:
        least = tuned.CENTRING_RIDGE * self.gram.diagonal
        factor = cholesky(add_to_diagonal(self.gram.whole().copy(), 1 / curvature + least))
        by_bias = substituted(factor, np.ones(len(factor)))

        def correction(x: Array, Z: Array) -> Array:
            free = substituted(factor, (Z - x[:-1]) / curvature)
            shift = (free.sum() + x[:-1].sum() + self.held) / by_bias.sum()
            return np.append(free - shift * by_bias, shift)

        return correction
