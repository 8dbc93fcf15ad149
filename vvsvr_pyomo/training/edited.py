"""Results of edited models. The certificate does not apply, so the rows themselves are checked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Objective, Var, value

from .._util.arrays import Array
from ..modeling.building import Recipe, has_built_objective
from ..modeling.readings import Readings, read_candidate, row_multipliers
from ..modeling.solvers.running import Ending
from ..problems.form import Candidate, StandardForm
from .checking import assess
from .result import Result, by_user_row


@dataclass(frozen=True)
class Audit:
    """A model's own objective at a point, and the constraint that the point violates most."""

    objective: float
    violation: float
    where: str
    built_objective: bool

    @classmethod
    def of(
        cls,
        objective: float,
        rows: Iterable[tuple[Any, float, float | None, float | None]],
        integers: Iterable[tuple[Any, float]],
        built_objective: bool,
    ) -> "Audit":
        """`rows` are (name, value, lower, upper), for constraints and variables alike."""
        misses = [(_violation(number, low, high), name) for name, number, low, high in rows]
        misses += [(abs(number - round(number)), name) for name, number in integers]
        violation, where = max(misses, key=lambda miss: miss[0], default=(0.0, ""))
        return cls(objective, violation, str(where), built_objective)


def _violation(number: float, lower: float | None, upper: float | None) -> float:
    """Absolute, until the bound is so large that this would ask for ten digits."""
    if math.isnan(number):
        return math.inf
    sides = ((bound, sign) for bound, sign in ((lower, 1), (upper, -1)) if bound is not None)
    return max([0.0, *(sign * (b - number) / max(1, 1e-4 * abs(b)) for b, sign in sides)])


def audit_model(model: ConcreteModel) -> Audit:
    def number(expression: Any) -> float:
        found = value(expression, exception=False)
        return math.nan if found is None or isinstance(found, complex) else float(found)

    (objective,) = model.component_data_objects(Objective, active=True)
    variables = [x for x in model.component_data_objects(Var) if x.value is not None]
    constraints = model.component_data_objects(Constraint, active=True)
    rows = [(row, number(row.body), row.lb, row.ub) for row in constraints]
    rows += [(x, x.value, x.lb, x.ub) for x in variables if not x.fixed]
    integers = [(x, x.value) for x in variables if x.is_integer()]
    return Audit.of(number(objective), rows, integers, has_built_objective(model))


def edited_result(
    recipe: Recipe, readings: Readings, audit: Audit, ending: Ending, tol: float, **details: Any
) -> Result:
    """The function that the model's variables describe, exactly as the solver left it."""
    problem, form = recipe.problem, recipe.problem.form
    point = read_candidate(readings, form, recipe.factor)
    extra = None
    if "W" in readings.values and recipe.factor is not None:
        coef, extra = recipe.factor.coef_on_pivots(np.nan_to_num(readings.values["W"])), recipe.at
        errors = form.Y - point.bias - recipe.factor.L[: form.n_rows] @ (recipe.factor.L.T @ coef)
        estimates = {"multiplier": point.bias}
        # The rows' states are in their multipliers; `coef` is only one way to write W.
        Z = row_multipliers(readings, form)
        point = (
            point if Z is None else Candidate(_without_noise(form, Z / (2 * form.h)), point.bias)
        )
    else:
        coef = _without_noise(form, point.coef)
        point = replace(point, coef=coef)
        if "b" not in readings.values and not audit.built_objective:
            point = replace(point, bias=np.full(form.n_outputs, np.nan))
        if np.isnan(point.bias).any():
            point = replace(point, bias=assess(form, point).bias_estimates["loss"])
            estimates = {"loss": point.bias}
        else:
            estimates = {"multiplier": point.bias}
        errors = form.Y - point.bias - form.gram.times(coef)

    status, message = "optimal", ""
    if audit.violation > tol:
        status, message = "inaccurate", f"{audit.where} is violated by {audit.violation:.1e}."
    elif ending != "converged":
        status, message = "inaccurate", f"{details['solver']} stopped before it proved an optimum."
    return Result(
        problem=problem,
        status="time_limit" if ending == "time_limit" else status,
        message=message,
        objective=audit.objective,
        lower_bound=None,
        gap=None,
        raw_gap=None,
        coef=by_user_row(problem, coef[: form.n_rows]),
        bias=point.bias,
        bias_estimates=estimates,
        predictor=problem.predictor(coef, point.bias, extra),
        edited=True,
        _point=point,
        _errors=errors,
        **details,
    )


def _without_noise(form: StandardForm, coef: Array) -> Array:
    """Zero the smallest rows, while together they move no prediction by 1e-7 of Y's spread."""
    lengths = np.sqrt(form.gram.diagonal)
    effects = np.abs(coef).max(axis=1) * lengths * lengths.max()
    order = np.argsort(effects)
    kept = np.ones(len(coef), bool)
    kept[order] = np.cumsum(effects[order]) > 1e-7 * min(form.Y.std(axis=0).max(), 1)
    return coef * kept[:, None]
