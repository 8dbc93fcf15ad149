"""A predictor from a fitted scikit-learn model: an SVR, and the affine steps around it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVR, LinearSVR, NuSVR
from sklearn.utils.validation import check_is_fitted

from .._util.arrays import Array, Indices, as_columns, densified
from .._util.labels import Names, as_points, as_table, column_names
from ..errors import InputError
from ..kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from .domain import Domain
from .function import Predictor
from .scaling import Scaling

ACCEPTED = (
    "SVR, NuSVR, LinearSVR, VVSVR or SCSVR, alone or inside MultiOutputRegressor, "
    "TransformedTargetRegressor, a fitted search, or a Pipeline of affine scalers"
)


@dataclass(frozen=True, eq=False)
class _Columns:
    """What a transformer does: it picks these of its `width` columns, and scales them."""

    picked: Indices
    scaling: Scaling
    width: int

    def then(self, second: _Columns) -> _Columns:
        scaling = _picked(self.scaling, second.picked).then(second.scaling)
        return _Columns(self.picked[second.picked], scaling, self.width)


def imported_predictor(fitted: Any, X: Any) -> Predictor:
    predictor = _predictor(fitted, column_names(as_table(X)))
    if X is not None and predictor.kernel.takes_points:
        points = as_points(X, "X", predictor.n_inputs, predictor.input_names, predictor.levels)
        rows: Indices | None = np.arange(len(points))
    elif predictor.domain is not None:
        points, rows = predictor.domain.inputs, predictor.domain.rows
    else:
        return predictor
    if not len(points):
        return replace(predictor, domain=None)
    Y = as_columns(predictor.predict(points))
    return replace(predictor, domain=Domain(points, rows, Y.min(axis=0), Y.max(axis=0)))


def _predictor(model: Any, names: Names | None) -> Predictor:
    """`names` are those of the model's input columns, in case that it does not know them."""
    if hasattr(model, "best_params_"):
        if not hasattr(model, "best_estimator_"):
            raise InputError("fitted is a search with refit=False, and so holds no model")
        return _predictor(model.best_estimator_, names)
    if isinstance(model, Pipeline):
        *front, last = _steps(model)
        predictor = _predictor(last, None if front else names)
        return _behind(Pipeline([("step", step) for step in front]), predictor, names)
    _check_fitted(model)
    names = _seen(model) or names
    if isinstance(model, MultiOutputRegressor):
        return _side_by_side([_predictor(member, names) for member in model.estimators_])
    if isinstance(model, TransformedTargetRegressor):
        inner = _predictor(model.regressor_, names)
        scaling = _columns(model.transformer_, inner.n_outputs).scaling.then(inner.output_scaling)
        return replace(inner, output_scaling=scaling, flat=model._training_dim == 1)
    if isinstance(own := getattr(model, "predictor_", None), Predictor):
        return own if own.levels else replace(own, input_names=names)
    if isinstance(model, SVR | NuSVR | LinearSVR):
        return _machine(model, names)
    raise InputError(f"fitted must be {ACCEPTED}; not {type(model).__name__}")


def _check_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except (NotFittedError, TypeError) as error:
        raise InputError(
            f"fitted must be {ACCEPTED}; its {type(model).__name__} is not fitted"
        ) from error


def _steps(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if step not in (None, "passthrough")]


def _seen(model: Any) -> Names | None:
    if isinstance(model, Pipeline):
        return next(map(_seen, _steps(model)), None)
    return tuple(map(str, getattr(model, "feature_names_in_", ()))) or None


def _machine(model: Any, names: Names | None) -> Predictor:
    width, domain = model.n_features_in_, None
    centers: Array
    if isinstance(model, LinearSVR):
        kernel: Kernel = Linear()
        centers, coef = np.eye(width), model.coef_
    else:
        kernel, coef = _kernel(model), densified(model.dual_coef_)
        centers = model.support_[:, None].astype(float)
        if kernel.takes_points:
            centers = densified(model.support_vectors_).reshape(-1, width)
            domain = Domain(centers, model.support_.astype(np.intp), np.zeros(1), np.zeros(1))
    scalings = Scaling.identity(width), Scaling.identity(1)
    bias = np.ravel(model.intercept_).astype(float)
    return Predictor(
        kernel, centers, coef.reshape(-1, 1), bias, *scalings, names, None, True, domain
    )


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


