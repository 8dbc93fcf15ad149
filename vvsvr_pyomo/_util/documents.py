"""The JSON files that the library writes: versioned, exact to the last bit, and free of pickle."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import FileFormatError
from .arrays import Array
from .atomic import PathLike

Content = dict[str, Any]


def canonical(content: Content) -> str:
    return json.dumps(content, sort_keys=True, separators=(",", ":"), default=np.ndarray.tolist)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class Format:
    """A kind of file: {"format", "version", "sha256", "content"}."""

    name: str
    version: int

    def text(self, content: Content) -> str:
        body = canonical(content)
        head = {"format": self.name, "version": self.version, "sha256": digest(body)}
        return f'{json.dumps(head)[:-1]},\n "content": {body}}}\n'

    @contextmanager
    def reading(self, path: PathLike) -> Iterator[Content]:
        """The file's content. A fault met while the block unpacks it is reported as damage."""
        data = Path(path).read_bytes()
        try:
            yield self._content(json.loads(data), path)
        except FileFormatError:
            raise
        except (
            ValueError,
            TypeError,
            LookupError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise FileFormatError(
                f"{path} is damaged, or is no {self.name} file: {cause}"
            ) from error

    def _content(self, document: Any, path: PathLike) -> Content:
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise FileFormatError(f"{path} is not a {self.name} file")
        version = document["version"]
        if type(version) is not int or version < 1:
            raise ValueError(f"its format version is {version!r}")
        if version > self.version:
            raise FileFormatError(
                f"{path} has format version {version}, newer than the version {self.version} that "
                "this release reads; upgrade vvsvr_pyomo"
            )
        if digest(canonical(document["content"])) != document["sha256"]:
            raise ValueError("its content does not match its checksum")
        return document["content"]


def read_array(content: Content, key: str, *shape: int) -> Array:
    """A finite array of this shape, in which the first length may be -1 for any."""
    array = np.array(content[key], dtype=float)
    if array.shape == (0,):
        array = array.reshape(0, *shape[1:])
    if array.shape[1:] != shape[1:] or array.ndim != len(shape) or shape[0] not in (-1, len(array)):
        raise ValueError(f"{key} has the shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{key} holds a value that is not finite")
    return array
