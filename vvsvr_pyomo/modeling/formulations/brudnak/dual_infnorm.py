"""Brudnak, section IV-C: the dual for p = infinity, a quadratic program.

max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i
     - epsilon sum_ij (gamma_ij + gamma*_ij),          where Gamma = gamma - gamma*
s.t. sum_i Gamma_i = 0,   sum_j (gamma_ij + gamma*_ij) <= C,   gamma, gamma* >= 0
"""

import math
from itertools import compress, groupby
from operator import itemgetter

from pyomo.environ import ConcreteModel, Constraint, Expression, Var

from ...expressions import total
from ...parts import Parts
from ...readings import Optimum, Readings, positive
from ...registry import register_formulation
from .dual_parts import add_dual_objective, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    cells = (model.samples, model.outputs)
    gamma = model.gamma = Var(*cells, bounds=(0, None), doc="the positive part of Gamma")
    star = model.gamma_star = Var(*cells, bounds=(0, None), doc="the negative part of Gamma")
    live = list(compress(parts.cells, parts.mask.flat))
    difference = {cell: gamma[cell] - star[cell] for cell in live}
    alpha = {
        i: total(gamma[cell] + star[cell] for cell in row)
        for i, row in groupby(live, itemgetter(0))
    }
    if parts.lean:
        # A variable of its own for Gamma leaves a quarter of the quadratic terms.
        model.Gamma = Var(*cells, doc="the coefficients")
        links = {cell: model.Gamma[cell] - difference[cell] == 0 for cell in live}
        model.split = Constraint(*cells, rule=links, doc="Gamma = gamma - gamma*")
        add_dual_objective(model, parts, parts.columns(model.Gamma), total(alpha.values()))
    else:
        model.Gamma = Expression(*cells, rule=difference, doc="the coefficients")
        add_dual_objective(model, parts, parts.differences(gamma, star), total(alpha.values()))
    model.norm = Constraint(
        model.samples,
        rule={i: alpha[i] <= parts.cost(model, i) for i in alpha},
        doc="|Gamma_i|_1 <= C; the multiplier is the sample's loss",
    )


def solution(at: Optimum) -> Readings:
    values = {"gamma": positive(at.G), "gamma_star": positive(-at.G)}
    return dual_solution(at, values, {"norm": at.form.loss.excess(at.E)})


register_formulation(
    "dual_infnorm",
    build,
    fits=lambda form: form.family == "vector" and form.loss.p == math.inf,
    needs="a VVSVRProblem with p = inf",
    solution=solution,
)
