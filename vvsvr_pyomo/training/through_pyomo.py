"""A subsolver for the working set that builds each restricted problem's explicit model."""

import time

from ..errors import LicenceLimitError, SolverError
from ..modeling.building import assemble
from ..modeling.formulations.drezet.scsvr_parts import is_least_squares
from ..modeling.parts import MAX_TERMS, Parts
from ..modeling.registry import Formulation, fitting_formulations
from ..modeling.solvers.catalogue import Solver
from ..modeling.solvers.running import SolverOutput
from ..native.subsolver import Answer, Goal, Start
from ..problems.form import StandardForm
from .attempts import best_attempt
from .checking import CheckedPoint
from .judging import judge
from .settings import Settings


class ThroughPyomo:
    remedy = "The built-in solver, vv.fit(problem), takes far more."
    quick = False

    def __init__(self, solver: Solver, settings: Settings) -> None:
        self.name, self._solver, self._settings = solver.name, solver, settings

    def takes(self, form: StandardForm, rows: int) -> bool:
        terms = rows * rows / 2
        if not form.balanced:
            terms = 2 * rows * (rows if is_least_squares(form) else form.n_rows)
        return form.n_outputs * terms <= MAX_TERMS

    def solve(self, form: StandardForm, start: Start, goal: Goal) -> Answer:
        """Try one model after another, until an answer is certified."""
        outcomes: list[tuple[SolverOutput, CheckedPoint]] = []
        failures, building = [], 0.0
        for formulation, style in self._models(form):
            started, parts = time.perf_counter(), Parts(form, style)
            model = assemble(parts, formulation)
            building += time.perf_counter() - started

            def grade(output: SolverOutput, parts: Parts = parts) -> tuple[float, CheckedPoint]:
                point = judge(output, form, parts.factor, self._settings)
                return point.gap, point

            try:
                assert formulation.kind is not None
                outcomes.append(
                    best_attempt(model, self._solver, formulation.kind, self._settings, grade)
                )
            except SolverError as error:
                failures.append(error)
                if isinstance(error, LicenceLimitError):
                    break
            if goal.clock.expired or any(point.gap <= self._settings.tol for _, point in outcomes):
                break
        if not outcomes:
            raise failures[0]
        output, point = min(outcomes, key=lambda outcome: outcome[1].gap)
        has_own_bias, stalled = (
            "multiplier" in point.raw.bias_estimates,
            output.ending == "time_limit",
        )
        return Answer(point.candidate, point.raw.candidate, has_own_bias, stalled, building)

    def _models(self, form: StandardForm) -> list[tuple[Formulation, str]]:
        """The formulations to try, each with how it writes K: what suits the solver comes first."""
        facts = self._solver.facts
        own = [
            entry
            for entry in fitting_formulations(form)
            if entry.is_own and entry.kind in facts.takes
        ]
        first = next((entry for entry in own if entry.name == facts.prefers), own[0])
        return list(
            dict.fromkeys([(first, facts.gram_style), (own[0], "factored"), (own[-1], "auto")])
        )
