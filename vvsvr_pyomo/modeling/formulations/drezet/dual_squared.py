"""Drezet and Harrison (3), corrected: the dual of SVR with a squared loss.

    max  -beta' (K + I/C) beta + 2 y' beta - 2 epsilon sum_i (alpha_i + alpha*_i)
    s.t. 2 sum_i beta_i = 0,   beta = alpha - alpha*,   alpha, alpha* >= 0

The factor 2 in the sum makes its multiplier the bias.
"""

from pyomo.environ import ConcreteModel, Constraint, Objective, Var, maximize

from ...expressions import squares
from ...parts import Parts, combine
from ...readings import ModelValues, Optimum
from ..brudnak.dual_parts import dual_solution
from .scsvr_parts import add_split, split_values


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.refuse_at()
    parts.declare(model, "C", "epsilon")
    model.beta = Var(model.samples, doc="the coefficients")
    (beta,) = parts.columns(model.beta)
    (G,) = parts.with_shape(model, [beta])
    norm = add_split(model, model.samples)
    model.objective = Objective(
        expr=-parts.kernel_form(model, [G])
        + squares(beta, 1 / parts.form.weights, -1 / model.C)
        + combine(2 * parts.whole.Y[:, 0], G)
        - 2 * model.epsilon * norm,
        sense=maximize,
        doc="the dual objective (3)",
    )
    model.balance = Constraint(
        model.outputs,
        rule={0: combine(2 * parts.whole.balance.shares, G) == 0},
        doc="the coefficients sum to zero; the multiplier is the bias",
    )


def solution(optimum: Optimum) -> ModelValues:
    return dual_solution(
        optimum,
        split_values(optimum),
        {"split": 2 * (optimum.E - optimum.G / optimum.form.cost)[:, 0]},
    )
