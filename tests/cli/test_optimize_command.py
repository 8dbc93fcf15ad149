"""`vvsvr optimize`, on a function whose best design is known."""

import json

import numpy as np
import pandas as pd
import pytest

import vvsvr_pyomo as vv
from vvsvr_pyomo.cli import main


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("design"), np.random.default_rng(0)
    table = pd.DataFrame({"feed rate": rng.uniform(0, 4, 150), "heat": rng.uniform(0, 4, 150)})
    table["tool"] = rng.choice(["steel", "carbide"], 150)
    table["yield"] = (table.tool == "carbide") - (table["feed rate"] - 2.2) ** 2
    table["yield"] -= (table.heat - 1.7) ** 2
    table.to_csv(folder / "runs.csv", index=False)
    model = str(folder / "model.json")
    assert main(["fit", str(folder / "runs.csv"), "--targets", "yield", "--out", model]) == 0
    return model


@pytest.mark.parametrize(
    ("options", "design"),
    [
        (["--maximize", "yield"], [2.2, 1.7, "carbide"]),
        (["--minimize=-Yield,2*heat", "--fix", "tool=steel"], [2.2, 0.7, "steel"]),
        (["--maximize", "yield", "--values", "heat=1,1.5,3"], [2.2, 1.5, "carbide"]),
        (["--maximize", "yield", "--integers", "heat,feed rate"], [2, 2, "carbide"]),
        (["--maximize", "yield", "--limit", "heat,feed rate<=2.9"], [1.7, 1.2, "carbide"]),
        (["--minimize", "heat", "--limit", "yield>=0"], [2.2, 0.7, "carbide"]),
        (["--maximize", "heat,yield", "--region", "Heat=4.1:4.2"], [2.2, 4.1, "carbide"]),
    ],
)
def test_the_best_design(saved, options, design, capsys):
    capsys.readouterr()
    assert main(["optimize", saved, "--json", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert list(report["design"].values()) == pytest.approx(design, abs=0.05)
    assert report["gap"] <= 1e-4


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["--limit", "yield>=5"], 3, "no point meets"),
        (["--limit", "yield>5"], 2, "must be like"),
        (["--limit", "cost<=5"], 2, "'cost'"),
        (["--values", "tool=wood"], 2, "'wood'"),
        (["--values", "heat=nan"], 2, "finite number"),
        (["--values", "heat=1,2", "--values", "heat=3"], 2, "twice"),
        (["--limit", "tool=1"], 2, "choose them with --values"),
        (["--fix", "heat=4.2"], 3, "--region"),
        (["--region", "tool=0:1"], 2, "'tool'"),
        (["--region", "heat=0:1", "--region", "heat=2:3"], 2, "twice"),
        (["--region", "heat=0:1e300"], 2, "['heat'] must be at most"),
        (["--region", "heat=5:"], 2, "empty"),
    ],
)
def test_what_stops_it_is_named(saved, options, code, cause, capsys):
    assert main(["optimize", saved, "--maximize", "yield", *options]) == code
    assert cause in capsys.readouterr().err


def test_a_name_with_a_comma_in_a_sum(tmp_path, capsys):
    x = np.linspace(0, 4, 40)
    X, Y = pd.DataFrame({"x": x}), pd.DataFrame({"gain": 4 * x, "cost, EUR": x**2})
    vv.fit(vv.tune(vv.VVSVRProblem(X, Y))).predictor.save(model := str(tmp_path / "m.json"))
    capsys.readouterr()
    assert main(["optimize", model, "--json", "--maximize", "gain, -2*cost, EUR"]) == 0
    assert json.loads(capsys.readouterr().out)["design"]["x"] == pytest.approx(1, abs=0.02)


def test_an_equals_sign_in_a_level_and_in_a_name(tmp_path, capsys):
    X = pd.DataFrame({"x (p=1)": np.tile(np.arange(10.0), 2)})
    X["size"] = pd.Categorical(np.repeat(["<=5", ">5"], 10))
    y = pd.Series(X["x (p=1)"] + 3 * (X["size"] == ">5"), name="y")
    vv.fit(vv.VVSVRProblem(X, y, standardize=True)).predictor.save(model := tmp_path / "m.json")
    options = ["--maximize", "y", "--fix", "size=<=5", "--values", "x (p=1)=2,4"]
    assert main(["optimize", str(model), "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["design"] == {"x (p=1)": 4, "size": "<=5"}


def test_a_limit_may_be_an_equation(saved, capsys):
    capsys.readouterr()
    assert main(["optimize", saved, "--json", "--minimize", "heat", "--limit", "yield=0.5"]) == 0
    assert json.loads(capsys.readouterr().out)["predicted"]["yield"] == pytest.approx(0.5)
