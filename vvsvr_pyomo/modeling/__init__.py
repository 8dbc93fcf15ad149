"""Problems as Pyomo models: building them, running solvers on them, and their files."""

from . import formulations  # noqa: F401
