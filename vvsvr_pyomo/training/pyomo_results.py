"""The built-in solver's answer in the shape that Pyomo's own solvers give."""

from typing import Any

from pyomo.core.expr.symbol_map import SymbolMap
from pyomo.environ import (
    ComponentMap,
    ConcreteModel,
    Constraint,
    NumericLabeler,
    Objective,
    Suffix,
    Var,
)
from pyomo.opt import SolutionStatus, SolverResults, SolverStatus, TerminationCondition

from ..modeling.program import Program
from ..modeling.readings import ModelValues, paired
from ..version import BUILT_IN
from .result import Result
from .settings import Settings
from .solving import built_in_readings

_ENDINGS = {
    "optimal": (SolverStatus.ok, TerminationCondition.optimal),
    "time_limit": (SolverStatus.aborted, TerminationCondition.maxTimeLimit),
    "inaccurate": (SolverStatus.warning, TerminationCondition.other),
}


def solve_for_pyomo(
    model: ConcreteModel, given: dict[str, Any], tee: bool, load_solutions: bool
) -> SolverResults:
    result, readings = built_in_readings(model, Settings(options=given).with_options_of(None))
    if tee:
        print(result)
    results = _results(model, result, readings)
    if load_solutions:
        model.solutions.load_from(results)
        results.solution.clear()
        if isinstance(model.component("rc"), Suffix):
            _load_reduced_costs(model, readings)
    return results


def _results(model: ConcreteModel, result: Result, readings: ModelValues) -> SolverResults:
    results = SolverResults()
    results.solver.name, results.solver.message = BUILT_IN, result.message or result.status
    results.solver.status, results.solver.termination_condition = _ENDINGS[result.status]
    results.solver.wallclock_time = result.timings["solve"] + result.timings["check"]
    (objective,) = model.component_data_objects(Objective, active=True)
    results.problem.sense = objective.sense
    results.problem.lower_bound, results.problem.upper_bound = result.lower_bound, result.objective
    solution = results.solution.add()
    solution.status = SolutionStatus.optimal if result.status == "optimal" else SolutionStatus.other
    symbols = results._smap = SymbolMap(NumericLabeler("x"))
    for x, number in paired(model, Var, readings.values):
        solution.variable[symbols.getSymbol(x)] = {"Value": number}
    for row, number in paired(model, Constraint, readings.duals):
        solution.constraint[symbols.getSymbol(row)] = {"Dual": number}
    return results


def _load_reduced_costs(model: ConcreteModel, readings: ModelValues) -> None:
    """The gradient of the Lagrangian at the loaded point."""
    program, by_row = Program.of(model), ComponentMap(paired(model, Constraint, readings.duals))
    weights = [1.0, *(-by_row.get(row, 0.0) for row in program.rows)]
    model.rc.update(
        zip(program.variables, (weights @ program.evaluate(program.point())[1]).tolist())
    )
