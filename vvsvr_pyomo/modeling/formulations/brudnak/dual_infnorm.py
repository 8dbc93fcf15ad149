"""Brudnak, section IV-C: the dual for p = infinity, a quadratic program.

max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i
     - epsilon sum_ij (gamma_ij + gamma*_ij),          where Gamma = gamma - gamma*
s.t. sum_i Gamma_i = 0,   sum_j (gamma_ij + gamma*_ij) <= C,   gamma, gamma* >= 0
"""

from pyomo.environ import ConcreteModel, Constraint, Expression, Var

from ...expressions import total
from ...parts import Parts
from ...readings import ModelValues, Optimum, positive
from .dual_parts import add_dual_objective, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    cells = (model.samples, model.outputs)
    gamma = model.gamma = Var(*cells, bounds=(0, None), doc="the positive part of Gamma")
    star = model.gamma_star = Var(*cells, bounds=(0, None), doc="the negative part of Gamma")
    difference = {cell: gamma[cell] - star[cell] for cell in parts.cells}
    model.Gamma = Expression(*cells, rule=difference, doc="the coefficients")
    alpha = {i: total(gamma[i, j] + star[i, j] for j in parts.outputs) for i in model.samples}
    add_dual_objective(model, parts, parts.differences(gamma, star), total(alpha.values()))
    model.norm = Constraint(
        model.samples,
        rule={i: alpha[i] <= parts.cost(model, i) for i in alpha},
        doc="|Gamma_i|_1 <= C; the multiplier is the sample's loss",
    )


def solution(optimum: Optimum) -> ModelValues:
    values = {"gamma": positive(optimum.G), "gamma_star": positive(-optimum.G)}
    return dual_solution(optimum, values, {"norm": optimum.form.loss.excess(optimum.E)[:, 0]})
