"""A grid search spread over a Dask cluster. Give the Client a scheduler's address to use yours."""

import joblib
from dask.distributed import Client
from sklearn.model_selection import GridSearchCV

from vvsvr_pyomo import datasets
from vvsvr_pyomo.estimators import VVSVR

if __name__ == "__main__":
    X, Y = datasets.hwang(400, noise=0.1)
    grid = {"C": [1, 10, 100], "gamma": [0.3, 1]}
    search = GridSearchCV(VVSVR(), grid, cv=3, n_jobs=-1)
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**local), joblib.parallel_config(backend="dask"):
        search.fit(X, Y)
    print(search.best_params_, f"R2 {search.best_score_:.3f}")
