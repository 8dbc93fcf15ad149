"""The built-in solver as `SolverFactory("vvsvr")`."""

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
    own = {
        name: x for name, x in keywords.items() if name not in HARMLESS and x not in (None, False)
    }
    return dict(own.pop("solver_options", {})) | own


@SolverFactory.register(BUILT_IN, doc="The built-in solver of vvsvr_pyomo, for its own models")
class VVSVRSolver:
    """Solves any unedited model that `build` made. Its options are `tol` and `time_limit`."""

    name = BUILT_IN

    def __init__(self, options: dict[str, Any] | None = None, **keywords: Any) -> None:
        self.options = Bunch(**(options or {}), **_as_options(keywords))

    def available(self, exception_flag: bool = True) -> bool:
        return True

    def license_is_valid(self) -> bool:
        return True

    def warm_start_capable(self) -> bool:
        return False

    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in __version__.split(".") if part.isdigit())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def solve(
        self,
        model: Any,
        *,
        tee: bool = False,
        load_solutions: bool = True,
        timelimit: float | None = None,
        options: dict[str, Any] | None = None,
        **keywords: Any,
    ) -> SolverResults:
        """Load the values, and the multipliers into the suffixes `dual` and `rc` if declared."""
        # Imported late, so that registering the solver costs next to nothing.
        from .training.pyomo_results import solve_for_pyomo

        given = {"tol": 1e-6, "time_limit": timelimit, **self.options, **(options or {})}
        given |= _as_options(keywords)
        return solve_for_pyomo(model, given, tee, load_solutions)
