from .errors import *
from .kernels import *
from .problems import *
from .formulations import *
from .training.solving import solve, extract
from .training.fitting import fit
