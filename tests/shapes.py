"""Data with a known shape, and a check of shapes that needs only `predict`."""

import math

import numpy as np

import vvsvr_pyomo as vv

ALL_THREE = [vv.Increasing(0), vv.Increasing(1), vv.Bounded(0)]


def ramp(rows, inputs, seed=0):
    """X, y and the truth, which is flat in places, rises in two inputs and is never negative."""
    random = np.random.default_rng(seed)
    X = random.uniform(0, 1, (rows, inputs))
    true = 3 * np.maximum(X[:, 0] - 0.4, 0) ** 2 + 1 / (1 + np.exp(7.5 - 15 * X[:, 1]))
    true *= 1 + 0.5 * np.sin(4 * X[:, 2:].sum(axis=1))
    return X, true + random.normal(0, 0.15, rows), true


def production(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(1, 10, (rows, 2))
    true = X.prod(axis=1) ** 0.4
    return X, true + random.normal(0, 0.3, rows), true


def least_slack(predictor, constraint, region=None, count=20_000):
    """Over random points or short chords, many of them on the region's faces."""
    names, random = predictor.input_names or (), np.random.default_rng(0)
    low, high = map(np.array, predictor.domain.box)

    def place(key, names):
        return names.index(key) if isinstance(key, str) else key

    for key, ends in (region or {}).items():
        for side, end in zip((low, high), ends):
            side[place(key, names)] = side[place(key, names)] if end is None else end
    columns = range(len(low)) if constraint.columns is None else constraint.columns
    moved = np.isin(np.arange(len(low)), [place(key, names) for key in columns])
    moves = random.normal(size=(count, len(low))) if constraint.order == 2 else 1.0
    moves = 10 ** random.uniform(-3, -1.5, (count, 1)) * (high - low) * moved * moves
    shares = random.uniform(-0.1, 1.1, (count, len(low)))
    points = (low + shares * (high - low)).clip(low + abs(moves), high - abs(moves))
    down, middle, up = (
        predictor.predict(points + s * moves).reshape(count, -1) for s in (-1, 0, 1)
    )
    values = [middle, up - down, up - 2 * middle + down][constraint.order]
    if constraint.output is not None:
        values = values[:, place(constraint.output, predictor.output_names)]
    terms = np.abs(predictor.kernel(predictor.centers, predictor.centers)) @ np.abs(predictor.coef)
    sizes = terms.max(initial=0) * predictor.output_scaling.scale.max() + np.abs(middle).max()
    round_off = 2e-15 * sizes * bool(constraint.order)  # of `predict`, in a difference
    return min((sign * (values - end)).min() for sign, end in constraint.sides.items()) + round_off


def random_shaped(seed):
    """Any class, kernel and mix of constraints, on data that need not have the shape."""
    random = np.random.default_rng(seed)
    rows, inputs = int(random.integers(4, 70)), int(random.integers(1, 3))
    kind = random.choice([vv.VVSVRProblem] * 2 + [vv.AggregatedSVRProblem, vv.SquaredSVRProblem])
    outputs = 1 if kind is vv.SquaredSVRProblem else int(random.integers(1, 4))
    X = random.uniform(-2, 2, (rows, inputs)) + random.choice([0, 3])
    Y = np.sin(X @ random.normal(size=(inputs, outputs))) + random.choice([0, 20])
    Y += random.choice([0, 0.1, 0.4]) * random.normal(size=Y.shape)
    options = [
        random.choice([vv.Increasing, vv.Decreasing])(0),
        random.choice([vv.Convex, vv.Concave])(random.choice([None, 0]), output=outputs - 1),
        vv.Bounded(*np.quantile(Y[:, 0], [0.1, 0.8]) + np.array([0, 1e-3]), output=0),
    ]
    kernels = [vv.RBF(), vv.RBF(10 ** random.uniform(-1.5, 0)), vv.Linear(), vv.Polynomial(3, 0.3)]
    keywords = {"p": random.choice([1, 2, 3, math.inf])} if kind is vv.VVSVRProblem else {}
    if random.random() < 0.3:
        keywords["sample_weight"] = np.append([1, 1], random.choice([0, 0.5, 3], rows - 2))
    return kind(
        X,
        Y,
        C=10 ** random.uniform(-1.5, 2.5),
        epsilon=random.choice([0, 0.02, 0.2]),
        kernel=kernels[random.integers(4)],
        standardize=random.random() < 0.5,
        constraints=[options[k] for k in random.permutation(3)[: random.integers(1, 4)]],
        **keywords,
    )
