import numpy as np
import pandas as pd
import pyarrow
import pytest
from support import assert_optimal, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.estimators import VVSVR

POINTS, TARGETS = datasets.hwang(30)
X, Y = pd.DataFrame(POINTS, columns=["a", "b"]), pd.DataFrame(TARGETS[:, :2], columns=["u", "v"])
WEIGHTS = pd.Series(1.0 + np.arange(30) % 3)
RESULT = vv.fit(vv.VVSVRProblem(X, Y))
TURNED = X[["b", "a"]].iloc[:1]


@pytest.mark.parametrize(
    "given",
    [
        TURNED.iloc[0],
        [TURNED.iloc[0]],
        TURNED.to_dict("records"),
        TURNED.to_dict("list"),
        TURNED.iloc[0].to_dict(),
        TURNED.to_records(index=False),
        pyarrow.table(TURNED),
        pd.DataFrame(POINTS[:1])[[1, 0]],
    ],
    ids=lambda given: type(given).__name__,
)
def test_columns_are_found_by_label(given):
    close(RESULT.predict(given), RESULT.predict(POINTS[:1]), 0)


def test_labels_are_learnt_from_any_table():
    assert vv.VVSVRProblem(pyarrow.table(X), pyarrow.table(Y)).output_names == ("u", "v")
    assert vv.VVSVRProblem(POINTS, Y, input_names=X.columns).input_names == ("a", "b")
    close(vv.VVSVRProblem(X[["b", "a"]], Y, input_names=["a", "b"]).X, POINTS, 0)
    numbered = X.set_axis([650, 450], axis=1)
    close(vv.fit(vv.VVSVRProblem(numbered, Y)).predict(numbered[[450, 650]]), RESULT.predict(X), 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda: RESULT.predict(X.set_axis(["a", "c"], axis=1)),
        lambda: RESULT.predict(pd.Series({"a": 1.0, "c": 2.0})),
        lambda: RESULT.predict(X["a"][5:7]),
        lambda: vv.fit(vv.VVSVRProblem(X.set_axis([1, 2], axis=1), Y)).predict(
            pd.DataFrame(POINTS)
        ),
        lambda: RESULT.predict(X.set_axis([9, 3], axis=1)),
        lambda: vv.fit(vv.VVSVRProblem(X["a"], Y)).predict(X["b"]),
    ],
)
def test_other_labels_are_an_error(call):
    with pytest.raises(vv.InputError, match=r"lacks|labels"):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: vv.VVSVRProblem(X.sort_values("a"), Y),
        lambda: vv.VVSVRProblem(X, Y.set_axis(range(1, 31))),
        lambda: vv.VVSVRProblem(POINTS, Y, sample_weight=WEIGHTS[::-1]),
        lambda: RESULT.problem.replace(C=2).replace(Y=Y[::-1]),
        lambda: RESULT.problem.replace(sample_weight=WEIGHTS[::-1]),
        lambda: VVSVR().fit(X, Y[::-1]),
        lambda: VVSVR().fit(X, Y, WEIGHTS[::-1]),
        lambda: VVSVR().fit(X, Y).score(X, Y[::-1]),
    ],
)
def test_rows_with_other_labels_are_an_error(call):
    with pytest.raises(vv.InputError, match="index"):
        call()


def test_rows_that_move_together_are_fine():
    assert_optimal(vv.fit(RESULT.problem.replace(X=X[::-1], Y=Y[::-1])), RESULT.objective)
    fitted = VVSVR().fit(X, Y)
    assert fitted.score(X, Y[["v", "u"]]) == fitted.score(X, Y)


def test_a_row_of_weight_zero_may_have_missing_values():
    inputs, targets = X.astype("Float64"), Y.copy()
    inputs.loc[3, "a"], targets.loc[5, "u"] = pd.NA, np.nan
    weights = 1.0 * ~X.index.isin([3, 5])
    expected = vv.fit(vv.VVSVRProblem(X, Y, sample_weight=weights))
    assert_optimal(
        vv.fit(vv.VVSVRProblem(inputs, targets, sample_weight=weights)), expected.objective
    )
    assert VVSVR().fit(X, targets, weights).result_.status == "optimal"
    with pytest.raises(vv.InputError, match="row 5"):
        vv.VVSVRProblem(X, targets, sample_weight=WEIGHTS)
