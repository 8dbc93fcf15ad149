"""`build`, and the record that it leaves on a model."""

import time
from dataclasses import dataclass, replace
from typing import Any

from pyomo.environ import ConcreteModel, Param, value

from .._util.arrays import Array, as_number, check_choice
from .._util.resources import one_blas_thread
from ..errors import InputError
from ..kernels.base import Precomputed
from ..problems.base import Problem, check_problem
from .edits import Snapshot
from .features import Features
from .guard import pyomo_section
from .parts import Parts
from .registry import find_formulation


@dataclass(frozen=True, eq=False)
class Recipe:
    """What a model's values mean. `at` is in standard units."""

    problem: Problem
    formulation: str
    factor: Features | None
    at: Array | None
    seconds: float

    def __deepcopy__(self, memo: dict[int, Any]) -> "Recipe":
        return self


def build(
    problem: Problem,
    formulation: str | None = None,
    *,
    gram: str = "auto",
    ridge: float | str = "auto",
    at: Any = None,
) -> ConcreteModel:
    """The problem as an explicit Pyomo model, in the papers' names and indexed from 0.

    `gram` is "dense" for the literal quadratic form in K, "factored" for K = L L' with auxiliary
    variables, or "auto" for the literal form wherever solvers can get it right. `ridge` is added
    to the diagonal of a dense Hessian; "auto" is 1e-12 of its largest entry. `at` is a set of
    input points at which `model.prediction[a, j]` is the fitted function.
    """
    started = time.perf_counter()
    check_problem(problem)
    check_choice(gram, "gram", ("auto", "dense", "factored"))
    amount = None if isinstance(ridge, str) and ridge == "auto" else as_number(ridge, "ridge")
    if at is not None:
        if isinstance(problem.kernel, Precomputed):
            raise InputError("at= needs the kernel at new points, which Precomputed() lacks")
        at = problem.standard_points(at, "at")
        if not len(at):
            raise InputError("at is empty; give at least one point, or None")
    parts = Parts(problem.form, gram, amount, at, problem.output_scaling)
    with pyomo_section():
        model = assemble(parts, formulation)
        model._vvsvr_snapshot = Snapshot.of(model)
    seconds = time.perf_counter() - started
    model._vvsvr_recipe = Recipe(problem, model.name, parts.factor, at, seconds)
    return model


def assemble(parts: Parts, formulation: str | None) -> ConcreteModel:
    """A bare model, named for its formulation."""
    chosen = find_formulation(parts.form, formulation)
    with pyomo_section(), one_blas_thread():
        model = ConcreteModel(name=chosen.name, doc=f"support vector regression: {chosen.name}")
        chosen.build(model, parts)
    return model


def recipe_of(model: ConcreteModel) -> Recipe:
    """The model's recipe, its problem brought up to date with `C`, `epsilon` and `D`."""
    recipe = getattr(model, "_vvsvr_recipe", None)
    if recipe is None:
        hint = "; for a problem, call vv.fit or vv.build" if isinstance(model, Problem) else ""
        raise InputError(f"model must be one that vv.build made{hint}")
    changes = {
        name: value(parameter)
        for name, built in recipe.problem.parameters.items()
        if isinstance(parameter := model.component(name), Param) and value(parameter) != built
    }
    return replace(recipe, problem=recipe.problem.replace(**changes)) if changes else recipe


def is_edited(model: ConcreteModel) -> bool:
    """Whether expressions, bounds, domains, flags or the sense differ from what was built."""
    # `clone` drops a snapshot that refers to a deleted component.
    return model._vvsvr_snapshot is None or not model._vvsvr_snapshot.matches(model)


def has_built_objective(model: ConcreteModel) -> bool:
    """Whether a multiplier still means what it did: a negated objective negates them all."""
    return model._vvsvr_snapshot is not None and model._vvsvr_snapshot.has_same_objective(model)
