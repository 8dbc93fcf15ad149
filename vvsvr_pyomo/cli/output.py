"""What the commands print."""

import json
import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .._util.atomic import check_writable
from ..errors import InputError


def as_json(report: Any) -> str:
    """Strict JSON: NaN becomes null, and infinity the text "inf"."""

    def plain(item: Any) -> Any:
        if isinstance(item, dict):
            return {name: plain(entry) for name, entry in item.items()}
        if isinstance(item, list | tuple):
            return list(map(plain, item))
        if isinstance(item, float) and not math.isfinite(item):
            return None if math.isnan(item) else str(item)
        return item

    return json.dumps(plain(report), indent=2, default=lambda item: item.tolist())


def show(arguments: Namespace, report: dict[str, Any]) -> None:
    """Print a report, as JSON or as aligned lines."""

    def text(item: Any) -> str:
        if isinstance(item, dict):
            return ", ".join(f"{name} = {text(entry)}" for name, entry in item.items())
        if isinstance(item, list):
            return ", ".join(map(text, item[:12])) + (
                f", ... ({len(item)} in all)" if len(item) > 12 else ""
            )
        return f"{item:.4g}" if isinstance(item, float) else str(item)

    if arguments.json:
        print(as_json(report))
        return
    for name, item in report.items():
        if item is not None:
            print(f"{name.replace('_', ' ').replace('r2', 'R2'):<13} {text(item)}")


def note(message: str) -> None:
    print(f"vvsvr: {message}", file=sys.stderr)


def check_output(path: str | Path, *inputs: str | Path) -> None:
    """Before any work: the file can be written, and is none of those being read."""
    target = check_writable(path)
    if any(target.exists() and Path(given).exists() and target.samefile(given) for given in inputs):
        raise InputError(f"--out {path} would overwrite an input; choose another name")
