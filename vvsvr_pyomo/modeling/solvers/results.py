"""An answer in the shape that Pyomo's own solvers give, for the two solvers that we register."""

from collections.abc import Iterable
from typing import Any

from pyomo.core.expr.symbol_map import SymbolMap
from pyomo.environ import Block, NumericLabeler
from pyomo.opt import SolutionStatus, SolverResults, TerminationCondition

Pairs = Iterable[tuple[Any, float]]


def new_results(solver: str, condition: str, message: str, seconds: float) -> SolverResults:
    results, ending = SolverResults(), TerminationCondition(condition)
    results.solver.name, results.solver.message = solver, message
    results.solver.termination_condition, results.solver.wallclock_time = ending, seconds
    results.solver.status = TerminationCondition.to_solver_status(ending)
    return results


def add_solution(
    results: SolverResults, model: Block, values: Pairs, duals: Pairs, costs: Pairs, load: bool
) -> None:
    """`costs` are the reduced costs. Pyomo loads multipliers only into suffixes that exist."""
    solution, symbols = results.solution.add(), SymbolMap(NumericLabeler("x"))
    optimal = results.solver.termination_condition == TerminationCondition.optimal
    solution.status = SolutionStatus.optimal if optimal else SolutionStatus.other
    results._smap = symbols
    for x, number in values:
        solution.variable[symbols.getSymbol(x)] = {"Value": number}
    for x, number in costs:
        solution.variable[symbols.getSymbol(x)]["Rc"] = number
    for row, number in duals:
        solution.constraint[symbols.getSymbol(row)] = {"Dual": number}
    if load:
        model.solutions.load_from(results)
        results.solution.clear()
