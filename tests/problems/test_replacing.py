"""What belongs to a named column follows it through `replace`."""

import pandas as pd
import pytest
from support import noisy

import vvsvr_pyomo as vv

X, Y = (pd.DataFrame(v, columns=list(n)) for v, n in zip(noisy(30, 2, 3), ("abc", "uv")))
KNOWN = [vv.Increasing(0, output=1), vv.Convex([0, 1], output=0)]
PROBLEM = vv.VVSVRProblem(X, Y, constraints=KNOWN, region={0: (-1, 1)})


@pytest.mark.parametrize("names", [{}, {"input_names": None}])
def test_constraints_by_position_stay_with_their_columns(names):
    changed = PROBLEM.replace(X=X[["c", "b", "a"]], Y=Y[["v", "u"]], **names)
    assert changed.constraints == (vv.Increasing("a", "v"), vv.Convex(["a", "b"], "u"))
    assert changed.region == {"a": (-1, 1)}


def test_a_constraint_on_a_dropped_column_is_not_passed_on_to_the_next():
    with pytest.raises(vv.InputError, match="names 'a'"):
        PROBLEM.replace(X=X[["b", "c"]])


@pytest.mark.parametrize("table", [X.to_numpy(), X.rename(columns={"a": "z"}), 2 * X])
def test_positions_stand_where_no_column_has_moved(table):
    assert list(PROBLEM.replace(X=table).constraints) == KNOWN


def test_widths_follow_the_names_of_an_array_too():
    problem = vv.VVSVRProblem(X, Y, kernel=vv.RBF([1, 2, 3]))
    changed = problem.replace(X=X.to_numpy()[:, ::-1], input_names=["c", "b", "a"])
    assert changed.kernel.gamma == (3, 2, 1)
    assert problem.replace(input_names=["c", "b", "a"]).kernel.gamma == (1, 2, 3)


def test_weights_that_stay_must_still_belong_to_their_rows():
    weights = pd.Series(range(30))
    problem = vv.VVSVRProblem(X, Y, sample_weight=weights)
    with pytest.raises(vv.InputError, match="pass sample_weight in that order"):
        problem.replace(X=X[::-1], Y=Y[::-1])
    assert problem.replace(X=X[::-1], Y=Y[::-1], sample_weight=weights[::-1]).sample_weight[0] == 29
    window = problem.replace(X=X.set_axis(X.index + 1), Y=Y.set_axis(Y.index + 1))
    assert window.sample_weight[0] == 0


def test_a_constraint_takes_the_label_of_a_multiindex():
    table = pd.concat({"in": X}, axis=1)
    problem = vv.VVSVRProblem(table, Y["u"], constraints=vv.Increasing(("in", "b")))
    assert problem.shape.requirements[0].inputs == (1,)
