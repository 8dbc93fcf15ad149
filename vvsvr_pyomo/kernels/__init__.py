"""Kernels, and the Gram matrices that they make."""

from .base import Kernel, Precomputed
from .polynomial import Linear, Polynomial
from .rbf import RBF

__all__ = ["RBF", "Kernel", "Linear", "Polynomial", "Precomputed"]
