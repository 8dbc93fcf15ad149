"""ADMM with Anderson acceleration: cheap steps that share one inverse of K + rho I.

The inverse only corrects an anchor point whose residual comes from K itself. So it may be in
single precision, and the fixed point is still exact. It may even be that of a sketch of K: each
step then takes its own residual from K, which is the three-operator splitting of Davis and Yin.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._util.arrays import Array
from ...kernels.gram import FactorGram, Gram
from ...kernels.sketch import Sketch
from ...problems.form import Candidate, StandardForm
from ...problems.loss import Prox
from ...problems.norms import row_norms
from .. import constants as tuned
from .anderson import Anderson
from .inverses import least_shift, precision_for, shifted_inverse
from .keeping import Store


@dataclass(frozen=True, eq=False)
class Batch:
    """Where some steps have led. The smooth iterate predicts well long before the sparse one."""

    sparse: Candidate
    smooth: Candidate
    errors: Array
    residual: float
    rho: float
    wanted_rho: float

    @property
    def is_settled(self) -> bool:
        """The rows' states are known, though a huge C may keep the gap large for long."""
        return bool(self.residual < tuned.SETTLED_RESIDUAL * np.linalg.norm(self.sparse.coef))


def first_rho(gram: Gram, prox: Prox, errors: Array) -> float:
    """As if every row were at its bound, in the direction of its error."""
    if prox.loss.is_smooth:
        return float(1 / (2 * prox.cost.mean()))
    bounded = prox(errors * 1e3 * prox.cost / (np.abs(errors).mean() + 1e-100), 0.0)[0]
    return _balanced_rho(gram, errors, float(np.linalg.norm(bounded)), free_share=0)


def _balanced_rho(gram: Gram, errors: Array, coef_norm: float, free_share: float) -> float:
    """ADMM is quickest with rho near |E| / |G|: a third of it if all support is at its bound."""
    sizes = row_norms(errors, 2)[:, 0]
    usual = np.partition(sizes, place := int(0.8 * len(sizes)))[place]
    size = float(np.linalg.norm(sizes.clip(max=tuned.OUTLYING * usual or np.inf)))
    rho = (tuned.BOUNDED_RHO + free_share**2) * size / max(coef_norm, 1e-100)
    return max(rho, 1e-11 * float(gram.diagonal.sum()), 1e-100)


def admm_batches(
    form: StandardForm,
    start: Candidate,
    errors: Array,
    rho: float,
    sketch: Sketch | None = None,
    store: Store | None = None,
) -> Iterator[Batch]:
    """It never stops by itself. When rho proves far off, the inverse is made anew."""
    # NumPy is several times as quick along long columns as along short rows.
    X, G, errors = map(np.asfortranarray, (start.coef, start.coef, errors))
    gram, prox, balance, bias = form.gram, form.prox, form.balance, start.bias
    least_rho, changes_left, drifts = least_shift(sketch or gram), tuned.MAX_RHO_CHANGES, 0
    is_thin = sketch is not None or isinstance(gram, FactorGram)  # so its inverse is cheap
    while True:
        by_row = is_thin and errors.any()
        rhos = _by_row(form, errors, rho, sketch.error if sketch else 0) if by_row else rho
        if store and not is_thin:
            inverse, rho = store.inverse_near(gram, rho, form.n_outputs)
            rhos = rho
        else:
            inverse = shifted_inverse(sketch or gram, rhos, form.n_outputs)
        step = 1 / rhos
        times = gram.rough_times if precision_for(gram, rho) is np.float32 else gram.times
        unit_response = inverse(balance.shares[:, None])
        stiffness = balance.shares @ unit_response
        T: Array = G + errors * step
        accelerate, distances = Anderson(T.size), []
        while True:
            anchor = G if sketch else X
            offset = np.asfortranarray(form.errors(gram.times(anchor), bias))
            accelerate.map_moved()
            kept_length = np.inf
            for _ in range(tuned.STEPS_PER_BATCH):
                G = prox(T, step)[0]
                errors, moved = rhos * (T - G), G - anchor
                if sketch:
                    X = G + inverse(offset - errors - np.asfortranarray(times(moved)))
                else:
                    X = anchor + inverse(offset - errors + rhos * moved)
                shift = balance.excess(X) / stiffness
                X -= (shift[:, None] * unit_response.T).T
                residual = X - G
                # The last step may be an extrapolation that is about to be refused.
                if not (length := float(np.vdot(residual.T, residual.T))) > 2 * kept_length:
                    kept_length, kept = length, (G, X, errors, shift)
                image = T + tuned.RELAXATION * residual
                T = accelerate(image.ravel("F"), residual.ravel("F")).reshape(T.shape, order="F")
            G, X, errors, shift = kept
            bias = bias + shift
            distances.append(kept_length**0.5 + 1e-300)
            # Without a tube the free rows' errors are zero here, and say nothing of their size.
            sized = errors if form.loss.epsilon else np.where(errors, errors, offset)
            wanted = _wanted_rho(form, G, X, sized)
            points = Candidate(G, bias), Candidate(X, bias, G)
            yield Batch(*points, errors, distances[-1], rho, wanted)
            has_stalled = len(distances) > 2 and distances[-1] > 0.9 * distances[-3]
            # The steps are sure to converge once rho is above half the sketch's error.
            is_coarse = sketch and rho < sketch.error
            # An outlier's iterate must travel as far as its error over rho, at a steady pace.
            share = distances[-1] / (float(np.linalg.norm(G)) + 1e-100)
            is_drifting = drifts < tuned.MAX_RHO_CHANGES and share > tuned.DRIFT
            if has_stalled and (is_coarse or is_drifting):
                least_rho = rho = rho * (tuned.RHO_MISMATCH if is_coarse else tuned.DRIFT_RHO)
                drifts += not is_coarse
                break
            if drifts == 1 and not sketch and share < tuned.DRIFT_OVER:
                least_rho = least_shift(gram)
            wanted = max(wanted, least_rho)
            if changes_left and max(wanted / rho, rho / wanted) >= tuned.RHO_MISMATCH:
                rho, changes_left = float(np.clip(wanted, rho / 1000, rho * 1000)), changes_left - 1
                break
            if not sketch and is_thin and len(distances) == tuned.REWEIGHING_BATCHES:
                break


def _by_row(form: StandardForm, errors: Array, rho: float, error: float) -> Array | float:
    """A row at the tube's edge moves freely and wants a small rho; one far from it a large one."""
    loss = form.loss
    if loss.is_smooth or (loss.has_corners and form.n_outputs > 1):
        return rho
    wanted = np.abs(loss.norm(errors) - loss.epsilon) / form.prox.cost
    wanted[form.n_samples :] = rho
    return wanted.clip(
        np.clip(error * tuned.RHO_IN_ERROR, rho * tuned.RHO_RANGE[0], rho), rho * tuned.RHO_RANGE[1]
    )


def rho_at(form: StandardForm, G: Array, errors: Array) -> float:
    """For a start with these coefficients and errors."""
    return _wanted_rho(form, G, G, errors) if G.any() else first_rho(form.gram, form.prox, errors)


def _wanted_rho(form: StandardForm, G: Array, X: Array, errors: Array) -> float:
    fill = form.loss.dual_norm(G) / form.prox.cost
    bounded = np.count_nonzero(fill > 0.999) * (not form.loss.is_smooth)
    coef_norm = float(max(np.linalg.norm(G), np.linalg.norm(X)))
    free_share = 1 - bounded / max(int(np.count_nonzero(fill)), 1)
    return _balanced_rho(form.gram, errors, coef_norm, free_share)
