"""A block's `outputs`, for a predictor whose outputs are in very different units.

Ipopt damps its steps by their length in the variables' own units. A variable that moves by
millions then freezes the search, and a small objective is left on a slope as if at its optimum.
Such outputs are therefore expressions in standardised variables, with a variable's methods.
"""

from typing import Any

from pyomo.core.base.expression import ExpressionData, IndexedExpression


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
