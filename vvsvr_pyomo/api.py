"""The public names. `vvsvr_pyomo` loads them together, when the first is used."""

# ruff: noqa: F401
from .comparison import compare
from .embedding.block import embed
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
from .files.exporting import export
from .formulations import build, formulation_names, register_formulation
from .kernels import RBF, Linear, Polynomial, Precomputed
from .predictor import Predictor
from .problems import AggregatedSVRProblem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem
from .solvers.catalogue import available_solvers
from .training.fitting import fit
from .training.reading import read_solution
from .training.result import Result
from .training.solving import extract, solve
from .training.tuning import tune
