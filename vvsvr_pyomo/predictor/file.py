"""A predictor as a file. docs/files.md describes the format."""

from dataclasses import asdict, fields

import numpy as np

from .._util.arrays import Array
from .._util.atomic import PathLike, replacing
from .._util.documents import Content, Format, read_array
from .._util.labels import as_names
from .._util.levels import as_levels, level_name
from ..errors import InputError
from ..kernels.names import kernel_content, read_kernel
from .domain import Domain
from .envelope import Envelope
from .function import Predictor
from .scaling import Scaling

FORMAT = Format("vvsvr-predictor", version=2)


def save_predictor(predictor: Predictor, path: PathLike, training_rows: bool) -> None:
    if (kernel := kernel_content(predictor.kernel)) is None:
        raise InputError(
            "a predictor whose kernel is your own code cannot be saved, since the file holds no "
            "code; fit with kernel=Precomputed() and pass kernel values to predict"
        )
    content = {field.name: getattr(predictor, field.name) for field in fields(predictor)} | {
        "kernel": kernel,
        "input_scaling": asdict(predictor.input_scaling),
        "output_scaling": asdict(predictor.output_scaling),
        "domain": predictor.domain and _domain_content(predictor.domain, training_rows),
    }
    with replacing(path) as temporary:
        temporary.write_text(FORMAT.text(content), encoding="utf-8")


def _domain_content(domain: Domain, training_rows: bool) -> Content:
    ranges = {"output_low": domain.output_low, "output_high": domain.output_high}
    content = ranges | {"envelope": asdict(domain.envelope)}
    if not training_rows:
        return content
    if domain.rows is None:
        raise InputError("training_rows=True needs the rows, and this predictor was saved without")
    return content | {"inputs": domain.inputs, "rows": domain.rows}


def load_predictor(path: PathLike) -> Predictor:
    with FORMAT.reading(path) as content:
        kernel, bias = read_kernel(content["kernel"]), read_array(content, "bias", -1)
        inputs, outputs = len(content["input_scaling"]["scale"]), len(bias)
        centers = read_array(content, "centers", -1, inputs if kernel.takes_points else 1)
        if not kernel.takes_points and not np.isin(centers, np.arange(inputs)).all():
            raise ValueError("a center is not a training row")
        if not inputs or not outputs or content["flat"] not in (False, outputs == 1):
            raise ValueError("its numbers of inputs and outputs are impossible")
        scaling, domain = _scaling(content["input_scaling"], inputs), content["domain"]
        levels, names = (
            as_levels(content.get("levels")),
            as_names(content["input_names"], inputs, "X"),
        )
        if any(level_name(c, one) not in (names or ()) for c, own in levels.items() for one in own):
            raise ValueError("a level is not among its inputs")
        return Predictor(
            kernel.for_inputs(inputs, float),
            centers,
            read_array(content, "coef", len(centers), outputs),
            bias,
            scaling,
            _scaling(content["output_scaling"], outputs),
            names,
            as_names(content["output_names"], outputs, "Y"),
            bool(content["flat"]),
            None if domain is None else _domain(domain, scaling.to_user(centers), outputs),
            levels,
        )


def _scaling(content: Content, width: int) -> Scaling:
    scaling = Scaling(read_array(content, "offset", width), read_array(content, "scale", width))
    if scaling.scale.min() <= 0:
        raise ValueError("a scale is not positive")
    return scaling


def _domain(content: Content, centers: Array, outputs: int) -> Domain:
    """Version 1 has the rows and no envelope; version 2 an envelope, and perhaps the rows."""
    width = centers.shape[1]
    low, high = (read_array(content, key, outputs) for key in ("output_low", "output_high"))
    envelope = _envelope(content["envelope"], width) if "envelope" in content else None
    if envelope and "inputs" not in content:
        return Domain(centers, None, low, high, envelope)
    points = read_array(content, "inputs", -1, width)
    if not len(points):
        raise ValueError("its domain has no rows")
    rows = read_array(content, "rows", len(points)).clip(0, 2**53).astype(np.intp)
    return Domain(points, rows, low, high, envelope)


def _envelope(content: Content, width: int) -> Envelope:
    directions = read_array(content, "directions", -1, width)
    low, high = (read_array(content, key, width) for key in ("low", "high"))
    lower, upper = (read_array(content, key, len(directions)) for key in ("lower", "upper"))
    if (low > high).any() or (lower > upper).any():
        raise ValueError("its envelope is empty")
    return Envelope(low, high, _scaling(content["scaling"], width), directions, lower, upper)
