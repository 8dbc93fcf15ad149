"""The fitted function, in NumPy."""

from dataclasses import dataclass, replace
from typing import Any

from .._util.arrays import Array, Names, as_columns, as_points
from .._util.atomic import PathLike
from ..kernels.base import Kernel
from .domain import Domain
from .file import load_fields, save_fields
from .scaling import Scaling
from .scikit_learn import sklearn_fields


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

    def save(self, path: PathLike) -> None:
        """Write it as JSON, exact to the last bit. The file holds the training inputs."""
        save_fields(vars(self), path)

    @classmethod
    def load(cls, path: PathLike) -> "Predictor":
        """Read what `save` wrote. A damaged or newer file is refused."""
        return cls(**load_fields(path))

    @classmethod
    def from_sklearn(cls, fitted: Any, X: Any = None) -> "Predictor":
        """The function of a fitted SVR, NuSVR or MultiOutputRegressor of them.

        It may be in a Pipeline behind a standard or min-max scaler. `X`, the training inputs,
        is the domain for `embed`; without it the support vectors are.
        """
        fields, inputs, rows = sklearn_fields(fitted, X)
        predictor = cls(**fields)
        if not len(inputs):
            return predictor
        Y = as_columns(predictor.predict(inputs))
        return replace(predictor, domain=Domain(inputs, rows, Y.min(axis=0), Y.max(axis=0)))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Predictor":
        return self  # it is immutable, and a model that embeds it may be cloned often

    def __repr__(self) -> str:
        return (
            f"Predictor({self.kernel}, {len(self.centers)} centers, "
            f"{self.n_inputs} inputs, {self.n_outputs} outputs)"
        )
