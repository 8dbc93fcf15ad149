"""A block's `outputs`, also for a predictor whose outputs are huge or in very different units.

Ipopt damps its steps by their length in the variables' own units. A variable that moves by
millions then freezes the search, and a small objective is left on a slope as if at its optimum.
Such outputs are therefore expressions in standardised variables, with a variable's methods.
"""

from typing import Any

import numpy as np
from pyomo.core.base.expression import ExpressionData, IndexedExpression
from pyomo.core.expr import MonomialTermExpression
from pyomo.environ import Block, Set, Var

from .._util.arrays import Array, Interval


class OutputData(ExpressionData):
    """spread * standard_outputs[name], which is read, bounded and fixed as a variable is."""

    __slots__ = ()

    @property
    def _variable(self) -> Any:
        return self.expr.arg(1)

    def _to_user(self, number: float | None) -> float | None:
        return None if number is None else number * self.expr.arg(0)

    def _to_standard(self, level: Any) -> Any:
        return None if level is None else level / self.expr.arg(0)

    @property
    def value(self) -> float | None:
        return self._to_user(self._variable.value)

    @property
    def lb(self) -> float | None:
        return self._to_user(self._variable.lb)

    @property
    def ub(self) -> float | None:
        return self._to_user(self._variable.ub)

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        return self.lb, self.ub

    def setlb(self, level: Any) -> None:
        self._variable.setlb(self._to_standard(level))

    def setub(self, level: Any) -> None:
        self._variable.setub(self._to_standard(level))

    def fix(self, level: Any = None) -> None:
        self._variable.fix(self._variable.value if level is None else self._to_standard(level))

    def unfix(self) -> None:
        self._variable.unfix()


class Outputs(IndexedExpression):
    _ComponentDataClass = OutputData


def variable(index: Any, start: Array, ranges: Interval | None, doc: str) -> Var:
    keys = list(index)
    if ranges is None:
        return Var(index, initialize=dict(zip(keys, start.tolist())), doc=doc)
    low, high = ranges
    first = dict(zip(keys, np.clip(start, low, high).tolist()))
    bounds = dict(zip(keys, zip(low.tolist(), high.tolist())))
    return Var(index, initialize=first, bounds=bounds, doc=doc)


def add_outputs(
    block: Block, names: Any, first: Array, ranges: Interval | None, units: Array | None
) -> None:
    """As variables, or with `units` as multiples of variables in those."""
    block.targets, doc = (
        Set(initialize=names, doc="the outputs"),
        "the predictions, in the user's units",
    )
    if units is None:
        block.outputs = variable(block.targets, first, ranges, doc)
        return
    ranges = ranges and (ranges[0] / units, ranges[1] / units)
    block.standard_outputs = variable(block.targets, first / units, ranges, "of spread 1")
    scaled = zip(block.standard_outputs.items(), units.tolist())
    terms = {name: MonomialTermExpression((unit, y)) for (name, y), unit in scaled}
    block.outputs = Outputs(block.targets, rule=terms, doc=doc)
