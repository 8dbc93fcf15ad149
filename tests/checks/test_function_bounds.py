"""Each term in the check of a fitted function's bounds, on a case that only that term can fault."""

import math
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pyomo.environ as pyo
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR
from support import expansion, unwarned
from surfaces import model_over, random_predictor

import vvsvr_pyomo as vv
from vvsvr_pyomo.decisions.linearising import linearised
from vvsvr_pyomo.decisions.loading import broken_parts
from vvsvr_pyomo.kernels.taylor import Polynomials, TaylorModel, monomials
from vvsvr_pyomo.native.search.boxes import Boxes
from vvsvr_pyomo.native.search.pool import Pool
from vvsvr_pyomo.native.search.reduced import Function
from vvsvr_pyomo.predictor import pieces
from vvsvr_pyomo.predictor.bounds import output_ranges
from vvsvr_pyomo.predictor.region import Region, region_of
from vvsvr_pyomo.predictor.scaling import Scaling
from vvsvr_pyomo.predictor.shape.proof import _least_eigenvalue

X, UNIT = np.linspace(0, 3, 8), {0: (0, 1)}
# The part of the unit square with x + y <= 0.2. It holds the middle of neither half.
CORNER = Region((np.zeros(2), np.ones(2)), np.ones((1, 2)), np.zeros(1), np.full(1, 0.2))


def taylor(predictor, middle, radius):
    return predictor.bounder.polynomials(np.full((1, 1), middle), np.full((1, 1), radius), [()])[0]


def test_a_gaussians_fifth_derivative_attains_the_remainder():
    coef = [(-1) ** k * math.comb(5, k) for k in range(6)]
    predictor = expansion(vv.RBF(0.5), 0.15 * (np.arange(6) - 2.5), coef)
    near = taylor(predictor, 0.0, 0.2)
    assert abs(predictor.predict([[0.2]])[0] - near.coef.sum()) <= near.error.item()


def test_a_polynomials_round_off_is_counted():
    centers, coef = [1, 1 + 1e-9], [1e9, -1e9]
    near = taylor(expansion(vv.Polynomial(3), centers, coef), 0.7, 0.0)
    exact = sum(Fraction(c) * (Fraction(z) * Fraction(0.7) + 1) ** 3 for z, c in zip(centers, coef))
    assert abs(Fraction(near.coef[0].item()) - exact) <= near.error.item()


def test_the_least_eigenvalue_counts_the_errors_of_the_entries():
    identity = np.zeros((6, 3, 1))
    identity[0, [0, 2]] = 1
    assert _least_eigenvalue(Polynomials(monomials(2, 2), identity, np.ones((3, 1))), 2)[0] <= -1


def test_tiny_violations_are_violations():
    falling, dip = expansion(vv.Linear(), [1], [-1e-12]), expansion(vv.RBF(50), [0.3], [-1e-170])
    assert falling.check(vv.Increasing(0), UNIT)["status"].item() == "violated"
    assert dip.check(vv.Bounded(-0.5e-170), UNIT)["status"].item() == "violated"


@pytest.mark.parametrize("seed", range(12))
def test_the_bound_holds_where_a_loose_tol_misses_the_optimum(seed):
    random, model = np.random.default_rng(seed), pyo.ConcreteModel()
    predictor = expansion(vv.RBF(300), random.uniform(0, 1, (40, 2)), random.normal(size=40))
    model.x = pyo.Var([0, 1])
    model.svr = vv.embed(predictor, model.x, domain={0: (0, 1), 1: (0, 1)})
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    assert vv.optimize(model, tol=30).bound <= predictor.predict(predictor.centers).min()


def test_a_piece_whose_proof_is_unfinished_is_not_taken(monkeypatch):
    monkeypatch.setattr(pieces, "PROOF_DEPTH", 1)
    spike, half = expansion(vv.RBF(1e5), [0.37], [1]), np.full((1, 1), 0.5)
    maker = pieces.PieceMaker(spike, region_of(spike, UNIT), [0], np.array([0.1]))
    assert not maker._proven(maker._fitted(half, half)[0]).any()


