"""A model's values and multipliers as arrays by component name, and the candidate they mean.

The meaning follows from the papers' names, so a new formulation needs no reader of its own.
"""

import math
from collections.abc import Callable, Iterable, Iterator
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


@dataclass(frozen=True)
class Group:
    """The shape of a component. With `per_sample` its first axis runs over the rows in use."""

    name: str
    shape: tuple[int, ...]
    per_sample: bool


@dataclass(frozen=True, eq=False)
class Readings:
    values: dict[str, Array]
    duals: dict[str, Array] = field(default_factory=dict)
    reduced_costs: dict[str, Array] = field(default_factory=dict)


def members(model: ConcreteModel, ctype: type) -> Iterator[tuple[Group, list[Any]]]:
    """Each variable or constraint component of the model and its blocks, with its entries."""
    for component in model.component_objects(ctype, descend_into=True):
        entries = list(component.values())
        sets = list(component.index_set().subsets()) if component.is_indexed() else []
        shape = tuple(len(axis) if axis.isfinite() else 0 for axis in sets)
        if not shape or math.prod(shape) != len(entries):
            shape, sets = (len(entries),), []
        per_sample = bool(sets) and sets[0].parent_block() is model
        per_sample = per_sample and sets[0].local_name in ("samples", "centers")
        yield Group(component.name, shape, per_sample), entries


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


def coefficients(readings: Readings, outputs: int) -> Array:
    """G on the centers, from whichever of the papers' variables the model has."""
    values = readings.values
    for names in (["Gamma"], ["beta"], ["gamma", "gamma_star"], ["alpha", "alpha_star"]):
        if all(name in values for name in names):
            plus, *minus = (np.nan_to_num(values[name]) for name in names)
            return (plus - sum(minus)).reshape(-1, outputs)
    raise InputError("the model's coefficients have no values: solve it first, or call vv.solve")


def solver_bias(readings: Readings) -> Array | None:
    """The variable `b`, or the multiplier of `balance` in a model that is maximised."""
    bias = readings.values.get("b", readings.duals.get("balance"))
    return None if bias is None or np.isnan(bias).any() else bias.ravel()


def row_multipliers(readings: Readings, form: StandardForm) -> Array | None:
    """Z = d objective / d Y, from the rows that hold the targets."""
    rows = [readings.duals[name] for name in ("error", "above", "below") if name in readings.duals]
    if not rows or rows[0].size != form.Y.size:
        return None
    return np.nan_to_num(np.sum(rows, axis=0)).reshape(form.Y.shape)


def read_candidate(readings: Readings, form: StandardForm, factor: Features | None) -> Candidate:
    """The solver's own point. Its bias is NaN if the solver gave none."""
    if "W" in readings.values and factor is not None:
        coef = factor.coef_on_rows(np.nan_to_num(readings.values["W"]), form.n_rows)
    else:
        coef = np.zeros(form.Y.shape)
        coef[form.centers] = coefficients(readings, form.n_outputs)
    bias = solver_bias(readings)
    if bias is None:
        bias = np.full(form.n_outputs, np.nan)
    return Candidate(coef, bias, row_multipliers(readings, form))


@dataclass(frozen=True, eq=False)
class Optimum:
    """A solution in the papers' symbols, from which a formulation fills in its own components."""

    form: StandardForm
    candidate: Candidate
    E: Array
    factor: Features | None

    @property
    def G(self) -> Array:
        return self.candidate.coef

    @property
    def b(self) -> Array:
        return self.candidate.bias

    @cached_property
    def Z(self) -> Array:
        return dual_point(self.form, self.candidate, self.E)

    def weights(self, coef: Array) -> Array:
        """L' coef, or nothing if the model has no features."""
        return np.zeros(0) if self.factor is None else self.factor.L[: len(coef)].T @ coef


def positive(values: Array) -> Array:
    return np.maximum(values, 0)
