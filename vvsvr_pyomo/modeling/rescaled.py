"""A copy of a model in natural units, since solvers' tolerances are absolute."""

from dataclasses import replace
from typing import Any

import numpy as np
from pyomo.core.expr import replace_expressions
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from .._util.arrays import Array
from .expressions import sos_set
from .guard import pyomo_section
from .program import Program
from .readings import ModelValues, gather, members
from .solvers.running import SolverOutput
from .units import Units


class Rescaled:
    """`model` has x = center + size * model.x, and each function divided by its own size."""

    def __init__(self, original: ConcreteModel, program: Program, units: Units) -> None:
        self._original, self._program = original, program
        in_sets = {id(x) for sos in program.sets for x in sos.get_variables()}
        self._center = units.center * [id(x) not in in_sets for x in program.variables]
        # Powers of two, so that no digit is lost.
        self._sizes = 2.0 ** np.round(np.log2(units.variables))
        self._functions = 2.0 ** np.round(np.log2(units.functions))
        with pyomo_section():
            self.model = self._build()

    def _build(self) -> ConcreteModel:
        program, model = self._program, ConcreteModel()
        model.x = Var(range(len(program.variables)))
        bounds = (program.variable_bounds - self._center) / self._sizes
        standing_for, copies = {}, {}
        for k, (x, copy) in enumerate(zip(program.variables, model.x.values())):
            center, size = float(self._center[k]), float(self._sizes[k])
            standing_for[id(x)], copies[id(x)] = size * copy + center, copy
            copy.bounds = bounds[:, k].tolist()
            if program.integer[k]:
                copy.domain = x.domain
            # A start that the builder or an earlier solve left may be far off in these units.
            start = None if x.value is None else (x.value - center) / size
            copy.set_value(
                start if start is None or 1e-3 < abs(start) < 1e3 else 1.0 * bool(start), True
            )

        def scaled(expression: Any, size: float) -> Any:
            return replace_expressions(expression, standing_for) * (1 / size)

        first, *sizes = self._functions.tolist()
        model.objective = Objective(expr=scaled(program.objective.expr, first), sense=program.sense)
        model.row = Constraint(range(len(sizes)))
        for k, (row, size) in enumerate(zip(program.rows, sizes)):
            low, high = (None if end is None else end / size for end in (row.lb, row.ub))
            body = scaled(row.body, size)
            model.row[k] = (body, low) if row.equality else (low, body, high)
        for k, sos in enumerate(program.sets):
            items = [(copies.get(id(x), x), weight) for x, weight in sos.get_items()]
            model.add_component(f"set{k}", sos_set(sos.level, items))
        return model

    def restored(self, output: SolverOutput) -> SolverOutput:
        """What a solver returned for the copy, in the original's components and units."""
        program, found, unit = self._program, output.readings, float(self._functions[0])

        def by_component(ctype: type, entries: list[Any], numbers: Array) -> dict[str, Array]:
            by_entry = dict(zip(map(id, entries), numbers.tolist()))
            by_entry |= {id(x): x.value for x in program.fixed if numbers is values}
            return gather(members(self._original, ctype), lambda entry: by_entry.get(id(entry)))

        values = self._center + self._sizes * found.values["x"]
        duals = found.duals.get("row", np.nan) * unit / self._functions[1:]
        reduced_costs = found.reduced_costs.get("x", np.nan) * unit / self._sizes
        readings = ModelValues(
            by_component(Var, program.variables, values),
            by_component(Constraint, program.rows, duals),
            by_component(Var, program.variables, reduced_costs),
        )
        return replace(
            output, readings=readings, bound=None if output.bound is None else output.bound * unit
        )
