"""Hard cases, whose optima come from separate primal and dual solves with CVXPY and Clarabel."""

import numpy as np
import pytest
from support import CASES, assert_optimal, case_problem, close, unwarned

import vvsvr_pyomo as vv


@pytest.mark.parametrize("name", CASES)
def test_the_built_in_solver_is_right(name):
    case = CASES[name]
    problem = case_problem(case)
    with unwarned():
        result = vv.fit(problem)
    if "beyond-double" in name and result.status == "inaccurate":
        assert result.gap > 1e-6
        return
    assert_optimal(result, case["objective"])
    tolerance = 1e-3 * np.ptp(problem.Y, axis=0).max() + 1e-12
    if "bias" in case:
        close(result.bias, case["bias"], tolerance)
        close(result.predict(problem.X).reshape(len(problem.X), -1), case["fitted"], tolerance)
    assert len(result.support) == case.get("n_support", len(result.support))


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["ipopt", "highs", "cplex", "gurobi"])
@pytest.mark.parametrize("name", CASES)
def test_no_solver_is_ever_optimal_and_wrong(name, solver):
    case = CASES[name]
    problem = case_problem(case)
    runs = [(vv.fit, problem)]
    runs += [(vv.solve, vv.build(problem, model)) for model in vv.formulation_names(problem)]
    answered = refused = 0
    for function, subject in runs:
        try:
            with unwarned():
                result = function(subject, solver, time_limit=1.5)
        except vv.UnsupportedModelError, vv.LicenceLimitError:
            refused += 1
        except vv.SolverError:
            continue
        else:
            answered += 1
            if result.status == "optimal":
                assert_optimal(result, case["objective"])
            elif "beyond-double" not in name:
                assert (
                    result.lower_bound
                    <= case["objective"] * (1 + 1e-6)
                    <= result.objective * (1 + 2e-6)
                )
    assert answered or refused == len(runs) or "beyond-double" in name


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in CASES if "beyond-double" not in name])
def test_highs_certifies_every_ordinary_case(name):
    assert_optimal(vv.fit(case_problem(CASES[name]), "highs"), CASES[name]["objective"])
