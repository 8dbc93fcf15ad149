"""A guess at every row's state, from ADMM steps on a sketch of K."""

import math
from dataclasses import replace

import numpy as np

from ..._util.arrays import Array
from ..._util.clock import Clock
from ..._util.memory import memory_bytes
from ...kernels.gram import Gram
from ...kernels.sketch import Sketch, sketched
from ...problems.form import Candidate, StandardForm
from .. import constants as tuned
from .admm import Batch, admm_batches
from .inverses import precision_for


def sketch_for(gram: Gram, rho: float, error: float, give_up: bool = False) -> Sketch:
    """One whose error is `error` times rho, if its share of the rows and of memory allow."""
    precision, size = precision_for(gram, rho), len(gram)
    room = tuned.SKETCH_BYTES if size < 1e4 else min(tuned.SKETCH_BYTES, memory_bytes() / 3)
    rank = min(tuned.SKETCH_SHARE * size, tuned.MAX_SKETCH_RANK)
    rank = min(rank, room / size / np.dtype(precision).itemsize)
    return sketched(gram, error * rho, math.ceil(rank), precision, give_up)


def guessed(
    form: StandardForm, sketch: Sketch, start: Candidate, errors: Array, rho: float, clock: Clock
) -> Batch:
    """The steps end when further ones would only fit the sketch's own error."""
    batches = admm_batches(replace(form, gram=sketch), start, errors, rho)
    for count, batch in enumerate(batches, start=1):
        clock.count(tuned.STEPS_PER_BATCH)
        left = batch.residual / max(float(np.linalg.norm(batch.sparse.coef)), batch.residual)
        clock.report(f"ADMM on a sketch of rank {sketch.L.shape[1]:,}, residual {left:.1e}")
        enough = tuned.GUESS_RESIDUAL * np.clip(sketch.error / batch.rho, 0.3, 10) ** 0.5
        if left < enough or count == tuned.MAX_GUESS_BATCHES or clock.expired:
            break
    return batch
