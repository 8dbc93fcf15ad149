"""A predictor's fields from a fitted scikit-learn model."""

from typing import Any

import numpy as np

from .._util.arrays import Array, Indices, as_points, column_names
from ..errors import InputError
from ..kernels.base import RBF, Kernel, Linear, Polynomial, Precomputed
from .scaling import Scaling

ACCEPTED = (
    "SVR, NuSVR or a MultiOutputRegressor of them, alone or in a Pipeline behind a "
    "StandardScaler or MinMaxScaler"
)

Machine = tuple[Any, list[Any]]  # an SVR, and the scalers in front of it


def sklearn_fields(fitted: Any, X: Any) -> tuple[dict[str, Any], Array, Indices]:
    """The fields but `domain`, and the inputs that stand for the domain, with their row numbers."""
    machines, flat = _machines(fitted, [])
    first, scalers = machines[0]
    width = first.n_features_in_
    kernel, scaling = _kernel(first), _scaling(scalers, width)
    for machine, steps in machines[1:]:
        other = _scaling(steps, width)
        same = np.array_equal([other.offset, other.scale], [scaling.offset, scaling.scale])
        if _kernel(machine) != kernel or not same:
            raise InputError(
                "fitted has outputs with different kernels or scalers; import each alone"
            )

    rows = np.unique(np.concatenate([machine.support_ for machine, _ in machines]))
    precomputed = isinstance(kernel, Precomputed)
    centers = rows[:, None].astype(float) if precomputed else np.zeros((len(rows), width))
    coef = np.zeros((len(rows), len(machines)))
    for output, (machine, _) in enumerate(machines):
        places = np.searchsorted(rows, machine.support_)
        coef[places, output] = _dense(machine.dual_coef_).ravel()
        if not precomputed:
            centers[places] = _dense(machine.support_vectors_)
    seen = getattr(fitted, "feature_names_in_", None)
    names = column_names(X) if seen is None else tuple(map(str, seen))
    fields = {
        "kernel": kernel,
        "centers": centers,
        "coef": coef,
        "bias": np.array([machine.intercept_[0] for machine, _ in machines]),
        "input_scaling": scaling,
        "output_scaling": Scaling.identity(len(machines)),
        "input_names": names,
        "flat": flat,
    }
    if precomputed:
        return fields, np.zeros((0, width)), rows[:0]
    if X is None:
        return fields, scaling.to_user(centers), rows
    points = as_points(X, "X", width, names)
    return fields, points, np.arange(len(points))


def _machines(model: Any, scalers: list[Any]) -> tuple[list[Machine], bool]:
    """One machine per output, and whether the model's predictions are one-dimensional."""
    from sklearn.multioutput import MultiOutputRegressor
    from sklearn.pipeline import Pipeline
    from sklearn.svm import SVR, NuSVR

    if isinstance(model, Pipeline):
        *front, last = (step for _, step in model.steps if step not in (None, "passthrough"))
        return _machines(last, scalers + front)
    if not isinstance(model, SVR | NuSVR | MultiOutputRegressor):
        raise InputError(f"fitted must be {ACCEPTED}, not {type(model).__name__}")
    if hasattr(model, "estimators_"):
        return [_machines(member, scalers)[0][0] for member in model.estimators_], False
    if not hasattr(model, "support_"):
        raise InputError(
            f"fitted is a {type(model).__name__} that is not fitted; call its fit first"
        )
    return [(model, scalers)], True


def _scaling(scalers: list[Any], width: int) -> Scaling:
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    total = Scaling.identity(width)
    for scaler in scalers:
        if isinstance(scaler, StandardScaler):
            offset = scaler.mean_ if scaler.with_mean else 0.0
            scale = scaler.scale_ if scaler.with_std else 1.0
        elif isinstance(scaler, MinMaxScaler) and not scaler.clip:
            offset, scale = -scaler.min_ / scaler.scale_, 1 / scaler.scale_
        else:
            raise InputError(f"fitted must be {ACCEPTED} (without clip), and has the step {scaler}")
        total = Scaling(total.offset + total.scale * offset, total.scale * scale)
    return total


def _kernel(machine: Any) -> Kernel:
    # `_gamma` is the only place where scikit-learn keeps what "scale" and "auto" came to.
    if machine.kernel == "rbf":
        return RBF(machine._gamma)
    if machine.kernel == "poly":
        return Polynomial(machine.degree, machine._gamma, machine.coef0)
    if machine.kernel in ("linear", "precomputed"):
        return Linear() if machine.kernel == "linear" else Precomputed()
    raise InputError(
        f"fitted has the kernel {machine.kernel!r}; rbf, poly, linear and precomputed are taken"
    )


def _dense(matrix: Any) -> Array:
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix
