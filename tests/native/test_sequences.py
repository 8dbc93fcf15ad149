"""What one fit of a sequence leaves to the next saves work, and changes no optimum."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from support import noisy, optimal

import vvsvr_pyomo as vv
from vvsvr_pyomo.datasets import hwang
from vvsvr_pyomo.native.dual import keeping
from vvsvr_pyomo.training.starts import start_from


def path(problem, costs):
    results = [None]
    for C in costs:
        results.append(optimal(problem.replace(C=C), start=results[-1]))
    return results[1:]


@pytest.mark.parametrize(("rows", "outputs"), [(300, 1), (300, 3), (1000, 1), (1000, 3)])
@pytest.mark.parametrize("unit", [1, 1e4])
def test_a_path_has_the_optima_of_cold_fits(rows, outputs, unit):
    X, Y = noisy(rows, outputs)
    weights = np.random.default_rng(0).integers(0, 3, rows)
    problem = vv.VVSVRProblem(X, unit * Y, epsilon=0.2 * unit, sample_weight=weights)
    for result in path(problem, unit * np.geomspace(0.1, 3, 8))[2::2]:
        assert result.objective == pytest.approx(optimal(result.problem).objective, rel=2e-6)


def test_a_path_shares_its_inverses(monkeypatch):
    made, invert = [], keeping.shifted_inverse
    monkeypatch.setattr(keeping, "shifted_inverse", lambda *a: made.append(1) or invert(*a))
    path(vv.VVSVRProblem(*noisy(400, 2)), np.geomspace(3, 30, 12))
    assert 1 <= len(made) <= 4


def test_the_earlier_fitted_values_stand_in_for_the_rows_at_their_bound():
    problem = vv.VVSVRProblem(*noisy(800), standardize=True)
    changed = problem.replace(C=1.4)
    start, gram = start_from(optimal(problem), changed), changed.form.gram
    assert np.count_nonzero(start.candidate.coef - start.known[0]) < 200
    assert np.allclose(start.fitted(gram), gram.times(start.candidate.coef), atol=1e-10)


def test_other_inputs_or_a_kernel_that_has_changed_get_a_matrix_of_their_own():
    X, Y = noisy(300, 2)
    last = path(vv.VVSVRProblem(X, Y, kernel=vv.RBF(1)), (3, 4))[-1]
    optimal(last.problem.replace(X=X[::-1]), start=last)
    gamma = [1.0]
    problem = vv.VVSVRProblem(X, Y, kernel=lambda A, B: vv.RBF(gamma[0])(A, B))
    last, gamma[0] = path(problem, (3, 4))[-1], 0.3
    optimal(problem.replace(C=5), start=last)


def test_kept_matrices_do_not_pile_up_in_results_or_pickles():
    problems = [vv.VVSVRProblem(*noisy(600, 2, seed=seed)) for seed in range(6)]
    tracemalloc.start()
    results = [path(problem, (5, 6))[-1] for problem in problems]
    kept, size = tracemalloc.get_traced_memory()[0], len(pickle.dumps(results[-1]))
    del results
    gc.collect()
    left = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    matrix = 8 * 600**2
    assert matrix < kept < 3 * matrix and size < matrix / 10 and left < matrix / 2


def test_a_start_that_is_already_optimal_takes_few_steps():
    problem = vv.VVSVRProblem(*hwang(2000), epsilon=0.5, kernel=vv.RBF(8))
    for result in path(problem, np.geomspace(200, 1000, 8))[1:]:
        assert result.iterations <= 6


def test_a_subclass_of_a_kernel_may_differ_where_equality_does_not_look():
    class Scaled(vv.RBF):
        def __init__(self, factor):
            super().__init__(1)
            object.__setattr__(self, "factor", factor)

        def against(self, centers):
            return lambda points: self.factor * vv.RBF(1)(points, centers)

    last = path(vv.VVSVRProblem(*noisy(400), kernel=Scaled(1)), (1, 2))[-1]
    optimal(last.problem.replace(kernel=Scaled(3)), start=last)
