"""One short module per formulation. Importing a module registers it."""

from . import (  # noqa: F401
    dual_1norm,
    dual_2norm,
    dual_aggregated,
    dual_infnorm,
    dual_pnorm,
    dual_scalar,
    dual_squared,
    primal,
    primal_squared,
    scsvr_bounded,
    scsvr_constrained,
    scsvr_group,
    scsvr_unconstrained,
)
from .building import build
from .registry import formulation_names, register_formulation

__all__ = ["build", "formulation_names", "register_formulation"]
