"""The class of a model, such as QP or MIQCP, which decides the solvers that can take it."""

from dataclasses import replace

import numpy as np
from pyomo.environ import ConcreteModel

from ...problems.form import StandardForm
from ..building import Recipe, assemble
from ..parts import Parts
from ..program import Program

KIND_WORDS = {
    "LP": "linear",
    "QP": "a quadratic objective",
    "QCP": "quadratic constraints (cones)",
    "NLP": "nonlinear terms",
}


def model_kind(model: ConcreteModel, recipe: Recipe, edited: bool) -> str:
    """An unedited model's kind is known without walking its many terms."""
    return Program.of(model).kind if edited else kind_for(recipe.problem.form, recipe.formulation)


def kind_for(form: StandardForm, formulation: str | None) -> str:
    """The kind of a formulation's model, from one that is built on two rows."""
    few = replace(form, allowed=None).on_rows(np.arange(min(form.n_rows, 2)))
    return Program.of(assemble(Parts(few), formulation)).kind


def describe(kind: str) -> str:
    words = KIND_WORDS[kind.removeprefix("MI")]
    return (
        f"{kind}: {words}{', and integer variables or SOS sets' if kind.startswith('MI') else ''}"
    )
