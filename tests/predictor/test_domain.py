import json

import numpy as np
import pytest
from scipy.optimize import linprog
from support import close

import vvsvr_pyomo as vv
from vvsvr_pyomo.predictor.envelope import Envelope


def rows_of(seed, count, width):
    random = np.random.default_rng(seed)
    mixing = random.normal(size=(max(width - seed % 2, 1), width))
    return (
        random.exponential(size=(count, len(mixing))) @ mixing * 10 ** random.uniform(-6, 6, width)
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("count", "width"), [(1, 3), (2, 5), (50, 1), (300, 2), (9000, 6), (40, 120)]
)
def test_every_plane_touches_the_rows_and_cuts_off_none(count, width, seed):
    envelope = Envelope.of(rows := rows_of(seed, count, width))
    levels = envelope.directions @ envelope.scaling.to_standard(rows).T
    close(levels.min(axis=1), envelope.lower, 1e-12)
    close(levels.max(axis=1), envelope.upper, 1e-12)
    assert len(envelope.directions) <= 200


@pytest.mark.parametrize("seed", range(4))
def test_it_is_far_closer_to_the_hull_than_the_box_is(seed):
    envelope = Envelope.of(rows := rows_of(seed, 300, 4))
    points = envelope.scaling.to_standard(rows)
    planes = np.vstack([envelope.directions, -envelope.directions])
    levels, box = (
        np.append(envelope.upper, -envelope.lower) + 1e-9,
        np.array([points.min(0), points.max(0)]),
    )
    for direction in np.random.default_rng(seed).normal(size=(20, 4)):
        hull, corner = (points @ direction).max(), (box * direction).max(axis=0).sum()
        assert (
            -linprog(-direction, planes, levels, bounds=box.T).fun - hull
            < 0.1 * (corner - hull) + 0.2
        )


def test_a_saved_predictor_holds_no_row_but_its_centers(tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 3))
    predictor = vv.fit(vv.SCSVRProblem(X, X[:, 0] ** 2), max_support=4).predictor
    predictor.save(path := tmp_path / "model.json")
    text = path.read_text()
    assert sum(all(repr(x) in text for x in row) for row in X.tolist()) <= 4

    loaded = vv.Predictor.load(path)
    blocks = [vv.embed(one, [0, 0, 0]) for one in (predictor, loaded)]
    assert [str(row.expr) for row in blocks[0].envelope.values()] == [
        str(row.expr) for row in blocks[1].envelope.values()
    ]
    assert blocks[1].report().nearest_row is None and "nearest center" in str(blocks[1].report())
    for call in (
        lambda: vv.embed(loaded, [0, 0, 0], domain="hull"),
        lambda: loaded.save(path, training_rows=True),
    ):
        with pytest.raises(vv.InputError, match="training_rows"):
            call()

    predictor.save(path, training_rows=True)
    assert json.loads(path.read_text())["version"] == 2
    assert len(vv.embed(vv.Predictor.load(path), [0, 0, 0], domain="hull").share) > 4