def _side_by_side(members: list[Predictor]) -> Predictor:
    """One predictor with the outputs of all, on the union of their centers."""
    first = members[0]
    for other in members[1:]:
        ours, theirs = ([*vars(one.input_scaling).values()] for one in (first, other))
        same = other.input_names == first.input_names and np.array_equal(ours, theirs)
        if other.kernel != first.kernel or not same:
            raise InputError(
                "fitted has outputs with different kernels or scalers; import each alone"
            )
    stacked = np.vstack([member.centers for member in members])
    centers, places = np.unique(stacked, axis=0, return_inverse=True)
    outputs = np.repeat(np.arange(len(members)), [len(member.centers) for member in members])
    coef = np.zeros((len(centers), len(members)))
    np.add.at(coef, (places.ravel(), outputs), np.vstack([m.coef for m in members])[:, 0])
    domain = first.domain
    if domain is not None:
        domains = [member.domain for member in members if member.domain is not None]
        listed = np.concatenate([d.rows for d in domains if d.rows is not None])
        rows, kept = np.unique(listed, return_index=True)
        domain = replace(domain, inputs=np.vstack([d.inputs for d in domains])[kept], rows=rows)
    return replace(
        first,
        centers=centers,
        coef=coef,
        bias=np.concatenate([member.bias for member in members]),
        output_scaling=_joined([member.output_scaling for member in members]),
        output_names=None,
        flat=False,
        domain=domain,
    )


def _behind(front: Pipeline, predictor: Predictor, names: Names | None) -> Predictor:
    """The predictor as a function of what goes into `front`, in the order of those columns."""
    if not front.steps:
        return predictor
    columns, names = _columns(front, predictor.n_inputs), _seen(front) or names
    used, order = np.unique(columns.picked, return_index=True)
    if len(columns.picked) != predictor.n_inputs or len(used) < predictor.n_inputs:
        raise InputError("fitted picks columns in two steps, or uses one twice; pick each once")
    if len(used) < columns.width and names is None:
        raise InputError("fitted drops columns that have no names; fit it on a DataFrame")
    domain = predictor.domain
    return replace(
        predictor,
        kernel=predictor.kernel.reordered(order),
        centers=predictor.centers[:, order] if predictor.kernel.takes_points else predictor.centers,
        input_scaling=_picked(columns.scaling.then(predictor.input_scaling), order),
        input_names=names and tuple(names[place] for place in used),
        domain=domain and replace(domain, inputs=columns.scaling.to_user(domain.inputs)[:, order]),
    )


def _columns(step: Any, width: int) -> _Columns:
    """`width` serves for a step that does not know how many columns it takes."""
    if isinstance(step, Pipeline):
        total = None
        for member in _steps(step):
            own = _columns(member, width if total is None else len(total.picked))
            total = own if total is None else total.then(own)
        return total or _columns("passthrough", width)
    width = getattr(step, "n_features_in_", width)
    if not isinstance(step, ColumnTransformer):
        return _Columns(np.arange(width), _scaling(step, width), width)
    _check_fitted(step)
    parts = []
    for name, member, _ in step.transformers_:
        # The selection may be names, a mask or a function; this is what it came to.
        places = np.array(step._transformer_to_input_indices[name], dtype=np.intp)
        if member != "drop" and len(places):
            own = _columns(member, len(places))
            weight = (step.transformer_weights or {}).get(name, 1)
            if not np.all(np.greater(weight, 0)):
                raise InputError(
                    f"fitted weighs the step {name!r} by {weight}; it must be positive"
                )
            parts.append(
                (places[own.picked], replace(own.scaling, scale=own.scaling.scale / weight))
            )
    picked, scalings = zip(*parts)
    return _Columns(np.concatenate(picked), _joined(list(scalings)), width)


def _scaling(step: Any, width: int) -> Scaling:
    identity = Scaling.identity(width)
    if step == "passthrough" or (
        isinstance(step, preprocessing.FunctionTransformer) and not step.func
    ):
        return identity
    _check_fitted(step)
    match step:
        case _ if getattr(step, "clip", False):
            raise InputError(f"fitted has the step {step}, which is not affine with clip")
        case preprocessing.StandardScaler():
            offset, scale = step.mean_ if step.with_mean else None, step.scale_
        case preprocessing.RobustScaler():
            offset, scale = step.center_, step.scale_
        case preprocessing.MinMaxScaler():
            offset, scale = -step.min_ / step.scale_, 1 / step.scale_
        case preprocessing.MaxAbsScaler():
            offset, scale = None, step.scale_
        case _:
            raise InputError(f"fitted must be {ACCEPTED}, and has the step {step}")
    return identity.then(
        Scaling(
            identity.offset if offset is None else offset,
            identity.scale if scale is None else scale,
        )
    )


def _picked(scaling: Scaling, columns: Indices) -> Scaling:
    return Scaling(scaling.offset[columns], scaling.scale[columns])


def _joined(scalings: list[Scaling]) -> Scaling:
    offsets, scales = zip(*((scaling.offset, scaling.scale) for scaling in scalings))
    return Scaling(np.concatenate(offsets), np.concatenate(scales))
