"""Gradients, widths and levels, through every path that a predictor takes."""

import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from alone import solve_file
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from support import assert_optimal, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.estimators import VVSVR

UNIT, Y = datasets.hwang(40)
X = UNIT * [100, 0.1] + [300, 0]
TABLE = pd.DataFrame(
    {"a": X[:, 0], "kind": pd.Categorical(["p", "q", "r", "p"] * 10), "b": X[:, 1]}
)
WITH_LEVELS = vv.VVSVRProblem(TABLE, Y[:, 0] + 3 * (TABLE["kind"] == "q"), C=10, standardize=True)


@pytest.mark.parametrize("targets", [Y[:, 0], 50 * Y])
@pytest.mark.parametrize(
    "kernel",
    [
        vv.RBF(),
        vv.RBF([0.5, 2]),
        vv.Linear(),
        vv.Polynomial(1),
        vv.Polynomial(3, 0.5),
        lambda A, B: vv.RBF(1)(A, B),
    ],
)
def test_the_gradient_equals_differences(kernel, targets):
    predictor = vv.fit(vv.VVSVRProblem(X, targets, kernel=kernel, standardize=True)).predictor
    slopes = predictor.gradient(X)
    assert slopes.shape == (*targets.shape, 2)
    for k, step in enumerate(np.diag([1e-3, 1e-6])):
        expected = (predictor.predict(X + step) - predictor.predict(X - step)) / (2 * step[k])
        close(slopes[..., k], expected, 1e-6 * np.abs(expected).max())


def test_widths_are_a_rescaling_of_the_inputs_on_every_path(tmp_path):
    problem = vv.VVSVRProblem(UNIT, Y[:, :2], p=1, kernel=vv.RBF([9, 1]))
    expected = vv.fit(problem.replace(X=UNIT * [3, 1], kernel=vv.RBF(1)))
    path = vv.export(vv.build(problem, "primal", at=UNIT[:2] / 2), tmp_path / "a.lp")
    for result in (
        vv.fit(problem, "clarabel"),
        vv.read_solution(path, solve_file("highs", path)[0]),
    ):
        assert_optimal(result, expected.objective)
    result.predictor.save(tmp_path / "a.json")
    swap = ColumnTransformer([("swap", "passthrough", [1, 0])])
    pipeline = make_pipeline(swap, VVSVR(p=1, gamma=np.array([1, 9]), standardize=False)).fit(
        UNIT, Y[:, :2]
    )
    for predictor in (vv.Predictor.load(tmp_path / "a.json"), vv.Predictor.from_sklearn(pipeline)):
        close(predictor.predict(UNIT), expected.predict(UNIT * [3, 1]), 1e-5)
        block = vv.embed(predictor, UNIT[0])
        close([pyo.value(row.body) for row in block.kernel_value.values()], 0, 1e-12)
    with pytest.raises(vv.InputError, match="3 entries"):
        problem.replace(kernel=vv.RBF([1, 2, 3]))


def test_levels_are_indicator_columns_on_every_path(tmp_path):
    assert WITH_LEVELS.input_names == ("a", "kind=p", "kind=q", "kind=r", "b")
    result = vv.fit(WITH_LEVELS.replace(X=TABLE).replace(C=20))
    result.predictor.save(tmp_path / "a.json")
    predictor, text = vv.Predictor.load(tmp_path / "a.json"), TABLE.astype({"kind": str})
    expected = result.predict(WITH_LEVELS.X)
    close(predictor.predict(text[["b", "kind", "a"]]), expected, 0)
    close(predictor.predict(text.iloc[1]), expected[1], 1e-12)
    close(VVSVR(C=20).fit(TABLE, WITH_LEVELS.Y).predict(text), expected, 1e-9)
    model = pyo.ConcreteModel()
    model.kind = pyo.Var(["r", "q", "p"], initialize={"p": 0, "q": 1, "r": 0})
    for kind in ("q", model.kind):
        block = vv.embed(predictor, dict(text.iloc[1]) | {"kind": kind})
        assert block.outputs[predictor.output_names[0]].value == pytest.approx(expected[1])
    with pytest.raises(vv.InputError, match="unseen level 's'"):
        predictor.predict(text.assign(kind="s"))
