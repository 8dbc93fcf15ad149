"""Files appear whole or not at all. A device or a pipe is written to, never replaced."""

import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError

PathLike = str | os.PathLike[str]


def is_open_as(path: PathLike, descriptor: int) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    return False


def is_stream(path: PathLike) -> bool:
    """A device, a pipe, or a file that the shell has opened, as /dev/stdout may lead to."""
    given = Path(path).absolute()
    if not given.exists() or given.is_dir():
        return False
    by_descriptor = re.match(r"/dev/(fd/|std(out|err)$)|/proc/[^/]+/fd/", str(given))
    redirected = given.is_symlink() and (is_open_as(given, 1) or is_open_as(given, 2))
    return not given.is_file() or bool(by_descriptor) or redirected


def is_read_only(path: Path) -> bool:
    """Renaming over a file ignores its permissions, and so does root."""
    return path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def target_of(path: PathLike) -> Path:
    """The real place that `path` names, if a file can go there."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {Path(path).parent} does not exist")
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder, not a file")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path whose content becomes that of `path` once the block has succeeded."""
    name = f".vvsvr-{secrets.token_hex(6)}{Path(path).suffix}"
    target = None if is_stream(path) else target_of(path)
    if target and is_read_only(target):
        raise InputError(f"cannot write {path}: it is read-only")
    temporary = Path(target.parent if target else tempfile.gettempdir(), name)
    try:
        temporary.touch(0o666 if target else 0o600)
        if target and target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        if target:
            temporary.replace(target)
        else:
            with temporary.open("rb") as source, open(path, "ab") as stream:
                shutil.copyfileobj(source, stream)
    except OSError as error:
        if error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
