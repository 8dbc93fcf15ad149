"""Each reader either loads a mangled file or raises the library's own error."""

import json
import random
import shutil
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from alone import solve_file
from support import DATA, SMALL, assert_optimal, unwarned

import vvsvr_pyomo as vv
from vvsvr_pyomo.modeling.files import companion
from vvsvr_pyomo.predictor import file as predictor_file

pytestmark = pytest.mark.slow
ODD_VALUES = [None, -1, 0, 10**9, 10**400, 1e300, "x", [], [[]], {}, True, [10**7], float("nan")]
ODD_WORDS = [b"", b"nan", b"-1", b"99999999999", b"1e999", b"\xff", b"\n", b"<", b"0", b"7.5"]


@pytest.fixture(autouse=True)
def _memory_cap():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def mangled_bytes(data, chance):
    words = data.replace(b"\n", b" \n ").split(b" ")
    for _ in range(chance.randint(1, 3)):
        words[chance.randrange(len(words))] = chance.choice([*ODD_WORDS, chance.choice(words)])
    return b" ".join(words)


def mangled_content(path, chance):
    """One value replaced or removed, which a fresh checksum then hides."""
    content = node = json.loads(path.read_text())["content"]
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list) and chance.random() < 0.7):
            break
        node = node[key]
    if chance.random() < 0.2:
        del node[key]
    else:
        node[key] = chance.choice(ODD_VALUES)
    return content


@pytest.mark.parametrize("name", ["predictor-v1.json", "predictor-v2.json"])
def test_saved_predictors(name, tmp_path):
    chance, path, original = random.Random(0), tmp_path / "model.json", DATA / name
    for _ in range(300):
        path.write_text(predictor_file.FORMAT.text(mangled_content(original, chance)))
        with suppress(vv.VVSVRError):
            predictor = vv.Predictor.load(path)
            assert np.isfinite(predictor.predict(np.ones((2, predictor.n_inputs)))).all()


@pytest.mark.parametrize("name", ["export-v1", "export-v2"])
def test_companions(name, tmp_path):
    chance, exported = random.Random(0), tmp_path / "model.lp"
    for _ in range(120):
        content = mangled_content(DATA / f"{name}.lp.json", chance)
        companion.companion_path(exported).write_text(companion.FORMAT.text(content))
        with suppress(vv.VVSVRError), unwarned():
            result = vv.read_solution(exported, DATA / f"{name}.sol")
            if result.status == "optimal" and not result.edited:
                assert_optimal(result, vv.fit(result.problem).objective)


@pytest.mark.parametrize("solver", ["highs", "gurobi", "cplex", "ipopt", "xpress", "scip"])
def test_solution_files(solver, tmp_path):
    exported = vv.export(
        vv.build(SMALL["p1"]), tmp_path / ("a.nl" if solver == "ipopt" else "a.lp")
    )
    solution, objective = solve_file(solver, exported)[0], vv.fit(SMALL["p1"]).objective
    original, chance = shutil.copy(solution, tmp_path / "original"), random.Random(0)
    for _ in range(60):
        solution.write_bytes(mangled_bytes(original.read_bytes(), chance))
        with suppress(vv.VVSVRError), unwarned():
            result = vv.read_solution(exported, solution)
            if result.status == "optimal":
                assert_optimal(result, objective)
