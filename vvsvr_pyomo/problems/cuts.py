"""The points at which a problem's shape constraints are imposed, as further rows of its form.

A slope is the difference of two nearby values, and a curvature a second difference, so the fit
stays a plain kernel expansion.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from .._util.arrays import Array, Indices, Mask
from ..kernels.gram import KernelGram
from ..kernels.stencils import StencilGram
from ..predictor.shape.requirements import Shape
from ..predictor.shape.search import STENCILS
from .form import StandardForm
from .limits import Limits


@dataclass(frozen=True, eq=False)
class Cuts:
    """Cut a asks that the slack of the requirement `owners[a]` be `margins[a]` at `points[a]`.

    Its difference reaches `steps[a]` times `directions[a]` each way, and exceeds the derivative by
    about `corrections[a]`.
    """

    owners: Indices
    points: Array
    directions: Array
    steps: Array
    margins: Array
    corrections: Array

    @classmethod
    def none(cls, inputs: int) -> Cuts:
        return cls(np.zeros(0, np.intp), *np.zeros((2, 0, inputs)), *np.zeros((3, 0)))

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, chosen: Mask) -> Cuts:
        return Cuts(*(getattr(self, one.name)[chosen] for one in fields(self)))

    def __add__(self, other: Cuts) -> Cuts:
        names = [one.name for one in fields(self)]
        return Cuts(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))

    def added_to(self, form: StandardForm, shape: Shape) -> StandardForm:
        if not len(self):
            return form
        assert isinstance(form.gram, KernelGram)
        owners = [shape.requirements[k] for k in self.owners]
        orders, outputs, signs, levels = (
            np.array([getattr(one, name) for one in owners])
            for name in ("order", "output", "sign", "level")
        )
        moves = (self.steps[:, None] * self.directions)[:, None] * np.array([[-1], [0], [1]])
        weights = STENCILS[orders] * (signs / self.steps**orders)[:, None]
        limits = Limits(outputs, 1.0 * signs * (orders == 0), self.margins)
        targets = signs * levels + self.margins + self.corrections
        return replace(
            form,
            gram=StencilGram.of(form.gram, self.points[:, None] + moves, weights),
            Y=np.vstack([form.Y, limits.cells(form.n_outputs) * targets[:, None]]),
            weights=np.append(form.weights, np.full(len(self), form.weights.mean())),
            labels=np.append(form.labels, np.full(len(self), -1)),
            limits=limits,
        )
