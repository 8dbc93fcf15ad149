"""The `vvsvr` command."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from .._util.memory import within_memory
from ..errors import AccuracyWarning, VVSVRError
from .arguments import parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0; 1 if a solver or the system failed; 2 for bad input; 3 if not certified."""
    arguments = parser().parse_args(argv)
    try:
        # Each command's module is imported when it runs: `--help` and `predict` stay quick.
        module, function = arguments.run
        with warnings.catch_warnings(action="ignore", category=AccuracyWarning), within_memory():
            code = getattr(import_module(f".{module}", __name__), function)(arguments)
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # as in `vvsvr predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(
            f"{place}{error.strerror or error}", 2 if isinstance(error, FileNotFoundError) else 1
        )
    except VVSVRError as error:
        return _fail(str(error), 2 if isinstance(error, ValueError) else 1)


def _fail(message: str, code: int) -> int:
    print(f"vvsvr: error: {message}", file=sys.stderr)
    return code
