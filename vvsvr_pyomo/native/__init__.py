"""The built-in algorithms, in NumPy and SciPy. Nothing here knows Pyomo.

Every dual is  min 1/2 tr(G' K G) - tr(Y' G) + sum_i loss*(G_i)  with  sum_i G_i = 0.
The algorithms see loss*, the loss's conjugate, only through its prox.
"""
