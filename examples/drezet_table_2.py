"""Drezet and Harrison's table 2: python drezet_table_2.py boston.csv [solver]

The file is the Boston housing data (Harrison and Rubinfeld 1978) with a header, and the price in
its last column. The paper states no scaling; here inputs and target are scaled to [0, 1].
"""

import sys

import numpy as np

import vvsvr_pyomo as vv

if len(sys.argv) < 2:
    sys.exit(__doc__)
table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
solver = sys.argv[2] if len(sys.argv) > 2 else None
spread = np.ptp(table, axis=0)
scaled = (table - table.min(axis=0)) / spread
X, y = scaled[:, :-1], scaled[:, -1]

METHODS = [
    ("dual, epsilon 0.1", vv.SquaredSVRProblem, {"epsilon": 0.1}, 88, 14.0),
    ("SCSVR, D = 1", vv.SCSVRProblem, {"D": 1}, 29, 9.1),
    ("SCSVR, D = 20", vv.SCSVRProblem, {"D": 20}, 13, 11.5),
]
print("C     method             support vectors (paper)  median test MSE (paper)")
for C in (1000, 100):
    for method, kind, parameters, paper_support, paper_error in METHODS:
        counts, errors = [], []
        for seed in range(5):
            test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [100])
            result = vv.fit(kind(X[train], y[train], C=C, kernel=vv.RBF(0.2), **parameters), solver)
            counts.append(len(result.support))
            errors.append(np.mean((spread[-1] * (result.predict(X[test]) - y[test])) ** 2))
        support = f"{min(counts)} to {max(counts)} ({paper_support})"
        print(f"{C:<5} {method:<18} {support:<24} {np.median(errors):.1f} ({paper_error})")
