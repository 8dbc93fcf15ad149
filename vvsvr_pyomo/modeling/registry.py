"""The formulations by name, and which problems each one fits."""

from collections.abc import Callable
from dataclasses import dataclass

from pyomo.environ import ConcreteModel

from ..errors import InputError
from ..problems.base import Problem, check_problem
from ..problems.form import StandardForm
from .parts import Parts
from .readings import ModelValues, Optimum

Builder = Callable[[ConcreteModel, Parts], None]
Fits = Callable[[StandardForm], bool]
Solution = Callable[[Optimum], ModelValues]

BY_DIRECTIONS = "directions"


@dataclass(frozen=True)
class Formulation:
    name: str
    build: Builder
    fits: Fits
    needs: str
    kind: str | None
    solution: Solution | None
    listed: bool

    @property
    def is_own(self) -> bool:
        return self.build.__module__.startswith(f"{__package__}.")


formulations: list[Formulation] = []


def register_formulation(
    name: str,
    build: Builder,
    *,
    fits: Fits = lambda form: True,
    needs: str = "another kind of problem",
    kind: str | None = None,
    solution: Solution | None = None,
    listed: bool = True,
) -> None:
    """Make `build(model, parts)` available to `vv.build` as the formulation `name`.

    `fits(form)` says which problems it is for, and `needs` says so in words. Formulations that
    fit different problems may share a name; of two that fit the same one, the later is used.
    `kind` is "LP", "QP", "QCP" or "NLP"; without it the model is examined. `solution` gives the
    variables and multipliers at an optimum, for the built-in solver. One that is not `listed` is
    only built by name, as suits one that need not reach the problem's optimum.
    """
    formulations.append(Formulation(name, build, fits, needs, kind, solution, listed))


def fitting_formulations(form: StandardForm) -> list[Formulation]:
    """One for each name, the default first."""
    return list({one.name: one for one in formulations if one.fits(form) and one.listed}.values())


def formulation_names(problem: Problem) -> list[str]:
    """The formulations that fit a problem, its default first."""
    check_problem(problem)
    return [one.name for one in fitting_formulations(problem.form)]


def find_formulation(form: StandardForm, name: str | None) -> Formulation:
    """None is the default, and "dual" whichever dual comes first."""
    fitting = {one.name: one for one in fitting_formulations(form)}
    for one in formulations:
        if one.name == name and not one.listed and one.fits(form):
            return one
    for own in (name, *fitting):
        if own in fitting and name in (own, None, own.partition("_")[0]):
            return fitting[own]
    needs = " or ".join(dict.fromkeys(one.needs for one in formulations if one.name == name))
    raise InputError(
        f"formulation {name!r} {f'needs {needs}' if needs else 'is unknown'}; this problem takes "
        + ", ".join(map(repr, fitting))
    )
