"""Which files a command may replace: only what the same command could have written."""

import json
import os
import stat
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from .._util.atomic import PathLike, is_read_only, is_stream, target_of
from .._util.documents import digest
from ..errors import InputError

# The check of a file that is in the way: why it must stay, or None.
Objection = Callable[[Path], str | None]

# The file attribute in which `predict` leaves a hash of what it wrote.
MARK = "user.vvsvr"


def check_outputs(
    arguments: Namespace, paths: Iterable[PathLike], inputs: Sequence[PathLike], own: Objection
) -> None:
    """Before any work: each file can be written, and nothing of the user's would be lost."""
    for path in paths:
        if is_stream(path) or not (target := target_of(path)).exists() or arguments.force:
            continue
        if any(Path(given).exists() and target.samefile(given) for given in inputs):
            reason: str | None = "is an input of this command"
        elif is_read_only(target):
            reason = "is read-only"
        else:
            reason = own(target) if target.stat().st_size else None
        if reason:
            raise InputError(f"{path} {reason}; choose another name, or replace it with --force")


def unlock(arguments: Namespace, paths: Iterable[PathLike]) -> None:
    """With --force, and only once there is something to write."""
    for path in map(Path, paths):
        if arguments.force and not is_stream(path) and is_read_only(path):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)


def _json_object(path: Path) -> dict:
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as stream:
        if b"{" in stream.read(8):  # and so not a large table
            stream.seek(0)
            return document if isinstance(document := json.load(stream), dict) else {}
    return {}


def unless_model(targets: Sequence[str] | None = None) -> Objection:
    """`targets` are given for a default name, which a model of other targets may have too."""

    def objection(path: Path) -> str | None:
        document = _json_object(path)
        if document.get("format") != "vvsvr-predictor":
            return "is not a saved model"
        content = document.get("content")
        own = content.get("output_names") if isinstance(content, dict) else None
        return f"is a model of {own}" if targets and own != list(targets) else None

    return objection


def unless_exported(companion: Path) -> Objection:
    ours = _json_object(companion).get("format") == "vvsvr-export"
    return lambda _: None if ours else "was not written by vvsvr export"


def unless_starting(mark: bytes, within: int = 0) -> Objection:
    """For files that this command marks near their start."""

    def objection(path: Path) -> str | None:
        with path.open("rb") as stream:
            return None if mark in stream.read(len(mark) + within) else "is another kind of file"

    return objection


def unless_predictions(text: str) -> Objection:
    """Predictions look just like measured targets, so only our mark or equal text tells them."""

    def objection(path: Path) -> str | None:
        earlier, mark = path.read_text(encoding="utf-8", errors="replace"), b""
        with suppress(OSError, AttributeError):  # not every system has file attributes
            mark = os.getxattr(path, MARK)
        ours = earlier == text or mark.decode(errors="replace") == digest(earlier)
        return None if ours else "is not known to hold predictions"

    return objection


def mark_as_predictions(path: Path, text: str) -> None:
    with suppress(OSError, AttributeError):
        os.setxattr(path, MARK, digest(text).encode())
