"""What the problem classes share: the data, its checks, its kernel and its units."""

import copy
import dataclasses
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from .._util.arrays import (
    LARGEST_VALUE,
    Array,
    Indices,
    as_array,
    as_columns,
    as_number,
    nonzero_rows,
)
from .._util.labels import (
    Names,
    as_names,
    as_points,
    as_table,
    column_names,
    in_order,
    row_index,
    shared_index,
)
from .._util.levels import as_levels, expanded, level_name, levels_of
from .._util.memory import within_memory
from ..errors import InputError, TooLargeError
from ..kernels import RBF
from ..kernels.base import as_kernel
from ..kernels.gram import DenseGram, Gram, KernelGram, checked_semidefinite, submatrix
from ..kernels.stencils import as_expansion, with_points
from ..predictor.domain import Domain
from ..predictor.function import Predictor
from ..predictor.scaling import Scaling, moments
from ..predictor.shape.constraints import as_constraints
from ..predictor.shape.requirements import Shape
from .cuts import Cuts
from .form import StandardForm
from .replacing import NAMES, changed_arguments

# A kernel that is not known to be semidefinite is checked by factorising it whole.
MAX_CHECKED_ROWS = 10_000
# With a linear kernel, an input whose mean is this many deviations from zero is centred.
FAR_FROM_ZERO = 10


@dataclass(frozen=True, eq=False, repr=False)
class Problem(ABC):
    """Immutable, checked training data and parameters."""

    _has_balance: ClassVar[bool] = True  # the coefficients sum to zero at the optimum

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
    levels: Any = None
    constraints: Any = ()
    region: Any = None
    _plain_scaling: bool = False  # as the models in export files of version 1 were scaled
    input_scaling: Scaling = field(init=False)
    output_scaling: Scaling = field(init=False)
    form: StandardForm = field(init=False)
    shape: Shape | None = field(init=False)
    cuts: Cuts | None = field(init=False)  # None until a fit has found them
    whole_form: StandardForm = field(init=False)  # with a row for each of the cuts
    _given_kernel: Any = field(init=False)
    _index: Any = field(init=False)

    @within_memory()
    def __post_init__(self) -> None:
        self._set(
            C=as_number(self.C, "C", strict=True),
            epsilon=as_number(self.epsilon, "epsilon"),
            kernel=as_kernel(self.kernel),
            _given_kernel=self.kernel,
        )
        if not isinstance(self.standardize, bool | np.bool_):
            raise InputError(f"standardize must be True or False, not {self.standardize!r}")
        self._check_data()
        self._check_parameters()

        given = self.sample_weight
        rows = np.arange(self.n_samples) if given is None else np.flatnonzero(given)
        weights = np.ones(len(rows)) if given is None else given[rows]
        X, Y = _take(self.X, rows), _take(as_columns(self.Y), rows)
        self._set(
            input_scaling=self._input_scaling(X, weights),
            output_scaling=self._scaling(Y, weights, self.standardize),
        )
        if self.kernel.takes_points:
            gram = self._kernel_gram(self.input_scaling.to_standard(X), weights)
        else:
            gram = self._precomputed_gram(rows)
        data = {"Y": self.output_scaling.to_standard(Y), "weights": weights, "labels": rows}
        form = self._standard_form(gram=gram, C=self.C, **data)
        self._set(
            form=form, whole_form=form, cuts=None, constraints=as_constraints(self.constraints)
        )
        self._set(shape=self._checked_shape())

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _check_data(self) -> None:
        given = {name: as_table(getattr(self, name)) for name in ("X", "Y", "sample_weight")}
        index = shared_index({name: row_index(table) for name, table in given.items()})
        self._set(levels=levels_of(given["X"]) | as_levels(self.levels))
        given["X"] = expanded(given["X"], self.levels)
        weights = None if self.sample_weight is None else _as_weights(given["sample_weight"])
        unused = None if weights is None else weights == 0
        names = {}
        for data, key in NAMES.items():
            own, stated = column_names(given[data]), getattr(self, key)
            stated = own if stated is None else tuple(map(str, np.atleast_1d(stated))) or own
            if own and stated and own != stated and set(stated) <= set(own):
                given[data] = in_order(given[data], data, len(stated), stated)
            names[key] = stated
        X = as_columns(as_array(given["X"], "X", unused=unused))
        Y = as_array(given["Y"], "Y", unused=unused)
        if len(X) != len(Y):
            raise InputError(f"X has {len(X)} rows but Y has {len(Y)}")
        if weights is not None and len(weights) != len(X):
            raise InputError(f"sample_weight has the shape {weights.shape}; X has {len(X)} rows")
        self._set(
            input_names=as_names(names["input_names"], X.shape[1], "X"),
            output_names=as_names(names["output_names"], as_columns(Y).shape[1], "Y"),
            X=X,
            Y=Y,
            sample_weight=weights,
            _index=index,
        )
        for column, own in self.levels.items():
            if not {level_name(column, one) for one in own} <= set(self.input_names or ()):
                raise InputError(f"levels names {column!r}, which is not a column of X")

    def _checked_shape(self) -> Shape | None:
        if not self.constraints:
            if self.region is not None:
                raise InputError("region says where constraints hold, and there are none")
            return None
        first = self.constraints[0]
        if not self.form.balanced:
            raise InputError(
                f"{type(self).__name__} cannot take {first}, since it keeps its centers on the "
                "training rows; use VVSVRProblem, AggregatedSVRProblem or SquaredSVRProblem"
            )
        if not self.kernel.takes_shapes:
            raise InputError(
                f"{first} needs RBF(), Linear(), or Polynomial() with coef0 > 0, not {self.kernel}"
            )
        flat = self.predictor(np.zeros(self.form.Y.shape), np.zeros(self.n_outputs))
        shape = Shape.of(flat, self.constraints, self.region)
        shape.refuse_contradictions()
        for one in shape.requirements if self.region is None else ():
            if not one.order and (one.sign * (self.form.Y[:, one.output] - one.level) < 0).all():
                output = self.output_names[one.output] if self.output_names else one.output
                raise InputError(
                    f"every row of the output {output} breaks {one.constraint}; check its units, "
                    "or name the output that you mean"
                )
        self._set(region=self.region and dict(map(_as_range, self.region.items())))
        return shape

    def _input_scaling(self, X: Array, weights: Array) -> Scaling:
        if (
            self.kernel.linear
            and self._has_balance
            and not (self.standardize or self._plain_scaling)
        ):
            # The coefficients sum to zero, so a shift only moves the bias; and it saves the
            # digits that x . z would lose.
            mean, deviation = moments(X, weights)
            return Scaling(mean * (np.abs(mean) > FAR_FROM_ZERO * deviation), np.ones(len(mean)))
        return self._scaling(X, weights, self.standardize and self.kernel.takes_points)

    def _scaling(self, values: Array, weights: Array, standardize: bool) -> Scaling:
        if not standardize:
            return Scaling.identity(values.shape[1])
        return Scaling.standardizing(values, weights, robust=not self._plain_scaling)

    def _precomputed_gram(self, rows: Indices) -> Gram:
        if self.X.shape[0] != self.X.shape[1]:
            raise InputError(f"with kernel=Precomputed(), X must be square, not {self.X.shape}")
        _check_size(len(rows))
        return DenseGram(
            checked_semidefinite(submatrix(self.X, rows), "X, the precomputed kernel,")
        )

    def _kernel_gram(self, points: Array, weights: Array) -> Gram:
        kernel = self.kernel.for_inputs(
            points.shape[1], lambda: float((moments(points, weights)[1] ** 2).sum())
        )
        self._set(kernel=kernel)
        gram = KernelGram(kernel, points)
        if not kernel.semidefinite:
            _check_size(len(points))
            checked_semidefinite(gram.whole(), "kernel")
        with np.errstate(over="ignore"):
            if not gram.diagonal.max() <= LARGEST_VALUE:
                raise InputError("kernel overflows on X; pass standardize=True or rescale X")
        return gram

    def _check_parameters(self) -> None:  # noqa: B027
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
        """A copy with some arguments changed. `gamma="scale"` is resolved anew."""
        arguments, index = changed_arguments(self, changes)
        changed = dataclasses.replace(self, **arguments)
        changed._set(_index=index)
        return changed

    def with_cuts(self, cuts: Cuts | None) -> Self:
        """A copy whose shape constraints are imposed at these points."""
        changed, shape = copy.copy(self), self.shape
        whole = self.form if cuts is None or shape is None else cuts.added_to(self.form, shape)
        changed._set(cuts=cuts, whole_form=whole)
        return changed

    def stated_bias(self, coef: Array, bias: Array, extra: Array | None = None) -> Array:
        """The bias of `form` as that of the problem, whose linear kernel is not centred."""
        if self.standardize or self.input_scaling.is_identity:
            return bias
        function = self.predictor(coef, bias, extra)
        return bias - self.input_scaling.offset @ (function.centers.T @ function.coef)

    def standard_points(self, points: Any, name: str) -> Array:
        """The user's input points, checked, in standard units."""
        checked = as_points(points, name, self.X.shape[1], self.input_names, self.levels)
        return self.input_scaling.to_standard(checked)

    def predictor(self, coef: Array, bias: Array, extra: Array | None = None) -> Predictor:
        """The function with a coefficient on each row of `whole_form`, then each `extra` point."""
        rows, gram = self.form.labels, self.whole_form.gram
        if self.kernel.takes_points:
            points, coef = as_expansion(gram if extra is None else with_points(gram, extra), coef)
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
            levels=self.levels,
        )

    def __repr__(self) -> str:
        own = "".join(f"{name}={value!r}, " for name, value in self.parameters.items())
        return (
            f"{type(self).__name__}({self.n_samples} rows, {self.X.shape[1]} inputs, "
            f"{self.n_outputs} outputs, {own}kernel={self.kernel}, standardize={self.standardize}"
            + (f", constraints={list(self.constraints)})" if self.constraints else ")")
        )


