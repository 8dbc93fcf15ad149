"""Kernels, and the Gram matrices that they make."""
