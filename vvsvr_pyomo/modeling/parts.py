"""What a builder is handed: the data by the user's rows, and the terms that hold the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, product

import numpy as np
from pyomo.environ import ConcreteModel, Constraint, Expression, Param, RangeSet, Set, Var
from scipy.linalg import lapack

from .._util.arrays import Array, Indices
from ..errors import InputError, TooLargeError
from ..kernels.gram import Gram, submatrix
from ..kernels.stencils import with_points
from ..predictor.scaling import Scaling
from ..problems.directions import Directions
from ..problems.form import StandardForm
from .expressions import Expr, dot, quadratic_form, squares, total
from .features import Features
from .shape_rows import add_shape_multipliers, add_shape_rows

# Pyomo takes about 130 bytes per term and 1 kB per coefficient.
MAX_TERMS = 20_000_000
MAX_COEFFICIENTS = 500_000
RELATIVE_RIDGE = 1e-12
# gram="auto" factors K past these: C in spreads of Y, a Hessian's condition, a mean in spreads.
LARGEST_COST, LARGEST_CONDITION, FARTHEST_MEAN = 1e5, 1e8, 100


@dataclass(frozen=True, eq=False)
class Signed:
    """A column of coefficients in which variable k adds to row `rows[k]` with `signs[k]`."""

    variables: list[Expr]
    rows: Indices
    signs: Array

    @classmethod
    def of(cls, column: Column) -> Signed:
        if isinstance(column, Signed):
            return column
        return cls(column, np.arange(len(column)), np.ones(len(column)))


Column = list[Expr] | Signed


@dataclass(eq=False)
class Parts:
    """`style` is `build`'s argument `gram`. docs/extending.md lists what a builder may use."""

    form: StandardForm
    style: str = "auto"
    ridge: float | None = None
    at: Array | None = None
    output_scaling: Scaling | None = None
    directions: Directions | None = None
    factor: Features | None = field(default=None, init=False)
    whole: StandardForm = field(init=False)  # `form` with the rows of shape constraints

    def __post_init__(self) -> None:
        self.whole, self.form = self.form, self.form.data
        if len(self.form.centers) * self.form.n_outputs > MAX_COEFFICIENTS:
            raise self._too_large(f"{MAX_COEFFICIENTS:,} coefficients")

    @cached_property
    def samples(self) -> list[int]:
        return self.form.labels.tolist()

    @cached_property
    def centers(self) -> list[int]:
        """The samples that carry a coefficient: all, except in SCSVR's working set."""
        return self.form.labels[self.form.centers].tolist()

    @property
    def outputs(self) -> range:
        return range(self.form.n_outputs)

    @cached_property
    def cells(self) -> list[tuple[int, int]]:
        return list(product(self.samples, self.outputs))

    @cached_property
    def y(self) -> dict[tuple[int, int], float]:
        return dict(zip(self.cells, self.form.Y.ravel().tolist()))

    @cached_property
    def weight(self) -> dict[int, float]:
        return dict(zip(self.samples, self.form.weights.tolist()))

    def declare(self, model: ConcreteModel, *parameters: str, primal: bool = False) -> None:
        """Add the index sets, and the named ones of the mutable `C`, `epsilon` and `D`.

        A model that would be too large is refused here, before it has any variable.
        """
        if primal or self.factored:
            self._factorise(self._gram_with_at() if primal else self.center_gram)
        else:
            self.check_size(self.form.n_outputs * len(self.centers) ** 2 / 2)
        if self.factor is not None:
            rank = self.factor.L.shape[1]
            model.features = RangeSet(0, rank - 1, doc="the columns of L, where K = L L'")
        model.samples = Set(initialize=self.samples, doc="the training rows, i")
        model.outputs = RangeSet(0, self.form.n_outputs - 1, doc="the outputs, j")
        if not self.form.balanced:
            model.centers = Set(initialize=self.centers, doc="the rows that carry a coefficient")
        known = {
            "C": (self.form.C, "the weight of the loss"),
            "epsilon": (self.form.loss.epsilon, "the radius of the tube"),
            "D": (self.form.D, "the weight of the penalty"),
        }
        for name in parameters:
            value, doc = known[name]
            model.add_component(name, Param(initialize=value, mutable=True, doc=doc))

    def cost(self, model: ConcreteModel, i: int) -> Expr:
        """C w_i."""
        return model.C * self.weight[i]

    def columns(self, variable: Var) -> list[list[Expr]]:
        """A variable over (rows) or (rows x outputs), as one list per output."""
        entries = list(variable.values())
        return [entries[j :: self.form.n_outputs] for j in self.outputs]

    def differences(self, plus: Var, minus: Var) -> list[Signed]:
        """The columns of plus - minus."""
        count = len(self.centers)
        rows, signs = np.tile(np.arange(count), 2), np.repeat([1.0, -1.0], count)
        return [Signed(a + b, rows, signs) for a, b in zip(self.columns(plus), self.columns(minus))]

    def mixture(self, model: ConcreteModel, G: Var) -> tuple[list[Signed], dict[int, Expr]]:
        """Add `share`, and make each row of G that mix of its directions; by default, the axes.

        Gives the columns of G without the entries that no direction reaches, and the sum of each
        row's shares.
        """
        shape = (len(self.centers), self.form.n_outputs)
        directions = self.directions or Directions.axes(np.ones(shape, bool))
        model.directions = RangeSet(0, len(directions.rows) - 1, doc="the directions u_k")
        model.share = Var(model.directions, bounds=(0, None), doc="how much of u_k its row holds")
        shares, reached, mixes, sums = list(model.share.values()), np.zeros(shape, bool), {}, {}
        for place in np.unique(directions.rows):
            i, own = self.centers[place], np.flatnonzero(directions.rows == place)
            sums[i], reached[place] = (
                total(shares[k] for k in own),
                directions.units[own].any(axis=0),
            )
            for j in np.flatnonzero(reached[place]).tolist():
                mixes[i, j] = G[i, j] - dot(directions.units[own, j], [shares[k] for k in own]) == 0
        model.mix = Constraint(G.index_set(), rule=mixes, doc="a row is the mix of its directions")
        used = zip(self.columns(G), map(np.flatnonzero, reached.T))
        return [Signed([x[k] for k in rows], rows, np.ones(len(rows))) for x, rows in used], sums

    def with_shape(self, model: ConcreteModel, columns: Sequence[Column]) -> Sequence[Column]:
        """A dual's coefficients on the rows of `whole`: with `mu` added for shape constraints."""
        if not self.whole.limits:
            return columns
        mu, joined = add_shape_multipliers(model, self.whole), []
        for j, own in enumerate(map(Signed.of, columns)):
            cuts = np.flatnonzero(self.whole.limits.outputs == j)
            rows, signs = np.append(own.rows, self.form.n_rows + cuts), np.ones(len(cuts))
            variables = [*own.variables, *(mu[a] for a in cuts)]
            joined.append(Signed(variables, rows, np.append(own.signs, signs)))
        return joined

    def kernel_form(self, model: ConcreteModel, columns: Sequence[Column]) -> Expr:
        """tr(G' K G): literally, or as the sum of squares of z = L' G."""
        if self.factor is None:
            signed = list(map(Signed.of, columns))
            self.check_size(sum(len(column.rows) ** 2 / 2 for column in signed))
            K, forms = self.center_gram.whole(), []
            for _, alike in groupby(signed, lambda column: column.rows.tobytes()):
                first, *_ = group = list(alike)
                matrix = submatrix(K, first.rows) * np.outer(first.signs, first.signs)
                forms.append(self.hessian_form(matrix, [column.variables for column in group]))
            return total(forms)
        L = self.factor.L
        cells = list(product(model.features, self.outputs))
        model.z = Var(model.features, model.outputs, doc="the weights L' G, where K = L L'")
        model.factor = Constraint(
            model.features,
            model.outputs,
            rule={(k, j): model.z[k, j] - combine(L[:, k], columns[j]) == 0 for k, j in cells},
            doc="z = L' G",
        )
        return squares(model.z.values())

    def hessian_form(self, matrix: Array, columns: Sequence[list[Expr]], factor: Expr = 1) -> Expr:
        """A dense quadratic form, with the ridge that keeps solvers from calling it non-convex."""
        ridge = RELATIVE_RIDGE * matrix.diagonal().max() if self.ridge is None else self.ridge
        return quadratic_form(matrix + ridge * np.eye(len(matrix)), columns, factor)

    @cached_property
    def center_gram(self) -> Gram:
        allowed = self.form.allowed
        return self.whole.gram if allowed is None else self.form.gram.subset(allowed)

    @cached_property
    def factored(self) -> bool:
        """Whether to write K = L L'. "auto" does where solvers get the literal form wrong."""
        if self.style != "auto":
            return self.style == "factored"
        form = self.form
        if not form.balanced:
            # Multiplied out, the squares of targets that are far from zero would cancel.
            far = (np.abs(form.Y.mean(axis=0)) > FARTHEST_MEAN * form.Y.std(axis=0)).any()
            return bool(far) or not self._hessian_is_well_conditioned()
        # The ridge moves the objective by about this much, times RELATIVE_RIDGE.
        spread = np.abs(form.Y - form.Y.mean(axis=0)).mean() ** (2 - form.loss.power)
        return bool(form.cost.max() * form.gram.diagonal.max() > LARGEST_COST * spread > 0)

    def _hessian_is_well_conditioned(self) -> bool:
        """SCSVR's Hessian K + C K K squares the condition of K."""
        if len(self.centers) > 1000 or self.form.allowed is not None:
            return False
        K = self.form.gram.whole()
        largest = K.diagonal().max() + ((K * K) @ self.form.cost).max()
        return not lapack.dpotrf(K - largest / LARGEST_CONDITION * np.eye(len(K)))[1]

    def _gram_with_at(self) -> Gram:
        return self.whole.gram if self.at is None else with_points(self.whole.gram, self.at)

    def _factorise(self, gram: Gram) -> None:
        self.factor = Features.of(gram, MAX_TERMS // (2 * len(gram) * self.form.n_outputs))
        if self.factor is None:
            raise self._too_large(f"{MAX_TERMS:,} terms")

    def linear_machine(self, model: ConcreteModel) -> dict[tuple[int, int], Expr]:
        """Add `W` and `b`, and give W phi(x_i) + b by (i, j). `at` points join the features."""
        assert self.factor is not None, "declare(model, ..., primal=True) comes first"
        L = self.factor.L
        model.W = Var(model.outputs, model.features, doc="the weights, one row per output")
        model.b = Var(model.outputs, doc="the bias")
        rows = [[model.W[j, k] for k in model.features] for j in self.outputs]
        of_data, of_cuts, of_at = np.split(L, [self.form.n_rows, self.whole.n_rows])
        values, at_values = (
            [[dot(phi, rows[j]) + model.b[j] for j in self.outputs] for phi in part.tolist()]
            for part in (of_data, of_at)
        )
        add_shape_rows(model, self.whole, of_cuts, rows)
        self.add_prediction(model, at_values)
        return dict(zip(self.cells, (value for row in values for value in row)))

    def add_prediction(self, model: ConcreteModel, values: list[list[Expr]]) -> None:
        """Add `prediction`, in the user's units, from the values at the `at` points."""
        if self.at is None:
            return
        assert self.output_scaling is not None
        scale, offset = self.output_scaling.scale.tolist(), self.output_scaling.offset.tolist()
        model.points = RangeSet(0, len(values) - 1, doc="the `at` points, a")
        model.prediction = Expression(
            model.points,
            model.outputs,
            rule={
                (a, j): scale[j] * row[j] + offset[j]
                for a, row in enumerate(values)
                for j in self.outputs
            },
            doc="the fitted function at the `at` points, in the user's units",
        )

    def refuse_at(self) -> None:
        if self.at is not None:
            raise InputError(
                "at= needs a model whose variables are the function: a constraint on a dual does "
                'not constrain the fit. Use build(problem, "primal", at=...)'
            )

    def check_size(self, terms: float) -> None:
        """Call it before allocating anything of that size."""
        if terms > MAX_TERMS:
            raise self._too_large(f"{MAX_TERMS:,} terms")

    def _too_large(self, limit: str) -> TooLargeError:
        return TooLargeError(
            f"the whole model for {self.form.n_rows:,} rows and {self.form.n_outputs} outputs is "
            f"past the limit of {limit}. vv.fit(problem) reaches the same optimum without it"
        )


def combine(coefficients: Array, column: Column) -> Expr:
    """coefficients . column"""
    column = Signed.of(column)
    return dot(coefficients[column.rows] * column.signs, column.variables)


def combine_all(matrix: Array, columns: Sequence[Column]) -> Expr:
    """tr(matrix' G)"""
    return total(map(combine, matrix.T, columns))
