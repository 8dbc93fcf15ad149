"""The arguments of a changed problem. What belongs to a named column follows that column."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.labels import Names, as_table, column_names, row_index, shared_index
from .._util.levels import as_levels, expanded, level_name, levels_of
from ..errors import InputError
from ..kernels.base import as_kernel
from ..predictor.shape.constraints import ShapeConstraint

if TYPE_CHECKING:
    from .base import Problem

NAMES = {"X": "input_names", "Y": "output_names"}


def changed_arguments(problem: Problem, changes: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The user's changes with those that they imply, and the index of the new problem's rows."""
    tables = {key: as_table(changes[key]) for key in (*NAMES, "sample_weight") if key in changes}
    if hasattr(X := tables.get("X"), "columns"):
        labels = set(map(str, tables["X"].columns))
        own = {c: v for c, v in problem.levels.items() if {c, level_name(c, v[0])} & labels}
        changes["levels"] = levels_of(X) | as_levels(changes.get("levels", own))
        tables["X"] = expanded(X, changes["levels"])
    for data, key in NAMES.items():
        if changes.get(key) is None and (names := column_names(tables.get(data))):
            changes[key] = names
    inputs, outputs = (
        _Columns(getattr(problem, key), changes.get(key) if data in tables else None)
        for data, key in NAMES.items()
    )
    if "kernel" not in changes:
        changes["kernel"] = inputs.kernel(problem._given_kernel)
    changes.setdefault("constraints", [_by_name(x, inputs, outputs) for x in problem.constraints])
    if problem.region:
        changes.setdefault("region", {inputs.name(k): ends for k, ends in problem.region.items()})
    kept = None if tables.keys() >= NAMES.keys() else problem._index
    indexes = {"problem": kept} | {key: row_index(table) for key, table in tables.items()}
    index = shared_index(indexes)
    if "sample_weight" not in tables and problem.sample_weight is not None:
        _check_order(problem._index, index)
    return changes | tables, index


def _check_order(old: Any, new: Any) -> None:
    if old is not None and new is not None and not old.equals(new) and set(old) == set(new):
        raise InputError(
            "X and Y have the problem's rows in another order; pass sample_weight in that order too"
        )


class _Columns:
    """The names of a table's columns before and after the change."""

    def __init__(self, old: Names | None, new: Names | None) -> None:
        self._old, self._new = old or (), () if new is None else tuple(map(str, np.atleast_1d(new)))
        self._adds_none = set(self._new) <= set(self._old)
        have_moved = any(
            x in self._old and self._old.index(x) != k for k, x in enumerate(self._new)
        )
        self._have_changed = have_moved or (self._adds_none and 0 < len(self._new) < len(self._old))

    def name(self, column: Any) -> Any:
        """In place of a position that may now be another column's."""
        is_position = column in range(len(self._old)) and str(column) not in self._old
        return self._old[column] if self._have_changed and is_position else column

    def kernel(self, given: Any) -> Any:
        """With any widths by input in the new order."""
        if not self._have_changed:
            return given
        kernel = as_kernel(given)
        if self._adds_none:
            return kernel.reordered(np.array([self._old.index(name) for name in self._new]))
        if kernel.reordered(np.arange(len(self._old))) is not kernel:
            raise InputError(
                "the kernel has a width for each input, and X has other inputs; pass kernel= too"
            )
        return given


def _by_name(constraint: ShapeConstraint, inputs: _Columns, outputs: _Columns) -> ShapeConstraint:
    renamers = {
        "input": inputs.name,
        "inputs": lambda own: own and tuple(map(inputs.name, own)),
        "output": outputs.name,
    }
    own = (field.name for field in fields(constraint) if field.name in renamers)
    return replace(constraint, **{name: renamers[name](getattr(constraint, name)) for name in own})
