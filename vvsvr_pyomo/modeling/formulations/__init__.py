"""One short module per formulation. Of those that fit a problem, the first here is its default."""

from math import inf
from types import ModuleType

from ...problems.form import Family
from ...problems.penalty import L1Penalty
from ..registry import BY_DIRECTIONS, Fits, register_formulation
from .brudnak import (
    dual_1norm,
    dual_2norm,
    dual_aggregated,
    dual_directions,
    dual_infnorm,
    dual_pnorm,
    dual_scalar,
    primal_1norm,
    primal_2norm,
    primal_aggregated,
    primal_infnorm,
    primal_pnorm,
)
from .drezet import (
    dual_squared,
    primal_squared,
    scsvr_bounded,
    scsvr_constrained,
    scsvr_directions,
    scsvr_group,
    scsvr_unconstrained,
)
from .drezet.scsvr_parts import is_least_squares

PROBLEMS = {
    "vector": "a VVSVRProblem",
    "aggregated": "an AggregatedSVRProblem",
    "squared": "a SquaredSVRProblem",
    "sparse": "an SCSVRProblem",
}
CONDITIONS: dict[str, Fits] = {
    "one output": lambda form: form.n_outputs == 1,
    "several outputs": lambda form: form.n_outputs > 1,
    "p = 1": lambda form: form.loss.p == 1,
    "p = 2": lambda form: form.loss.p == 2,
    "p = inf": lambda form: form.loss.p == inf,
    "1 < p < inf": lambda form: 1 < form.loss.p < inf,
    "another p": lambda form: form.loss.p not in (1, 2, inf),
    'epsilon=0, loss="squared"': is_least_squares,
    'penalty="l1"': lambda form: isinstance(form.penalty, L1Penalty),
    'penalty="l2"': lambda form: not isinstance(form.penalty, L1Penalty),
}
PLAIN = 'epsilon=0, loss="squared"'


def _add(name: str, module: ModuleType, kind: str, family: Family, *conditions: str) -> None:
    register_formulation(
        name,
        module.build,
        fits=lambda form: form.family == family and all(CONDITIONS[c](form) for c in conditions),
        needs=" with ".join(filter(None, [PROBLEMS[family], ", ".join(conditions)])),
        kind=kind,
        solution=getattr(module, "solution", None),
        listed=name != BY_DIRECTIONS,
    )


_add("dual_scalar", dual_scalar, "QP", "vector", "one output")
_add("dual_1norm", dual_1norm, "QP", "vector", "p = 1")
_add("dual_2norm", dual_2norm, "QCP", "vector", "p = 2")
_add("dual_infnorm", dual_infnorm, "QP", "vector", "p = inf")
_add("dual_pnorm", dual_pnorm, "NLP", "vector", "1 < p < inf")
_add("primal", primal_1norm, "QP", "vector", "one output")
_add("primal", primal_1norm, "QP", "vector", "several outputs", "p = 1")
_add("primal", primal_2norm, "QCP", "vector", "several outputs", "p = 2")
_add("primal", primal_infnorm, "QP", "vector", "several outputs", "p = inf")
_add("primal", primal_pnorm, "NLP", "vector", "several outputs", "another p")
_add("dual", dual_aggregated, "QP", "aggregated")
_add("primal", primal_aggregated, "QP", "aggregated")
_add("dual", dual_squared, "QP", "squared")
_add("primal", primal_squared, "QP", "squared")
_add("bounded", scsvr_bounded, "QP", "sparse", "one output", PLAIN, 'penalty="l1"')
_add("unconstrained", scsvr_unconstrained, "QP", "sparse", PLAIN, 'penalty="l2"')
_add("group", scsvr_group, "QCP", "sparse", "several outputs")
_add("constrained", scsvr_constrained, "QP", "sparse", "one output")
_add(BY_DIRECTIONS, dual_directions, "QP", "vector", "several outputs")
_add(BY_DIRECTIONS, scsvr_directions, "QP", "sparse", "several outputs")
