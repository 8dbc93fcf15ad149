"""`solve` and `extract`: checked results for whole models."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pyomo.environ import ConcreteModel, Constraint, Var

from .._util.arrays import Array
from .._util.resources import one_blas_thread
from ..errors import InputError, SolverError, SolverUnavailableError, UnsupportedModelError
from ..modeling.building import Recipe, is_edited, recipe_of
from ..modeling.readings import Group, Optimum, Readings, members
from ..modeling.registry import find_formulation
from ..modeling.solvers.catalogue import Solver, alternatives, capable, find_solver, is_built_in
from ..modeling.solvers.kinds import describe, model_kind
from ..modeling.solvers.running import Ending, Run, load_readings, read_model
from ..version import BUILT_IN
from .attempts import best_attempt, judge_readings
from .edited import Audit, audit_model, edited_result
from .fitting import fit_built_in
from .result import Result, by_user_row, certified_result, warned
from .settings import Settings

# Past this many coefficients the built-in solver is the default; general solvers take minutes.
SMALL_MODEL = 600


def solve(
    model: ConcreteModel,
    solver: Any = None,
    *,
    tol: float = 1e-6,
    time_limit: float | None = None,
    options: Mapping[str, Any] | None = None,
    tee: bool = False,
    polish: bool = True,
) -> Result:
    """Solve a model that `build` made, and check the answer.

    `solver` is a name or a Pyomo solver object; None tries the installed ones that can do the
    job. The status is "optimal" only if the certified gap is at most `tol`. `options` go to the
    solver, and `tee` shows its log. `polish` finishes a good answer by Newton steps.
    """
    settings = Settings.checked(tol, polish, time_limit, options, tee)
    return warned(solve_model(model, solver, settings))


def solve_model(model: ConcreteModel, solver: Any, settings: Settings) -> Result:
    if is_built_in(solver):
        return _solve_built_in(model, settings)
    recipe, edited = recipe_of(model), is_edited(model)
    with one_blas_thread():
        job = _Job(model, recipe, edited, model_kind(model, recipe, edited), settings)
        if solver is not None:
            return job.solve_with(find_solver(solver, job.kind, edited))
        if settings.options:
            raise InputError("options belong to one solver; name it in solver=")
        return job.solve_with_any()


@dataclass(frozen=True, eq=False)
class _Job:
    model: ConcreteModel
    recipe: Recipe
    edited: bool
    kind: str
    settings: Settings

    def solve_with_any(self) -> Result:
        """Try the installed solvers in turn; for an unedited model, end with the built-in one."""
        result, failures = None, []
        for solver in self._default_solvers():
            try:
                result = self.solve_with(solver)
            except SolverError as error:
                failures.append(error)
            if self.settings.clock.expired or (result and result.status == "optimal"):
                break
        if result and (self.edited or result.status == "optimal" or self.settings.clock.expired):
            return result
        if not self.edited:
            return _solve_built_in(self.model, self.settings)
        if failures:
            raise failures[0]
        raise SolverUnavailableError(
            f"no installed solver takes this model ({describe(self.kind)}). "
            + alternatives(self.kind, True, BUILT_IN)
        )

    def _default_solvers(self) -> Iterator[Solver]:
        if self.edited:
            yield from capable(self.kind, first="ipopt")
        elif self.recipe.problem.form.Y.size <= SMALL_MODEL:
            first = "highs" if self.recipe.formulation.startswith("dual") else "ipopt"
            yield from capable(self.kind, first, only=("highs", "ipopt"))

    def solve_with(self, solver: Solver) -> Result:
        model, settings = self.model, self.settings
        started, checking, groups = time.perf_counter(), 0.0, _groups(model)

        def grade(ran: Run) -> tuple[float, Result]:
            nonlocal checking
            before = time.perf_counter()
            audit = audit_model(model) if self.edited else None
            result = result_of(
                self.recipe, ran.readings, groups, audit, ran.ending, settings, solver.name
            )
            checking += time.perf_counter() - before
            if audit is None:
                return result.gap or 0.0, result
            return audit.violation + (ran.ending != "converged"), result

        ran, result = best_attempt(model, solver, self.kind, settings, grade, self.edited)
        load_readings(model, ran.readings)  # the best attempt need not have been the last
        if result.status != "optimal" and self.edited:
            others = alternatives(self.kind, True, solver.facts.name)
            result = replace(result, message=f"{result.message} {others}")
        result.timings.update(solve=time.perf_counter() - started - checking, check=checking)
        return result


def _solve_built_in(model: ConcreteModel, settings: Settings) -> Result:
    result, readings = built_in_readings(model, settings)
    load_readings(model, readings)
    return result


def built_in_readings(model: ConcreteModel, settings: Settings) -> tuple[Result, Readings]:
    """Solve the problem behind a model, and give the model's own values and multipliers."""
    recipe, edited = recipe_of(model), is_edited(model)
    solution = find_formulation(recipe.problem.form, recipe.formulation).solution
    if edited or solution is None:
        fault = "has been edited" if edited else "has a formulation without a `solution`"
        raise UnsupportedModelError(
            f"{BUILT_IN} solves the problem behind a model, and this model {fault}. "
            + alternatives(model_kind(model, recipe, edited), True, BUILT_IN)
        )
    result = fit_built_in(recipe.problem, settings)
    known = solution(Optimum(recipe.problem.form, result._point, result._errors, recipe.factor))
    groups = _groups(model)

    def shaped(arrays: dict[str, Array], ctype: type) -> dict[str, Array]:
        return {
            group.name: arrays[group.name].reshape(group.shape)
            for group, _ in members(model, ctype)
            if group.name in arrays
        }

    readings = Readings(shaped(known.values, Var), shaped(known.duals, Constraint))
    result.timings["build"] = recipe.seconds
    return replace(result, duals=_by_user_rows(recipe, readings.duals, groups)), readings


