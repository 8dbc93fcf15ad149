import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.estimators import SCSVR, VVSVR

X, Y = datasets.hwang(120, noise=0.1)


@parametrize_with_checks([VVSVR(), SCSVR()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_one_output_has_the_attributes_of_svr():
    weights = 1 + np.arange(120) % 3
    ours = VVSVR(C=3, gamma=4, standardize=False).fit(X, Y[:, 3], weights)
    theirs = SVR(C=3, gamma=4, tol=1e-9).fit(X, Y[:, 3], weights)
    for name in ("support_", "support_vectors_", "n_support_", "intercept_", "dual_coef_"):
        close(getattr(ours, name), getattr(theirs, name), 5e-3)
    close(ours.predict(X), theirs.predict(X), 1e-4)


def test_a_search_over_a_pipeline_with_frames():
    frame, targets = pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(Y, columns=list("vwxyz"))
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), VVSVR())
    search = GridSearchCV(
        pipeline, {"vvsvr__C": [0.01, 30], "vvsvr__kernel": ["linear", vv.RBF(1)]}, cv=3
    )
    assert search.fit(frame, targets).best_params_ == {"vvsvr__C": 30, "vvsvr__kernel": vv.RBF(1)}
    predictor = search.best_estimator_[-1].predictor_
    assert (predictor.input_names, predictor.output_names) == (("a", "b"), tuple("vwxyz"))


def test_a_precomputed_kernel_is_split_by_rows_and_columns():
    scores = cross_val_score(
        SCSVR(kernel="precomputed", standardize=False), vv.RBF(8)(X, X), Y, cv=3
    )
    close(scores, cross_val_score(SCSVR(gamma=8, standardize=False), X, Y, cv=3), 1e-6)


@pytest.mark.parametrize("solver", ["highs", "ipopt"])
def test_the_solver_is_a_parameter(solver):
    fitted = VVSVR(p=1, solver=solver).fit(X[:30], Y[:30])
    assert fitted.result_.solver == solver
    close(fitted.predict(X), VVSVR(p=1).fit(X[:30], Y[:30]).predict(X), 1e-5)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear", "precomputed"])
@pytest.mark.parametrize("kind", [VVSVR, SCSVR])
def test_the_attributes_rebuild_predict(kind, kernel, standardize):
    inputs = X @ X.T if kernel == "precomputed" else X * [3, 0.5] + [0, 2]
    fitted = kind(kernel=kernel, gamma="auto", standardize=standardize).fit(inputs, 50 * Y + 9)
    values = fitted.kernel_(inputs, fitted.support_vectors_)
    close(values @ fitted.dual_coef_.T + fitted.intercept_, fitted.predict(inputs), 1e-7)
    assert hasattr(fitted, "coef_") == (kernel == "linear")
    if kernel == "linear":
        close(inputs @ fitted.coef_.T + fitted.intercept_, fitted.predict(inputs), 1e-7)


@pytest.mark.parametrize("kind", [VVSVR, SCSVR])
def test_units_and_sparse_input_change_nothing(kind):
    raw = X * [200, 8e5] + [300, 0]
    fitted = kind().fit(csr_array(raw), Y / 50)
    close(50 * fitted.predict(csr_array(raw)), kind().fit(X, Y).predict(X), 1e-3)


def test_shape_constraints_by_column_name():
    frame, constraints = pd.DataFrame(X, columns=["a", "b"]), [vv.Increasing("b"), vv.Bounded(1)]
    search = GridSearchCV(VVSVR(constraints=constraints, region={"b": (0, 1)}), {"C": [1, 3]}, cv=2)
    fitted = search.fit(frame, Y[:, 0]).best_estimator_
    assert (fitted.predictor_.check(constraints, {"b": (0, 1)})["status"] == "proven").all()
    assert fitted.n_support_[0] > len(fitted.support_)
    expanded = fitted.kernel_(frame, fitted.support_vectors_) @ fitted.dual_coef_.T
    close((expanded + fitted.intercept_)[:, 0], fitted.predict(frame), 1e-9)
    with pytest.raises(ValueError, match="cannot take Increasing"):
        SCSVR(constraints=constraints).fit(frame, Y[:, 0])
