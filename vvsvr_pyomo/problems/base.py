"""What the problem classes share: the data, its checks, its kernel and its units."""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np

from .._util.arrays import (
    LARGEST_VALUE,
    Array,
    Indices,
    Names,
    as_array,
    as_columns,
    as_names,
    as_number,
    as_points,
    column_names,
    nonzero_rows,
)
from ..errors import InputError, TooLargeError
from ..kernels.base import RBF, FunctionKernel, Precomputed, as_kernel
from ..kernels.gram import DenseGram, Gram, KernelGram, checked_semidefinite, submatrix
from ..predictor.domain import Domain
from ..predictor.function import Predictor
from ..predictor.scaling import Scaling
from .form import StandardForm

# A kernel that is not known to be semidefinite is checked by factorising it whole.
MAX_CHECKED_ROWS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Problem(ABC):
    """Immutable, checked training data and parameters."""

    X: Any
    Y: Any
    _: KW_ONLY
    C: float = 1.0
    epsilon: float = 0.1
    kernel: Any = field(default_factory=RBF)
    sample_weight: Any = None
    standardize: bool = False
    input_names: Names | None = None
    output_names: Names | None = None
    input_scaling: Scaling = field(init=False)
    output_scaling: Scaling = field(init=False)
    form: StandardForm = field(init=False)

    def __post_init__(self) -> None:
        self._set(
            C=as_number(self.C, "C", strict=True),
            epsilon=as_number(self.epsilon, "epsilon"),
            kernel=as_kernel(self.kernel),
        )
        if not isinstance(self.standardize, bool | np.bool_):
            raise InputError(f"standardize must be True or False, not {self.standardize!r}")
        single = getattr(self.X, "dtype", None) == np.float32
        self._check_data()
        self._check_parameters()

        given = self.sample_weight
        rows = np.arange(self.n_samples) if given is None else np.flatnonzero(given)
        weights = np.ones(len(rows)) if given is None else given[rows]
        X, Y = _take(self.X, rows), _take(as_columns(self.Y), rows)
        precomputed = isinstance(self.kernel, Precomputed)
        self._set(
            input_scaling=_scaling(X, weights, self.standardize and not precomputed),
            output_scaling=_scaling(Y, weights, self.standardize),
        )
        if precomputed:
            gram = self._precomputed_gram(rows, 1.2e-7 if single else 2.3e-16)
        else:
            gram = self._kernel_gram(self.input_scaling.to_standard(X), weights)
        data = {"Y": self.output_scaling.to_standard(Y), "weights": weights, "labels": rows}
        self._set(form=self._standard_form(gram=gram, C=self.C, **data))

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_data(self) -> None:
        X, Y = as_columns(as_array(self.X, "X")), as_array(self.Y, "Y")
        if len(X) != len(Y):
            raise InputError(f"X has {len(X)} rows but Y has {len(Y)}")
        outputs = as_columns(Y).shape[1]
        self._set(
            input_names=as_names(self.input_names or column_names(self.X), X.shape[1], "X"),
            output_names=as_names(self.output_names or column_names(self.Y), outputs, "Y"),
            X=X,
            Y=Y,
        )
        if self.sample_weight is None:
            return
        weights = as_array(self.sample_weight, "sample_weight")
        if weights.shape != (len(X),):
            raise InputError(f"sample_weight has the shape {weights.shape}; X has {len(X)} rows")
        if weights.min() < 0:
            raise InputError(f"sample_weight is negative in row {np.argmax(weights < 0)}")
        if not weights.any():
            raise InputError("sample_weight is zero in every row")
        self._set(sample_weight=weights)

    def _precomputed_gram(self, rows: Indices, precision: float) -> Gram:
        if self.X.shape[0] != self.X.shape[1]:
            raise InputError(f"with kernel=Precomputed(), X must be square, not {self.X.shape}")
        _check_size(len(rows))
        name = "X, the precomputed kernel,"
        return DenseGram(checked_semidefinite(submatrix(self.X, rows), name, precision))

    def _kernel_gram(self, points: Array, weights: Array) -> Gram:
        if self.kernel == RBF("scale"):
            shares = weights / weights.sum() / points.shape[1]
            deviations = points - points[0, 0]
            deviations -= (shares @ deviations).sum()
            variance = float((shares @ deviations**2).sum())
            self._set(kernel=RBF(1 / (points.shape[1] * variance) if variance else 1.0))
        gram = KernelGram(self.kernel, points)
        if isinstance(self.kernel, FunctionKernel):
            _check_size(len(points))
            checked_semidefinite(gram.whole(), "kernel", 2.3e-16)
        with np.errstate(over="ignore"):
            if not gram.diagonal.max() <= LARGEST_VALUE:
                raise InputError("kernel overflows on X; pass standardize=True or rescale X")
        return gram

    @abstractmethod
    def _check_parameters(self) -> None:
        """Check the parameters that belong to the subclass."""

    @abstractmethod
    def _standard_form(self, **shared: Any) -> StandardForm: ...

    @property
    def n_samples(self) -> int:
        return len(self.X)

    @property
    def n_outputs(self) -> int:
        return as_columns(self.Y).shape[1]

    @property
    def parameters(self) -> dict[str, Any]:
        """The class's own parameters, such as `C` and `epsilon`."""
        shared = {entry.name for entry in dataclasses.fields(Problem)} - {"C", "epsilon"}
        own = (entry.name for entry in dataclasses.fields(self) if entry.name not in shared)
        return {name: getattr(self, name) for name in own}

    def replace(self, **changes: Any) -> Self:
        """A copy with some arguments changed. `gamma="scale"` keeps the value that it took."""
        for data, names in (("X", "input_names"), ("Y", "output_names")):
            if given := column_names(changes.get(data)):
                changes.setdefault(names, given)
        return dataclasses.replace(self, **changes)

    def standard_points(self, points: Any, name: str) -> Array:
        """The user's input points, checked, in standard units."""
        checked = as_points(points, name, self.X.shape[1], self.input_names)
        return self.input_scaling.to_standard(checked)

    def predictor(self, coef: Array, bias: Array, extra: Array | None = None) -> Predictor:
        """The function with a coefficient on each row of `form`, then on each `extra` point."""
        rows, gram = self.form.labels, self.form.gram
        if isinstance(gram, KernelGram):
            points = gram.points if extra is None else np.vstack([gram.points, extra])
            Y = np.asfortranarray(_take(as_columns(self.Y), rows))
            domain = Domain(_take(self.X, rows), rows, Y.min(axis=0), Y.max(axis=0))
        else:
            points, domain = rows[:, None].astype(float), None
        used = nonzero_rows(coef)
        return Predictor(
            self.kernel,
            points[used],
            coef[used],
            bias,
            self.input_scaling,
            self.output_scaling,
            self.input_names,
            self.output_names,
            flat=self.Y.ndim == 1,
            domain=domain,
        )

    def __repr__(self) -> str:
        own = "".join(f"{name}={value!r}, " for name, value in self.parameters.items())
        return (
            f"{type(self).__name__}({self.n_samples} rows, {self.X.shape[1]} inputs, "
            f"{self.n_outputs} outputs, {own}kernel={self.kernel}, standardize={self.standardize})"
        )


def check_problem(problem: Any) -> None:
    """Refuse anything but a problem, as when `fit` is handed a model."""
    if not isinstance(problem, Problem):
        raise InputError(
            f"problem must be one such as VVSVRProblem(X, Y), not a {type(problem).__name__}"
        )


def _take(values: Array, rows: Indices) -> Array:
    return values if len(rows) == len(values) else values[rows]


def _scaling(values: Array, weights: Array, standardize: bool) -> Scaling:
    if standardize:
        return Scaling.standardizing(values, weights)
    return Scaling.identity(values.shape[1])


def _check_size(rows: int) -> None:
    if rows > MAX_CHECKED_ROWS:
        raise TooLargeError(
            f"a precomputed or callable kernel is checked whole, up to {MAX_CHECKED_ROWS:,} rows, "
            f"and X has {rows:,}. Use fewer rows, or kernel=RBF(), Polynomial() or Linear()"
        )
