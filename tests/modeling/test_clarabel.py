"""`SolverFactory("clarabel")` on models that `build` did not make."""

import numpy as np
import pyomo.environ as pyo
import pytest
from support import close

import vvsvr_pyomo as vv


def random_model(seed, kind, sense):
    random = np.random.default_rng(seed)
    model = pyo.ConcreteModel()
    model.dual, model.rc = (pyo.Suffix(direction=pyo.Suffix.IMPORT) for _ in range(2))
    model.x, model.t = (
        pyo.Var(range(6), bounds=(-2, 3), initialize=0),
        pyo.Var(range(3), bounds=(0, 4), initialize=2),
    )
    model.x[5].fix(0.1)
    x, t = list(model.x.values()), model.t

    def linear():
        return sum(a * entry for a, entry in zip(random.normal(size=6).tolist(), x))

    model.rows = pyo.ConstraintList()
    for row in (linear() == 0.1, linear() <= 1, linear() + 1 >= 0.2, (-0.5, linear() + 0.1, 0.7)):
        model.rows.add(row)
    cost = linear() + 0.3 * t[0] + 0.2 * t[1] + 0.1 * t[2] + 5
    if kind != "LP":
        cost += 0.1 * linear() ** 2 + 0.2 * (x[0] - 1) ** 2
    if kind == "cones":
        model.rows.add((x[0] - 1) ** 2 + 2 * (x[1] + x[2] + 3) ** 2 <= 3 * t[0] ** 2)
        model.rows.add(t[1] * t[2] >= x[3] ** 2 + 0.1)
        model.rows.add(sum(entry**2 for entry in x) + x[4] <= 2)
    model.cost = pyo.Objective(expr=sense * cost, sense=sense)
    return model


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("sense", [pyo.minimize, pyo.maximize])
@pytest.mark.parametrize("kind", ["LP", "QP", "cones"])
@pytest.mark.parametrize("seed", range(8))
def test_values_and_duals_equal_ipopts(seed, kind, sense):
    ours, theirs = random_model(seed, kind, sense), random_model(seed, kind, sense)
    theirs.ipopt_zL_out, theirs.ipopt_zU_out = (
        pyo.Suffix(direction=pyo.Suffix.IMPORT) for _ in range(2)
    )
    assert pyo.check_optimal_termination(pyo.SolverFactory("clarabel").solve(ours))
    pyo.SolverFactory("ipopt").solve(theirs, options={"tol": 1e-11, "bound_relax_factor": 0})
    assert ours.cost() == pytest.approx(theirs.cost(), rel=1e-7)
    for k in ours.rows:
        close(ours.dual[ours.rows[k]], theirs.dual[theirs.rows[k]], 1e-4)
    for k in range(5):
        close(ours.x[k].value, theirs.x[k].value, 1e-4)
        close(
            ours.rc[ours.x[k]],
            theirs.ipopt_zL_out[theirs.x[k]] + theirs.ipopt_zU_out[theirs.x[k]],
            1e-4,
        )


def test_endings_are_told_apart():
    solver, model = pyo.SolverFactory("clarabel"), random_model(0, "QP", pyo.minimize)

    def ending(**keywords):
        return str(
            solver.solve(model, load_solutions=False, **keywords).solver.termination_condition
        )

    assert (ending(timelimit=1e-9), ending(options={"max_iter": 1})) == (
        "maxTimeLimit",
        "maxIterations",
    )
    model.free = pyo.Var()
    model.cost.expr += model.free
    assert ending() == "unbounded"
    model.cost.deactivate()
    assert ending() == "optimal"
    model.rows.add(model.x[0] >= 5)
    assert ending() == "infeasible"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.rows.add(pyo.exp(m.x[0]) <= 2), "nonlinear"),
        (lambda m: setattr(m.x[0], "domain", pyo.Integers), "integer"),
        (lambda m: m.rows.add(m.x[0] ** 2 >= 1), r"rows\[5\]"),
        (lambda m: m.rows.add(m.x[0] ** 2 == 1), r"rows\[5\]"),
        (lambda m: m.rows.add(m.x[0] ** 2 <= m.x[1] ** 2), "lower bound 0"),
        (lambda m: m.cost.set_value(m.x[0] * m.x[1]), "not convex"),
        (lambda m: m.cost.set_sense(pyo.maximize), "not convex"),
    ],
)
def test_anything_else_is_refused(edit, message):
    edit(model := random_model(0, "QP", pyo.minimize))
    with pytest.raises(vv.UnsupportedModelError, match=message):
        pyo.SolverFactory("clarabel").solve(model)
