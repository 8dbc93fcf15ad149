"""Drezet and Harrison (2): the primal of SVR with a squared loss.

    min  |W|^2 + C sum_i (xi_i^2 + xi*_i^2)
    s.t. W phi(x_i) + b + inside_i + xi_i - xi*_i = y_i,   |inside_i| <= epsilon,   xi, xi* >= 0

One equation stands for the paper's two inequalities: the optimum is the same, and HiGHS stalls
on the pair.
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ...expressions import squares
from ...parts import Parts
from ...readings import ModelValues, Optimum, positive


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon", primal=True)
    fitted = parts.linear_machine(model)
    tube = (-model.epsilon, model.epsilon)
    inside = model.inside = Var(model.samples, bounds=tube, doc="the error's part inside the tube")
    xi = model.xi = Var(model.samples, bounds=(0, None), doc="how far y lies above the tube")
    star = model.xi_star = Var(model.samples, bounds=(0, None), doc="how far y lies below the tube")
    model.objective = Objective(
        expr=squares(model.W.values())
        + squares(xi.values(), parts.form.weights, model.C)
        + squares(star.values(), parts.form.weights, model.C),
        doc="the primal objective (2)",
    )
    model.error = Constraint(
        model.samples,
        rule={i: fitted[i, 0] + inside[i] + xi[i] - star[i] == parts.y[i, 0] for i in xi},
        doc="the error is inside + xi - xi*; the multiplier is 2 beta",
    )


def solution(optimum: Optimum) -> ModelValues:
    inside = np.clip(optimum.E, -optimum.form.loss.epsilon, optimum.form.loss.epsilon)
    parts = {
        "inside": inside,
        "xi": positive(optimum.E - inside),
        "xi_star": positive(inside - optimum.E),
    }
    return ModelValues(
        {"W": optimum.weights(optimum.G).T, "b": optimum.b} | parts,
        {"error": optimum.Z, "shape": 2 * optimum.mu},
    )
