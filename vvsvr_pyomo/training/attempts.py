"""Run a solver with one set of options after another, until its answer is good."""

import time
from collections.abc import Callable
from dataclasses import replace

from pyomo.environ import ConcreteModel

from ..errors import LicenceLimitError, SolverError, SolverUnavailableError
from ..modeling.solvers.catalogue import Solver, alternatives
from ..modeling.solvers.interfaces import own_time_limit
from ..modeling.solvers.running import SolverOutput, patience, run
from .settings import Settings

# The share of the time left that an attempt gets when others could follow.
ATTEMPT_SHARE = 0.6
# The point of a solver that gave up is returned if its gap is below this.
USEFUL_GAP = 0.5


def best_attempt[Outcome](
    model: ConcreteModel,
    solver: Solver,
    kind: str,
    settings: Settings,
    grade: Callable[[SolverOutput], tuple[float, Outcome]],
    edited: bool = False,
) -> tuple[SolverOutput, Outcome]:
    """The first run whose grade is at most `tol`, else the best. Raises if none gave a point."""
    facts, clock = solver.facts, settings.clock
    if settings.own_defaults:
        facts = replace(facts, options={}, attempts=({},), search_options={})
    attempts = (facts.search_options,) if kind.startswith("MI") or kind == "LP" else facts.attempts
    # The user's options may make two attempts the same.
    distinct = {repr(facts.options | one | settings.options): one for one in attempts}
    graded: list[tuple[float, SolverOutput, Outcome]] = []
    failure: SolverError | None = None
    started, stalled_after = time.perf_counter(), patience(solver, model, kind)
    for attempt in distinct.values():
        seconds = clock.remaining if clock.limited else stalled_after
        if (own := own_time_limit(solver.given)) is not None:
            seconds = min(own, clock.remaining)
        elif clock.limited and attempt is not attempts[-1]:
            # Leave the next attempt a chance if this one stalls.
            seconds = min(seconds, max(stalled_after, ATTEMPT_SHARE * seconds))
        try:
            options = (facts.options | attempt, settings.options)
            output = run(model, solver, kind, options, seconds, settings.tee)
        except SolverError as error:
            failure = failure or error
            if isinstance(error, LicenceLimitError | SolverUnavailableError):
                break
        else:
            clock.count(output.iterations)
            score, outcome = grade(output)
            if score <= settings.tol:
                return output, outcome
            graded.append((score, output, outcome))
        if clock.expired or (own is not None and time.perf_counter() - started >= own):
            break
    if graded:
        score, output, outcome = min(graded, key=lambda entry: entry[0])
        # A user who stops a solver early wants its point; a solver that gave up has none of use.
        asked_for = clock.limited or settings.options or solver.given or kind.startswith("MI")
        if output.ending == "converged" or score < USEFUL_GAP or asked_for:
            return output, outcome
        gave_up = SolverError(f"{solver.name} could not finish: it reports {output.message}.")
        failure = failure or gave_up
    assert failure is not None
    raise type(failure)(f"{failure} {alternatives(kind, edited, facts.name)}") from failure
