"""scikit-learn regressors over `fit`. They need the extra `sklearn`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ._util.arrays import Array, densified
from ._util.labels import as_points, as_table, column_names, in_order, row_index, shared_index
from ._util.levels import expanded, levels_of
from ._util.memory import within_memory
from .kernels import Precomputed
from .kernels.names import named_kernel
from .problems import Problem, SCSVRProblem, VVSVRProblem
from .training.fitting import fit

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "the estimators need scikit-learn: pip install 'scikit-learn>=1.6'"
    ) from error


def _check_rows(**arguments: Any) -> None:
    shared_index({name: row_index(table) for name, table in arguments.items()})


@dataclass(eq=False, repr=False, kw_only=True)
class _Regressor(RegressorMixin, BaseEstimator):
    _problem: ClassVar[type[Problem]]

    C: float = 1.0
    epsilon: float = 0.1
    kernel: Any = "rbf"
    gamma: Any = None
    degree: int = 3
    coef0: float = 1.0
    standardize: bool = True
    solver: Any = None
    tol: float = 1e-6
    time_limit: float | None = None
    constraints: Any = None
    region: Any = None

    @within_memory()
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit, and set `result_`, `predictor_`, `gap_` and the attributes that `SVR` has.

        In the user's units, predict(X) = kernel_(X, support_vectors_) @ dual_coef_.T + intercept_.
        """
        X, y = as_table(X), as_table(y)
        _check_rows(X=X, y=y, sample_weight=sample_weight)
        given, levels = X, levels_of(X)
        X = expanded(X, levels)
        names = column_names(X), column_names(y)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        # Missing values are the problem's to refuse, since a row of weight 0 may have them.
        lenient = {"accept_sparse": True, "ensure_all_finite": sample_weight is None}
        X, y = validate_data(
            self, X, y, validate_separately=(lenient, lenient | {"ensure_2d": False})
        )
        X, own = densified(X), self.get_params(deep=False)
        kernel, gamma, *shape = (own.pop(name) for name in ("kernel", "gamma", "degree", "coef0"))
        if isinstance(gamma, str) and (gamma == "auto" or (gamma, kernel) == ("scale", "poly")):
            plain = gamma == "auto" or own["standardize"]
            gamma = 1 / (X.shape[1] if plain else np.nanvar(X, axis=0).sum() or 1)
        if not own.get("constraints"):  # a search may try with and without them
            own.pop("region", None)
        control = {
            name: own.pop(name, None) for name in ("solver", "tol", "time_limit", "max_support")
        }
        problem = self._problem(
            X,
            densified(y),
            kernel=named_kernel(kernel, gamma, *shape) if isinstance(kernel, str) else kernel,
            sample_weight=sample_weight,
            input_names=names[0],
            output_names=names[1],
            levels=levels,
            **own,
        )
        validate_data(self, given, skip_check_array=True)
        result = self.result_ = fit(problem, **control, progress=False)
        predictor = self.predictor_ = result.predictor
        self.support_, self.support_vectors_ = result.support, problem.X[result.support]
        if len(of_shape := predictor.centers[len(result.support) :]):
            points = predictor.input_scaling.to_user(of_shape)
            self.support_vectors_ = np.vstack([self.support_vectors_, points])
        self.gap_, self.n_support_ = result.gap, np.array([len(self.support_vectors_)])
        self.dual_coef_ = (predictor.coef * predictor.output_scaling.scale).T
        self.intercept_ = predictor.output_scaling.to_user(predictor.bias)
        if predictor.kernel.linear:
            self.intercept_ = self.intercept_ - self.coef_ @ predictor.input_scaling.offset
        return self

    def kernel_(self, X: Any, support_vectors: Any) -> Array:
        """The fitted kernel between rows in the user's units, its standardisation included."""
        predictor, scaling = self.predictor_, self.predictor_.input_scaling
        points = as_points(
            densified(X), "X", predictor.n_inputs, predictor.input_names, predictor.levels
        )
        if not predictor.kernel.takes_points:
            return predictor.kernel(points, predictor.centers)
        # With a linear kernel the inputs' shift is in `intercept_`, which then serves `coef_` too.
        points = points / scaling.scale if predictor.kernel.linear else scaling.to_standard(points)
        return predictor.kernel(points, scaling.to_standard(np.asarray(support_vectors)))

    @property
    def coef_(self) -> Array:
        """For a linear kernel, predict(X) = X @ coef_.T + intercept_."""
        if not self.predictor_.kernel.linear:
            raise AttributeError("coef_ is only there for a linear kernel")
        return self.dual_coef_ @ self.predictor_.centers / self.predictor_.input_scaling.scale

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        X = as_table(X)
        has_levels = bool(self.predictor_.levels)
        points = validate_data(
            self, X, reset=False, skip_check_array=has_levels, accept_sparse=True
        )
        return self.predictor_.predict(X if hasattr(X, "columns") else densified(points))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2, with labelled rows and targets matched as in `fit`."""
        check_is_fitted(self)
        _check_rows(X=X, y=y, sample_weight=sample_weight)
        if self.predictor_.n_outputs > 1:
            y = in_order(y, "y", self.predictor_.n_outputs, self.predictor_.output_names)
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class VVSVR(_Regressor):
    """Vector-valued SVR, with the parameters of `VVSVRProblem` and `fit`.

    `kernel` is a kernel object, a function, or "rbf", "poly", "linear" or "precomputed" with
    `gamma`, `degree` and `coef0`.
    """

    _problem = VVSVRProblem

    p: float = 2


@dataclass(eq=False, repr=False, kw_only=True)
class SCSVR(_Regressor):
    """Sparsity-controlled SVR, with the parameters of `SCSVRProblem` and `fit`; see `VVSVR`."""

    _problem = SCSVRProblem

    D: float = 1.0
    epsilon: float = 0.0
    loss: str = "squared"
    penalty: str = "l1"
    max_support: int | None = None
