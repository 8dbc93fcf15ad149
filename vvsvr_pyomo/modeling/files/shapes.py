"""A problem's shape constraints in the companion of an exported model."""

from dataclasses import asdict

import numpy as np

from ..._util.documents import Content, read_array
from ...predictor.shape.constraints import KINDS
from ...problems.base import Problem
from ...problems.cuts import Cuts


def shape_content(problem: Problem) -> Content | None:
    if problem.cuts is None:
        return None
    # JSON's keys are text, and a key of the region may be a position.
    region = [[key, *ends] for key, ends in (problem.region or {}).items()]
    constraints = [{"kind": type(one).__name__} | asdict(one) for one in problem.constraints]
    return {"constraints": constraints, "region": region, "cuts": asdict(problem.cuts)}


def with_stored_shape(problem: Problem, content: Content) -> Problem:
    constraints = [
        KINDS[one["kind"]](**{key: one[key] for key in one if key != "kind"})
        for one in content["constraints"]
    ]
    region = {key: (low, high) for key, low, high in content["region"]}
    problem, stored = problem.replace(constraints=constraints, region=region), content["cuts"]
    count, width = len(owners := read_array(stored, "owners", -1)), problem.X.shape[1]
    by_input = (read_array(stored, key, count, width) for key in ("points", "directions"))
    numbers = (read_array(stored, key, count) for key in ("steps", "margins", "corrections"))
    if not problem.shape or not np.isin(owners, range(len(problem.shape.requirements))).all():
        raise ValueError("a cut belongs to no constraint")
    cuts, (low, high) = Cuts(owners.astype(np.intp), *by_input, *numbers), problem.shape.box
    if not np.allclose(cuts.points, cuts.points.clip(low, high), 1e-9, 1e-12):
        raise ValueError("a cut lies outside the region")
    if (
        max(
            cuts.steps.max(initial=0),
            np.abs(cuts.directions / problem.shape.lengths).max(initial=0),
        )
        > 2
    ):
        raise ValueError("a cut's difference is too long")
    if min(cuts.steps.min(initial=1), cuts.margins.min(initial=1)) <= 0:
        raise ValueError("a step or a margin is not positive")
    return problem.with_cuts(cuts)
