"""Feasibility and optimality of an edited model's point, recomputed from the model itself."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._util.arrays import Array
from ..modeling.program import Cone, Program, beyond, bounds_of
from ..modeling.units import Units, largest_terms
from ..problems.certificate import ROUND_OFF
from .status import Evidence

# A row may miss by this share of its summed terms, times `tol`: no solver keeps more digits.
CANCELLATION = 1e-4
# An objective is measured against no less than this share of its unit, so that 0 can be optimal.
LEAST_OBJECTIVE = 1e-3


@dataclass(frozen=True, eq=False)
class _Evaluated:
    """A program at a point. Its objective is the first of the `values` and `slopes`."""

    program: Program
    units: Units
    point: Array
    values: Array
    slopes: csr_array


def check_point(
    program: Program, units: Units, multipliers: Array, bound: float | None, tol: float
) -> tuple[float, Evidence]:
    """The objective at the variables' values, and the evidence on it.

    `multipliers` has NaN for each row that the solver gave none for. `bound` is one that a
    branch-and-bound search has proved on the objective.
    """
    given = program.point()
    # Rounded first, or a binary at 1e-7 could hold a big-M row open.
    point = np.where(program.integer, given.round(), given)
    values, slopes = program.evaluate(point)
    at = _Evaluated(program, units, point, values, slopes)
    violation, where = max(_violations(at, given), key=itemgetter(0))
    objective = float(values[0])
    varying = abs(objective - program.constants[0])
    size = max(min(abs(objective), varying), LEAST_OBJECTIVE * units.functions[0])
    gap = None if bound is None else abs(objective - bound) / size
    if not program.kind.startswith("MI"):
        known = np.nan_to_num(multipliers)
        tried = [(known, []), (0 * known, []), *([(known, program.cones)] if program.cones else [])]
        by_kkt = min(_kkt_gap(at, *one) for one in tried) / size
        has_variables = np.diff(slopes.indptr)[1:] > 0
        complete = not np.isnan(multipliers[has_variables]).any()
        # Without all of the multipliers a large residual says nothing about the point.
        if by_kkt < (math.inf if complete else tol):
            gap = by_kkt if gap is None else min(gap, by_kkt)
    if gap is not None:
        gap += ROUND_OFF * _cancelled(program, point) / size
    return objective, Evidence(gap, violation, getattr(where, "name", ""))


def _cancelled(program: Program, point: Array) -> float:
    """The size of the objective's squares, of which its value may be a small remainder."""
    terms = program.products
    squares = (terms.rows == 0) & (terms.first == terms.second)
    return float(np.abs(terms.coefficients[squares]) @ point[terms.first[squares]] ** 2)


def _violations(at: _Evaluated, given: Array) -> Iterator[tuple[float, Any]]:
    """The worst relative violation of each kind of constraint, and whose it is."""
    program, units, point = at.program, at.units, at.point
    sizes = units.variables + CANCELLATION * np.abs(point)
    linear, quadratic = largest_terms(program, at.slopes, units.variables)[:, 1:]
    linear += CANCELLATION * np.fmax(abs(at.slopes) @ np.abs(point), np.abs(at.values))[1:]
    # How far the point must move, in units of its size. At a cone's apex that is a square root.
    excess = beyond(at.values[1:], program.row_bounds)
    distances = 2 * excess / (linear + np.sqrt(linear**2 + 4 * quadratic * excess) + 1e-100)
    fixed = np.array([x.value for x in program.fixed], dtype=float)
    whole = np.array([x.is_integer() for x in program.fixed], dtype=bool)
    for misses, entries in (
        (distances, program.rows),
        (beyond(point, program.variable_bounds) / sizes, program.variables),
        (np.abs(given - point), program.variables),
        (fixed_violations(program, units), program.fixed),
        (np.abs(fixed - fixed.round()) * whole, program.fixed),
    ):
        misses = np.append(np.where(np.isnan(misses), np.inf, misses), 0.0)
        yield float(misses.max()), [*entries, None][misses.argmax()]
    size_of = dict(zip(map(id, program.variables), units.variables))
    for members in program.sets:
        ordered = sorted(members.get_items(), key=lambda item: item[1])
        shares = np.abs(np.array([x.value for x, _ in ordered], dtype=float))
        shares /= [size_of.get(id(x), 1e-100) for x, _ in ordered]
        first = np.convolve(shares, np.ones(members.level), "valid").argmax()
        others = np.delete(shares, range(first, min(first + members.level, len(shares))))
        yield float(np.nan_to_num(others, nan=np.inf).max(initial=0)), members


