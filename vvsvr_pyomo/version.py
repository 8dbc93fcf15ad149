__version__ = "0.6.0"

BUILT_IN = "vvsvr"  # the name of the built-in solver


def is_built_in(solver: object) -> bool:
    return getattr(solver, "name", solver) == BUILT_IN
