"""Brudnak, section IV-A: the dual for p = 1, a quadratic program.

max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i - epsilon sum_i alpha_i
s.t. sum_i Gamma_i = 0,   -alpha_i <= Gamma_ij <= alpha_i,   0 <= alpha_i <= C
"""

from pyomo.environ import ConcreteModel, Var

from ...expressions import total
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .dual_parts import add_bracket, add_dual_objective, bracket_duals, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    model.Gamma = Var(model.samples, model.outputs, doc="the coefficients")
    model.alpha = Var(
        model.samples,
        bounds={i: (0, parts.cost(model, i)) for i in model.samples},
        doc="the infinity-norm of Gamma_i",
    )
    add_dual_objective(model, parts, parts.columns(model.Gamma), total(model.alpha.values()))
    add_bracket(model, model.Gamma, {(i, j): model.alpha[i] for i, j in parts.cells})


def solution(optimum: Optimum) -> ModelValues:
    return dual_solution(
        optimum, {"alpha": optimum.form.loss.dual_norm(optimum.G)}, bracket_duals(optimum.E)
    )
