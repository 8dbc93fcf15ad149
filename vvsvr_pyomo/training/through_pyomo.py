"""A subsolver for the working set that builds each restricted problem's explicit model."""

import time
from dataclasses import replace

import numpy as np

from .._util.arrays import Mask
from ..errors import LicenceLimitError, SolverError
from ..modeling.building import assemble
from ..modeling.formulations.drezet.scsvr_parts import is_least_squares
from ..modeling.parts import MAX_TERMS, Parts
from ..modeling.readings import read_candidate
from ..modeling.registry import default_name
from ..modeling.solvers.catalogue import Solver
from ..modeling.solvers.kinds import kind_for
from ..modeling.solvers.running import Run
from ..native.effort import Effort
from ..problems.form import Candidate, StandardForm
from .attempts import best_attempt, judge_readings
from .checking import Verdict
from .settings import Settings


class ThroughPyomo:
    remedy = "The built-in solver, vv.fit(problem), takes far more."
    quick = False

    def __init__(self, solver: Solver, settings: Settings) -> None:
        self.solver, self._settings = solver, settings
        self.build_seconds, self.late, self.gave_bias = 0.0, False, True

    def takes(self, form: StandardForm, rows: int) -> bool:
        terms = rows * rows / 2
        if form.family == "sparse":
            terms = 2 * rows * (rows if is_least_squares(form) else form.n_rows)
        return form.n_outputs * terms <= MAX_TERMS

    def solve(self, form: StandardForm, start: Candidate | None, effort: Effort) -> Candidate:
        live = None
        by_entries = default_name(form) == "dual_infnorm" and "dual" in self.solver.facts.suffixes
        if by_entries and start is not None and form.loss.epsilon:
            # With p = inf a row has few coefficients: those of its largest errors.
            live = (start.coef != 0) | _near_largest(form, start, 0.7)
            live[:, ~live.any(axis=0)] = True
        while True:
            verdict = self._best_model(form, live, effort)
            point = verdict.final.candidate
            if (
                live is None
                or live[wanted := _near_largest(form, point, 1 + 1e-9)].all()
                or effort.clock.expired
            ):
                break
            live = live | wanted | _near_largest(form, point, 0.85)
        self._last = (form, verdict.raw.candidate)
        self.gave_bias = "multiplier" in verdict.raw.bias_estimates
        return point

    def raw_point(self, whole: StandardForm) -> Candidate:
        """The solver's own last point, as a candidate of the whole problem."""
        form, point = self._last
        return whole.widen(point, np.searchsorted(whole.labels, form.labels))

    def _models(self, form: StandardForm) -> list[tuple[str, str]]:
        """The (formulation, gram) pairs to try, the one that suits the solver first."""
        paper = default_name(form)
        lifted = paper == "dual_2norm" and self.solver.facts.name == "ipopt"
        models = [("dual_pnorm" if lifted else paper, self.solver.facts.gram), (paper, "factored")]
        if form.family != "sparse":
            models.append(("primal", "auto"))
        elif form.n_outputs == 1:
            models.append(("constrained", "auto"))
        return list(dict.fromkeys(models))

    def _best_model(self, form: StandardForm, live: Mask | None, effort: Effort) -> Verdict:
        verdicts: list[Verdict] = []
        failures: list[SolverError] = []
        for name, gram in self._models(form):
            try:
                verdicts.append(self._solve_as(Parts(form, gram, lean=True, live=live), name))
            except SolverError as error:
                failures.append(error)
                if isinstance(error, LicenceLimitError):
                    break
            if effort.clock.expired or any(v.final.gap <= self._settings.tol for v in verdicts):
                break
        if not verdicts:
            raise failures[0]
        return min(verdicts, key=lambda verdict: verdict.final.gap)

    def _solve_as(self, parts: Parts, name: str) -> Verdict:
        started = time.perf_counter()
        model = assemble(parts, name)
        self.build_seconds += time.perf_counter() - started

        def grade(ran: Run) -> tuple[float, Verdict]:
            form = parts.form
            if parts.live is not None and name != "primal":
                # The solver never saw the other entries, so they are judged as if met exactly.
                point = read_candidate(ran.readings, form, parts.factor)
                if not np.isnan(point.bias).any():
                    form = replace(
                        form,
                        Y=np.where(parts.live, form.Y, form.gram.times(point.coef) + point.bias),
                    )
            verdict = judge_readings(
                ran.readings, form, parts.factor, self._settings, ran.ending == "converged"
            )
            return verdict.final.gap, verdict

        kind = kind_for(parts.form, name)
        ran, verdict = best_attempt(model, self.solver, kind, self._settings, grade)
        self.late = ran.ending == "time_limit"
        return verdict


def _near_largest(form: StandardForm, point: Candidate, share: float) -> Mask:
    """The errors that reach this share of the tube's radius, or of their row's level outside it.

    A row's level is the error at its coefficients, which is where its other errors must stay below.
    """
    sizes = np.abs(form.Y - point.bias - form.gram.times(point.coef))
    level = np.maximum((sizes * (point.coef != 0)).max(axis=1, keepdims=True), form.loss.epsilon)
    return sizes >= share * level
