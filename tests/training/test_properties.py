"""Invariances that hold for every problem class."""

import numpy as np
import pytest
from support import assert_optimal, close, random_problem

import vvsvr_pyomo as vv

pytestmark = pytest.mark.parametrize("seed", range(1000, 1025))


def weights_of(problem):
    return np.ones(len(problem.X)) if problem.sample_weight is None else problem.sample_weight


def on_rows(problem, rows, weights):
    return problem.replace(X=problem.X[rows], Y=problem.Y[rows], sample_weight=weights)


def test_the_order_of_the_rows_is_no_matter(seed):
    problem = random_problem(seed)
    order = np.random.default_rng(seed).permutation(len(problem.X))
    assert_optimal(
        vv.fit(on_rows(problem, order, weights_of(problem)[order])), vv.fit(problem).objective
    )


def test_a_shift_of_the_targets_is_no_matter(seed):
    problem = random_problem(seed)
    assert_optimal(vv.fit(problem.replace(Y=problem.Y + 1e3)), vv.fit(problem).objective)


@pytest.mark.parametrize("factor", [1e-6, 1e5])
def test_units_are_no_matter(seed, factor):
    problem = random_problem(seed).replace(standardize=False)
    changes = {"Y": factor * problem.Y, "epsilon": factor * problem.epsilon}
    if problem.form.loss.power == 1:
        changes["C"] = factor * problem.C
    if getattr(problem, "penalty", None) == "l1":
        changes["D"] = factor * problem.D
    assert_optimal(vv.fit(problem.replace(**changes)), factor**2 * vv.fit(problem).objective)


def test_weight_two_is_a_repeated_row_and_weight_zero_a_deleted_one(seed):
    problem = random_problem(seed).replace(kernel=vv.RBF(), standardize=True)
    if getattr(problem, "penalty", None) == "l2":
        # A repeated row is also one more center, over which the l2 penalty would spread.
        problem = problem.replace(penalty="l1")
    counts = np.append(2, np.random.default_rng(seed).integers(0, 3, len(problem.X) - 1))
    weighted = vv.fit(problem.replace(sample_weight=counts, kernel=vv.RBF()))
    rows = np.repeat(np.arange(len(counts)), counts)
    assert_optimal(
        vv.fit(on_rows(problem, rows, None).replace(kernel=vv.RBF())), weighted.objective
    )
    assert not weighted.coef[counts == 0].any()


def test_any_kind_of_array_gives_the_same_fit_and_is_left_alone(seed):
    problem = random_problem(seed)
    X, Y = np.round(3 * problem.X), np.round(4 * problem.Y)
    expected = vv.fit(problem.replace(X=X, Y=Y))
    for convert in (np.float32, np.int16, np.asfortranarray, lambda A: np.repeat(A, 2, 0)[::2]):
        given = convert(X), convert(Y)
        for array in given:
            array.flags.writeable = False
        close(
            vv.fit(problem.replace(X=given[0], Y=given[1])).predict(given[0]),
            expected.predict(X),
            0,
        )


@pytest.mark.needs("ipopt")
def test_every_formulation_has_the_same_optimum(seed):
    problem = random_problem(seed, most_rows=30)
    expected = vv.fit(problem).objective
    for name in vv.formulation_names(problem):
        assert_optimal(vv.solve(vv.build(problem, name), "ipopt"), expected)