def test_a_scale_that_would_turn_slopes_round_is_refused():
    X = np.linspace(0, 1, 10)[:, None]
    flip = ColumnTransformer([("a", "passthrough", [0])], transformer_weights={"a": -1})
    with pytest.raises(vv.InputError, match="must be positive"):
        vv.Predictor.from_sklearn(make_pipeline(flip, SVR()).fit(X, X[:, 0]))


def test_the_round_off_of_a_difference_does_not_cancel():
    zero = np.zeros(1)
    two = TaylorModel(monomials(1, 1), np.zeros((2, 2, 1)), np.ones((2, 1)), zero, lambda _: zero)
    assert two.weighted(np.array([[1.0], [-1.0]])).error == 2


@pytest.mark.parametrize("level", [0.5, 2.5])
def test_a_loaded_point_is_checked_on_both_sides_of_a_row(level):
    model = pyo.ConcreteModel()
    model.x = pyo.Var()
    model.svr = vv.embed(vv.fit(vv.VVSVRProblem(X, np.sin(X))).predictor, [model.x])
    model.between = pyo.Constraint(expr=(1, model.x, 2))
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    vv.optimize(model)
    model.x.value = level
    assert "between" in broken_parts(linearised(model))


def test_the_round_off_of_a_limit_in_standard_units_is_counted():
    units = Scaling.identity(1), Scaling(offset=np.zeros(1), scale=np.full(1, 3.0))
    center, coef, bias = np.zeros((1, 1)), np.full((1, 1), 1e-30), np.full(1, 1 / 3)
    predictor = vv.Predictor(vv.RBF(1), center, coef, bias, *units, flat=True)
    assert 3 * (Fraction(1 / 3) + Fraction(1e-30)) < 1
    assert predictor.check(vv.Bounded(1), UNIT)["status"].item() != "proven"


def test_a_range_keeps_the_boxes_whose_middle_is_outside_the_region():
    peak = expansion(vv.RBF(30), [[0.05, 0.05]], [1])
    low, high = output_ranges(peak.bounder, replace(CORNER, upper=np.ones(1)))
    assert low <= peak.predict([[1, 0]])[0] and high >= 1
    low, high = output_ranges(peak.bounder, CORNER)
    assert low <= peak.predict([[0.2, 0]])[0] and high >= 1


def test_pieces_cover_the_region_to_its_edge():
    peak = expansion(vv.RBF(30), [[0.05, 0.05]], [1])
    made = pieces.PieceMaker(peak, CORNER, [0], np.array([0.1])).make()
    for x in np.linspace(0, 0.2, 9):
        assert (np.abs([[x], [0.2 - x]] - made.middle) <= made.radius + 1e-12).all(axis=0).any()


def test_an_affine_part_counts_the_error_and_all_of_an_odd_term():
    cube = Polynomials(monomials(1, 3), np.array([[0.0], [0], [0], [1]]), np.full(1, 0.25))
    level, slopes, error = cube.affine()
    assert abs(1.25 - level - slopes.sum()) <= error


@pytest.mark.parametrize("radius", [0.5, 1.5, 5])
def test_a_boxs_planes_and_bounds_hold(radius):
    bell, ends = expansion(vv.RBF(0.5), [0], [1]).bounder.expansion, np.full((1, 1), radius)
    program = SimpleNamespace(n_inputs=1, n_outputs=1, n_branched=1)
    boxes = Boxes(program, [Function(bell, np.array([0]), np.array([1]))], -ends, ends)
    x = np.linspace(-radius, radius, 101)
    values = np.exp(-(x**2) / 2)
    assert (np.abs(values - boxes.levels - boxes.slopes.item() * x) <= boxes.errors).all()
    bound, _, plain = boxes.bound(np.array([[0.0], [1], [0]]))
    assert max(bound, plain) <= values.min()


def test_boxes_that_a_better_point_closes_still_count_in_the_bound(monkeypatch):
    """A box far below the others is dropped from the pool, as if a better point had come."""
    model = model_over(random_predictor(1, outputs=1))
    model.goal = pyo.Objective(expr=model.svr.outputs[0])
    honest, drop_above = vv.optimize(model), Pool.drop_above
    monkeypatch.setattr(Pool, "drop_above", lambda *given: min(drop_above(*given), -100))
    with unwarned():
        outcome = vv.optimize(model)
    assert outcome.bound < honest.bound - abs(honest.objective - honest.bound)
    assert honest.status == "optimal" != outcome.status
