import numpy as np
import pytest
from support import close, small_problems

import vvsvr_pyomo as vv

WEIGHTS = [1, 0, 2, 1, 0.5, 1, 1, 3, 1, 1, 1, 1, 1, 1]
PLAIN, SCALED = (
    small_problems(sample_weight=WEIGHTS, C=0.7, standardize=s, kernel=vv.RBF(g))
    for s, g in ((False, 0.4), (True, 3))
)


@pytest.mark.parametrize("problems", [PLAIN, SCALED], ids=["plain", "standardised"])
@pytest.mark.parametrize("kind", PLAIN)
def test_sensitivities_equal_finite_differences(kind, problems):
    problem, step = problems[kind], 1e-4
    slopes = vv.fit(problem, tol=1e-10).sensitivity()

    def difference(name, direction=1):
        ends = [getattr(problem, name) + sign * step * direction for sign in (1, -1)]
        up, down = (vv.fit(problem.replace(**{name: end}), tol=1e-10).objective for end in ends)
        return (up - down) / (2 * step)

    for name in {"C", "D", *["epsilon"] * bool(problem.epsilon)} & set(problem.parameters):
        assert slopes[name] == pytest.approx(difference(name), rel=1e-3, abs=1e-5)
    direction = np.random.default_rng(0).normal(size=problem.Y.shape)
    assert (slopes.Y * direction).sum() == pytest.approx(
        difference("Y", direction), rel=1e-3, abs=1e-5
    )
    solved = vv.solve(vv.build(problem), "clarabel" if kind != "p3" else None).sensitivity()
    close(solved.Y, slopes.Y, 1e-4)


@pytest.mark.parametrize("kind", PLAIN)
def test_fit_has_the_duals_of_the_default_model(kind):
    fitted, solved = vv.fit(PLAIN[kind]), vv.solve(vv.build(PLAIN[kind], gram="factored"), "vvsvr")
    assert fitted.duals.keys() == solved.duals.keys() - {"factor"}
    for name, array in fitted.duals.items():
        close(array.reshape(solved.duals[name].shape), solved.duals[name], 1e-9)
        assert array.shape == solved.duals[name].shape or name == "error"
