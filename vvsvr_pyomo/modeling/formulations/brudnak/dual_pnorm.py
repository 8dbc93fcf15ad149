"""Brudnak (19): the dual for any 1 < p < infinity, with 1/p + 1/q = 1.

    max  -1/2 sum_ik Gamma_i . Gamma_k K_ik + sum_i y_i . Gamma_i - epsilon sum_i alpha_i
    s.t. sum_i Gamma_i = 0,   |Gamma_i|_q <= alpha_i <= C

The norm has no derivative at zero, where most rows end. Lifted to -t <= Gamma <= t and
|t_i|_q <= alpha_i, it is smooth wherever an interior-point solver goes, which is t > 0.
"""

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Var

from ...expressions import p_norm, total
from ...parts import Parts
from ...readings import ModelValues, Optimum
from .dual_parts import add_bracket, add_dual_objective, bracket_duals, dual_solution


def build(model: ConcreteModel, parts: Parts) -> None:
    parts.declare(model, "C", "epsilon")
    start = min(1.0, float(parts.form.cost.min()) / 4)
    model.Gamma = Var(model.samples, model.outputs, doc="the coefficients")
    model.t = Var(
        model.samples,
        model.outputs,
        bounds=(0, None),
        initialize=start / parts.form.n_outputs,
        doc="|Gamma_ij|",
    )
    model.alpha = Var(
        model.samples,
        bounds={i: (0, parts.cost(model, i)) for i in model.samples},
        initialize=2 * start,
        doc="the q-norm of Gamma_i",
    )
    add_dual_objective(model, parts, parts.columns(model.Gamma), total(model.alpha.values()))
    add_bracket(model, model.Gamma, dict(model.t.items()))
    q = parts.form.loss.q
    model.norm = Constraint(
        model.samples,
        rule={
            i: p_norm((model.t[i, j] for j in parts.outputs), q) - model.alpha[i] <= 0
            for i in model.samples
        },
        doc="|t_i|_q <= alpha_i; the multiplier is the p-norm of the error",
    )


def solution(optimum: Optimum) -> ModelValues:
    loss = optimum.form.loss
    # Not quite zero, so that another solver can start from here.
    t = np.maximum(np.abs(optimum.G), 1e-14 * min(optimum.form.cost.min(), 1))
    return dual_solution(
        optimum,
        {"t": t, "alpha": loss.dual_norm(optimum.G)},
        bracket_duals(optimum.E) | {"norm": loss.norm(optimum.E)[:, 0]},
    )
