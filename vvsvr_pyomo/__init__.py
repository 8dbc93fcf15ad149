"""Support vector regression as explicit, checked Pyomo models.

problem = VVSVRProblem(X, Y, p=1, C=100, epsilon=0.1, kernel=RBF(gamma=0.5))
result = solve(build(problem), "highs")     # the whole model, on any Pyomo solver
result = fit(problem)                       # the same optimum, without building it
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .plugin import VVSVRSolver
from .version import __version__

if TYPE_CHECKING:
    from .api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "RBF",
    "AccuracyWarning",
    "AggregatedSVRProblem",
    "FileFormatError",
    "InputError",
    "Kernel",
    "LicenceLimitError",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Predictor",
    "Result",
    "SCSVRProblem",
    "SolverError",
    "SolverUnavailableError",
    "SquaredSVRProblem",
    "TimeLimitError",
    "TooLargeError",
    "UnsupportedModelError",
    "VVSVRError",
    "VVSVRProblem",
    "VVSVRSolver",
    "__version__",
    "available_solvers",
    "build",
    "compare",
    "embed",
    "export",
    "extract",
    "fit",
    "formulation_names",
    "read_solution",
    "register_formulation",
    "solve",
    "tune",
]


def _restart_highs() -> None:
    # HiGHS's threads do not survive a fork, and it would wait for them for ever.
    if highspy := sys.modules.get("highspy"):
        highspy.Highs.resetGlobalScheduler(False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_highs)


def __getattr__(name: str) -> Any:
    # Pyomo with SciPy takes a second to import, which `vvsvr --help` and `vvsvr predict` skip.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return __all__
