"""Everything that the library raises or warns of."""


class VVSVRError(Exception):
    """Base of every error raised here."""


class InputError(VVSVRError, ValueError):
    """An argument cannot be used as given."""


class TooLargeError(InputError):
    """The job is past a stated limit, or cannot fit in memory."""


class FileFormatError(InputError):
    """A file is damaged, too new, or belongs to something else."""


class SolverError(VVSVRError, RuntimeError):
    """A solver gave no usable point."""


class SolverUnavailableError(SolverError):
    """The solver is unknown or not installed."""


class UnsupportedModelError(SolverError, ValueError):
    """The solver cannot take this kind of model."""


class LicenceLimitError(SolverError):
    """The model is larger than the solver's licence allows."""


class TimeLimitError(SolverError):
    """Time ran out before the solver had any point to return."""


class AccuracyWarning(UserWarning):
    """A result is returned whose status is not "optimal"."""
