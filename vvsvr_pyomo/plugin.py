"""`SolverFactory("vvsvr")` and `SolverFactory("clarabel")`.

The work is imported when it is first needed, so that registering costs next to nothing.
"""

from collections.abc import Callable
from importlib import import_module, metadata
from typing import Any, Self

from pyomo.common.collections import Bunch
from pyomo.opt import SolverFactory, SolverResults

from .version import BUILT_IN, __version__

# Pyomo's keywords for the files and the reports of other solvers, which change no answer.
HARMLESS = {
    "keepfiles",
    "report_timing",
    "solver_io",
    "suffixes",
    "symbolic_solver_labels",
    "validate",
}


def _as_options(keywords: dict[str, Any]) -> dict[str, Any]:
    """Any other keyword is taken for an option, so that `solve` uses it or refuses it by name."""
    own = {name: x for name, x in keywords.items() if name not in HARMLESS and x is not None}
    if not own.get("warmstart"):
        own.pop("warmstart", None)
    if "timelimit" in own:
        own["time_limit"] = own.pop("timelimit")
    return {**own.pop("options", {}), **own.pop("solver_options", {}), **own}


class _Plugin:
    """What Pyomo expects of a solver object."""

    _work: tuple[str, str]  # the module and the function that solve

    def __init__(self, **keywords: Any) -> None:
        self.options = Bunch(**_as_options(keywords))

    def available(self, exception_flag: bool = True) -> bool:
        return True

    def license_is_valid(self) -> bool:
        return True

    def warm_start_capable(self) -> bool:
        return False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def solve(
        self, model: Any, *, tee: bool = False, load_solutions: bool = True, **keywords: Any
    ) -> SolverResults:
        """Load the values, and the multipliers into the suffixes `dual` and `rc` if declared."""
        module, function = self._work
        work: Callable[..., SolverResults] = getattr(import_module(module, __package__), function)
        return work(model, {**self.options, **_as_options(keywords)}, tee, load_solutions)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())


@SolverFactory.register(BUILT_IN, doc="The built-in solver of vvsvr_pyomo, for its own models")
class VVSVRSolver(_Plugin):
    """Solves an unedited model from `build`, or what `optimize` does; with `tol`, `time_limit`."""

    name, _work = BUILT_IN, (".training.pyomo_results", "solve_built_in")

    def version(self) -> tuple[int, ...]:
        return _numbers(__version__)


@SolverFactory.register("clarabel", doc="Clarabel, for LPs, convex QPs and second-order cones")
class ClarabelSolver(_Plugin):
    """Its options are Clarabel's own settings, such as `max_iter` and `tol_gap_rel`."""

    name, _work = "clarabel", (".modeling.solvers.clarabel", "solve_with_clarabel")

    def version(self) -> tuple[int, ...]:
        return _numbers(metadata.version("clarabel"))
