"""Solve a Pyomo model with Clarabel."""

from typing import Any

import clarabel
import numpy as np
from pyomo.environ import Block
from pyomo.opt import SolverResults

from ...errors import InputError
from ..program import Program
from .conic import ConicForm
from .results import add_solution, new_results

# Clarabel's endings by Pyomo's names. After any other, there is a point of unknown worth.
CONDITIONS = {
    "Solved": "optimal",
    "MaxTime": "maxTimeLimit",
    "MaxIterations": "maxIterations",
    "PrimalInfeasible": "infeasible",
    "AlmostPrimalInfeasible": "infeasible",
    "DualInfeasible": "unbounded",
    "AlmostDualInfeasible": "unbounded",
}


def solve_with_clarabel(
    model: Block, options: dict[str, Any], tee: bool, load: bool
) -> SolverResults:
    settings = clarabel.DefaultSettings()
    for name, setting in ({"verbose": tee} | options).items():
        try:
            setattr(settings, name, setting)
        except (AttributeError, TypeError, OverflowError) as error:
            raise InputError(
                f"clarabel has no option {name!r}, or it cannot be {setting!r}"
            ) from error
    program = Program.of(model, objective_needed=False)
    form = ConicForm.of(program)
    cones = [
        clarabel.ZeroConeT(form.equations),
        clarabel.NonnegativeConeT(len(form.sources) - form.equations),
    ]
    cones += [clarabel.SecondOrderConeT(cone.matrix.shape[0]) for cone in form.cones]
    solver = clarabel.DefaultSolver(form.P, form.q, form.A, form.b, cones, settings)
    found = solver.solve()

    condition = CONDITIONS.get(str(found.status), "other")
    results = new_results("clarabel", condition, str(found.status), found.solve_time)
    results.solver.iterations, results.problem.sense = found.iterations, program.objective.sense
    if condition in ("infeasible", "unbounded") or not np.isfinite(found.x).all():
        return results
    ends = program.constants[0] + program.sense * np.array([found.obj_val_dual, found.obj_val])
    results.problem.lower_bound, results.problem.upper_bound = ends[:: program.sense].tolist()
    multipliers = form.multipliers(program, np.array(found.s), np.array(found.z)).tolist()
    values = np.clip(found.x, *program.variable_bounds).tolist()
    costs = zip(program.variables, multipliers[len(program.rows) :])
    add_solution(
        results, model, zip(program.variables, values), zip(program.rows, multipliers), costs, load
    )
    return results
