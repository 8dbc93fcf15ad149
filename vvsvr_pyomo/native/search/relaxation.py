"""The linear program of one box, in which each function is a plane with an error."""

from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
from scipy.sparse import csr_array

from ..._util.arrays import Array
from ..._util.clock import Clock
from ...errors import SolverError
from .reduced import Function, LinearProgram

TOLERANCE = 1e-9
NO_BOUND = -1e100  # finite, so that it can be multiplied by zero
DUAL_SIMPLEX, PRIMAL_SIMPLEX = 1, 4
MOST_NODES, LEAST_SECONDS = 1000, 0.1  # for choosing integers, where any good choice serves
Status = highspy.HighsModelStatus


@dataclass(frozen=True, eq=False)
class Relaxed:
    """An optimum, and a cut: every feasible point has cost . z >= cut . (z[:n_kept], 1)."""

    point: Array
    value: float
    cut: Array


def no_cut(program: LinearProgram) -> Array:
    return np.append(np.zeros(program.n_kept), NO_BOUND)


class Relaxation:
    def __init__(
        self, program: LinearProgram, functions: list[Function], clock: Clock | None = None
    ) -> None:
        self._program, self._highs, self._clock = program, highspy.Highs(), clock or Clock()
        highs, size = self._highs, len(program.cost)
        highs.silent()
        for name in ("primal_feasibility_tolerance", "dual_feasibility_tolerance"):
            highs.setOptionValue(name, TOLERANCE)
        highs.setOptionValue("presolve", "off")
        highs.setOptionValue("small_matrix_value", 1e-12)
        highs.addVars(size, *program.bounds)
        self._columns = np.arange(size, dtype=np.int32)
        highs.changeColsCost(size, self._columns, program.cost)
        # The first rows are output - slopes . inputs, one for each output.
        planes = np.eye(size)[program.n_branched : program.n_kept]
        rows = csr_array(np.vstack([planes, program.rows]))
        ends = np.hstack([np.tile([[-np.inf], [np.inf]], len(planes)), program.row_bounds])
        highs.addRows(rows.shape[0], *ends, rows.nnz, rows.indptr[:-1], rows.indices, rows.data)
        pairs = [
            (j - program.n_branched, k) for f in functions for j in f.outputs for k in f.inputs
        ]
        self._entries = np.array(pairs, np.intp).reshape(-1, 2).T

    def extent(self, direction: Array) -> tuple[float, float]:
        """The least and greatest direction . z on the linear rows alone; reversed if they clash."""
        ends = []
        for sign in (1, -1):
            self._highs.changeColsCost(len(direction), self._columns, sign * direction)
            status = _run(self._highs)
            found = self._highs.getObjectiveValue() if status == Status.kOptimal else -np.inf
            ends.append(sign * (np.inf if status == Status.kInfeasible else found))
        self._highs.changeColsCost(len(direction), self._columns, self._program.cost)
        return ends[0], ends[1]

    def solve(
        self, box: Array, slopes: Array, levels: Array, errors: Array, whole: bool = False
    ) -> Relaxed | None:
        """With each output within `errors` of levels + slopes @ inputs. None if it is infeasible.

        `whole` keeps the integers so, and then there is no cut.
        """
        program, highs, count = self._program, self._highs, len(levels)
        highs.changeColsBounds(box.shape[1], self._columns[: box.shape[1]], box[0], box[1])
        for j, k, slope in zip(*self._entries.tolist(), slopes[tuple(self._entries)].tolist()):
            highs.changeCoeff(j, k, -slope)
        for j, (level, error) in enumerate(zip(levels.tolist(), errors.tolist())):
            highs.changeRowBounds(j, level - error, level + error)
        integers = self._columns[program.n_inputs : program.n_branched if whole else 0]
        if len(integers):
            (highs := self._with_integers(integers)).run()
        status, solution = (
            highs.getModelStatus() if len(integers) else _run(highs),
            highs.getSolution(),
        )
        if status == Status.kInfeasible:
            return None
        if status == Status.kUnbounded:
            raise SolverError("the objective is unbounded; bound the variables that are in it")
        if status != Status.kOptimal and not (len(integers) and solution.value_valid):
            # Nothing is learnt, and the box's halves will be tried.
            middle = np.append(box.mean(axis=0), np.zeros(len(program.cost) - box.shape[1]))
            return Relaxed(middle, NO_BOUND, no_cut(program))
        point, cut = np.array(solution.col_value), np.zeros(program.n_kept + 1)
        value = float(program.cost @ point)
        if not len(integers):
            cut[: program.n_branched] = solution.col_dual[: program.n_branched]
            cut[program.n_branched : -1] = weights = np.array(solution.row_dual[:count])
            cut[: program.n_inputs] -= weights @ slopes
            cut[-1] = value - cut[:-1] @ point[: program.n_kept] - 10 * TOLERANCE
        return Relaxed(point, value, cut)

    def _with_integers(self, columns: Any) -> highspy.Highs:
        """A copy on HiGHS's own settings, since its integer search can crash on the others."""
        highs = highspy.Highs()
        highs.silent()
        highs.setOptionValue("mip_max_nodes", MOST_NODES)
        highs.setOptionValue("time_limit", max(self._clock.remaining, LEAST_SECONDS))
        highs.passModel(self._highs.getLp())
        highs.changeColsIntegrality(len(columns), columns, np.ones(len(columns), np.uint8))
        return highs


def _run(highs: highspy.Highs) -> highspy.HighsModelStatus:
    """Afresh if need be, and then by the other simplex method: the dual fails on huge penalties."""
    highs.run()
    for strategy in (DUAL_SIMPLEX, PRIMAL_SIMPLEX):
        if highs.getModelStatus() in (Status.kOptimal, Status.kInfeasible, Status.kUnbounded):
            break
        highs.clearSolver()
        highs.setOptionValue("simplex_strategy", strategy)
        highs.run()
    return highs.getModelStatus()
