"""The certificate and the KKT table, on points that are not optimal."""

from dataclasses import replace

import numpy as np
import pytest
import truth
from support import SMALL, random_problem, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo.problems.certificate import certify
from vvsvr_pyomo.problems.form import Candidate


@pytest.mark.parametrize("seed", range(2000, 2060))
def test_the_bounds_of_any_point_enclose_the_optimum(seed):
    problem, random = random_problem(seed, most_rows=25), np.random.default_rng(seed)
    optimum, form, best = truth.optimum(problem), problem.form, vv.fit(problem)._point
    slack = 1e-7 * optimum + 1e-8
    for size in 10.0 ** np.arange(-6, 4):
        coef, Z = best.coef + size * random.normal(size=(2, *form.Y.shape))
        bias = best.bias + size * random.normal(size=form.n_outputs)
        for multipliers in (None, Z, best.multipliers):
            certificate = certify(form, Candidate(coef, bias, multipliers))
            assert certificate.lower_bound - slack <= optimum <= certificate.objective + slack
            assert certificate.gap >= 1 - (optimum + slack) / certificate.objective


def test_the_gap_allows_for_the_round_off_in_the_errors():
    """Here every product is exact, so the two bounds agree, and yet nothing can know that."""
    X = np.array([[2.0**20], [2.0**20 + 1]])
    problem = vv.VVSVRProblem(X @ X.T, [0.0, 1.0], C=10, epsilon=0.25, kernel=vv.Precomputed())
    point = Candidate(np.array([[-0.5], [0.5]]), np.array([0.25 - 2.0**19]))
    certificate = certify(problem.form, point)
    assert certificate.objective == 1 / 8
    assert certificate.lower_bound == pytest.approx((1 - certificate.round_off) / 8, rel=1e-12)
    # A change of K in its last bit moves each error by 2^-12, and the objective by C times that.
    assert 2.0**-12 / (1 / 8) <= certificate.gap < 0.01


@pytest.mark.parametrize("kind", SMALL)
def test_the_kkt_table_shows_a_spoiled_point(kind):
    result = vv.fit(SMALL[kind])
    model = vv.build(SMALL[kind])
    vv.solve(model, "vvsvr")
    for name in ("Gamma", "beta", "gamma", "alpha"):
        for x in model.component(name).values() if hasattr(model, name) else ():
            if x.is_variable_type():
                x.set_value(0.8 * x.value)
    with unwarned():
        spoiled = vv.extract(model, polish=False)
    assert spoiled.kkt()["violation"].max() > 1e-3 > 1e3 * result.kkt()["violation"].max()


def test_a_violation_is_how_far_a_row_is_from_its_condition():
    result = vv.fit(SMALL["scalar"])
    table = replace(result, _errors=result._errors + 0.01).kkt()
    assert list(table["violation"][table["state"] == "margin"].round(6).unique()) == [0.01]
