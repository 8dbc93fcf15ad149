"""`solve` and `extract`: checked results for whole models."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pyomo.environ import ConcreteModel, Constraint, Var

from .._util.arrays import Array
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError, SolverError, SolverUnavailableError, UnsupportedModelError
from ..modeling.building import Recipe, is_edited, model_kind, recipe_of
from ..modeling.readings import Group, ModelValues, Optimum, groups_of
from ..modeling.rescaled import Rescaled
from ..modeling.solvers.catalogue import Solver, alternatives, capable, find_solver
from ..modeling.solvers.facts import describe
from ..modeling.solvers.running import SolverOutput, load_readings, read_model
from ..version import BUILT_IN, is_built_in
from .attempts import best_attempt
from .edited import EditedModel, edited_result
from .fitting import fit_built_in, inspected
from .judging import judge
from .result import Result, by_user_row, certified_result, warned
from .settings import Settings
from .status import Evidence

# Past this many coefficients the built-in solver is the default; general solvers take minutes.
SMALL_MODEL = 600


@within_memory()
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
        return _solve_built_in(model, settings.with_options_of(solver))
    recipe = recipe_of(model)
    with one_blas_thread():
        edits = EditedModel.of(model, recipe) if is_edited(model) else None
        if edits:
            edits.refuse_impossible_values(settings.tol)
        kind = edits.program.kind if edits else model_kind(model, recipe)
        job = _Job(model, recipe, edits, kind, settings)
        if solver is not None:
            return job.loaded(*job.solve_with(find_solver(solver, kind, bool(edits))))
        if settings.options:
            raise InputError("options belong to one solver; name it in solver=")
        return job.solve_with_any()


@dataclass(frozen=True, eq=False)
class _Job:
    model: ConcreteModel
    recipe: Recipe
    edits: EditedModel | None
    kind: str
    settings: Settings

    def solve_with_any(self) -> Result:
        """Try the installed solvers in turn; for an unedited model, end with the built-in one."""
        outcomes, failures = [], []
        for solver in self._default_solvers():
            try:
                outcomes.append(self.solve_with(solver))
            except SolverError as error:
                failures.append(error)
            optimal = bool(outcomes) and outcomes[-1][1].status == "optimal"
            if finished := optimal or self.settings.clock.expired:
                break
        built_in_can = not self.edits and self.recipe.entry.solution
        if outcomes and (finished or not built_in_can):
            return self.loaded(*min(outcomes, key=self._rank))
        if built_in_can:
            return _solve_built_in(self.model, self.settings)
        if failures:
            raise failures[0]
        raise SolverUnavailableError(
            f"no installed solver takes this model ({describe(self.kind)}). "
            + alternatives(self.kind, True, BUILT_IN)
        )

    def _default_solvers(self) -> Iterator[Solver]:
        if self.edits or not self.recipe.entry.solution:
            yield from capable(self.kind, first="ipopt")
        elif self.recipe.problem.form.Y.size <= SMALL_MODEL:
            first = "highs" if self.recipe.formulation.startswith("dual") else "ipopt"
            yield from capable(self.kind, first, only=("highs", "ipopt"))

    def solve_with(self, solver: Solver) -> tuple[SolverOutput, Result]:
        """An edited model gets a rescaled copy: at once if its units are extreme, else in need."""
        if not self.edits:
            return self._attempt(solver, None)
        outcomes = [self._attempt(solver, None)] if self.edits.units.are_moderate else []
        retry = not (self.settings.options or solver.given or self.settings.clock.expired)
        if not outcomes:
            outcomes.append(self._attempt(solver, self._rescaled))
        elif retry and outcomes[0][1].status == "inaccurate":
            with suppress(SolverError):
                outcomes.append(self._attempt(solver, self._rescaled))
        output, result = min(outcomes, key=self._rank)
        if result.status != "optimal":
            others = alternatives(self.kind, True, solver.facts.name)
            result = replace(result, message=f"{result.message} {others}")
        return output, result

    @cached_property
    def _rescaled(self) -> Rescaled:
        assert self.edits
        return Rescaled(self.model, self.edits.program, self.edits.units)

    def _attempt(self, solver: Solver, copy: Rescaled | None) -> tuple[SolverOutput, Result]:
        model, settings = self.model, self.settings
        started, checking, groups = time.perf_counter(), 0.0, _groups(model)

        def grade(output: SolverOutput) -> tuple[float, tuple[SolverOutput, Result]]:
            nonlocal checking
            before = time.perf_counter()
            if copy:
                load_readings(model, (output := copy.restored(output)).readings)
            result = result_of(self.recipe, output, groups, self.edits, settings, solver.name)
            checking += time.perf_counter() - before
            return _shortfall(output, result._evidence), (output, result)

        target, edited = copy.model if copy else model, bool(self.edits)
        _, (output, result) = best_attempt(target, solver, self.kind, settings, grade, edited)
        result.timings.update(solve=time.perf_counter() - started - checking, check=checking)
        return output, result

    def _rank(self, outcome: tuple[SolverOutput, Result]) -> tuple[bool, bool, float]:
        output, result = outcome
        infeasible = result._evidence.violation > self.settings.tol
        return result.status != "optimal", infeasible, _shortfall(output, result._evidence)

    def loaded(self, output: SolverOutput, result: Result) -> Result:
        load_readings(self.model, output.readings)  # the best attempt need not have been the last
        return result


def _shortfall(output: SolverOutput, evidence: Evidence) -> float:
    """By which attempts are compared. Where no gap is known, a solver's ending must do."""
    gap = float(output.ending != "converged") if evidence.gap is None else evidence.gap
    return max(evidence.violation, gap)