def extract(model: ConcreteModel, *, tol: float = 1e-6, polish: bool = True) -> Result:
    """A checked result from a model that you have solved yourself.

    Its multipliers are used if the model has a `dual` suffix. An edited model can only be
    checked for feasibility: that its point is optimal is your solver's word.
    """
    settings, recipe = Settings.checked(tol, polish), recipe_of(model)
    with one_blas_thread():
        readings = read_model(model)
        audit = audit_model(model) if is_edited(model) else None
        result = result_of(
            recipe, readings, _groups(model), audit, "converged", settings, "external"
        )
    return warned(result)


def result_of(
    recipe: Recipe,
    readings: Readings,
    groups: list[Group],
    audit: Audit | None,
    ending: Ending,
    settings: Settings,
    solver: str,
) -> Result:
    """The result for what a solver returned. Only an edited model has an `audit`."""
    details: dict[str, Any] = {
        "solver": solver,
        "timings": {"build": recipe.seconds},
        "duals": _by_user_rows(recipe, readings.duals, groups),
        "reduced_costs": _by_user_rows(recipe, readings.reduced_costs, groups),
    }
    if audit is not None:
        return edited_result(recipe, readings, audit, ending, settings.tol, **details)
    form = recipe.problem.form
    verdict = judge_readings(readings, form, recipe.factor, settings, ending == "converged")
    late = ending == "time_limit"
    return certified_result(recipe.problem, verdict, settings.tol, late, **details)


def _groups(model: ConcreteModel) -> list[Group]:
    return [group for ctype in (Var, Constraint) for group, _ in members(model, ctype)]


def _by_user_rows(
    recipe: Recipe, arrays: dict[str, Array], groups: list[Group]
) -> dict[str, Array]:
    per_sample = {group.name for group in groups if group.per_sample}
    return {
        name: by_user_row(recipe.problem, array) if name in per_sample else array
        for name, array in arrays.items()
    }
