"""Judge a solver's point, find its support, and finish it if it is good."""

from dataclasses import replace

import numpy as np

from .._util.arrays import nonzero_rows
from ..modeling.features import Features
from ..modeling.readings import read_candidate
from ..modeling.solvers.running import SolverOutput
from ..native.bias import zero_solution
from ..native.checking import CheckedPoint, checked
from ..native.constants import POLISH_STEPS
from ..native.solver import polished
from ..problems.form import Candidate, StandardForm
from ..problems.kkt import near_support, pruned
from .settings import Settings

# Polishing may only finish a point whose own primal or dual value is this close to the optimum.
CLOSE = 1e-3
# Exact zeros are worth a gap that is larger by this factor.
SPARSITY_ALLOWANCE = 1.1
# For recovering multipliers that the solver did not give.
RECOVERY_STEPS, ACTIVE_SHARE = 500, 1e-9


def judge(
    output: SolverOutput, form: StandardForm, factor: Features | None, settings: Settings
) -> CheckedPoint:
    point, converged = read_candidate(output.readings, form, factor), output.ending == "converged"
    # Coefficients that come from W are no dual point.
    tol, polish, primal = settings.tol, settings.polish, "W" in output.readings.values
    raw = checked(form, point)
    has_bias = "multiplier" in raw.bias_estimates
    if (zero := zero_solution(form)) is not None:
        return replace(checked(form, zero, has_bias), improves=raw)
    needs_multipliers = primal or not (form.balanced or form.loss.is_smooth)
    if recovered := needs_multipliers and point.multipliers is None:
        raw = checked(form, _with_multipliers(form, raw))

    final = raw
    if polish or not (recovered and primal):
        start = pruned(form, raw.candidate, raw.errors)
        sparse = checked(form, start, has_bias)
        if sparse.gap <= max(tol, SPARSITY_ALLOWANCE * raw.gap) and _is_close(
            raw, sparse, converged
        ):
            final = sparse
    if polish and (converged or raw.gap <= CLOSE):
        rows = np.union1d(near_support(form, raw.candidate, raw.errors), nonzero_rows(start.coef))
        finished = checked(form, polished(form, start, rows, POLISH_STEPS), has_bias)
        # An exact point without its zeros loses to a certified one with them.
        lower = finished.gap < (max(raw.gap, tol) if final is raw else final.gap)
        if lower and _is_close(raw, finished, converged):
            final = finished
    return replace(final, improves=raw)


def _is_close(raw: CheckedPoint, improved: CheckedPoint, converged: bool) -> bool:
    own, optimum = raw.certificate, improved.certificate.objective
    misses = (abs(own.objective - optimum), abs(own.lower_bound - optimum))
    return (min(misses) if converged else misses[0]) <= CLOSE * optimum


def _with_multipliers(form: StandardForm, raw: CheckedPoint) -> Candidate:
    """For a solver that gave no duals: those of the rows that its point makes active."""
    point = raw.candidate
    if form.D:
        sizes = np.abs(point.coef[:, 0])
        rows = np.flatnonzero(sizes >= ACTIVE_SHARE * sizes.max() * form.penalty.selects_rows)
        return replace(point, multipliers=polished(form, point, rows, RECOVERY_STEPS).multipliers)
    cold = Candidate(np.zeros(form.Y.shape), point.bias)
    found = polished(form, cold, near_support(form, point, raw.errors), RECOVERY_STEPS)
    return replace(point, multipliers=2 * form.h * found.coef)
