"""The formulations by name, and which problems each one fits."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pyomo.environ import ConcreteModel

from ..errors import InputError
from ..problems.base import Problem, check_problem
from ..problems.form import StandardForm
from .parts import Parts
from .readings import Optimum, Readings

Builder = Callable[[ConcreteModel, Parts], None]
Fits = Callable[[StandardForm], bool]
Solution = Callable[[Optimum], Readings]


@dataclass(frozen=True)
class Formulation:
    name: str
    build: Builder
    fits: Fits
    needs: str
    solution: Solution | None


_formulations: list[Formulation] = []


def register_formulation(
    name: str,
    build: Builder,
    *,
    fits: Fits = lambda form: True,
    needs: str = "another kind of problem",
    solution: Solution | None = None,
) -> None:
    """Make `build(model, parts)` available to `vv.build` as the formulation `name`.

    `fits(form)` says which problems it is for, and `needs` says so in words. Formulations that
    fit different problems may share a name; of two that fit the same one, the later is used.
    `solution` gives the variables and multipliers at an optimum, for the built-in solver.
    """
    _formulations.append(Formulation(name, build, fits, needs, solution))


def formulation_names(problem: Problem) -> list[str]:
    """The formulations that fit a problem, its default first."""
    check_problem(problem)
    return _names(problem.form)


def _names(form: StandardForm) -> list[str]:
    fitting = [entry.name for entry in _formulations if entry.fits(form)]
    return list(dict.fromkeys([default_name(form), *fitting]))


def default_name(form: StandardForm) -> str:
    """The paper's own form of this problem."""
    if form.family == "sparse":
        if form.loss.epsilon or form.loss.power == 1:
            return "constrained"
        if form.penalty == "l2":
            return "unconstrained"
        return "bounded" if form.n_outputs == 1 else "group"
    if form.family != "vector":
        return "dual"
    if form.n_outputs == 1:
        return "dual_scalar"
    by_norm = {1: "dual_1norm", 2: "dual_2norm", math.inf: "dual_infnorm"}
    return by_norm.get(form.loss.p, "dual_pnorm")


def find_formulation(form: StandardForm, name: str | None) -> Formulation:
    if name is None or (name == "dual" and form.family == "vector"):
        name = default_name(form)
    named = [entry for entry in _formulations if entry.name == name]
    if fitting := [entry for entry in named if entry.fits(form)]:
        return fitting[-1]
    fault = f"needs {' or '.join(entry.needs for entry in named)}" if named else "is unknown"
    raise InputError(
        f"formulation {name!r} {fault}; this problem takes {', '.join(map(repr, _names(form)))}"
    )
