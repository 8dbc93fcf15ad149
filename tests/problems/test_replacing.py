"""What belongs to a named column follows it through `replace`."""

import pandas as pd
import pytest
from support import noisy

import vvsvr_pyomo as vv

X, Y = (pd.DataFrame(v, columns=list(n)) for v, n in zip(noisy(30, 2, 3), ("abc", "uv")))
KNOWN = [vv.Increasing(0, output=1), vv.Convex([0, 1], output=0)]
PROBLEM = vv.VVSVRProblem(X, Y, constraints=KNOWN, region={0: (-1, 1)})


def test_constraints_by_position_stay_with_their_columns():
    changed = PROBLEM.replace(X=X[["c", "b", "a"]], Y=Y[["v", "u"]])
    assert changed.constraints == (vv.Increasing("a", "v"), vv.Convex(["a", "b"], "u"))
    assert changed.region == {"a": (-1, 1)}


def test_a_constraint_on_a_dropped_column_is_not_passed_on_to_the_next():
    with pytest.raises(vv.InputError, match="names 'a'"):
        PROBLEM.replace(X=X[["b", "c"]])


@pytest.mark.parametrize("table", [X.to_numpy(), X.rename(columns={"a": "z"}), 2 * X])
def test_positions_stand_where_no_column_has_moved(table):
    assert list(PROBLEM.replace(X=table).constraints) == KNOWN
