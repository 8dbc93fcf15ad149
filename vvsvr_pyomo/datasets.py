"""The synthetic data of the two papers' experiments as (X, Y), and problems made of them."""

import math
from typing import Any

import numpy as np

from ._util.arrays import Array
from .kernels import RBF, Linear, Polynomial
from .problems import AggregatedSVRProblem, Problem, SCSVRProblem, SquaredSVRProblem, VVSVRProblem


def two_curves(rows: int = 50) -> tuple[Array, Array]:
    """Brudnak's first example: exp(0.1 x) sinc(x) and cos(0.1 x^2) on [0, 10]."""
    x = np.linspace(0, 10, rows)
    return x[:, None], np.column_stack([np.exp(0.1 * x) * np.sinc(x), np.cos(0.1 * x**2)])


def example_1(p: float = 2) -> VVSVRProblem:
    """`two_curves` with the paper's parameters."""
    return VVSVRProblem(*two_curves(), p=p, C=100, epsilon=0.1, kernel=RBF(gamma=0.5))


def hwang(rows: int, noise: float = 0.0, seed: int = 0) -> tuple[Array, Array]:
    """Brudnak's second example: the five functions of Hwang et al. (1994) on the unit square."""
    random = np.random.default_rng(seed)
    X = random.random((rows, 2))
    x, y = X.T
    u, v = x - 0.5, y - 0.5
    radius = u**2 + v**2
    waves = np.exp(2 * x - 1) * np.sin(3 * np.pi * (x - 0.6) ** 2)
    waves += np.exp(3 * v) * np.sin(4 * np.pi * (y - 0.9) ** 2)
    Y = np.column_stack(
        [
            10.391 * ((x - 0.4) * (y - 0.6) + 0.36),
            24.234 * radius * (0.75 - radius),
            42.659 * (0.1 + u * (0.05 + u**4 - 10 * u**2 * v**2 + 5 * v**4)),
            1.3356 * (1.5 * (1 - x) + waves),
            1.9 * (1.35 + np.exp(x - y) * np.sin(13 * (x - 0.6) ** 2) * np.sin(7 * y)),
        ]
    )
    if noise:
        Y += random.normal(0, noise, Y.shape)
    return X, Y


def cubic(rows: int = 101, noise: float = 1.0, seed: int = 0) -> tuple[Array, Array]:
    """Drezet and Harrison's figure 1: 0.02 x^3 + 0.05 x^2 - x, here on [-10, 10]."""
    x = np.linspace(-10, 10, rows)
    return x[:, None], 0.02 * x**3 + 0.05 * x**2 - x + np.random.default_rng(seed).normal(
        0, noise, rows
    )


def sinc(rows: int = 201, noise: float = 0.1, seed: int = 0) -> tuple[Array, Array]:
    """Drezet and Harrison's figure 2: sinc(x) on [-5, 5]."""
    x = np.linspace(-5, 5, rows)
    return x[:, None], np.sinc(x) + np.random.default_rng(seed).normal(0, noise, rows)


def suite() -> dict[str, Problem]:
    """Named, seeded problems of every class, for studies of solvers.

    A name is a class and a difficulty. "easy" has a well-conditioned kernel, "singular" one that
    is singular to round-off, "stiff" also a large C, and "tiny" targets of about 1e-4. Most of the
    models are small enough for the commercial solvers' free editions.
    """
    X, Y = hwang(24, noise=0.1, seed=1)
    x, curves = two_curves(24)
    curves = curves + np.random.default_rng(1).normal(0, 0.02, curves.shape)
    settings: dict[str, tuple[Array, Array, float, dict[str, Any]]] = {
        "easy": (X, Y[:, 3:], 1.0, {"C": 10.0, "kernel": RBF(20)}),
        "singular": (x, curves, 1.0, {"C": 100.0, "kernel": RBF(0.1)}),
        "stiff": (x, curves, 1.0, {"C": 1e5, "kernel": RBF(0.05)}),
        "tiny": (x, 1e-4 * curves, 1e-4, {"C": 100.0, "kernel": RBF(0.5)}),
    }
    problems: dict[str, Problem] = {}
    for level, (inputs, targets, unit, shared) in settings.items():
        tube: dict[str, Any] = shared | {"epsilon": 0.1 * unit}
        y = targets[:, 1]
        for p in (1, 2, 3, math.inf):
            problems[f"p{p:g}-{level}"] = VVSVRProblem(inputs, targets, p=p, **tube)
        problems[f"aggregated-{level}"] = AggregatedSVRProblem(inputs, targets, **tube)
        problems[f"squared-{level}"] = SquaredSVRProblem(inputs, y, **tube)
        problems[f"scsvr-{level}"] = SCSVRProblem(inputs, y, D=unit, **shared)
        problems[f"scsvr-absolute-{level}"] = SCSVRProblem(
            inputs, y, D=unit, loss="absolute", **tube
        )
        problems[f"scsvr-group-{level}"] = SCSVRProblem(inputs, targets, D=unit, **shared)
    problems["scsvr-l2-easy"] = SCSVRProblem(X, Y[:, 3], C=10, penalty="l2", kernel=RBF(20))
    problems["scalar-linear"] = VVSVRProblem(X, Y[:, 0], C=10, kernel=Linear())
    problems["scsvr-cubic"] = SCSVRProblem(*cubic(41), C=10, D=1e-3, kernel=Polynomial(3))
    return problems
