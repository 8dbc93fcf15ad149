"""Judge a solver's point from the data alone, find its support, and finish it if it is good."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array, nonzero_rows
from .._util.clock import Clock
from ..native.bias import loss_bias, zero_solution
from ..native.constants import POLISH_STEPS
from ..native.solver import polished
from ..problems.bias import margin_bias
from ..problems.certificate import Certificate, Certifier
from ..problems.form import Candidate, StandardForm
from ..problems.kkt import near_support, pruned

# Polishing may only finish a point whose own primal or dual value is this close to the optimum.
CLOSE = 1e-3


@dataclass(frozen=True, eq=False)
class CheckedPoint:
    """A candidate with its best bias, and what that is worth."""

    candidate: Candidate
    errors: Array
    bias_estimates: dict[str, Array]
    certificate: Certificate
    improves: "CheckedPoint | None" = None  # the solver's own point, if this is another

    @property
    def raw(self) -> "CheckedPoint":
        return self.improves or self

    @property
    def gap(self) -> float:
        return self.certificate.gap


def checked(
    form: StandardForm, candidate: Candidate, from_solver: bool = True, clock: Clock | None = None
) -> CheckedPoint:
    """Estimate the bias by every route, and certify the best. A NaN bias stands for none."""
    certifier = Certifier(form, candidate)
    biased_errors = form.Y - certifier.fitted
    estimates = {"multiplier": candidate.bias} if from_solver else {}
    if np.isnan(candidate.bias).any():
        estimates = {}
        candidate = replace(candidate, bias=np.median(biased_errors, axis=0))
    scale = form.total_loss(form.loss.excess(certifier.errors(candidate.bias)))
    scale += abs(float(np.vdot(candidate.coef, certifier.fitted))) + 1e-300
    by_loss = loss_bias(form, biased_errors, candidate, scale, near=bool(estimates))
    by_margin = margin_bias(form, replace(candidate, bias=by_loss), certifier.errors(by_loss))
    estimates |= {"loss": by_loss} if by_margin is None else {"margin": by_margin, "loss": by_loss}
    losses = {route: certifier.loss(bias) for route, bias in estimates.items()}
    # A tie goes to the loss route, which is the middle of the interval for one output.
    losses["loss"] -= 1e-14 * scale
    bias = estimates[min(losses, key=losses.__getitem__)]
    with (clock or Clock()).enforced():
        certificate = certifier.certificate(bias)
    return CheckedPoint(
        replace(candidate, bias=bias),
        certifier.errors(bias),
        estimates,
        certificate,
    )


def judge(
    form: StandardForm, point: Candidate, *, tol: float, polish: bool, converged: bool, primal: bool
) -> CheckedPoint:
    """`primal` says that the point's coefficients come from W, and so are no dual point."""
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
        if sparse.gap <= max(tol, 1.1 * raw.gap) and _is_close(raw, sparse, converged):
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
        rows = np.flatnonzero(sizes >= 1e-9 * sizes.max() * form.penalty.selects_rows)
        return replace(point, multipliers=polished(form, point, rows, 500).multipliers)
    cold = Candidate(np.zeros(form.Y.shape), point.bias)
    found = polished(form, cold, near_support(form, point, raw.errors), 500)
    return replace(point, multipliers=2 * form.h * found.coef)
