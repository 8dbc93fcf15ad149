"""The library's own kernels by name: in files, and as scikit-learn calls them."""

from typing import Any

from .._util.arrays import as_number, check_choice
from .._util.documents import Content
from ..errors import InputError
from .base import Kernel, Precomputed
from .polynomial import Linear, Polynomial
from .rbf import RBF

KERNELS = {kind.__name__: kind for kind in (RBF, Polynomial, Linear, Precomputed)}


def kernel_content(kernel: Kernel) -> Content | None:
    """None for a kernel that is code, and so cannot be stored."""
    name = type(kernel).__name__
    return {"name": name, **vars(kernel)} if KERNELS.get(name) is type(kernel) else None


def read_kernel(content: Content) -> Kernel:
    kernel = KERNELS[content["name"]](**{k: v for k, v in content.items() if k != "name"})
    if kernel == RBF("scale"):
        raise InputError("its kernel has no width")
    return kernel


def named_kernel(name: str, gamma: Any, degree: int, coef0: float) -> Kernel:
    """A kernel by scikit-learn's name for it. Without `gamma`, each has its own default."""
    check_choice(name, "kernel", ("rbf", "poly", "linear", "precomputed"))
    if name == "rbf":
        return RBF("scale" if gamma is None else gamma)
    if name == "poly":
        return Polynomial(degree, 1.0 if gamma is None else as_number(gamma, "gamma"), coef0)
    return Linear() if name == "linear" else Precomputed()
