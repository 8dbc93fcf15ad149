"""What the commands print."""

import json
import math
import sys
from argparse import Namespace
from typing import Any

from .._util.atomic import is_open_as

MAX_LISTED = 16
FORMATS = {
    "p": "{:g}",
    "objective": "{:.9g}",
    "gap": "{:.0e}",
    "raw_gap": "{:.0e}",
    "bias_error": "{:.0e}",
    "build_seconds": "{:.3f}",
    "solve_seconds": "{:.3f}",
    "certified": "{:.0%}",
    "seconds": "{:.3f}",
    "bias": "{0[0]:.6f}, {0[1]:.6f}",
}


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


def show(arguments: Namespace, report: dict[str, Any], whole: bool = False) -> None:
    """Print a report, as JSON or as aligned lines; if `whole`, with all items and more digits."""
    most, digits = (sys.maxsize, 6) if whole else (MAX_LISTED, 4)

    def text(item: Any) -> str:
        if isinstance(item, dict):
            item = [f"{name} = {text(entry)}" for name, entry in item.items()]
        if isinstance(item, list | tuple):
            more = f", ... ({len(item)} in all)" if len(item) > most else ""
            return ", ".join(map(text, item[:most])) + more
        return f"{item:.{digits}g}" if isinstance(item, float) else str(item)

    out = getattr(arguments, "out", None)
    stream = sys.stderr if out and is_open_as(out, 1) else sys.stdout
    if arguments.json:
        print(as_json(report), file=stream)
        return
    for name, item in report.items():
        if item is not None:
            title = name.replace("_", " ").replace("r2", "R2").replace("margin 90", "90% margin")
            print(f"{title:<18} {text(item)}", file=stream)


def note(message: str) -> None:
    print(f"vvsvr: {message}", file=sys.stderr)


def print_table(arguments: Namespace, table: Any) -> None:
    from tabulate import tabulate

    cells = table.astype(object).where(table.notna(), None)
    if arguments.json:
        print(as_json(cells.to_dict("records")))
        return
    for name, column in cells.items():
        cells[name] = column.map(FORMATS.get(str(name), "{}").format, na_action="ignore")
    print(tabulate(cells.fillna(""), "keys", "plain", showindex=False, disable_numparse=True))
