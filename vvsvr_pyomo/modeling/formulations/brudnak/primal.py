"""Brudnak (10): the primal for every p, which is (3) with one output; and aggregated SVR's.

    min  1/2 tr(W W') + C sum_i xi_i
    s.t. W phi(x_i) + b + delta_i - delta*_i = y_i,
         |delta_i + delta*_i|_p <= epsilon + xi_i,   delta, delta*, xi >= 0

One equation stands for the paper's two inequalities: the optimum is the same, and HiGHS stalls
on the pair. Aggregated SVR has a tube and a xi for each output.
"""

import math

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ...expressions import dot, p_norm, squares, total
from ...parts import Parts
from ...readings import Optimum, Readings, positive
from ...registry import register_formulation


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon", primal=True)
    fitted = parts.linear_machine(model)
    cells = (model.samples, model.outputs)
    part = {"bounds": (0, None), "initialize": 1}
    model.delta = Var(*cells, **part, doc="the positive part of the error")
    model.delta_star = Var(*cells, **part, doc="the negative part of the error")
    tubes = cells if parts.form.family == "aggregated" else cells[:1]
    model.xi = Var(*tubes, bounds=(0, None), doc="how far the error lies outside the tube")

    weights = np.repeat(parts.form.weights, len(model.xi) // len(model.samples))
    model.objective = Objective(
        expr=0.5 * squares(model.W.values()) + model.C * dot(weights, model.xi.values()),
        doc="the primal objective (10)",
    )
    model.error = Constraint(
        *cells,
        rule={
            cell: fitted[cell] + model.delta[cell] - model.delta_star[cell] == parts.y[cell]
            for cell in parts.cells
        },
        doc="the error is delta - delta*; the multiplier is Gamma",
    )
    _add_tube(model, parts)


def _add_tube(model: ConcreteModel, parts: Parts) -> None:
    p, xi, epsilon = parts.form.loss.p, model.xi, model.epsilon
    size = {cell: model.delta[cell] + model.delta_star[cell] for cell in parts.cells}
    sizes = {i: [size[i, j] for j in parts.outputs] for i in model.samples}
    index = model.delta.index_set()
    if parts.form.family == "aggregated":
        rows = {cell: size[cell] - xi[cell] <= epsilon for cell in parts.cells}
    elif p == math.inf and parts.form.n_outputs > 1:
        rows = {(i, j): size[i, j] - xi[i] <= epsilon for i, j in parts.cells}
    elif p == 1 or parts.form.n_outputs == 1:
        index, rows = model.samples, {i: total(sizes[i]) - xi[i] <= epsilon for i in sizes}
    elif p != 2:
        index, rows = model.samples, {i: p_norm(sizes[i], p) - xi[i] <= epsilon for i in sizes}
    else:
        # Cone solvers want plain variables on both sides. One of delta and delta* ends at zero,
        # so their squares sum to the error's.
        r = model.radius = Var(model.samples, bounds=(0, None), initialize=1, doc="epsilon + xi")
        widths = {i: r[i] - xi[i] == epsilon for i in model.samples}
        model.width = Constraint(model.samples, rule=widths, doc="radius = epsilon + xi")
        halves = (model.delta, model.delta_star)
        index, rows = (
            model.samples,
            {
                i: squares(half[i, j] for half in halves for j in parts.outputs) - r[i] ** 2 <= 0
                for i in model.samples
            },
        )
    model.tube = Constraint(index, rule=rows, doc="the norm of the error is at most epsilon + xi")


def solution(at: Optimum) -> Readings:
    loss = at.form.loss
    xi, alpha = loss.excess(at.E), loss.dual_norm(at.G)
    values = {"W": at.weights(at.G).T, "b": at.b, "xi": xi, "radius": loss.epsilon + xi}
    values |= {"delta": positive(at.E), "delta_star": positive(-at.E)}
    tube = -np.abs(at.G) if loss.p == math.inf else -alpha
    if loss.p == 2 and not loss.entrywise:
        tube /= np.where(values["radius"] > 0, 2 * values["radius"], np.inf)
    return Readings(values, {"error": at.G, "tube": tube, "width": -alpha})


register_formulation(
    "primal",
    build,
    fits=lambda form: form.family in ("vector", "aggregated"),
    needs="a VVSVRProblem, an AggregatedSVRProblem",
    solution=solution,
)