def fixed_violations(program: Program, units: Units) -> Array:
    """Solvers never see a fixed variable, and so not its bounds either."""
    levels = np.array([x.value for x in program.fixed], dtype=float)
    return beyond(levels, bounds_of(program.fixed)) / (units.fixed + CANCELLATION * np.abs(levels))


def _kkt_gap(at: _Evaluated, duals: Array, cones: list[Cone]) -> float:
    """What the objective could still gain: complementarity plus stationarity.

    A variable with a reduced cost can gain until its bound, until it has moved by its own size,
    or until the objective's curvature stops it. The multipliers of `cones` are found here.
    """
    program, units, point = at.program, at.units, at.point
    duals, (low, high) = program.sense * duals, program.row_bounds
    slack = np.abs(at.values[1:] - np.where(duals > 0, low, high))
    duals = np.where(np.isfinite(slack), duals, 0)  # one of the wrong sign counts for nothing
    duals[[cone.row for cone in cones]] = 0
    reduced_costs = np.append(program.sense, -duals) @ at.slopes
    gap = np.abs(duals[duals != 0]) @ slack[duals != 0]
    for cone in cones:
        gap += _absorb_in_cone(cone, program.variable_bounds, point, reduced_costs)
    room = np.abs(point - np.where(reduced_costs > 0, *program.variable_bounds))
    far = _far_reaches(at, duals, -np.sign(reduced_costs))
    reach = np.minimum(room, np.max([units.reaches, far, np.abs(point - units.center)], axis=0))
    sizes, curvatures = np.abs(reduced_costs), _curvatures(program)
    gap += (sizes * np.minimum(reach, sizes / (4 * curvatures.clip(0) + 1e-100))).sum()
    # Where the objective is concave in a variable that no bound holds, the point is a saddle.
    loose = (curvatures < 0) & (
        np.abs(point - program.variable_bounds).min(axis=0) > CANCELLATION * units.variables
    )
    loose &= np.abs(duals) @ abs(at.slopes[1:]) <= CANCELLATION * -curvatures * units.variables
    gap -= curvatures[loose] @ units.variables[loose] ** 2
    return math.inf if math.isnan(gap) else float(gap)


def _far_reaches(at: _Evaluated, duals: Array, moves: Array) -> Array:
    """How far a user's linear variable must go to matter in the rows that have a price.

    Its weight there may be tiny. The other rows stop it where their slack ends.
    """
    program, units = at.program, at.units
    sizes = np.maximum(units.functions, abs(at.slopes) @ np.abs(at.point - units.center))[1:]
    has_price = np.abs(duals) * sizes > CANCELLATION * units.functions[0]
    entries = program.linear[1:].tocoo()
    rows, columns, weights = (
        part[entries.data != 0] for part in (entries.row, entries.col, entries.data)
    )
    ends = program.row_bounds[(weights * moves[columns] > 0).astype(int), rows]
    room = np.where(has_price[rows], sizes[rows], np.abs(ends - at.values[1 + rows]))
    reaches = np.full(len(moves), np.inf)
    np.minimum.at(reaches, columns, room / np.abs(weights))
    is_priced = np.isin(np.arange(len(moves)), columns[has_price[rows]])
    is_linear = abs(at.slopes - program.linear).sum(axis=0) == 0
    return np.where(units.are_users & is_priced & is_linear, reaches, 0)


def _absorb_in_cone(cone: Cone, bounds: Array, point: Array, reduced_costs: Array) -> float:
    """Give the cone the dual vector that cancels its members' reduced costs; and its slack.

    Written as squares, a cone has no multiplier at its apex, and solvers' are poor elsewhere.
    """
    own, (low, high) = reduced_costs[cone.members], bounds[:, cone.members]
    taken = np.where(((own > 0) & (low == 0)) | ((own < 0) & (high == 0)), 0, own)
    length = np.linalg.norm(taken / cone.weights)
    reduced_costs[cone.members] -= taken
    reduced_costs[cone.radius] -= length
    return abs(length * point[cone.radius] + taken @ point[cone.members])


def _curvatures(program: Program) -> Array:
    """The objective's coefficient of each variable's square, if it is in no other product."""
    terms, curvatures = program.products, np.zeros(len(program.variables))
    if program.nonlinear and program.nonlinear[0][0] == 0:
        return curvatures
    own, squares = terms.rows == 0, terms.first == terms.second
    curvatures[terms.first[own & squares]] = program.sense * terms.coefficients[own & squares]
    curvatures[terms.first[own & ~squares]] = curvatures[terms.second[own & ~squares]] = 0
    return curvatures
