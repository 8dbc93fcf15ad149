"""One short module per formulation. Importing a module registers it."""

# ruff: noqa: F401
from .brudnak import (
    dual_1norm,
    dual_2norm,
    dual_aggregated,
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
    scsvr_group,
    scsvr_unconstrained,
)
