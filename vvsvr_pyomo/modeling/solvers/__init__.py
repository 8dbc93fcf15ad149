"""Pyomo's solvers: what is known of each, how to find one, and how to run it safely."""
