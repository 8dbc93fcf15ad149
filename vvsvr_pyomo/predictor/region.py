"""A choice of domain as a box with planes, in a predictor's standard units."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.arrays import LARGEST_VALUE, Array, Interval, as_number, check_choice
from .._util.labels import place_of
from ..errors import InputError
from .domain import Domain

if TYPE_CHECKING:
    from .function import Predictor

DomainChoice = str | Mapping[Any, tuple[float | None, float | None]] | None

# Room beyond a plane, in standard deviations, so that a flat domain still has an interior.
HAIR = 1e-9


@dataclass(frozen=True, eq=False)
class Region:
    """x in `box`, and lower <= planes @ x <= upper."""

    box: Interval
    planes: Array
    lower: Array
    upper: Array

    def meets(self, middle: Array, radius: Array) -> Any:
        """False for a box that is beyond one of the planes. Boxes are columns."""
        levels, reach = self.planes @ middle, np.abs(self.planes) @ radius
        return (
            (levels + reach >= self.lower[:, None]) & (levels - reach <= self.upper[:, None])
        ).all(axis=0)


def as_column_box(box: Interval) -> tuple[Array, Array]:
    """Its middle and its radius, each as a column."""
    low, high = box
    return ((low + high) / 2)[:, None], ((high - low) / 2)[:, None]


def region_of(predictor: Predictor, domain: DomainChoice, with_planes: bool = True) -> Region:
    """The hull lies within the envelope, which stands for it here."""
    if isinstance(domain, Mapping):
        ends = given_ranges(predictor, domain, "domain")
    else:
        check_choice(domain, "domain (unless a mapping or None)", ("envelope", "hull", "box"))
        ends = known_domain(predictor).box
    own = predictor.input_scaling
    box = own.to_standard(ends[0]), own.to_standard(ends[1])
    if not with_planes or domain not in ("envelope", "hull"):
        return Region(box, np.zeros((0, predictor.n_inputs)), np.zeros(0), np.zeros(0))
    envelope = known_domain(predictor).envelope
    per_unit = envelope.directions / envelope.scaling.scale
    shift = per_unit @ (envelope.scaling.offset - own.offset)
    hair = HAIR + 4e-16 * np.abs(per_unit) @ np.abs(envelope.scaling.offset)
    return Region(
        box, per_unit * own.scale, envelope.lower + shift - hair, envelope.upper + shift + hair
    )


def known_domain(predictor: Predictor, name: str = "domain") -> Domain:
    if predictor.domain is None:
        raise InputError(
            "predictor knows no training rows; give from_sklearn X, or a range for every input in "
            + f"{name}="
            + ", or use domain=None" * (name == "domain")
        )
    return predictor.domain


def given_ranges(predictor: Predictor, ranges: Mapping[Any, Any], name: str) -> Interval:
    """An input or an end that is not given keeps that of the training rows."""
    names, ends = predictor.input_names, np.full((2, predictor.n_inputs), np.nan)
    for key, pair in ranges.items():
        place = place_of(key, names, predictor.n_inputs, name, "inputs")
        if np.shape(pair) != (2,):
            raise InputError(f"{name}[{key!r}] must be (low, high), not {pair!r}")
        for side, end in enumerate(pair):
            if end in (-np.inf, np.inf):
                raise InputError(f"{name}[{key!r}] must be finite; None keeps the training range")
            if end is not None:
                ends[side, place] = as_number(end, f"{name}[{key!r}]", least=-LARGEST_VALUE)
    if np.isnan(ends).any():
        ends = np.where(np.isnan(ends), known_domain(predictor, name).box, ends)
    for empty in np.flatnonzero(ends[0] > ends[1]):
        raise InputError(f"{name} is empty for the input {names[empty] if names else empty}")
    return ends[0], ends[1]