def check_problem(problem: Any) -> None:
    """Refuse anything but a problem, as when `fit` is handed a model."""
    if not isinstance(problem, Problem):
        raise InputError(
            f"problem must be one such as VVSVRProblem(X, Y), not a {type(problem).__name__}"
        )


def _as_weights(given: Any) -> Array:
    weights = as_array(given, "sample_weight")
    if weights.ndim != 1:
        raise InputError(f"sample_weight has the shape {weights.shape}, and must be a vector")
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative in row {np.argmax(weights < 0)}")
    if not weights.any():
        raise InputError("sample_weight is zero in every row")
    return weights


def _as_range(item: tuple[Any, Any]) -> tuple[Any, tuple[float | None, ...]]:
    key, ends = item
    own = int(key) if isinstance(key, int | np.integer) else str(key)
    return own, tuple(None if end is None else float(end) for end in ends)


def _take(values: Array, rows: Indices) -> Array:
    return values if len(rows) == len(values) else values[rows]


def _check_size(rows: int) -> None:
    if rows > MAX_CHECKED_ROWS:
        raise TooLargeError(
            f"a precomputed or callable kernel is checked whole, up to {MAX_CHECKED_ROWS:,} rows, "
            f"and X has {rows:,}. Use fewer rows, or kernel=RBF(), Polynomial() or Linear()"
        )
