"""Solvers compared on many problems."""
