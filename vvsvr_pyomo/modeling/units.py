"""The natural size of each variable and row of a model, so that no check depends on units."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from .._util.arrays import Array, Indices, Mask
from ..problems.form import Normalisation, StandardForm
from .program import Program
from .readings import Group

IN_TARGETS = ("b", "xi", "xi_star", "delta", "delta_star", "inside", "radius", "residual")
IN_WEIGHTS = ("W", "z")
IN_COEFFICIENTS = ("Gamma", "beta", "gamma", "gamma_star", "alpha", "alpha_star", "t", "mu")
# The variables that make up a prediction, and which of their axes runs over the outputs.
OUTPUT_AXES = {"b": 0, "W": 0, "z": 1, "Gamma": 1, "beta": 1}
# Solvers' absolute tolerances suit sizes between these.
SMALLEST, LARGEST = 0.03, 300.0


@dataclass(frozen=True, eq=False)
class Units:
    """Each variable is about `center` give or take `variables`. The objective is function 0."""

    center: Array
    variables: Array
    reaches: Array  # how far each variable is taken to be able to move
    are_users: Mask
    fixed: Array
    functions: Array
    are_moderate: bool

    @classmethod
    def of(
        cls,
        program: Program,
        form: StandardForm,
        groups: list[Group],
        entries: list[Any],
        built: Collection[str],
    ) -> Units:
        """`entries` are the variables of `groups`. The user's get their size through the rows."""
        known = np.hstack([_built_units(group, form, built) for group in groups])
        place = {id(x): k for k, x in enumerate(entries)}
        known = np.column_stack([known, [0, np.nan]])  # for a variable of another model
        columns = [place.get(id(x), -1) for x in program.variables]
        center, given = known[:, columns]
        sizes = np.where(program.integer, 1.0, _spread_through_rows(program, given))
        owners = np.repeat(np.arange(len(groups) + 1), [*(math.prod(g.shape) for g in groups), 1])
        objective = _objective_unit(program, sizes, owners[columns], given > 0)
        # A user's variable may have to move far before it matters in the objective.
        costs = np.abs(program.linear[[0]].toarray()[0]) * np.isnan(given)
        to_matter = np.minimum(
            objective / np.where(costs > 0, costs, np.inf), np.ptp(program.variable_bounds, axis=0)
        )
        reaches = np.maximum(sizes, to_matter)
        in_rows = abs(program.linear[1:]).sum(axis=0) > 0
        sizes = np.where(in_rows | program.integer, sizes, reaches)
        functions = largest_terms(program, program.linear, sizes).max(axis=0)
        functions[functions == 0], functions[0] = 1, objective
        fixed = known[1, [place.get(id(x), -1) for x in program.fixed]]
        own = np.append(given[given > 0], objective**0.5)
        centred = (np.abs(center) <= LARGEST * sizes).all()
        moderate = bool(centred and SMALLEST <= own.min() <= own.max() <= LARGEST)
        return cls(
            center,
            sizes,
            reaches,
            np.isnan(given),
            np.nan_to_num(fixed, nan=min(own.min(), 1)),
            functions,
            moderate,
        )


def _built_units(group: Group, form: StandardForm, built: Collection[str]) -> Array:
    """The center and the size of each entry, as two rows. The size of a user's variable is NaN."""
    units, name = Normalisation.of(form), group.name if group.name in built else ""
    powers = {IN_TARGETS: 0, IN_WEIGHTS: 0.5, IN_COEFFICIENTS: 1}
    power = next((power for names, power in powers.items() if name in names), math.nan)
    center, sizes = np.zeros(group.shape), np.full(group.shape, units.y_unit)
    sizes *= math.nan if math.isnan(power) else units.k_unit**-power
    if name in OUTPUT_AXES and group.shape[OUTPUT_AXES[name] :][:1] == (form.n_outputs,):
        spreads = np.abs(form.Y - units.center).mean(axis=0)
        shares = np.where(spreads > 0, spreads / (spreads.max() or 1), 1)
        sizes *= shares[:, None] if name == "W" else shares
        center += units.center if name == "b" else 0
    return np.array([center.ravel(), sizes.ravel()])


def largest_terms(program: Program, slopes: csr_array, sizes: Array) -> Array:
    """Each function's largest linear and quadratic term, for moves of these sizes; as two rows."""
    entries, terms = slopes.tocoo(), program.products
    sizes, largest = np.where(program.integer, 0, sizes), np.zeros((2, slopes.shape[0]))
    np.fmax.at(largest[0], entries.row, np.abs(entries.data) * sizes[entries.col])
    products = np.abs(terms.coefficients) * sizes[terms.first] * sizes[terms.second]
    np.fmax.at(largest[1], terms.rows, products)
    return largest


def _spread_through_rows(program: Program, known: Array) -> Array:
    """A variable is as large as it must be to matter beside those whose size is known."""
    entries, sizes = program.linear.tocoo(), known.copy()
    in_rows = (entries.row > 0) & (entries.data != 0)
    rows, columns, slopes = (
        entries.row[in_rows],
        entries.col[in_rows],
        np.abs(entries.data[in_rows]),
    )

    def implied(row_sizes: Array) -> Array:
        found = np.full(len(sizes), np.nan)
        np.fmin.at(found, columns, np.where(row_sizes > 0, row_sizes, np.nan)[rows] / slopes)
        return found

    while True:
        found = implied(largest_terms(program, program.linear, sizes).max(axis=0))
        if not (new := np.isnan(sizes) & (found > 0) & ~program.integer).any():
            break
        sizes[new] = found[new]
    # The rest have only their bounds to go by, and a huge bound often stands for none.
    levels = _largest_finite(program.row_bounds - program.constants[1:])
    bounds = _largest_finite(program.variable_bounds)
    own = np.fmin(implied(np.append(0, levels)), np.where(bounds > 0, bounds, np.nan))
    return np.where(np.isnan(sizes), np.fmin(own, 1.0), sizes)


def _largest_finite(bounds: Array) -> Array:
    return np.where(np.isfinite(bounds), np.abs(bounds), 0).max(axis=0)


def _objective_unit(program: Program, sizes: Array, owners: Indices, built: Mask) -> float:
    """The least of the components' largest terms, so that no large cost hides the others.

    Squares of built variables come first: they are the regulariser, whatever C is.
    """
    terms, linear = program.products, program.linear[[0]].tocoo()
    own = (terms.rows == 0) & (terms.first == terms.second)
    columns = np.append(terms.first[own], linear.col)
    amounts = (
        np.abs(np.append(terms.coefficients[own] * sizes[terms.first[own]], linear.data))
        * sizes[columns]
    )
    is_square = np.arange(len(columns)) < own.sum()
    for chosen in (built[columns] & is_square, built[columns], amounts > 0):
        largest = np.zeros(owners.max(initial=0) + 1)
        np.maximum.at(largest, owners[columns[chosen]], amounts[chosen])
        if largest.any():
            return float(largest[largest > 0].min())
    return 1.0