def _solve_built_in(model: ConcreteModel, settings: Settings) -> Result:
    result, readings = built_in_readings(model, settings)
    load_readings(model, readings)
    return result


def built_in_readings(model: ConcreteModel, settings: Settings) -> tuple[Result, ModelValues]:
    """Solve the problem behind a model, and give the model's own values and multipliers."""
    recipe, edited = recipe_of(model), is_edited(model)
    solution = recipe.entry.solution
    if edited or solution is None:
        fault = "has been edited" if edited else "has a formulation without a `solution`"
        raise UnsupportedModelError(
            f"{BUILT_IN} solves the problem behind a model, and this model {fault}. "
            + alternatives(model_kind(model, recipe), True, BUILT_IN)
        )
    result = fit_built_in(recipe.problem, settings, adds_cuts=False)
    known = solution(
        Optimum(recipe.problem.whole_form, result._point, result._errors, recipe.factor)
    )
    groups = _groups(model)

    def shaped(arrays: dict[str, Array], ctype: type) -> dict[str, Array]:
        return {
            group.name: arrays[group.name].reshape(group.shape)
            for group in groups_of(model, ctype)
            if group.name in arrays.keys() & recipe.built
        }

    readings = ModelValues(shaped(known.values, Var), shaped(known.duals, Constraint))
    result.timings["build"] = recipe.seconds
    return replace(result, _duals=_by_user_rows(recipe, readings.duals, groups)), readings


@within_memory()
def extract(model: ConcreteModel, *, tol: float = 1e-6, polish: bool = True) -> Result:
    """A checked result from a model that you have solved yourself.

    Its multipliers are used if the model has a `dual` suffix. Where an edited model's optimum
    rests on them, or on integers, it can otherwise be shown to be "feasible" at most.
    """
    settings, recipe = Settings.checked(tol, polish), recipe_of(model)
    with one_blas_thread():
        output = SolverOutput("converged", "", read_model(model))
        edits = EditedModel.of(model, recipe) if is_edited(model) else None
        result = result_of(recipe, output, _groups(model), edits, settings, "external")
    return warned(result)


def result_of(
    recipe: Recipe,
    output: SolverOutput,
    groups: list[Group],
    edits: EditedModel | None,
    settings: Settings,
    solver: str,
) -> Result:
    """The result for what a solver returned."""
    details: dict[str, Any] = {
        "solver": solver,
        "timings": {"build": recipe.seconds},
        "_claimed_optimal": output.ending == "converged",
        "iterations": settings.clock.iterations,
        "_duals": _by_user_rows(recipe, output.readings.duals, groups),
        "reduced_costs": _by_user_rows(recipe, output.readings.reduced_costs, groups),
    }
    if edits:
        result = edited_result(recipe, output, edits, settings.tol, **details)
    else:
        own = replace(output, readings=output.readings.of_components(recipe.built))
        point = judge(own, recipe.problem.whole_form, recipe.factor, settings)
        evidence = Evidence(point.gap, out_of_time=output.ending == "time_limit")
        result = certified_result(recipe.problem, point, evidence, settings.tol, **details)
    return inspected(result, settings)


def _groups(model: ConcreteModel) -> list[Group]:
    return groups_of(model, Var) + groups_of(model, Constraint)


def _by_user_rows(
    recipe: Recipe, arrays: dict[str, Array], groups: list[Group]
) -> dict[str, Array]:
    per_sample = {group.name for group in groups if group.per_sample}
    return {
        name: by_user_row(recipe.problem, array) if name in per_sample else array
        for name, array in arrays.items()
    }
