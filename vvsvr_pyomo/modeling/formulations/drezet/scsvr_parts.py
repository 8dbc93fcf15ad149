"""What Drezet and Harrison's models share: the split of beta, the fit, and the squared errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, RangeSet, Set, Var
from scipy.linalg import qr

from ...._util.arrays import Array
from ....kernels.gram import KernelGram
from ....problems.form import StandardForm
from ...expressions import Expr, dot, squares, total
from ...parts import Column, Parts, Signed, combine, combine_all
from ...readings import ModelValues, Optimum, positive


def is_least_squares(form: StandardForm) -> bool:
    """SCSVR without a tube, section 2.2."""
    return form.errors_give_dual and form.loss.epsilon == 0


def add_halves(model: ConcreteModel, index: Set) -> Expr:
    """Add alpha, alpha* >= 0, and give their sum, which is |beta|_1 at the optimum."""
    model.alpha = Var(index, bounds=(0, None), doc="the positive part of beta")
    model.alpha_star = Var(index, bounds=(0, None), doc="the negative part of beta")
    return total([*model.alpha.values(), *model.alpha_star.values()])


def add_split(model: ConcreteModel, index: Set) -> Expr:
    """The same, tied to the variable `beta`."""
    norm = add_halves(model, index)
    rows = {i: model.beta[i] - model.alpha[i] + model.alpha_star[i] == 0 for i in index}
    model.split = Constraint(index, rule=rows, doc="beta = alpha - alpha*")
    return norm


def add_bias(model: ConcreteModel, parts: Parts, beta: Sequence[Column]) -> None:
    """Add `b`, and `prediction` at the `at` points."""
    model.b = Var(model.outputs, doc="the bias")
    if parts.at is not None:
        assert isinstance(parts.center_gram, KernelGram)
        parts.check_size(len(parts.at) * len(parts.centers) * len(beta))
        K = parts.center_gram.kernel(parts.at, parts.center_gram.points)
        values = [[combine(k, beta[j]) + model.b[j] for j in parts.outputs] for k in K]
        parts.add_prediction(model, values)


def fitted_values(model: ConcreteModel, parts: Parts, beta: Sequence[Column]) -> dict[Any, Expr]:
    """(K beta)_i + b by (i, j); as L z + b where `kernel_form` has factored the whole of K."""
    form = parts.form
    columns: Sequence[Column]
    if parts.factor is not None and form.allowed is None:
        matrix, columns = parts.factor.L, parts.columns(model.z)
    else:
        parts.check_size(2 * form.Y.size * len(parts.centers))
        matrix, columns = form.gram.rows(form.centers).T, beta
    values = (combine(row, columns[j]) + model.b[j] for row in matrix for j in parts.outputs)
    return dict(zip(parts.cells, values))


def squared_errors(model: ConcreteModel, parts: Parts, beta: Sequence[Column]) -> Expr:
    """C |y - K beta - b|^2. `parts.kernel_form` comes first."""
    return (_lifted_errors if parts.factored else _expanded_errors)(model, parts, beta)


def _design(parts: Parts) -> tuple[Array, Array]:
    """[K 1] and Y, with each row scaled by the root of its weight."""
    form, roots = parts.form, np.sqrt(parts.form.weights)[:, None]
    return roots * np.column_stack(
        [form.gram.rows(form.centers).T, np.ones(form.n_rows)]
    ), roots * form.Y


def _expanded_errors(model: ConcreteModel, parts: Parts, beta: Sequence[Column]) -> Expr:
    """C times the squared errors, multiplied out."""
    A, Y = _design(parts)
    first = Signed.of(beta[0])
    A = np.column_stack([A[:, first.rows] * first.signs, A[:, -1]])
    parts.check_size(len(beta) * A.shape[1] ** 2)
    unknowns = [[*Signed.of(beta[j]).variables, model.b[j]] for j in parts.outputs]
    linear = combine_all(-2 * A.T @ Y, unknowns)
    return (
        parts.hessian_form(A.T @ A, unknowns, model.C)
        + model.C * linear
        + model.C * float((Y**2).sum())
    )


def _lifted_errors(model: ConcreteModel, parts: Parts, beta: Sequence[Column]) -> Expr:
    """C times the squared errors, through a variable for each."""
    if parts.form.allowed is not None:
        return _rotated_errors(model, parts, beta)
    cells, fitted = (model.samples, model.outputs), fitted_values(model, parts, beta)
    model.residual = Var(*cells, doc="the error y - K beta - b")
    rows = {cell: fitted[cell] + model.residual[cell] == parts.y[cell] for cell in parts.cells}
    model.error = Constraint(*cells, rule=rows, doc="defines the residual")
    return squares(model.residual.values(), np.repeat(parts.form.weights, len(beta)), model.C)


def _rotated_errors(model: ConcreteModel, parts: Parts, beta: Sequence[Column]) -> Expr:
    """For a few centers: a QR factorisation leaves one error per center, however many rows."""
    A, Y = _design(parts)
    Q, R = qr(A, mode="economic")
    targets = Q.T @ Y
    model.axes = RangeSet(0, len(R) - 1, doc="the axes along which the fit can move")
    model.residual = Var(model.axes, model.outputs, doc="the error along each")
    model.rotated = Constraint(
        model.axes,
        model.outputs,
        rule={
            (k, j): combine(R[k, :-1], beta[j]) + dot(R[k, -1:], [model.b[j]]) + residual
            == float(targets[k, j])
            for (k, j), residual in model.residual.items()
        },
        doc="defines the residual",
    )
    beyond_reach = float(((Y - Q @ targets) ** 2).sum())
    return squares(model.residual.values(), factor=model.C) + model.C * beyond_reach


def split_values(optimum: Optimum) -> dict[str, Array]:
    return {"beta": optimum.G, "alpha": positive(optimum.G), "alpha_star": positive(-optimum.G)}


def scsvr_solution(optimum: Optimum) -> ModelValues:
    """The values and multipliers of every component that the SCSVR models share."""
    values = {
        "b": optimum.b,
        "z": optimum.weights(optimum.G),
        "residual": optimum.E,
        "xi": optimum.form.loss.excess(optimum.E),
    }
    Z, gradient = optimum.Z, 2 * optimum.G - optimum.Z
    duals = {"error": Z, "factor": optimum.weights(gradient)}
    return ModelValues(split_values(optimum) | values, duals)
