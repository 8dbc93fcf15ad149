"""`optimize` on models with awkward units, offsets, penalties and big-M, against a grid."""

import numpy as np
import pyomo.environ as pyo
import pytest
from random_models import Plain, disguised

import vvsvr_pyomo as vv

pytestmark = pytest.mark.filterwarnings("ignore::vvsvr_pyomo.AccuracyWarning")


@pytest.mark.parametrize(
    "seed", [*range(60), 12948, 13473, 20061, 21177, 22155, 22817, 31392, 41176, 71108]
)
def test_no_answer_is_false_and_each_can_be_fixed_and_solved_again(seed):
    plain = Plain(random := np.random.default_rng(seed))
    model, terms, unit = disguised(plain, random)
    outcome, least = vv.optimize(model, time_limit=20), plain.least_on_grid()
    if outcome.status == "infeasible":
        assert least == np.inf
        return
    round_off = 1e-6 + 1e-9 * (abs(least) + plain.cost.max())
    assert outcome.bound / unit <= least + round_off
    assert outcome.objective == pyo.value(model.goal)
    assert plain.violation(np.array([pyo.value(x, exception=False) or 0 for x in terms])) < 1e-4
    if outcome.status != "optimal":  # a large penalty on a variable with a large offset
        assert "round-off" in outcome.message and plain.cost.max() >= 1e6
        return
    assert outcome.objective / unit <= least + 2e-3 + 1e3 * round_off
    for x in (model.x, *model.q.values()):
        if x.value is not None and random.random() < 0.7:
            x.fix()
    again = vv.optimize(model, time_limit=20)
    assert again.objective / unit == pytest.approx(
        outcome.objective / unit, abs=2e-3 + 100 * round_off
    )


def test_a_search_that_ends_in_time_does_not_blame_the_time_limit():
    model = disguised(Plain(random := np.random.default_rng(119)), random)[0]
    assert vv.optimize(model, time_limit=20).status in ("optimal", "inaccurate")
