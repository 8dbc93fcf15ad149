"""A point with its best bias and its certificate, from the data alone."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array
from .._util.clock import Clock
from ..problems.bias import margin_bias
from ..problems.certificate import Certificate, Certifier
from ..problems.form import Candidate, StandardForm
from .bias import loss_bias


@dataclass(frozen=True, eq=False)
class CheckedPoint:
    """A candidate with its best bias, and what that is worth."""

    candidate: Candidate
    errors: Array
    bias_estimates: dict[str, Array]
    certificate: Certificate
    improves: CheckedPoint | None = None  # the solver's own point, if this is another

    @property
    def raw(self) -> CheckedPoint:
        return self.improves or self

    @property
    def gap(self) -> float:
        return self.certificate.gap


def checked(
    form: StandardForm, candidate: Candidate, from_solver: bool = True, clock: Clock | None = None
) -> CheckedPoint:
    """Estimate the bias by every route, and certify the best. A NaN bias stands for none."""
    certifier = Certifier(form, candidate)
    data, samples = form.data, slice(form.n_samples)
    biased_errors, of_data = form.Y - certifier.fitted, candidate.on_rows(samples)
    estimates = {"multiplier": candidate.bias} if from_solver else {}
    if np.isnan(candidate.bias).any():
        estimates = {}
        candidate = replace(candidate, bias=np.median(biased_errors[samples], axis=0))
    scale = form.total_loss(form.loss.excess(certifier.errors(candidate.bias)))
    scale += abs(float(np.vdot(candidate.coef, certifier.fitted))) + 1e-300
    of_data, allowed = replace(of_data, bias=candidate.bias), form.limits.bias_range(biased_errors)
    by_loss = loss_bias(data, biased_errors[samples], of_data, scale, near=bool(estimates))
    by_loss = by_loss.clip(*allowed)
    by_margin = margin_bias(data, replace(of_data, bias=by_loss), biased_errors[samples] - by_loss)
    if by_margin is not None:
        estimates["margin"] = by_margin.clip(*allowed)
    estimates["loss"] = by_loss
    losses = {route: certifier.loss(bias) for route, bias in estimates.items()}
    # A tie goes to the loss route, which is the middle of the interval for one output.
    losses["loss"] -= 1e-14 * scale
    bias = estimates[min(losses, key=losses.__getitem__)]
    with (clock or Clock()).enforced():
        certificate = certifier.certificate(bias)
    return CheckedPoint(
        replace(candidate, bias=bias), certifier.errors(bias), estimates, certificate
    )
