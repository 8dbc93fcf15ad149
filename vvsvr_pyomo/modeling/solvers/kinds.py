"""The class of a model, such as QP or MIQCP, which decides the solvers that can take it."""

from dataclasses import replace

import numpy as np
from pyomo.core.expr import identify_variables
from pyomo.environ import ConcreteModel, Constraint, Objective, Var

from ...errors import InputError
from ...problems.form import StandardForm
from ..building import Recipe, assemble
from ..parts import Parts

KIND_WORDS = {
    "LP": "linear",
    "QP": "a quadratic objective",
    "QCP": "quadratic constraints (cones)",
    "NLP": "nonlinear terms",
}


def model_kind(model: ConcreteModel, recipe: Recipe, edited: bool) -> str:
    """An unedited model's kind is known without walking its many terms."""
    return _scanned(model) if edited else kind_for(recipe.problem.form, recipe.formulation)


def _scanned(model: ConcreteModel) -> str:
    objectives = list(model.component_data_objects(Objective, active=True))
    if len(objectives) != 1:
        raise InputError(f"model must have one active objective, not {len(objectives)}")
    rows = list(model.component_data_objects(Constraint, active=True))
    row_degrees = {row.body.polynomial_degree() for row in rows}
    degree = objectives[0].expr.polynomial_degree()
    if (row_degrees | {degree}) - {0, 1, 2}:
        kind = "NLP"
    else:
        kind = "QCP" if 2 in row_degrees else "QP" if degree == 2 else "LP"
    if all(x.is_continuous() or x.fixed for x in model.component_data_objects(Var)):
        return kind
    used = (x for item in [*objectives, *rows] for x in identify_variables(item.expr, False))
    return kind if all(x.is_continuous() for x in used) else f"MI{kind}"


def kind_for(form: StandardForm, formulation: str | None) -> str:
    """The kind of a formulation's model, from one that is built on two rows."""
    few = replace(form, allowed=None).on_rows(np.arange(min(form.n_rows, 2)))
    return _scanned(assemble(Parts(few), formulation))


def describe(kind: str) -> str:
    words = KIND_WORDS[kind.removeprefix("MI")]
    return f"{kind}: {words}{' and integer variables' if kind.startswith('MI') else ''}"
