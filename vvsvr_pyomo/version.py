__version__ = "0.2.0"

BUILT_IN = "vvsvr"  # the name of the built-in solver
