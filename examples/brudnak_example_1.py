"""Brudnak's first example, through the explicit dual for each norm, and his figures 1 to 3."""

import math

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets, plots

PAPER = {1: 16, 2: 16, math.inf: 19}

print("p    solver  objective    bias                  support vectors (paper)")
for p, in_paper in PAPER.items():
    result = vv.solve(vv.build(datasets.example_1(p), "dual"))
    bias = f"{result.bias[0]:.6f}, {result.bias[1]:.6f}"
    support = f"{len(result.support)} ({in_paper})"
    print(f"{p:<4} {result.solver:<7} {result.objective:.9f}  {bias}    {support}")
    plots.four_panels(result).savefig(f"example_1_p{p}.png")
