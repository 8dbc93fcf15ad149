"""Results of edited models: the function that the variables describe, with the evidence on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Var

from .._util.arrays import Array
from ..errors import InputError, UnsupportedModelError
from ..modeling.building import Recipe, balance_gives_bias
from ..modeling.program import Program
from ..modeling.readings import (
    FUNCTION_VARIABLES,
    entries_of,
    groups_of,
    paired,
    read_candidate,
    row_multipliers,
)
from ..modeling.solvers.running import SolverOutput
from ..modeling.units import Units
from ..native.checking import checked
from ..problems.form import Candidate, StandardForm
from .optimality import check_point, fixed_violations
from .result import Result
from .status import Evidence, decide_status


@dataclass(frozen=True, eq=False)
class EditedModel:
    """What it takes to check the points of an edited model."""

    program: Program
    units: Units
    multiplier_of: Callable[[dict[str, Array]], list[tuple[Any, float]]]  # pairs them with rows
    has_balance: bool
    balance_gives_bias: bool

    @classmethod
    def of(cls, model: ConcreteModel, recipe: Recipe) -> EditedModel:
        """Refuses a model whose point could not be checked, or read as a function."""
        program = Program.of(model)
        used = {id(x.parent_component()) for x in (*program.variables, *program.fixed)}
        for name in sorted(recipe.built & FUNCTION_VARIABLES):
            if model.component(name).ctype is Var and id(model.component(name)) not in used:
                raise UnsupportedModelError(
                    f"no row or objective uses the built variable {name}, so the fitted function "
                    "cannot be read. Has a transformation put other variables in its place?"
                )
        variables = groups_of(model, Var), entries_of(model, Var)
        units = Units.of(program, recipe.problem.form, *variables, recipe.built)
        has_balance = "balance" in recipe.built and any(
            row.active for row in model.balance.values()
        )
        multipliers = partial(paired, model, Constraint)
        return cls(program, units, multipliers, has_balance, balance_gives_bias(model))

    def refuse_impossible_values(self, tol: float) -> None:
        for k in np.flatnonzero(fixed_violations(self.program, self.units) > tol):
            x = self.program.fixed[k]
            raise InputError(f"{x.name} is fixed at {x.value:g}, outside {x.bounds}")

    def check(self, output: SolverOutput, tol: float) -> tuple[float, Evidence]:
        """The objective and the evidence. The run's values must be on the model."""
        by_row = {id(row): number for row, number in self.multiplier_of(output.readings.duals)}
        multipliers = np.array([by_row.get(id(row)) for row in self.program.rows], dtype=float)
        objective, evidence = check_point(self.program, self.units, multipliers, output.bound, tol)
        return objective, replace(evidence, out_of_time=output.ending == "time_limit")


def edited_result(
    recipe: Recipe, output: SolverOutput, edits: EditedModel, tol: float, **details: Any
) -> Result:
    """The function that the model's variables describe, exactly as the solver left it."""
    problem, form = recipe.problem, recipe.problem.whole_form
    readings = output.readings.of_components(recipe.built)
    point = read_candidate(readings, form, recipe.factor)
    extra = None
    if "W" in readings.values and recipe.factor is not None:
        coef, extra = recipe.factor.coef_on_pivots(np.nan_to_num(readings.values["W"])), recipe.at
        errors = form.errors(
            recipe.factor.L[: form.n_rows] @ (recipe.factor.L.T @ coef), point.bias
        )
        estimates = {"multiplier": point.bias}
        # The rows' states are in their multipliers; `coef` is only one way to write W.
        Z = row_multipliers(readings, form)
        point = (
            point if Z is None else Candidate(_without_noise(form, Z / (2 * form.h)), point.bias)
        )
    else:
        coef = _without_noise(form, point.coef)
        point = replace(point, coef=coef)
        if "b" not in readings.values:
            point = replace(point, bias=_bias_of_dual(point.bias, edits))
        if np.isnan(point.bias).any():
            point = replace(point, bias=checked(form, point).bias_estimates["loss"])
            estimates = {"loss": point.bias}
        else:
            estimates = {"multiplier": point.bias}
        errors = form.errors(form.gram.times(coef), point.bias)

    objective, evidence = edits.check(output, tol)
    status = decide_status(evidence, tol)
    if status != "optimal":
        details["message"] = _explain(evidence, tol, details["solver"])
    details |= {"status": status, "objective": objective, "edited": True}
    details |= {"_evidence": evidence, "_point": point, "_errors": errors}
    return Result.of(problem, coef, point.bias, estimates, extra, **details)


def _bias_of_dual(multiplier: Array, edits: EditedModel) -> Array:
    """NaN where it must come from the loss. A dual without `balance` is a fit without a bias."""
    if not edits.has_balance:
        return np.zeros(len(multiplier))
    return multiplier if edits.balance_gives_bias else np.full(len(multiplier), np.nan)


def _explain(evidence: Evidence, tol: float, solver: str) -> str:
    if evidence.violation > tol:
        return f"{evidence.where} is violated by {evidence.violation:.1e} of its size."
    if evidence.gap is None:
        return (
            "every constraint holds, but optimality cannot be checked without the solver's "
            "multipliers (or with integers its bound)."
        )
    return f"the point from {solver} is only shown to be within {evidence.gap:.1e} of optimal."


def _without_noise(form: StandardForm, coef: Array) -> Array:
    """Zero the smallest rows, while together they move no prediction by 1e-9 of Y's spread."""
    lengths = np.sqrt(form.gram.diagonal)
    effects = np.abs(coef).max(axis=1) * lengths * lengths.max()
    order, spreads = np.argsort(effects), form.data.Y.std(axis=0)
    kept = np.ones(len(coef), bool)
    kept[order] = np.cumsum(effects[order]) > 1e-9 * spreads[spreads > 0].min(initial=1)
    return coef * kept[:, None]
