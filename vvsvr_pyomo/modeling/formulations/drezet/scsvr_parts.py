"""What Drezet and Harrison's models share: the split of beta, and the fitted values."""

from collections.abc import Sequence
from typing import Any

from pyomo.environ import ConcreteModel, Constraint, Set, Var

from ...._util.arrays import Array
from ....kernels.gram import KernelGram
from ....problems.form import StandardForm
from ...expressions import Expr, total
from ...parts import Column, Parts, combine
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
