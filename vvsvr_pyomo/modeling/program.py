"""Any Pyomo model as sparse arrays: what it asks for, and its values and slopes at a point."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.expr import as_numeric, identify_variables
from pyomo.core.expr.calculus.derivatives import differentiate
from pyomo.core.expr.calculus.diff_with_pyomo import DifferentiationException
from pyomo.repn import generate_standard_repn
from scipy.sparse import coo_array, csr_array

from .._util.arrays import Array, Indices, Mask
from ..errors import InputError, UnsupportedModelError
from .expressions import Expr

# Adding one of these changes nothing, until a row or an objective uses it.
INERT = {"Block", "Expression", "Param", "RangeSet", "Set", "SetOf", "Suffix", "Var"}
INERT |= {"BooleanVar", "BuildAction", "BuildCheck", "ExternalFunction", "Port"}
STATEMENTS = {"Constraint", "Objective", "SOSConstraint"}
TRANSFORMATIONS = {
    "Disjunction": "gdp.bigm",
    "Disjunct": "gdp.bigm",
    "LogicalConstraint": "core.logical_to_linear",
    "Complementarity": "mpec.simple_nonlinear",
    "DerivativeVar": "dae.finite_difference",
    "Arc": "network.expand_arcs",
}


@dataclass(frozen=True, eq=False)
class Products:
    """The quadratic terms: coefficients[k] * x[first[k]] * x[second[k]] in function rows[k]."""

    rows: Indices
    first: Indices
    second: Indices
    coefficients: Array


@dataclass(frozen=True, eq=False)
class Cone:
    """The row `rows[row]`, which says |weights * x[members]|_2 <= x[radius]."""

    row: int
    members: Indices
    weights: Array
    radius: int


@dataclass(frozen=True, eq=False)
class Program:
    """Function 0 is the objective, and function 1 + k is `rows[k]`. Fixed variables are numbers."""

    objective: Any
    rows: list[Any]
    variables: list[Any]
    constants: Array
    linear: csr_array
    products: Products
    nonlinear: list[tuple[int, Expr, list[int]]]  # (function, its other terms, their variables)
    sets: list[Any]
    fixed: list[Any]

    @classmethod
    def of(
        cls, model: pyo.Block, objective_needed: bool = True, skipped: Collection[int] = ()
    ) -> Program:
        """Refuses components that a solver would ignore. `skipped` are ids of constraints."""
        _refuse_untransformed(model)
        objectives = list(model.component_data_objects(pyo.Objective, active=True))
        if not objectives and not objective_needed:
            objectives = [pyo.Objective(expr=0)]
            objectives[0].construct()
        if len(objectives) != 1:
            raise InputError(f"model must have one active objective, not {len(objectives)}")
        active = model.component_data_objects(pyo.Constraint, active=True)
        rows = [row for row in active if id(row.parent_component()) not in skipped]
        fixed = [x for x in model.component_data_objects(pyo.Var, active=True) if x.fixed]
        for x in (x for x in fixed if x.value is None):
            raise InputError(f"{x.name} is fixed, and has no value")
        places: dict[int, tuple[int, Any]] = {}

        def columns(variables: Any) -> list[int]:
            return [places.setdefault(id(x), (len(places), x))[0] for x in variables]

        constants, nonlinear = [], []
        linear: tuple[list[int], list[int], list[float]] = ([], [], [])
        products: tuple[list[int], list[int], list[int], list[float]] = ([], [], [], [])
        for number, body in enumerate([objectives[0].expr, *(row.body for row in rows)]):
            terms = generate_standard_repn(body)
            constants.append(terms.constant)
            linear[0].extend([number] * len(terms.linear_vars))
            linear[1].extend(columns(terms.linear_vars))
            linear[2].extend(terms.linear_coefs)
            products[0].extend([number] * len(terms.quadratic_vars))
            for side, variables in zip(products[1:3], zip(*terms.quadratic_vars)):
                side.extend(columns(variables))
            products[3].extend(terms.quadratic_coefs)
            if terms.nonlinear_expr is not None:
                nonlinear.append((number, terms.nonlinear_expr, columns(terms.nonlinear_vars)))
        sets = list(model.component_data_objects(pyo.SOSConstraint, active=True))
        columns(x for members in sets for x in members.get_variables() if not x.fixed)
        shape = (len(constants), len(places))
        return cls(
            objectives[0],
            rows,
            [x for _, x in places.values()],
            np.array(constants, dtype=float),
            csr_array((linear[2], linear[:2]), shape, dtype=float),
            Products(*np.array(products[:3], dtype=np.intp), np.array(products[3], dtype=float)),  # type: ignore[call-arg]
            nonlinear,
            sets,
            fixed,
        )

    @property
    def sense(self) -> int:
        """1 to minimise, -1 to maximise."""
        return int(self.objective.sense)

    @cached_property
    def integer(self) -> Mask:
        return np.array([not x.is_continuous() for x in self.variables], dtype=bool)

    @property
    def kind(self) -> str:
        """LP, QP, QCP or NLP; with MI in front for integer variables or SOS sets."""
        quadratic = self.products.rows
        kind = "QCP" if quadratic.any() else "QP" if len(quadratic) else "LP"
        discrete = self.integer.any() or self.sets
        return f"{'MI' if discrete else ''}{'NLP' if self.nonlinear else kind}"

    @cached_property
    def row_bounds(self) -> Array:
        """The lower and upper bounds, as two rows."""
        return bounds_of(self.rows)

    @cached_property
    def fixed_sizes(self) -> Array:
        """Of each linear row's terms in fixed continuous variables: from zero, and from a bound."""
        sizes = np.zeros((2, len(self.rows)))
        for k, row in enumerate(self.rows if self.fixed else []):
            if fixed := [x for x in identify_variables(row.body) if x.fixed and x.is_continuous()]:
                constant = generate_standard_repn(row.body, compute_values=False).constant
                slopes = _with_slopes(as_numeric(constant), fixed)[1]
                values, bounds = np.array([x.value for x in fixed]), bounds_of(fixed)
                distances = np.abs([values, values - np.clip(0, *bounds)])
                # A zero may be another's round-off, so it counts with a little of its range.
                distances[0] += 1e-3 * np.ptp(bounds, axis=0).clip(max=1)
                sizes[:, k] = np.nansum(np.abs(slopes) * distances, axis=1)
        return sizes

    @cached_property
    def variable_bounds(self) -> Array:
        return bounds_of(self.variables)

    @cached_property
    def cones(self) -> list[Cone]:
        """The rows that are a sum of squares less the square of a variable that is not negative."""
        terms, cones = self.products, []
        excluded = {0, *self.linear.nonzero()[0].tolist(), *(entry[0] for entry in self.nonlinear)}
        numbers, starts = np.unique(terms.rows, return_index=True)
        for number, own in zip(numbers.tolist(), np.split(np.arange(len(terms.rows)), starts[1:])):
            if number in excluded or (terms.first[own] != terms.second[own]).any():
                continue
            low, high = self.row_bounds[:, number - 1] - self.constants[number]
            sign = {(-math.inf, 0): 1, (0, math.inf): -1}.get((low, high), 0)
            columns, squares = terms.first[own], sign * terms.coefficients[own]
            radius = columns[squares < 0]
            if len(radius) == 1 and self.variable_bounds[0, radius[0]] >= 0:
                weights = np.sqrt(squares[squares > 0] / -squares.min())
                cones.append(Cone(number - 1, columns[squares > 0], weights, int(radius[0])))
        return cones

    def point(self) -> Array:
        """The variables' present values; NaN for none."""
        return np.array([x.value for x in self.variables], dtype=float)

    def evaluate(self, point: Array) -> tuple[Array, csr_array]:
        """The value and the gradient of each function; NaN where they are undefined."""
        terms, shape = self.products, self.linear.shape
        by_first, by_second = (terms.coefficients * point[k] for k in (terms.second, terms.first))
        values = self.constants + self.linear @ point
        np.add.at(values, terms.rows, by_first * point[terms.first])
        entries: list[tuple[Any, Any, Any]] = [
            (by_first, terms.rows, terms.first),
            (by_second, terms.rows, terms.second),
        ]
        # Solvers relax bounds by a hair, where a root or a logarithm may be undefined.
        with self._at(point.clip(*self.variable_bounds)):
            for number, expression, columns in self.nonlinear:
                level, slopes = _with_slopes(expression, [self.variables[k] for k in columns])
                values[number] += level
                entries.append((slopes, np.full(len(columns), number), np.array(columns)))
        slopes, *places = map(np.concatenate, zip(*entries))
        return values, csr_array(self.linear + coo_array((slopes, tuple(places)), shape))

    @contextmanager
    def _at(self, point: Array) -> Iterator[None]:
        used = {k for _, _, columns in self.nonlinear for k in columns}
        before = {k: self.variables[k].value for k in used}
        try:
            for k in used:
                self.variables[k].set_value(float(point[k]), skip_validation=True)
            yield
        finally:
            for k, number in before.items():
                self.variables[k].set_value(number, skip_validation=True)


