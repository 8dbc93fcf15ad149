import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVR, LinearSVR, NuSVR
from support import close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets
from vvsvr_pyomo.estimators import SCSVR, VVSVR

UNIT, Y = datasets.hwang(60)
X = pd.DataFrame({"a": 30 * UNIT[:, 0] + 100, "constant": 7.0, "b": UNIT[:, 1]})
Y = pd.DataFrame(Y[:, :2], columns=["cost", "load"])
SCALE_B = ("b", make_pipeline(RobustScaler(), MaxAbsScaler()), ["b"])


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
        (VVSVR(), Y),
        (make_pipeline(MinMaxScaler(), SCSVR(kernel="poly")), Y["cost"]),
        (
            make_pipeline("passthrough", make_pipeline(StandardScaler(with_std=False)), SVR()),
            Y["cost"],
        ),
        (
            GridSearchCV(make_pipeline(StandardScaler(), LinearSVR()), {"linearsvr__C": [0.1, 1]}),
            Y["cost"],
        ),
        (
            MultiOutputRegressor(
                LinearSVR(fit_intercept=False, dual=False, loss="squared_epsilon_insensitive")
            ),
            Y,
        ),
        (TransformedTargetRegressor(MultiOutputRegressor(SVR()), transformer=MinMaxScaler()), Y),
        (TransformedTargetRegressor(VVSVR(), transformer=StandardScaler()), Y[["cost"]]),
        (MultiOutputRegressor(TransformedTargetRegressor(SVR(), transformer=RobustScaler())), Y),
        (make_pipeline(ColumnTransformer([SCALE_B], remainder="passthrough"), SVR()), Y["cost"]),
        (
            make_pipeline(
                ColumnTransformer(
                    [SCALE_B, ("a", StandardScaler(), [0])], transformer_weights={"a": 3}
                ),
                StandardScaler(),
                VVSVR(),
            ),
            Y,
        ),
    ],
)
def test_scikit_learn_models_are_imported_exactly(estimator, targets):
    estimator.fit(X, targets)
    for predictor in (
        vv.Predictor.from_sklearn(estimator),
        vv.Predictor.from_sklearn(estimator, X),
    ):
        close(predictor.predict(X[["b", "a", "constant"]]), estimator.predict(X), 1e-10)
    block = vv.embed(predictor, X.iloc[0])
    close([y.value for y in block.outputs.values()], np.ravel(estimator.predict(X[:1])), 1e-8)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVR(), "not fitted"),
        (SVR(kernel="sigmoid").fit(X, Y["cost"]), "sigmoid"),
        (make_pipeline(PCA(), SVR()).fit(X, Y["cost"]), "PCA"),
        (make_pipeline(MinMaxScaler(clip=True), SVR()).fit(X, Y["cost"]), "clip"),
        (PCA(), "must be SVR"),
        (
            TransformedTargetRegressor(SVR(), func=np.sinh, inverse_func=np.arcsinh).fit(
                X, Y["cost"]
            ),
            "sinh",
        ),
        (
            make_pipeline(ColumnTransformer([SCALE_B, ("c", "passthrough", ["b"])]), SVR()).fit(
                X, Y["cost"]
            ),
            "twice",
        ),
    ],
)
def test_other_scikit_learn_models_are_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        vv.Predictor.from_sklearn(estimator)
