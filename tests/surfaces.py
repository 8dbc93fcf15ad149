"""Random predictors, and models over them."""

import numpy as np
import pyomo.environ as pyo

import vvsvr_pyomo as vv


def random_predictor(seed, width=2, outputs=2, kernel=None, rows=30):
    """Fitted to noise, so that it has many optima; each column has units of its own."""
    rng = np.random.default_rng(seed)
    X = (rng.uniform(-1, 1, (rows, width)) + rng.normal(size=width)) * 10 ** rng.uniform(
        -2, 2, width
    )
    Y = rng.normal(size=(rows, outputs)) * 10 ** rng.uniform(-2, 2, outputs)
    kernels = [vv.RBF(10 ** rng.uniform(-1, 0.5, width)), vv.RBF(1), vv.Polynomial(3), vv.Linear()]
    kernel = kernel or kernels[seed % 4]
    return vv.fit(vv.VVSVRProblem(X, Y, C=5, kernel=kernel, standardize=True)).predictor


def points_in(predictor, count, seed=0):
    """In the box, and denser towards its faces."""
    low, high = predictor.domain.box
    shares = np.sin(np.random.default_rng(seed).uniform(0, np.pi / 2, (count, len(low)))) ** 2
    return low + (high - low) * shares


def model_over(predictor, **keywords):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(predictor.n_inputs))
    model.svr = vv.embed(predictor, model.x, **{"domain": "box"} | keywords)
    return model


def point_of(model):
    return np.array([x.value for x in model.x.values()])
