import json

import numpy as np
import pandas as pd
import pytest
from support import DATA, close

import vvsvr_pyomo as vv
from vvsvr_pyomo import datasets

X, Y = datasets.hwang(30)
FRAME = pd.DataFrame(X, columns=["größe", '=a "b"'])


@pytest.mark.parametrize(
    "problem",
    [
        vv.VVSVRProblem(FRAME, pd.DataFrame(Y, columns=list("abcde")), standardize=True),
        vv.VVSVRProblem(X, Y[:, 0], kernel=vv.Polynomial(2, 0.3, 0.5)),
        vv.VVSVRProblem(X, Y, kernel=vv.Linear(), epsilon=100),
        vv.VVSVRProblem(X @ X.T, Y, kernel=vv.Precomputed(), sample_weight=np.arange(30) % 3),
    ],
)
def test_a_saved_predictor_is_exact_to_the_last_bit(problem, tmp_path):
    predictor = vv.fit(problem).predictor
    predictor.save(tmp_path / "first.json")
    loaded = vv.Predictor.load(tmp_path / "first.json")
    assert np.array_equal(loaded.predict(problem.X), predictor.predict(problem.X))
    assert (loaded.input_names, loaded.output_names) == (problem.input_names, problem.output_names)
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "second.json").read_bytes() == (tmp_path / "first.json").read_bytes()


@pytest.mark.parametrize("version", [1, 2])
def test_a_file_of_each_format_version_opens(version):
    predictor = vv.Predictor.load(DATA / f"predictor-v{version}.json")
    expected = pd.read_csv(DATA / "predictor-v1.csv")
    close(predictor.predict(expected), expected[list(predictor.output_names)], 1e-12)
    assert len(vv.embed(predictor, [0.5, 0.5]).envelope) > 2
    if version == 1:
        assert len(vv.embed(predictor, [0.5, 0.5], domain="hull").share) > 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer.*upgrade"),
        (lambda text: text.replace("0.", "1.", 1), "checksum"),
        (lambda text: text[:300], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: '{"a": 1}', "not a vvsvr-predictor"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_with_the_reason(spoil, message, tmp_path):
    (tmp_path / "model.json").write_text(spoil((DATA / "predictor-v1.json").read_text()))
    with pytest.raises(vv.FileFormatError, match=message):
        vv.Predictor.load(tmp_path / "model.json")


def test_reformatting_is_no_damage(tmp_path):
    document = json.loads((DATA / "predictor-v1.json").read_text())
    (tmp_path / "model.json").write_text(
        json.dumps(document, indent=2), "utf-8-sig", newline="\r\n"
    )
    close(vv.Predictor.load(tmp_path / "model.json").bias, document["content"]["bias"], 0)


def test_a_function_is_never_stored(tmp_path):
    predictor = vv.fit(vv.VVSVRProblem(X, Y, kernel=lambda A, B: A @ B.T)).predictor
    with pytest.raises(ValueError, match="cannot be saved"):
        predictor.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
