"""The fitted function, in NumPy."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.arrays import Array, Interval
from .._util.atomic import PathLike
from .._util.clock import Clock, as_time_limit
from .._util.labels import Names, as_points
from .._util.levels import Levels
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError
from ..kernels import Kernel
from .bounds import Bounder, output_ranges
from .domain import Domain
from .region import DomainChoice, region_of
from .scaling import Scaling
from .shape.findings import Inspector, findings_table
from .shape.requirements import Shape

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """f(x) = sum_i coef_i k(center_i, x) + bias.

    `centers`, `coef` and `bias` are in standard units; `predict` takes and gives the user's.
    """

    kernel: Kernel
    centers: Array
    coef: Array
    bias: Array
    input_scaling: Scaling
    output_scaling: Scaling
    input_names: Names | None = None
    output_names: Names | None = None
    flat: bool = False  # trained on a 1-D Y, so predictions are 1-D
    domain: Domain | None = None
    levels: Levels = field(default_factory=dict)  # each level is an input named "column=level"

    @property
    def n_inputs(self) -> int:
        return len(self.input_scaling.scale)

    @property
    def n_outputs(self) -> int:
        return len(self.bias)

    @within_memory()
    def predict(self, X: Any) -> Array:
        """Predictions, one row per row of `X`. Labelled columns are matched by label."""
        values = self.kernel.expand(self.standard_points(X), self.centers, self.coef)
        values += self.bias
        values = self.output_scaling.to_user(values)
        return values[:, 0] if self.flat else values

    @within_memory()
    def gradient(self, X: Any) -> Array:
        """d output / d input in the user's units, by row, output and input.

        As in `predict`, a predictor of a 1-D Y leaves out the axis of the outputs.
        """
        if not self.kernel.takes_points:
            raise InputError("gradient needs the kernel at new points, which Precomputed() lacks")
        points = self.standard_points(X)
        slopes: Array = np.zeros((len(points), self.n_outputs, self.n_inputs))
        if len(self.centers):
            slopes = self.kernel.gradient(points, self.centers, self.coef)
        slopes *= self.output_scaling.scale[:, None] / self.input_scaling.scale
        return slopes[:, 0] if self.flat else slopes

    @within_memory()
    def bounds(self, domain: DomainChoice = "envelope") -> Interval:
        """The least and greatest value that each output is proven to stay within on `domain`.

        The domains are those of `embed`. With up to four inputs the range is nearly the true one.
        """
        key = repr(domain)
        if key not in self._ranges:
            size = self.bounder.expansion.size
            ends = (
                (-size, size)
                if domain is None
                else output_ranges(self.bounder, region_of(self, domain))
            )
            low, high = self.output_scaling.to_user(np.add(ends, self.bias))
            slack = 1e-15 * (np.abs(low) + np.abs(high) + np.abs(self.output_scaling.offset))
            self._ranges[key] = low - slack, high + slack
        return self._ranges[key][0].copy(), self._ranges[key][1].copy()

    @within_memory()
    def check(
        self, constraints: Any, region: Any = None, *, time_limit: float | None = None
    ) -> pandas.DataFrame:
        """Prove each shape constraint throughout `region`, or find a point that violates it.

        `region` maps inputs to (low, high); by default it is the box of the training rows.
        """
        shape = Shape.of(self, constraints, region)
        with one_blas_thread(), closing(Clock(as_time_limit(time_limit), None)) as clock:
            return findings_table(self, shape, Inspector(shape, clock).inspect(self))

    @cached_property
    def bounder(self) -> Bounder:
        return Bounder.of(self.kernel, self.centers, self.coef)

    @cached_property
    def _ranges(self) -> dict[str, Interval]:
        return {}

    def standard_points(self, X: Any) -> Array:
        points = as_points(X, "X", self.n_inputs, self.input_names, self.levels)
        return self.input_scaling.to_standard(points)

    def save(self, path: PathLike, *, training_rows: bool = False) -> None:
        """Write it as JSON, exact to the last bit.

        The file holds the centers and no other training row, unless `training_rows` is set.
        """
        from .file import save_predictor

        save_predictor(self, path, training_rows)

    @staticmethod
    def load(path: PathLike) -> Predictor:
        """Read what `save` wrote. A damaged or newer file is refused."""
        from .file import load_predictor

        return load_predictor(path)

    @staticmethod
    def from_sklearn(fitted: Any, X: Any = None) -> Predictor:
        """The function of a fitted scikit-learn SVR, with the affine scalers around it.

        `X`, the training inputs, is the domain for `embed`; without it the support vectors are.
        """
        from .scikit_learn import imported_predictor

        return imported_predictor(fitted, X)

    def __deepcopy__(self, memo: dict[int, Any]) -> Predictor:
        return self  # it is immutable, and a model that embeds it may be cloned often

    def __repr__(self) -> str:
        return (
            f"Predictor({self.kernel}, {len(self.centers)} centers, "
            f"{self.n_inputs} inputs, {self.n_outputs} outputs)"
        )
