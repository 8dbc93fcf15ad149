"""The best feasible point so far, and a local search for better ones."""

import itertools
import math
from typing import Any

import numpy as np

from ..._util.arrays import Array
from .reduced import Function, LinearProgram
from .relaxation import Relaxation

# The local search solves linear programs in a box about its point, which shrinks by this factor.
SHRINKAGE, LEAST_STEP = 0.55, 3e-6
FEASIBLE = 1e-7
POLISHING_STEPS = 1e-5, 1e-7  # a tangent is off by about the square of each


class Incumbent:
    def __init__(
        self, program: LinearProgram, functions: list[Function], relaxation: Relaxation
    ) -> None:
        self._program, self._functions, self._relaxation = program, functions, relaxation
        self.value = math.inf
        self.point: Array = np.zeros(0)
        # Of a linear program near the best point.
        self.cut: Array = np.zeros(program.n_kept + 1)

    @property
    def paid(self) -> float:
        """The size of the cost's terms, each from the nearer of zero and its cheapest bound."""
        if not len(self.point):
            return 0.0
        cost, bounds = self._program.cost, self._program.bounds
        above = np.abs(self.point - np.where(cost > 0, *bounds))
        return float(np.abs(cost) @ np.minimum(above, np.abs(self.point)))

    def tangents(self, inputs: Array) -> tuple[Array, Array]:
        """All outputs, and their slopes by output and input, at points that are columns."""
        program = self._program
        values = np.zeros((program.n_outputs, inputs.shape[1]))
        slopes = np.zeros((program.n_outputs, *inputs.shape))
        for function in self._functions:
            own = function.outputs - program.n_branched
            values[own], by_input = function.expansion.tangents(inputs[function.inputs])
            slopes[np.ix_(own, function.inputs)] = by_input.swapaxes(0, 1)
        return values, slopes

    def is_feasible(self, points: Array) -> Any:
        program = self._program
        levels = np.vstack([program.rows @ points, points])
        slack = FEASIBLE + 1e-13 * np.vstack(
            [np.abs(program.rows) @ np.abs(points), np.abs(points)]
        )
        low, high = np.hstack([program.row_bounds, program.bounds])[..., None]
        return ((levels >= low - slack) & (levels <= high + slack)).all(axis=0)

    def offer(self, points: Array) -> bool:
        """Points as columns, with whole integers and true outputs. Whether one was better."""
        values = np.where(self.is_feasible(points), self._program.cost @ points, np.inf)
        if better := bool(values.min(initial=np.inf) < self.value):
            self.value, self.point = float(values.min()), points[:, values.argmin()]
        return better

    def offer_relaxed(self, points: Array) -> bool:
        """Optima of linear programs."""
        return self.offer(self._completed(points))

    def _completed(self, points: Array) -> Array:
        """With whole integers and true outputs."""
        program = self._program
        points, integers = points.clip(*program.bounds[..., None]), program.integers
        points[integers] = points[integers].round()
        points[program.n_branched : program.n_kept] = self.tangents(points[: program.n_inputs])[0]
        return points

    def search(
        self, start: Array, step: Array, least_gain: float, integers: Array | None = None
    ) -> bool:
        """From these inputs and this first step, while the best value may fall by `least_gain`.

        The first program chooses the integers, within the ranges `integers`. False if they fail
        once rounded.
        """
        program = self._program
        count, box = program.n_inputs, program.bounds[:, : program.n_branched].copy()
        if integers is not None:
            box[:, count:] = integers
        ends, inputs, point = box[:, :count].copy(), start, None
        last = LEAST_STEP * np.minimum(np.ptp(ends, axis=0), 1)
        for solved in itertools.count():
            values, slopes = (part[..., 0] for part in self.tangents(inputs[:, None]))
            if point is not None:
                point[program.n_branched : program.n_kept] = values
                self.offer(point[:, None])
                if solved > 1 and (step <= last).all():  # the first point has rounded integers
                    break
            box[:, :count] = np.clip([inputs - step, inputs + step], *ends)
            found = self._relaxation.solve(
                box, slopes, values - slopes @ inputs, 0 * values, point is None
            )
            if found is None:
                return solved != 1 or not program.n_integers
            if point is not None:
                if program.cost @ point <= self.value + least_gain:
                    self.cut = found.cut
                hope = found.value - 2 * abs(program.cost @ point - found.value)
                if hope > self.value - least_gain:
                    break
            point, step = found.point.clip(*program.bounds), SHRINKAGE * step
            box[:, count:] = point[program.integers] = point[program.integers].round()
            inputs = point[:count]
        return True

    def polish(self, most_loss: float) -> Array | None:
        """Meet the rows to round-off. A point that needs no leeway but loses more is returned."""
        program = self._program
        self._adopt(self._stepped_onto_rows(self._relaxation), most_loss / 2)
        if not program.leeway.any():
            return None
        exact = self._stepped_onto_rows(Relaxation(program.without_leeway(), self._functions))
        return None if self._adopt(exact, most_loss / 2) else exact

    def _adopt(self, point: Array | None, most_loss: float) -> bool:
        if point is None or (value := float(self._program.cost @ point)) > self.value + most_loss:
            return False
        self.value, self.point = value, point
        return True

    def _stepped_onto_rows(self, relaxation: Relaxation) -> Array | None:
        program, point, count = self._program, self.point.copy(), self._program.n_inputs
        box = np.tile(point[: program.n_branched], (2, 1))
        for step in POLISHING_STEPS:
            inputs = point[:count]
            values, slopes = (part[..., 0] for part in self.tangents(inputs[:, None]))
            box[:, :count] = np.clip([inputs - step, inputs + step], *program.bounds[:, :count])
            found = relaxation.solve(box, slopes, values - slopes @ inputs, 0 * values)
            if found is None:
                return None
            point = self._completed(found.point[:, None])[:, 0]
        return point if self.is_feasible(point[:, None]) else None
