"""What Brudnak's primals share: all of (10) but the norm that defines the tube.

One equation stands for the paper's two inequalities: the optimum is the same, and HiGHS stalls
on the pair.
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ...._util.arrays import Array
from ...expressions import Expr, dot, squares
from ...parts import Parts
from ...readings import ModelValues, Optimum, positive

TUBE = "the norm of the error is at most epsilon + xi"


def add_primal(
    model: ConcreteModel, parts: Parts, xi_per_output: bool = False
) -> dict[int, list[Expr]]:
    """Add all but the tube, and give each row's absolute errors, delta + delta*."""
    parts.declare(model, "C", "epsilon", primal=True)
    fitted = parts.linear_machine(model)
    cells, part = (model.samples, model.outputs), {"bounds": (0, None), "initialize": 1}
    delta = model.delta = Var(*cells, **part, doc="the positive part of the error")
    star = model.delta_star = Var(*cells, **part, doc="the negative part of the error")
    tubes = cells if xi_per_output else cells[:1]
    model.xi = Var(*tubes, bounds=(0, None), doc="how far the error lies outside the tube")
    weights = np.repeat(parts.form.weights, len(model.xi) // len(model.samples))
    model.objective = Objective(
        expr=0.5 * squares(model.W.values()) + model.C * dot(weights, model.xi.values()),
        doc="the primal objective (10)",
    )
    model.error = Constraint(
        *cells,
        rule={c: fitted[c] + delta[c] - star[c] == parts.y[c] for c in parts.cells},
        doc="the error is delta - delta*; the multiplier is Gamma",
    )
    return {i: [delta[i, j] + star[i, j] for j in parts.outputs] for i in model.samples}


def primal_solution(optimum: Optimum, tube: Array | None = None) -> ModelValues:
    """The multiplier of `tube` is minus the dual norm of Gamma, unless another is given."""
    values = {
        "W": optimum.weights(optimum.G).T,
        "b": optimum.b,
        "xi": optimum.form.loss.excess(optimum.E),
    }
    values |= {"delta": positive(optimum.E), "delta_star": positive(-optimum.E)}
    tube = -optimum.form.loss.dual_norm(optimum.G) if tube is None else tube
    return ModelValues(values, {"error": optimum.G, "tube": tube, "shape": optimum.mu})
