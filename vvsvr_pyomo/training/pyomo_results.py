"""The built-in solver's answer in the shape that Pyomo's own solvers give."""

from typing import Any

import numpy as np
from pyomo.environ import ComponentMap, ConcreteModel, Constraint, Objective, Suffix, Var
from pyomo.opt import SolverResults

from ..decisions.optimizing import optimize
from ..modeling.program import Program
from ..modeling.readings import paired
from ..modeling.solvers.results import Pairs, add_solution, new_results
from ..version import BUILT_IN
from .settings import Settings
from .solving import built_in_readings

CONDITIONS = {
    "optimal": "optimal",
    "time_limit": "maxTimeLimit",
    "inaccurate": "other",
    "infeasible": "infeasible",
}


def solve_built_in(
    model: ConcreteModel, options: dict[str, Any], tee: bool, load: bool
) -> SolverResults:
    if not hasattr(model, "_vvsvr_recipe") and any(
        hasattr(b, "report") for b in model.block_data_objects()
    ):
        return _optimized(model, options, load)
    result, readings = built_in_readings(model, Settings(options=options).with_options_of(None))
    if tee:
        print(result)
    seconds = result.timings["solve"] + result.timings["check"]
    results = new_results(
        BUILT_IN, CONDITIONS[result.status], result.message or result.status, seconds
    )
    (objective,) = model.component_data_objects(Objective, active=True)
    results.problem.sense = objective.sense
    results.problem.lower_bound, results.problem.upper_bound = result.lower_bound, result.objective
    values, duals = paired(model, Var, readings.values), paired(model, Constraint, readings.duals)
    wanted = isinstance(model.component("rc"), Suffix)
    add_solution(
        results, model, values, duals, _reduced_costs(model, values, duals) if wanted else (), load
    )
    return results


def _optimized(model: ConcreteModel, options: dict[str, Any], load: bool) -> SolverResults:
    """A user's model with blocks from `embed`."""
    settings = Settings(options={"tol": 1e-4} | options).with_options_of(None)
    before = ComponentMap((x, x.value) for x in model.component_data_objects(Var))
    outcome = optimize(
        model, tol=settings.tol, time_limit=options.get("time_limit"), progress=False
    )
    results = new_results(
        BUILT_IN,
        CONDITIONS[outcome.status],
        outcome.message or outcome.status,
        settings.clock.elapsed,
    )
    (objective,) = model.component_data_objects(Objective, active=True)
    ends = [outcome.bound, outcome.objective][:: int(objective.sense)]
    results.problem.sense, (results.problem.lower_bound, results.problem.upper_bound) = (
        objective.sense,
        ends,
    )
    if outcome.objective is not None and not load:
        add_solution(
            results, model, [(x, x.value) for x in before if x.value is not None], (), (), load
        )
        for x, number in before.items():
            x.set_value(number, skip_validation=True)
    return results


def _reduced_costs(model: ConcreteModel, values: Pairs, duals: Pairs) -> Pairs:
    """The gradient of the Lagrangian."""
    program, by_variable, by_row = Program.of(model), ComponentMap(values), ComponentMap(duals)
    slopes = program.evaluate(np.array([by_variable[x] for x in program.variables]))[1]
    weights = np.array([1.0, *(-by_row.get(row, 0.0) for row in program.rows)])
    return zip(program.variables, (weights @ slopes).tolist())
