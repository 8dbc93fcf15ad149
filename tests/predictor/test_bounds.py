"""No value of a predictor, or of its derivatives, lies outside its bounds."""

import numpy as np
import pytest
from surfaces import points_in, random_predictor

import vvsvr_pyomo as vv
from vvsvr_pyomo.predictor.bounds import Bounder


def gaussian_sums(gamma, centers, coef, points, factors):
    """Straight from the definition, in extended precision."""
    offsets = points[:, None].astype(np.longdouble) - centers
    terms, slopes = np.exp(-(gamma * offsets**2).sum(axis=2)), -2 * gamma * offsets
    factor = np.prod([slopes[..., k] for k in factors], axis=0)
    if len(factors) == 2 and factors[0] == factors[1]:
        factor = factor - 2 * gamma[factors[0]]
    return (terms * factor) @ coef


@pytest.mark.parametrize("seed", range(60))
def test_boxes_enclose_a_gaussian_expansion_and_its_derivatives(seed):
    rng = np.random.default_rng(seed)
    width = 1 + seed % 5
    gamma = 10 ** rng.uniform(-4, 4) * 10 ** rng.uniform(-1, 1, width)
    centers, coef = rng.uniform(-1, 1, (20, width)), rng.normal(size=(20, 2))
    if seed % 2:  # huge coefficients that cancel
        centers = np.vstack([centers, centers + 1e-9 * rng.normal(size=centers.shape)])
        coef = 1e9 * np.vstack([coef, -coef])
    middle = centers[:12].T + rng.normal(size=(width, 12)) / np.sqrt(1 + gamma[:, None])
    radius = 10 ** rng.uniform(-7, 0.5, 12) * rng.random((width, 12))
    derivatives = [(), (0,), (0, 0), (0, width - 1)]
    bounds = Bounder.of(vv.RBF(gamma), centers, coef).polynomials(middle, radius, derivatives)
    shares = np.sin(rng.uniform(-np.pi, np.pi, (60, 12, width)))
    points = middle.T + radius.T * shares
    for factors, own in zip(derivatives, bounds):
        values = gaussian_sums(gamma, centers, coef, points.reshape(-1, width), factors)
        values, (low, high) = values.reshape(60, 12, 2), own.range()
        assert (values >= low.T).all()
        assert (values <= high.T).all()
        powers = np.prod(shares[:, :, None] ** own.terms.exponents, axis=3)
        assert (np.abs(values - np.einsum("sbt,tfb->sbf", powers, own.coef)) <= own.error.T).all()


@pytest.mark.parametrize("seed", range(16))
def test_an_outputs_range_holds_and_is_at_most_twice_the_true_one(seed):
    predictor = random_predictor(seed, width=1 + seed // 4)
    low, high = predictor.bounds("box")
    values = predictor.predict(points_in(predictor, 50_000))
    assert (low <= values).all()
    assert (values <= high).all()
    assert (high - low <= 2 * np.ptp(values, axis=0)).all()


@pytest.mark.parametrize("domain", ["envelope", "hull"])
def test_the_range_holds_at_the_training_rows(domain):
    predictor = random_predictor(2, width=3)
    (low, high), values = predictor.bounds(domain), predictor.predict(predictor.domain.inputs)
    assert ((low <= values) & (values <= high)).all()
