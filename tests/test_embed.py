import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from sklearn.decomposition import PCA
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR, NuSVR
from support import close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

UNIT, Y = datasets.hwang(60)
X = pd.DataFrame({"a": 30 * UNIT[:, 0] + 100, "constant": 7.0, "b": UNIT[:, 1]})
Y = pd.DataFrame(Y[:, :2], columns=["cost", "load"])
POINT = X.iloc[:9].mean().to_frame().T


def predictor_of(**changes):
    return vv.fit(vv.VVSVRProblem(X, Y, **{"C": 10, "standardize": True} | changes)).predictor


def model_at(predictor, **keywords):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(list(X))
    model.svr = vv.embed(predictor, model.x, **keywords)
    return model


def solved(model, objective=0, solver="ipopt"):
    model.goal = pyo.Objective(expr=objective)
    assert pyo.check_optimal_termination(pyo.SolverFactory(solver).solve(model))
    return model


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("domain", ["hull", "box", None])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"standardize": False},
        {"epsilon": 100},
        {"kernel": vv.Linear()},
        {"kernel": vv.Linear(), "epsilon": 100},
        {"kernel": vv.Polynomial(3, 0.5, 2)},
        {"kernel": vv.Polynomial(2, 1, 0)},
    ],
    ids=str,
)
def test_with_fixed_inputs_a_block_equals_predict(changes, domain):
    predictor = predictor_of(**changes)
    model = model_at(predictor, domain=domain)
    for name in X:
        model.x[name].fix(POINT[name][0])
    outputs = solved(model).svr.outputs
    close([outputs["cost"].value, outputs["load"].value], predictor.predict(POINT)[0], 1e-8)
    assert model.svr.report().embedding_error < 1e-8


@pytest.mark.needs("ipopt")
@pytest.mark.parametrize("returned", [False, True])
def test_many_blocks_in_one_model(returned):
    predictor, model = predictor_of(), pyo.ConcreteModel()
    points = np.array([X.iloc[hour : hour + 5].mean() for hour in range(24)])
    model.level = pyo.Param(range(24), initialize=dict(enumerate(points[:, 2])), mutable=True)

    def hour(block, t):
        embedded = vv.embed(predictor, {"b": model.level[t], "constant": 7, "a": points[t, 0]})
        if returned:
            return embedded
        block.svr = embedded
        return None

    model.hours = pyo.Block(range(24), rule=hour)
    for t, block in solved(model.clone()).hours.items():
        svr = block if returned else block.svr
        close([y.value for y in svr.outputs.values()], predictor.predict(points)[t], 1e-8)
        assert svr.report().embedding_error < 1e-8


def test_the_users_variables_are_left_alone_and_the_bounds_hold():
    for kernel in (vv.RBF(), vv.Linear(), vv.Polynomial(2), vv.Polynomial(3)):
        predictor = predictor_of(kernel=kernel)
        model = model_at(predictor, domain="box")
        assert all(x.value is None and x.bounds == (None, None) for x in model.x.values())
        values = predictor.predict(np.random.default_rng(0).uniform(X.min(), X.max(), (5000, 3)))
        for output, column in zip(model.svr.outputs.values(), values.T):
            assert output.lb <= column.min() and column.max() <= output.ub


def test_a_linear_kernel_stays_a_linear_program():
    predictor = predictor_of(kernel=vv.Linear())
    model = model_at(predictor)
    solved(model, model.svr.outputs["load"], "appsi_highs")
    assert model.svr.outputs["load"].value == pytest.approx(
        predictor.predict(X)[:, 1].min(), abs=1e-7
    )


@pytest.mark.needs("ipopt")
def test_the_hull_keeps_the_optimum_near_the_data_and_the_report_tells():
    along = np.linspace(0, 1, 40)
    inputs = np.column_stack([along, along + 0.05 * np.sin(40 * along)])
    problem = vv.VVSVRProblem(inputs, inputs @ [10, -10], C=1e3, epsilon=0.01, kernel=vv.Linear())
    reports = {}
    for domain in ("hull", "box"):
        model = pyo.ConcreteModel()
        model.x = pyo.Var(range(2))
        model.svr = vv.embed(vv.fit(problem), model.x, domain=domain)
        reports[domain] = solved(model, model.svr.outputs[0]).svr.report()
    assert not reports["hull"].far_from_data and not reports["hull"].outside_range
    assert reports["box"].far_from_data and "outside the training range" in str(reports["box"])


@pytest.mark.needs("scip")
def test_a_global_solver_proves_the_optimum_of_a_small_surrogate():
    x, y = datasets.sinc()
    predictor = vv.fit(vv.SCSVRProblem(x, y, C=10, kernel=vv.RBF(1)), max_support=7).predictor
    model = pyo.ConcreteModel()
    model.x = pyo.Var()
    model.svr = vv.embed(predictor, model.x)
    best = predictor.predict(np.linspace(-5, 5, 20_001)).min()
    assert solved(model, model.svr.outputs[0], "scip_direct").goal() == pytest.approx(
        best, abs=1e-4
    )


@pytest.mark.parametrize(
    ("inputs", "keywords", "message"),
    [
        ([1, 2], {}, "2 entries.*takes 3"),
        ({"a": 1, "b": 2}, {}, "lacks.*constant"),
        ([1, 2, "x"], {}, r"inputs\[2\]"),
        ([1, 2, 3], {"domain": "ball"}, "domain"),
    ],
)
def test_bad_inputs_are_named(inputs, keywords, message):
    with pytest.raises(ValueError, match=message):
        vv.embed(predictor_of(), inputs, **keywords)


def test_a_kernel_without_a_formula_is_refused():
    with pytest.raises(ValueError, match="formula"):
        vv.embed(predictor_of(kernel=lambda A, B: A @ B.T), [1, 2, 3])


@pytest.mark.parametrize(
    ("estimator", "targets"),
    [
        (SVR(), Y["cost"]),
        (SVR(epsilon=100), Y["cost"]),
        (make_pipeline(StandardScaler(), NuSVR(kernel="poly", coef0=0.5)), Y["cost"]),
        (
            make_pipeline(StandardScaler(with_mean=False), MinMaxScaler(), SVR(kernel="linear")),
            Y["cost"],
        ),
        (make_pipeline(MinMaxScaler((-1, 2)), MultiOutputRegressor(SVR(gamma="auto"))), Y),
        (MultiOutputRegressor(make_pipeline(StandardScaler(), NuSVR())), Y),
    ],
)
def test_scikit_learn_models_are_imported_exactly(estimator, targets):
    estimator.fit(X, targets)
    for predictor in (
        vv.Predictor.from_sklearn(estimator),
        vv.Predictor.from_sklearn(estimator, X),
    ):
        close(predictor.predict(X[["b", "a", "constant"]]), estimator.predict(X), 1e-10)
    assert len(model_at(predictor).svr.outputs) == targets.size // 60


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVR(), "not fitted"),
        (SVR(kernel="sigmoid").fit(X, Y["cost"]), "sigmoid"),
        (make_pipeline(PCA(), SVR()).fit(X, Y["cost"]), "PCA"),
        (make_pipeline(MinMaxScaler(clip=True), SVR()).fit(X, Y["cost"]), "clip"),
        (PCA(), "must be SVR"),
    ],
)
def test_other_scikit_learn_models_are_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        vv.Predictor.from_sklearn(estimator)
