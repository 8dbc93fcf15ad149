"""Whether an optimum of an embedded function is near its training data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyomo.environ import Var, value

from .._util.arrays import Array
from ..errors import InputError
from ..modeling.expressions import Expr
from ..predictor.function import Predictor


def present_values(expressions: Any) -> Array:
    return np.array([value(entry, exception=False) for entry in expressions], dtype=float)


def output_spreads(predictor: Predictor) -> Array:
    if predictor.domain is None:
        return predictor.output_scaling.scale
    ranges = predictor.domain.output_high - predictor.domain.output_low
    return np.where(ranges > 0, ranges / 4, predictor.output_scaling.scale)


@dataclass(frozen=True)
class EmbeddingReport:
    """How far to trust an embedded function at the model's present point.

    Distances are in standard deviations of the training inputs. `spacing` is the distance within
    which 95% of the training rows have a neighbour; the centers stand for the rows of a predictor
    that was saved without them. `outside_range` maps each output that has left its
    training range to (value, least, greatest).
    """

    embedding_error: float
    nearest_row: int | None
    distance: float | None
    spacing: float | None
    outside_range: dict[Any, tuple[float, float, float]]

    @property
    def far_from_data(self) -> bool:
        return (self.distance or 0) > 1.5 * (self.spacing or 0) + 1e-6

    def __repr__(self) -> str:
        lines = [f"embedding error: {self.embedding_error:.1e}"]
        if self.distance is not None:
            nearest = "center" if self.nearest_row is None else f"training row: {self.nearest_row}"
            verdict = "FAR from the data" if self.far_from_data else "near the data"
            lines.append(
                f"nearest {nearest}, at a distance of {self.distance:.2f} "
                f"(they lie within {self.spacing:.2f} of each other): {verdict}"
            )
        for name, (number, low, high) in self.outside_range.items():
            lines.append(
                f"output {name} = {number:.4g} is outside the training range "
                f"[{low:.4g}, {high:.4g}]"
            )
        return "\n".join(lines)


def defining_rows(block: Any) -> list[Any]:
    """Those that `optimize` leaves to the predictor itself. A linear block has none."""
    is_curved = block.component("kernel_value") is not None
    return [*block.kernel_value.values(), *block.expansion.values()] if is_curved else []


@dataclass(frozen=True, eq=False)
class Reporter:
    """An object and no closure, so that it follows its block through `clone` and `pickle`."""

    predictor: Predictor
    inputs: list[Expr]
    outputs: Var
    output_bounds: list[tuple[float | None, float | None]]  # as `embed` set them
    active: Expr = 1
    definitions: Sequence[Expr] = ()  # the rows that state the function, as `embed` wrote them

    @property
    def output_places(self) -> list[int]:
        """A piecewise block may have only some of the predictor's outputs."""
        names = self.predictor.output_names or range(self.predictor.n_outputs)
        return [names.index(name) for name in self.outputs]

    def __call__(self) -> EmbeddingReport:
        point, outputs = present_values(self.inputs), present_values(self.outputs.values())
        if not np.isfinite(point).all():
            raise InputError("report() needs a value for every input; solve the model first")
        if value(self.active) < 0.5:
            return EmbeddingReport(float(np.abs(outputs).max()), None, None, None, {})
        own = self.output_places
        error = float(np.abs(self.predictor.predict(point[None]).ravel()[own] - outputs).max())
        domain = self.predictor.domain
        if domain is None or not len(domain.inputs):
            return EmbeddingReport(error, None, None, None, {})
        ranges = zip(
            self.outputs,
            outputs.tolist(),
            domain.output_low[own].tolist(),
            domain.output_high[own].tolist(),
        )
        outside = {name: (y, low, high) for name, y, low, high in ranges if not low <= y <= high}
        return EmbeddingReport(error, *domain.nearest(point), domain.spacing, outside)
