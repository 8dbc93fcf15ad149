"""A point with its best bias and its certificate, from the data alone."""

from dataclasses import dataclass, replace

import numpy as np

from .._util.arrays import Array
from .._util.clock import Clock
from ..native.bias import loss_bias
from ..problems.bias import margin_bias
from ..problems.certificate import Certificate, Certifier
from ..problems.form import Candidate, StandardForm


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
        replace(candidate, bias=bias), certifier.errors(bias), estimates, certificate
    )
