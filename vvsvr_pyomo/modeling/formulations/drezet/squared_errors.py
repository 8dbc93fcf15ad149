"""Three ways to write C |y - K beta - b|^2, which have the same value.

With gram="dense" it is multiplied out. With gram="factored" each error is a variable `residual`,
defined in the rows `error`. On a working set of few centers those errors are rotated first.
"""

from collections.abc import Sequence

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, RangeSet, Var
from scipy.linalg import qr

from ...._util.arrays import Array
from ...expressions import Expr, dot, squares
from ...parts import Column, Parts, Signed, combine, combine_all
from .scsvr_parts import fitted_values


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
