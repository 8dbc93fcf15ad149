"""What every kernel can do, and the two kinds that have no formula."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._util.arrays import Array, Indices, Interval, Mask, as_columns
from .._util.clock import check_deadline
from .._util.threads import in_threads, one_blas_thread
from ..errors import InputError
from .taylor import Expansion

Evaluator = Callable[[Array], Array]

# Kernel values per block: few enough to stay in the processor's cache.
BLOCK_ENTRIES = 2**16
BLOCKS_PER_TASK = 8


class Kernel:
    """Base of the kernels. A subclass defines `matrix`, and `expression` if it is to be embedded.

    A kernel is checked whole on the training rows unless it declares itself `semidefinite`.
    """

    semidefinite: ClassVar[bool] = False
    nonnegative: ClassVar[bool] = False
    thread_safe: ClassVar[bool] = False
    immutable: ClassVar[bool] = False  # equal ones have equal values; this is not inherited
    linear: ClassVar[bool] = False  # k(x, z) = x . z, so an expansion is one weight vector
    takes_points: ClassVar[bool] = True  # X holds inputs, and not kernel values

    def matrix(self, points: Array, centers: Array) -> Any:
        """k(x, z) for each row x of `points` and each row z of `centers`."""
        raise InputError(f"{type(self).__name__} must define matrix(points, centers)")

    def expression(self, x: Sequence[Any], center: Sequence[float], functions: Any) -> Any:
        """k(x, center) for Pyomo variables `x`. `functions` has Pyomo's `exp`, `sqrt` and so on."""
        raise InputError(
            "embed needs the kernel as a formula: RBF, Polynomial, Linear, or a Kernel that "
            f"defines expression(x, center, functions), which {type(self).__name__} does not"
        )

    def value_range(self, centers: Array, box: Interval | None) -> Interval | None:
        """Bounds on k(x, center) over the box, for each center; None if none are known."""
        return None

    def gradient(self, points: Array, centers: Array, coef: Array) -> Array:
        """Of `expand`, by point, output and input. By default from central differences."""
        steps = np.diag(1e-5 * np.where(np.ptp(centers, axis=0) > 0, np.ptp(centers, axis=0), 1))
        ends = [
            [self.expand(points + sign * step, centers, coef) for sign in (1, -1)] for step in steps
        ]
        return np.stack([up - down for up, down in ends], axis=2) / (2 * steps.diagonal())

    def expansion(self, centers: Array, coef: Array) -> tuple[Expansion, Array, Array]:
        """`expand` as a function of u = (x - origin) * stretch; then that origin and stretch."""
        raise InputError(
            f"bounds need an RBF, polynomial or linear kernel, not {type(self).__name__}"
        )

    @property
    def takes_shapes(self) -> bool:
        """Whether its functions have bounds, and can have any slope and curvature at any point."""
        return False

    def reaching(self, centers: Array, box: Interval) -> Mask:
        """False for a center whose values and derivatives underflow throughout the box."""
        return np.ones(len(centers), bool)

    def derivative_vanishes(self, order: int) -> bool:
        """Whether every function's derivatives of this order are zero."""
        return False

    def lengths(self, half_widths: Array) -> Array:
        """By input, the distance over which a function changes by about its norm.

        `half_widths` are those of the region of interest. An input that is ignored has infinity.
        """
        return half_widths

    def for_inputs(self, count: int, total_variance: Callable[[], float]) -> Kernel:
        """The kernel for this many inputs, with any width that was left open set from them."""
        return self

    def reordered(self, order: Indices) -> Kernel:
        """The same kernel of these inputs, in this order. Itself, if it treats all alike."""
        return self

    def against(self, centers: Array) -> Evaluator:
        """A function from points to their (points x centers) kernel values, in a new array."""

        def evaluate(points: Array) -> Array:
            values = np.array(self.matrix(points, centers), dtype=float)
            if values.shape != (wanted := (len(points), len(centers))):
                raise InputError(f"kernel returned the shape {values.shape}, not {wanted}")
            if not np.isfinite(values).all():
                raise InputError("kernel returned NaN or an infinite value")
            return values

        return evaluate

    def roughly_against(self, centers: Array) -> Evaluator:
        """As `against`, where single precision is enough."""
        return self.against(centers)

    def diagonal(self, points: Array) -> Array:
        """k(x, x) for each point."""
        blocks = (points[start : start + 128] for start in range(0, len(points), 128))
        return np.concatenate([np.diag(self.against(block)(block)) for block in blocks])

    def feature_count(self, inputs: int) -> float:
        """The dimension of the feature space, which bounds the rank of K."""
        return math.inf

    def __call__(self, A: Any, B: Any) -> Array:
        A, B = (as_columns(np.asarray(points, dtype=float)) for points in (A, B))
        return self.against(B)(A)

    def map_blocks(self, points: Array, centers: Array, reduce: Evaluator, width: int) -> Array:
        """Stack `reduce(values)` over blocks of points, never holding all kernel values."""
        out = np.zeros((len(points), width))
        if not len(centers):
            return out
        evaluate = self.against(centers)
        step = max(BLOCK_ENTRIES // len(centers), 32)

        def fill(first: int) -> None:
            for start in range(first, min(first + BLOCKS_PER_TASK * step, len(points)), step):
                out[start : start + step] = reduce(evaluate(points[start : start + step]))

        tasks = range(0, len(points), BLOCKS_PER_TASK * step)
        with one_blas_thread():
            if len(tasks) < 4:
                list(map(fill, tasks))
                return out
            for _ in (in_threads if self.thread_safe else map)(fill, tasks):
                check_deadline()
        return out

    def expand(self, points: Array, centers: Array, coef: Array) -> Array:
        """sum_i coef_i k(center_i, x) at each point."""
        return self.map_blocks(points, centers, lambda values: values @ coef, coef.shape[1])


@dataclass(frozen=True)
class Precomputed(Kernel):
    """X is the Gram matrix, and `predict` takes (new x training) kernel values.

    A center is then the index of a training row, held in a column of its own.
    """

    takes_points = False

    def against(self, centers: Array) -> Evaluator:
        columns = centers[:, 0].astype(np.intp)
        return lambda values: values[:, columns]


@dataclass(frozen=True)
class FunctionKernel(Kernel):
    """A user's function of two arrays of points."""

    function: Callable[[Array, Array], Any]

    def matrix(self, points: Array, centers: Array) -> Any:
        return self.function(points, centers)


def as_kernel(kernel: Any) -> Kernel:
    """A kernel from a `Kernel`, or from a function."""
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, type) or not callable(kernel):
        raise InputError(
            "kernel must be RBF(), Polynomial(), Linear(), Precomputed(), a Kernel or a "
            f"function of two arrays, not {kernel!r}"
        )
    return FunctionKernel(kernel)
