"""What the methods cost: in memory, and in floating-point operations or what takes as long."""

import math

from ..._util.arrays import Array
from ..._util.memory import memory_bytes
from ...kernels.gram import DenseGram, FactorGram
from ...problems.form import StandardForm
from .. import constants as tuned
from ..constants import CALL
from .newton_system import cheapest_method


def can_hold(rows: float, columns: float | None = None) -> bool:
    """A matrix of this shape, and at the peak of a Newton step three more of its size."""
    floats = 4 * rows * (columns or rows)
    return floats < 1e7 or 8 * floats < memory_bytes()


def newton_step_work(form: StandardForm, coef: Array, errors: Array, sigma: float) -> float:
    jacobian = form.prox(coef + sigma * errors, sigma)[1]()
    work = cheapest_method(form.gram, jacobian, form.n_outputs)[0]
    if not isinstance(form.gram, FactorGram) and not can_hold((work / form.n_outputs) ** (1 / 3)):
        return math.inf
    return work + 6 * _product_work(form) + 5 * _prox_work(form) + tuned.NEWTON_CALLS * CALL


def batch_work(form: StandardForm, in_double: bool = False) -> float:
    step = (
        _product_work(form) * (tuned.DOUBLE_WORK if in_double else 1)
        + _prox_work(form)
        + tuned.ADMM_CALLS * CALL
    )
    return (tuned.STEPS_PER_BATCH + 3) * step


def admm_work(form: StandardForm) -> float:
    """From a warm start to the end, with its inverse."""
    size = form.n_rows
    inverse = (
        0
        if isinstance(form.gram, FactorGram)
        else size**2 * (size + 600) / (3 if form.n_outputs == 1 else 1)
    )
    return inverse + tuned.WARM_BATCHES * batch_work(form)


def centring_step_work(form: StandardForm) -> float:
    size = form.n_rows
    return form.n_outputs * (size**3 / 3 + 250 * size**2 + tuned.CENTRING_CALLS * CALL)


def _product_work(form: StandardForm) -> float:
    """In single precision."""
    gram, (size, m) = form.gram, form.Y.shape
    width = 2 * gram.L.shape[1] if isinstance(gram, FactorGram) else size
    return size * width * (4 + m + 10 * (not isinstance(gram, DenseGram | FactorGram)))


def _prox_work(form: StandardForm) -> float:
    closed_form = form.loss.p in (1, 2, math.inf) or form.loss.entrywise
    per_entry = tuned.PROX_WORK if closed_form else tuned.GENERAL_PROX_WORK
    return (form.Y.size + 300 * (not closed_form)) * per_entry
