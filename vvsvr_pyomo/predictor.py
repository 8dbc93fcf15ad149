"""The fitted function, in NumPy."""

from dataclasses import dataclass
from typing import Any

from .arrays import Array, Indices, Names, as_points
from .kernels import Kernel
from .scaling import Scaling


@dataclass(frozen=True, eq=False)
class Domain:
    """Where the training data lie, in the user's units."""

    inputs: Array
    rows: Indices  # the user's index of each row of `inputs`
    output_low: Array
    output_high: Array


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

    @property
    def n_inputs(self) -> int:
        return len(self.input_scaling.scale)

    @property
    def n_outputs(self) -> int:
        return len(self.bias)

    def predict(self, X: Any) -> Array:
        """Predictions, one row per row of `X`. A DataFrame's columns are matched by name."""
        points = self.input_scaling.to_standard(as_points(X, "X", self.n_inputs, self.input_names))
        values = self.kernel.expand(points, self.centers, self.coef)
        values += self.bias
        values = self.output_scaling.to_user(values)
        return values[:, 0] if self.flat else values

    def __repr__(self) -> str:
        return (
            f"Predictor({self.kernel}, {len(self.centers)} centers, "
            f"{self.n_inputs} inputs, {self.n_outputs} outputs)"
        )
