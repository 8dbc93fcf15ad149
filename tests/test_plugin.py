import pyomo.environ as pyo
import pytest
from support import MODELS, SMALL, assert_optimal, close

import vvsvr_pyomo as vv


@pytest.mark.parametrize("gram", ["dense", "factored"])
@pytest.mark.parametrize(("kind", "name"), MODELS)
def test_the_loaded_point_and_duals_meet_the_models_own_kkt_conditions(kind, name, gram):
    model = vv.build(SMALL[kind], name, gram=gram)
    model.dual, model.rc = (pyo.Suffix(direction=pyo.Suffix.IMPORT) for _ in range(2))
    assert pyo.check_optimal_termination(pyo.SolverFactory("vvsvr").solve(model))
    assert pyo.value(model.objective) == pytest.approx(vv.fit(SMALL[kind]).objective, rel=1e-8)
    sense = int(model.objective.sense)

    def check(level, lower, upper, multiplier):
        room_below = float("inf") if lower is None else level - lower
        room_above = float("inf") if upper is None else upper - level
        assert min(room_below, room_above) > -1e-6
        assert (
            abs(multiplier) < 1e-5 or (room_below if sense * multiplier > 0 else room_above) < 1e-6
        )

    for row in model.component_data_objects(pyo.Constraint):
        check(pyo.value(row.body), row.lb, row.ub, model.dual[row])
    for x in model.component_data_objects(pyo.Var):
        # A norm has no gradient at zero, so there the smooth conditions do not apply.
        smooth = name not in ("dual_2norm", "dual_pnorm", "group") or x.parent_component().name in (
            "b",
            "z",
        )
        if smooth or model.alpha[x.index() if isinstance(x.index(), int) else x.index()[0]].value:
            check(x.value, x.lb, x.ub, model.rc[x])


def test_solutions_can_be_loaded_later():
    model = vv.build(SMALL["p2"])
    results = pyo.SolverFactory("vvsvr").solve(model, load_solutions=False)
    assert model.Gamma[0, 0].value is None
    model.solutions.load_from(results)
    assert_optimal(vv.extract(model), vv.fit(SMALL["p2"]).objective)


def test_the_plugin_object_can_be_handed_to_solve():
    result = vv.solve(vv.build(SMALL["p2"]), pyo.SolverFactory("vvsvr"))
    close(result.duals["balance"], result.bias, 1e-9)


def test_edited_and_foreign_models_are_refused():
    solver, model = pyo.SolverFactory("vvsvr"), vv.build(SMALL["p1"])
    with pytest.raises(vv.VVSVRError, match="options"):
        solver.solve(model, options={"max_iter": 3})
    for call in (
        lambda: solver.solve(model, solver_options={"max_iter": 3}),
        lambda: solver.solve(model, max_iter=3),
        lambda: vv.solve(model, pyo.SolverFactory("vvsvr", max_iter=3)),
    ):
        with pytest.raises(vv.VVSVRError, match="max_iter"):
            call()
    model.alpha[0].setub(0)
    with pytest.raises(vv.VVSVRError, match=r"edited.*highs"):
        solver.solve(model)
    with pytest.raises(vv.VVSVRError, match=r"vv\.build"):
        solver.solve(pyo.ConcreteModel())
