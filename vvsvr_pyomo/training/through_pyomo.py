"""A subsolver for the working set that builds each restricted problem's explicit model."""

import math
import time
from typing import Any

import numpy as np

from ..errors import LicenceLimitError, SolverError
from ..modeling.building import assemble
from ..modeling.formulations.drezet.scsvr_parts import is_least_squares
from ..modeling.parts import MAX_TERMS, Parts
from ..modeling.registry import BY_DIRECTIONS, Formulation, find_formulation, fitting_formulations
from ..modeling.solvers.catalogue import find_solver
from ..modeling.solvers.running import SolverOutput
from ..native.checking import CheckedPoint
from ..native.subsolver import Answer, Goal, Start
from ..problems.certificate import Certificate, certify
from ..problems.directions import Directions
from ..problems.form import Candidate, StandardForm
from .attempts import best_attempt
from .judging import judge
from .settings import Settings

# New directions have paid if they improve the model's value by this share.
LEAST_GAIN = 1e-9
# An interior-point method leaves a zero at about this share of the largest coefficient, or less.
NOISE = 1e-7


class ThroughPyomo:
    remedy = "The built-in solver, vv.fit(problem), takes far more."
    quick = False

    def __init__(self, solver: Any, settings: Settings) -> None:
        self._solver = find_solver(solver, "QP", edited=False)  # every problem has such a model
        self.name, self._settings = self._solver.name, settings

    def takes(self, form: StandardForm, rows: int) -> bool:
        terms = rows * rows / 2
        if not form.balanced:
            terms = 2 * rows * (rows if is_least_squares(form) else form.n_rows)
        return form.n_outputs * terms <= MAX_TERMS

    def solve(self, form: StandardForm, start: Start, goal: Goal) -> Answer:
        """Try one model after another, until an answer is certified or new directions have paid."""
        models = self._models(form)
        by_directions = models[0][0].name == BY_DIRECTIONS
        directions = Directions.around(form, start.candidate) if by_directions else None
        before = start.candidate and certify(form, start.candidate, round_off=False)

        def has_gained(output: SolverOutput, point: CheckedPoint) -> bool:
            own = _own_value(form, point.raw.certificate)
            gain = own - _own_value(form, before) if before else math.inf
            closer = gain > LEAST_GAIN * abs(own) or (before and point.gap < before.gap / 2)
            return by_directions and output.ending == "converged" and bool(closer)

        def grade(output: SolverOutput) -> tuple[float, CheckedPoint]:
            point = judge(output, form, parts.factor, self._settings)
            return min(
                point.gap, self._settings.tol if has_gained(output, point) else math.inf
            ), point

        outcomes: list[tuple[SolverOutput, CheckedPoint]] = []
        failures, building = [], 0.0
        for formulation, style in models:
            started, parts = time.perf_counter(), Parts(form, style, directions=directions)
            model, kind = assemble(parts, formulation), str(formulation.kind)
            building += time.perf_counter() - started
            try:
                outcomes.append(best_attempt(model, self._solver, kind, self._settings, grade))
            except SolverError as error:
                failures.append(error)
                if isinstance(error, LicenceLimitError):
                    break
            else:
                if outcomes[-1][1].gap <= self._settings.tol or has_gained(*outcomes[-1]):
                    outcomes = outcomes[-1:]
                    break
            if goal.clock.expired:
                break
        if not outcomes:
            raise failures[0]
        output, point = min(outcomes, key=lambda outcome: outcome[1].gap)
        improvable = point.gap > self._settings.tol and has_gained(output, point)
        return Answer(
            _for_pricing(point.raw)
            if improvable and point.gap > point.raw.gap / 2
            else point.candidate,
            point.raw.candidate,
            has_own_bias="multiplier" in point.raw.bias_estimates,
            stalled=output.ending == "time_limit",
            improvable=improvable,
            build_seconds=building,
        )

    def _models(self, form: StandardForm) -> list[tuple[Formulation, str]]:
        """The formulations to try, each with how it writes K: what suits the solver comes first."""
        facts, fitting = self._solver.facts, fitting_formulations(form)
        own = [entry for entry in fitting if entry.is_own and entry.kind in facts.takes]
        # For p = inf the directions are the axes of a row's largest errors: a far smaller model.
        if not own or (form.loss.p == math.inf and not form.loss.entrywise):
            own.insert(0, find_formulation(form, BY_DIRECTIONS))
        first = next((entry for entry in own if entry.name == facts.prefers), own[0])
        return list(
            dict.fromkeys([(first, facts.gram_style), (own[0], "factored"), (own[-1], "auto")])
        )


def _own_value(form: StandardForm, certificate: Certificate) -> float:
    """What a model over directions maximises."""
    return certificate.lower_bound if form.balanced else -certificate.objective


def _for_pricing(raw: CheckedPoint) -> Candidate:
    """Away from the optimum, only the model's own bias says which directions it lacks."""
    coef = raw.candidate.coef
    kept = np.abs(coef) > NOISE * np.abs(coef).max()
    return Candidate(coef * kept, raw.bias_estimates.get("multiplier", raw.candidate.bias))
