"""Two fitted curves of one input, with their values on a grid that stand for the truth."""

import numpy as np
import pyomo.environ as pyo
import pytest
from random_models import curves

import vvsvr_pyomo as vv

GRID = np.linspace(0, 1, 20_001)
PREDICTOR = curves(0)
U, V = PREDICTOR.predict(GRID).T


def assert_least(model, goal, values):
    model.goal = pyo.Objective(expr=goal)
    outcome, least = vv.optimize(model, time_limit=20), np.min(values)
    assert outcome.status == "optimal" and -1e-3 <= outcome.bound - least <= 1e-6
    assert outcome.objective == pytest.approx(least, abs=3e-4)
