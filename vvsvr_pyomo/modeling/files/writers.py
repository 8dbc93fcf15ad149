"""Write .lp, .mps and .nl files that every solver's reader takes, and that mark their model."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pyomo.environ import ConcreteModel
from pyomo.repn.plugins.nl_writer import NLWriter

from .cross_terms import with_cross_terms, without_cross_terms

# Pyomo writes an objective's constant as a column that is fixed at 1.
CONSTANT_COLUMN = "ONE_VAR_CONSTANT"


@dataclass(frozen=True, eq=False)
class Written:
    """The variables and constraints in a file, by their names there; for .nl, in its order."""

    columns: dict[str, Any]
    rows: dict[str, Any]


class _Labeler:
    """Readable, distinct names such as Gamma(3_0). That of `marked` ends in the model's mark."""

    def __init__(self, marked: Any = None, mark: str = "") -> None:
        self._marked, self._mark = marked, mark
        self._labels: dict[int, str] = {}
        self._taken: set[str] = set()

    def __call__(self, entry: Any) -> str:
        if id(entry) not in self._labels:
            name = entry.name
            label = re.sub(r"[^A-Za-z0-9_()]", "_", name.translate({91: "(", 93: ")"}))[:200]
            # An LP reader could take such a name for a keyword or for part of a number.
            risky = re.match(r"(?i)[e\d(]|inf|nan|[^(]*$", label) and name != CONSTANT_COLUMN
            if entry.is_variable_type() and risky:
                label = f"x_{label}"
            if entry is self._marked:
                label = f"{label}_{self._mark}"
            if label in self._taken:
                label = f"{label}_{len(self._taken)}"
            self._taken.add(label)
            self._labels[id(entry)] = label
        return self._labels[id(entry)]


def write_named(
    model: ConcreteModel, path: Path, marked: Any, mark: str, as_built: bool
) -> Written:
    """An .lp or .mps file. Solutions name their columns, so one name carries the mark."""
    labeler, style = _Labeler(marked, mark), path.suffix[1:].lower()
    with ExitStack() as stack:
        is_split = as_built and style == "lp"
        dense = stack.enter_context(without_cross_terms(model)) if is_split else []
        _, key = model.write(str(path), format=style, io_options={"labeler": labeler})
    symbols = model.solutions.symbol_map.pop(key)
    named = {**symbols.bySymbol, **symbols.aliases}
    columns = {name: x for name, x in named.items() if x.is_variable_type() and x.model() is model}
    rows = {name: row for name, row in named.items() if re.match(r"[cr]_[elu]_", name)}
    text = path.read_bytes()
    # SCIP cannot read the spaces in an LP file's "x ^ 2".
    mended = text.replace(b" ^ 2", b"^2") if style == "lp" else _with_all_columns(text, columns)
    path.write_bytes(with_cross_terms(mended, dense, labeler))
    return Written(columns, rows)


def _with_all_columns(text: bytes, columns: dict[str, Any]) -> bytes:
    """Pyomo leaves a variable that is only in quadratic terms out of COLUMNS."""
    start, end = text.index(b"\nCOLUMNS"), text.index(b"\nRHS")
    listed = set(re.findall(rb"\n +(\S+)", text[start:end]))
    (objective,) = re.findall(rb"\n N +(\S+)", text[:start])
    missing = [name.encode() for name in columns if name.encode() not in listed]
    return (
        text[:end]
        + b"".join(b"\n     %b %b 0" % (name, objective) for name in missing)
        + text[end:]
    )


def write_nl(model: ConcreteModel, path: Path, variables: list[Any], mark: str) -> Written:
    """An .nl file. Its solutions hold no names, so the order of the columns carries the mark:
    read in this order, another model's solution breaks the constraints."""
    shuffled = np.random.default_rng(int(mark or "0", 16)).permutation(len(variables))
    with path.open("w", newline="", encoding="utf-8") as stream:
        written = NLWriter().write(
            model,
            stream,
            column_order=[variables[place] for place in shuffled],
            linear_presolve=False,
            scale_model=False,
        )
    label = _Labeler()
    return Written(
        {label(x): x for x in written.variables}, {label(row): row for row in written.constraints}
    )
