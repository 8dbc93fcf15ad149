"""Support vector regression as explicit, checked Pyomo models.

problem = VVSVRProblem(X, Y, p=1, C=100, epsilon=0.1, kernel=RBF(gamma=0.5))
result = solve(build(problem), "highs")     # the whole model, on any Pyomo solver
result = fit(problem)                       # the same optimum, without building it
"""

import os
import sys
from importlib import import_module

import lazy_loader

from ._util.imports import when_imported

# The public names are in __init__.pyi. Each loads on first use: Pyomo with SciPy takes a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# The solvers are registered with Pyomo as soon as anything loads it. A built-in fit never does.
when_imported("pyomo.opt", lambda: import_module(".plugin", __name__))


def _restart_highs() -> None:
    # HiGHS's threads do not survive a fork, and it would wait for them for ever.
    if highspy := sys.modules.get("highspy"):
        highspy.Highs.resetGlobalScheduler(False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart_highs)
