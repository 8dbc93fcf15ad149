__version__ = "0.1.0"

BUILT_IN = "vvsvr"  # the name of the built-in solver
