import json

import numpy as np
import pytest
from shapes import least_slack, ramp

import vvsvr_pyomo as vv


@pytest.fixture
def table(tmp_path):
    X, y, _ = ramp(60, 2)
    rows, header = np.column_stack([X, y, -y]), "Dose,heat ~ C,Yield,loss"
    np.savetxt(tmp_path / "shape.csv", rows, delimiter=",", header=header, comments="")
    return "shape.csv", "--targets", "yield,loss"


@pytest.mark.slow
def test_a_shaped_fit(run, table):
    options = ["--increasing", "yield~dose", "--concave", "loss~dose", "--bounded", "yield=0:"]
    options += ["--bounded=-2:2", "--region", "dose=:1.2", "--convex", "heat ~ C"]
    report = json.loads(run("fit", *table, *options, "--json"))
    assert report["status"] == "optimal"
    assert [row["status"] for row in report["shape"]] == ["proven"] * 7
    predictor, region = vv.Predictor.load(report["model"]), {"Dose": (None, 1.2)}
    for one in (vv.Increasing("Dose", "Yield"), vv.Bounded(0, 2, "Yield"), vv.Convex("heat ~ C")):
        assert least_slack(predictor, one, region) >= 0
    printed = run("fit", *table, "--decreasing", "loss~dose", "--holdout", 0)
    assert "Decreasing('Dose', output='loss') proven for loss" in printed


def test_an_export_has_the_rows(run, table, tmp_path):
    run("export", *table, "--p", 1, "--increasing", "dose", "--out", "shape.lp")
    assert "mu(0)" in (tmp_path / "shape.lp").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--increasing", "dosage"], "no column 'dosage'"),
        (["--increasing", "yield"], "the inputs are Dose"),
        (["--increasing", "yield~"], "names no input"),
        (["--bounded", "yield>0"], "must be like"),
        (["--bounded", "0:1", "--region", "0:1"], "must name an input"),
        (["--increasing", "dose", "--decreasing", "loss~dose"], "contradict"),
        (["--increasing", "dose", "--max-support", 5], "cannot take"),
    ],
)
def test_refusals(run, table, options, cause):
    assert cause in run("fit", *table, *options, code=2)
