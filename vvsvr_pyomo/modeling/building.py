"""`build`, and the record that it leaves on a model."""

import time
from dataclasses import dataclass, replace
from typing import Any

from pyomo.environ import ConcreteModel, Param, value

from .._util.arrays import Array, as_number, check_choice
from .._util.clock import Clock
from .._util.labels import as_points
from .._util.memory import within_memory
from .._util.threads import one_blas_thread
from ..errors import InputError, UnsupportedModelError
from ..native.cutting import solve_with_shape
from ..native.solver import BuiltIn
from ..native.subsolver import Goal, Start
from ..problems.base import Problem, check_problem
from ..problems.directions import Directions
from .features import Features
from .guard import pyomo_section
from .parts import Parts
from .program import Program
from .readings import FUNCTION_VARIABLES, built_names, mark_as_built
from .registry import BY_DIRECTIONS, Formulation, find_formulation
from .snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Recipe:
    """What a model's values mean. `at` is in standard units.

    `built` names the components that the builder made. Only they are read as the papers' symbols.
    """

    problem: Problem
    formulation: str
    factor: Features | None
    at: Array | None
    seconds: float
    built: frozenset[str]

    @property
    def entry(self) -> Formulation:
        return find_formulation(self.problem.form, self.formulation)

    def __deepcopy__(self, memo: dict[int, Any]) -> Recipe:
        return self


@within_memory()
def build(
    problem: Problem,
    formulation: str | None = None,
    *,
    gram: str = "auto",
    ridge: float | str = "auto",
    at: Any = None,
    directions: Any = None,
) -> ConcreteModel:
    """The problem as an explicit Pyomo model, in the papers' names and indexed from 0.

    `gram` is "dense" for the literal quadratic form in K, "factored" for K = L L' with auxiliary
    variables, or "auto" for the literal form wherever solvers can get it right. `ridge` is added
    to the diagonal of a dense Hessian; "auto" is 1e-12 of its largest entry. `at` is a set of
    input points at which `model.prediction[a, j]` is the fitted function. `directions` are for the
    formulation "directions": one per sample, such as `result.coef`, besides the axes.

    Shape constraints become rows at the points that `fit` finds; `result.problem` has them already.
    """
    started = time.perf_counter()
    check_problem(problem)
    check_choice(gram, "gram", ("auto", "dense", "factored"))
    amount = None if isinstance(ridge, str) and ridge == "auto" else as_number(ridge, "ridge")
    if at is not None:
        if not problem.kernel.takes_points:
            raise InputError("at= needs the kernel at new points, which Precomputed() lacks")
        at = problem.standard_points(at, "at")
        if not len(at):
            raise InputError("at is empty; give at least one point, or None")
    chosen = find_formulation(problem.form, formulation)
    if problem.shape and problem.cuts is None:
        with one_blas_thread():
            goal = Goal.for_tolerance(1e-6, Clock())
            problem = solve_with_shape(problem, BuiltIn(), goal, Start(), proves=True).problem
    parts = Parts(problem.whole_form, gram, amount, at, problem.output_scaling)
    if directions is not None:
        aims = as_points(directions, "directions", problem.n_outputs, problem.output_names)
        if formulation != BY_DIRECTIONS or len(aims) != problem.n_samples:
            raise InputError(f"directions= is for {BY_DIRECTIONS!r}, and has one row per sample")
        parts.directions = Directions.towards(problem.form, aims[problem.form.labels])
    with pyomo_section():
        model = assemble(parts, chosen)
        model._vvsvr_snapshot = Snapshot.of(model)
    seconds = time.perf_counter() - started
    model._vvsvr_recipe = Recipe(problem, model.name, parts.factor, at, seconds, built_names(model))
    return model


def assemble(parts: Parts, chosen: Formulation) -> ConcreteModel:
    """A bare model, named for its formulation."""
    with pyomo_section(), one_blas_thread():
        model = ConcreteModel(name=chosen.name, doc=f"support vector regression: {chosen.name}")
        chosen.build(model, parts)
    if parts.whole.limits and model.component("cuts") is None:
        raise UnsupportedModelError(
            f"the formulation {chosen.name!r} would drop the problem's constraints; its builder "
            "must call parts.linear_machine or parts.with_shape"
        )
    mark_as_built(model)
    return model


def recipe_of(model: ConcreteModel) -> Recipe:
    """The model's recipe, its problem brought up to date with `C`, `epsilon` and `D`."""
    recipe = getattr(model, "_vvsvr_recipe", None)
    if recipe is None:
        hint = "; for a model of your own, call vv.optimize or a Pyomo solver"
        hint = "; for a problem, call vv.fit or vv.build" if isinstance(model, Problem) else hint
        raise InputError(f"model must be one that vv.build made{hint}")
    if (parent := model.parent_block()) is not None:
        raise UnsupportedModelError(
            f"model has been made a block of {parent.name!r}, whose rows its checks would not see. "
            "Keep what vv.build made at the top, and add your own components or blocks to it"
        )
    if hasattr(model, "component_scaling_factor_map"):
        raise UnsupportedModelError(
            "model was made by core.scale_model, so its variables no longer mean what they did. "
            "Pass the original, which is rescaled where needed; or solve this copy yourself, call "
            "propagate_solution, and vv.extract the original"
        )
    built = built_names(model)
    changes = {
        name: value(parameter)
        for name, first in recipe.problem.parameters.items()
        if name in built
        and isinstance(parameter := model.component(name), Param)
        and value(parameter) != first
    }
    for name in sorted((recipe.built - built) & FUNCTION_VARIABLES):
        raise UnsupportedModelError(
            f"the built variable {name} was deleted, renamed or replaced, so the fitted function "
            "cannot be read; give your own variable another name"
        )
    problem = recipe.problem
    if changes:
        problem = problem.replace(**changes).with_cuts(problem.cuts)
    return replace(recipe, problem=problem, built=built)


def is_edited(model: ConcreteModel) -> bool:
    """Whether expressions, bounds, domains, flags or the sense differ from what was built."""
    # `clone` drops a snapshot that refers to a deleted component.
    return model._vvsvr_snapshot is None or not model._vvsvr_snapshot.matches(model)


def model_kind(model: ConcreteModel, recipe: Recipe) -> str:
    """Such as QP or MIQCP. What a formulation declares spares a walk over all terms."""
    return (None if is_edited(model) else recipe.entry.kind) or Program.of(model).kind


def balance_gives_bias(model: ConcreteModel) -> bool:
    """Whether the multiplier of `balance` means what it did: a negated objective negates it."""
    snapshot = model._vvsvr_snapshot
    if snapshot is None or not snapshot.has_same_objective(model):
        return False
    return "balance" not in built_names(model) or snapshot.has_same_rows(model.balance)
