"""Drezet and Harrison, section 2.1: SCSVR with a tube, for n = 1 or 2.

    min  beta' K beta + C sum_i xi_i^n + D sum_i (alpha_i + alpha*_i)
    s.t. |y_i - (K beta)_i - b| <= epsilon + xi_i,   beta = alpha - alpha*,   alpha, alpha*, xi >= 0

With the l2 penalty the last term is D |beta|^2, and beta needs no split.
"""

from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ....problems.penalty import L1Penalty
from ...expressions import dot, squares
from ...parts import Parts
from ...readings import ModelValues, Optimum, positive
from .scsvr_parts import add_bias, add_split, fitted_values, scsvr_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon", "D")
    form = parts.form
    model.beta = Var(model.centers, doc="the coefficients")
    beta = parts.columns(model.beta)
    add_bias(model, parts, beta)
    model.xi = Var(model.samples, bounds=(0, None), doc="how far the error lies outside the tube")
    xi = model.xi.values()
    if form.loss.is_smooth:
        loss = squares(xi, form.weights, model.C)
    else:
        loss = model.C * dot(form.weights, xi)
    if isinstance(form.penalty, L1Penalty):
        penalty = model.D * add_split(model, model.centers)
    else:
        penalty = squares(beta[0], factor=model.D)
    model.objective = Objective(
        expr=parts.kernel_form(model, beta) + loss + penalty, doc="the objective of section 2.1"
    )
    fitted, y, epsilon = fitted_values(model, parts, beta), parts.y, model.epsilon
    model.above = Constraint(
        model.samples,
        rule={i: fitted[i, 0] + model.xi[i] >= y[i, 0] - epsilon for i in model.samples},
        doc="y is at most epsilon + xi above the fit",
    )
    model.below = Constraint(
        model.samples,
        rule={i: fitted[i, 0] - model.xi[i] <= y[i, 0] + epsilon for i in model.samples},
        doc="y is at most epsilon + xi below the fit",
    )


def solution(optimum: Optimum) -> ModelValues:
    shared, Z = scsvr_solution(optimum), optimum.Z[:, 0]
    duals = {"factor": shared.duals["factor"], "above": positive(Z), "below": -positive(-Z)}
    if isinstance(optimum.form.penalty, L1Penalty):
        duals["split"] = optimum.form.gram.times(2 * optimum.G - optimum.Z)[:, 0]
    return ModelValues(shared.values, duals)
