"""scikit-learn regressors over `fit`. They need the extra `sklearn`."""

from typing import Any, ClassVar, Self

import numpy as np

from ._util.arrays import Array, column_names
from .kernels.base import Precomputed, named_kernel
from .problems import Problem, SCSVRProblem, VVSVRProblem
from .training.fitting import fit

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "the estimators need scikit-learn: pip install 'scikit-learn>=1.6'"
    ) from error


class _Regressor(RegressorMixin, BaseEstimator):
    _problem: ClassVar[type[Problem]]

    def _keep(self, arguments: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit, and set `result_`, `predictor_`, `gap_` and the attributes that `SVR` has."""
        output_names = column_names(y)
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True)
        own = self.get_params(deep=False)
        kernel, *shape = (own.pop(name) for name in ("kernel", "gamma", "degree", "coef0"))
        control = {
            name: own.pop(name, None) for name in ("solver", "tol", "time_limit", "max_support")
        }
        problem = self._problem(
            X,
            y,
            kernel=named_kernel(kernel, *shape) if isinstance(kernel, str) else kernel,
            sample_weight=sample_weight,
            input_names=tuple(getattr(self, "feature_names_in_", ())) or None,
            output_names=output_names,
            **own,
        )
        result = self.result_ = fit(problem, **control, progress=False)
        self.predictor_, self.gap_ = result.predictor, result.gap
        self.support_, self.support_vectors_ = result.support, problem.X[result.support]
        self.dual_coef_, self.intercept_ = result.coef[result.support].T, result.bias
        self.n_support_ = np.array([len(result.support)])
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.predictor_.predict(validate_data(self, X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.input_tags.pairwise = self.kernel in ("precomputed", Precomputed())
        return tags


class VVSVR(_Regressor):
    """Vector-valued SVR, with the parameters of `VVSVRProblem` and `fit`.

    `kernel` is a kernel object, a function, or "rbf", "poly", "linear" or "precomputed" with
    `gamma`, `degree` and `coef0`.
    """

    _problem = VVSVRProblem

    def __init__(
        self,
        *,
        p: float = 2,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: Any = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        standardize: bool = False,
        solver: Any = None,
        tol: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._keep(locals())


class SCSVR(_Regressor):
    """Sparsity-controlled SVR, with the parameters of `SCSVRProblem` and `fit`; see `VVSVR`."""

    _problem = SCSVRProblem

    def __init__(
        self,
        *,
        C: float = 1.0,
        D: float = 1.0,
        epsilon: float = 0.0,
        loss: str = "squared",
        penalty: str = "l1",
        max_support: int | None = None,
        kernel: Any = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
        standardize: bool = False,
        solver: Any = None,
        tol: float = 1e-6,
        time_limit: float | None = None,
    ) -> None:
        self._keep(locals())
