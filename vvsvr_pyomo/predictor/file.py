"""A predictor's fields as a file. docs/files.md describes the format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from .._util.arrays import as_names
from .._util.atomic import PathLike, replacing
from .._util.documents import Content, Format, kernel_content, read_array, read_kernel
from ..errors import InputError
from ..kernels.base import Precomputed
from .domain import Domain
from .scaling import Scaling

FORMAT = Format("vvsvr-predictor", version=1)


def save_fields(fields: dict[str, Any], path: PathLike) -> None:
    content: Content = fields | {"kernel": kernel_content(fields["kernel"])}
    if content["kernel"] is None:
        raise InputError(
            "a predictor whose kernel is a Python function cannot be saved, since the file holds "
            "no code; fit with kernel=Precomputed() and pass kernel values to predict"
        )
    for key in ("input_scaling", "output_scaling", "domain"):
        content[key] = content[key] and asdict(content[key])
    with replacing(path) as temporary:
        temporary.write_text(FORMAT.text(content), encoding="utf-8")


def load_fields(path: PathLike) -> dict[str, Any]:
    with FORMAT.reading(path) as content:
        kernel, bias = read_kernel(content["kernel"]), read_array(content, "bias", -1)
        inputs, outputs = len(content["input_scaling"]["scale"]), len(bias)
        precomputed = isinstance(kernel, Precomputed)
        centers = read_array(content, "centers", -1, 1 if precomputed else inputs)
        if precomputed and not np.isin(centers, np.arange(inputs)).all():
            raise ValueError("a center is not a training row")
        if not inputs or not outputs or content["flat"] not in (False, outputs == 1):
            raise ValueError("its numbers of inputs and outputs are impossible")
        return {
            "kernel": kernel,
            "centers": centers,
            "coef": read_array(content, "coef", len(centers), outputs),
            "bias": bias,
            "input_scaling": _scaling(content["input_scaling"], inputs),
            "output_scaling": _scaling(content["output_scaling"], outputs),
            "input_names": as_names(content["input_names"], inputs, "X"),
            "output_names": as_names(content["output_names"], outputs, "Y"),
            "flat": bool(content["flat"]),
            "domain": None
            if content["domain"] is None
            else _domain(content["domain"], inputs, outputs),
        }


def _scaling(content: Content, width: int) -> Scaling:
    scaling = Scaling(read_array(content, "offset", width), read_array(content, "scale", width))
    if scaling.scale.min() <= 0:
        raise ValueError("a scale is not positive")
    return scaling


def _domain(content: Content, inputs: int, outputs: int) -> Domain:
    points = read_array(content, "inputs", -1, inputs)
    if not len(points):
        raise ValueError("its domain has no rows")
    rows = read_array(content, "rows", len(points)).clip(0, 2**53).astype(np.intp)
    ranges = (read_array(content, key, outputs) for key in ("output_low", "output_high"))
    return Domain(points, rows, *ranges)
