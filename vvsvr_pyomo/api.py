"""The public names. `vvsvr_pyomo` loads them together, when the first is used."""

# ruff: noqa: F401
from .decisions.block import embed
from .errors import (
    AccuracyWarning,
    FileFormatError,
    InputError,
    LicenceLimitError,
    SolverError,
    SolverUnavailableError,
    TimeLimitError,
    TooLargeError,
    UnsupportedModelError,
    VVSVRError,
)
from .kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from .modeling.building import build
from .modeling.files.exporting import export
from .modeling.registry import formulation_names, register_formulation
from .modeling.solvers.catalogue import available_solvers
from .predictor.function import Predictor
from .problems import AggregatedSVRProblem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem
from .studies.comparison import compare
from .training.fitting import fit
from .training.reading import read_solution
from .training.result import Result
from .training.solving import extract, solve
from .training.tuning import tune