def bounds_of(entries: list[Any]) -> Array:
    bounds = np.array([(entry.lb, entry.ub) for entry in entries], dtype=float).reshape(-1, 2)
    return np.where(np.isnan(bounds), [-np.inf, np.inf], bounds).T


def beyond(levels: Array, bounds: Array) -> Array:
    """How far each level is outside its bounds."""
    return np.maximum(np.maximum(bounds[0] - levels, levels - bounds[1]), 0)


def _with_slopes(expression: Expr, variables: list[Any]) -> tuple[float, Array]:
    level, slopes = math.nan, np.full(len(variables), np.nan)
    with suppress(ArithmeticError, ValueError, TypeError):
        level = float(expression())
        try:
            slopes[:] = differentiate(expression, wrt_list=variables)
        except DifferentiationException:  # Pyomo lacks the rule for some functions, such as tanh
            slopes[:] = [_central_difference(expression, x) for x in variables]
    return level, slopes


def _central_difference(expression: Expr, x: Any) -> float:
    middle, step, ends = x.value, 1e-6 * max(abs(x.value), 1), []
    for number in (middle + step, middle - step, middle):
        x.set_value(number, skip_validation=True)
        ends.append(expression())
    return (ends[0] - ends[1]) / (2 * step)


def foreign_types(model: pyo.Block) -> set[str]:
    """The kinds of active component, besides rows and objectives, that say something."""
    kinds = {ctype.__name__ for ctype in model.collect_ctypes(active=True)}
    return kinds - INERT - {"ContinuousSet", "Constraint", "Objective"}


def _refuse_untransformed(model: pyo.Block) -> None:
    for kind in sorted(foreign_types(model) - STATEMENTS, reverse=True):
        how = (
            f' with TransformationFactory("{TRANSFORMATIONS[kind]}")'
            if kind in TRANSFORMATIONS
            else ""
        )
        raise UnsupportedModelError(
            f"model has an active {kind}, which a solver would ignore and which cannot be "
            f"checked; transform it into constraints first{how}"
        )
