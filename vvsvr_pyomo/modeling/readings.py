"""A model's values and multipliers as arrays by component name, and the candidate they mean.

The meaning follows from the names that the builder gave, so a new formulation needs no reader of
its own. A user's component has no meaning here, whatever it is called.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from pyomo.environ import ConcreteModel

from .._util.arrays import Array
from ..errors import InputError
from ..problems.certificate import dual_point
from ..problems.form import Candidate, StandardForm
from .features import Features

COEFFICIENTS = (["Gamma"], ["beta"], ["gamma", "gamma_star"], ["alpha", "alpha_star"])
FUNCTION_VARIABLES = {"W", "b", "Gamma", "beta", "gamma", "gamma_star", "alpha_star", "mu"}


def mark_as_built(model: ConcreteModel) -> None:
    """The mark is on the components, so it follows them through `clone` and `pickle`."""
    for component in model.component_objects(descend_into=False):
        component._vvsvr_name = component.local_name


def is_built(component: Any) -> bool:
    return getattr(component, "_vvsvr_name", None) == component.local_name


def built_names(model: ConcreteModel) -> frozenset[str]:
    return frozenset(
        c.local_name for c in model.component_objects(descend_into=False) if is_built(c)
    )


@dataclass(frozen=True)
class Group:
    """The shape of a component. With `per_sample` its first axis runs over the rows in use."""

    name: str
    shape: tuple[int, ...]
    per_sample: bool


@dataclass(frozen=True, eq=False)
class ModelValues:
    values: dict[str, Array]
    duals: dict[str, Array] = field(default_factory=dict)
    reduced_costs: dict[str, Array] = field(default_factory=dict)

    def of_components(self, names: Collection[str]) -> ModelValues:
        parts = (self.values, self.duals, self.reduced_costs)
        return ModelValues(*({key: part[key] for key in part if key in names} for part in parts))


def members(model: ConcreteModel, ctype: type) -> Iterator[tuple[Group, list[Any]]]:
    """Each variable or constraint component of the model and its blocks, with its entries."""
    for component in model.component_objects(ctype, descend_into=True):
        entries = list(component.values())
        sets = list(component.index_set().subsets()) if component.is_indexed() else []
        shape = tuple(len(axis) if axis.isfinite() else 0 for axis in sets)
        if not shape or math.prod(shape) != len(entries):
            shape, sets = (len(entries),), []
        per_sample = bool(sets) and is_built(sets[0])
        per_sample = per_sample and sets[0].local_name in ("samples", "centers")
        yield Group(component.name, shape, per_sample), entries


def groups_of(model: ConcreteModel, ctype: type) -> list[Group]:
    return [group for group, _ in members(model, ctype)]


def entries_of(model: ConcreteModel, ctype: type) -> list[Any]:
    """The model's variables or constraints, in the order of their groups."""
    return [entry for _, listed in members(model, ctype) for entry in listed]


def gather(
    groups: Iterable[tuple[Group, list[Any]]], read: Callable[[Any], float | None]
) -> dict[str, Array]:
    """`read` of every entry, NaN where it gives None. Components with no value are left out."""
    arrays = {
        group.name: np.array([read(entry) for entry in entries], dtype=float).reshape(group.shape)
        for group, entries in groups
    }
    return {name: array for name, array in arrays.items() if not np.isnan(array).all()}


def paired(model: ConcreteModel, ctype: type, arrays: dict[str, Array]) -> list[tuple[Any, float]]:
    """The inverse of `gather`: each entry of the model that has a number in `arrays`, with it."""
    return [
        (entry, number)
        for group, entries in members(model, ctype)
        if group.name in arrays
        for entry, number in zip(entries, arrays[group.name].ravel().tolist())
        if not math.isnan(number)
    ]


def coefficients(readings: ModelValues, outputs: int) -> Array:
    """G on the centers, from whichever of the papers' variables the model has."""
    values = readings.values
    for names in COEFFICIENTS:
        if all(name in values for name in names):
            plus, *minus = (np.nan_to_num(values[name]) for name in names)
            return (plus - sum(minus)).reshape(-1, outputs)
    raise InputError("the model's coefficients have no values: solve it first, or call vv.solve")


def solver_bias(readings: ModelValues) -> Array | None:
    """The variable `b`, or the multiplier of `balance` in a model that is maximised."""
    bias = readings.values.get("b", readings.duals.get("balance"))
    return None if bias is None or np.isnan(bias).any() else bias.ravel()


def row_multipliers(readings: ModelValues, form: StandardForm) -> Array | None:
    """Z = d objective / d Y, from the rows that hold the targets."""
    rows = [readings.duals[name] for name in ("error", "above", "below") if name in readings.duals]
    if not rows or rows[0].size != form.data.Y.size:
        return None
    of_data = np.nan_to_num(np.sum(rows, axis=0)).reshape(form.data.Y.shape)
    return _with_limits(form, of_data, readings.duals.get("shape"))


def _with_limits(form: StandardForm, of_data: Array, own: Array | None) -> Array:
    """Rows of the data, and then one for each limit, which has an entry for its own output."""
    own = np.zeros(len(form.limits)) if own is None or len(own) != len(form.limits) else own
    return np.vstack([of_data, form.limits.cells(form.n_outputs) * np.nan_to_num(own)[:, None]])


def read_candidate(readings: ModelValues, form: StandardForm, factor: Features | None) -> Candidate:
    """The solver's own point. Its bias is NaN if the solver gave none."""
    if "W" in readings.values and factor is not None:
        coef = factor.coef_on_rows(np.nan_to_num(readings.values["W"]), form.n_rows)
    else:
        coef = np.zeros(form.data.Y.shape)
        coef[form.data.centers] = coefficients(readings, form.n_outputs)
        coef = _with_limits(form, coef, readings.values.get("mu"))
    bias = solver_bias(readings)
    if bias is None:
        bias = np.full(form.n_outputs, np.nan)
    return Candidate(coef, bias, None if form.errors_give_dual else row_multipliers(readings, form))


@dataclass(frozen=True, eq=False)
class Optimum:
    """A solution in the papers' symbols, from which a formulation fills in its own components."""

    whole: StandardForm
    candidate: Candidate
    errors: Array
    factor: Features | None

    @property
    def form(self) -> StandardForm:
        return self.whole.data

    @property
    def G(self) -> Array:
        return self.candidate.coef[: self.whole.n_samples]

    @property
    def E(self) -> Array:
        return self.errors[: self.whole.n_samples]

    @property
    def b(self) -> Array:
        return self.candidate.bias

    @property
    def mu(self) -> Array:
        """The coefficients of the points that hold a shape."""
        return self.whole.limits.own(self.candidate.coef)

    @cached_property
    def Z(self) -> Array:
        return dual_point(self.whole, self.candidate, self.errors)[: self.whole.n_samples]

    def weights(self, coef: Array) -> Array:
        """L' coef with the share of `mu`, or nothing if the model has no features."""
        if self.factor is None:
            return np.zeros(0)
        coef = _with_limits(self.whole, coef, self.mu)
        return self.factor.L[: len(coef)].T @ coef


def positive(values: Array) -> Array:
    return np.maximum(values, 0)
