import inspect
import json
import os
import shutil
import subprocess
import sys
import venv

import pytest
from support import ROOT, python

import vvsvr_pyomo as vv

pytestmark = pytest.mark.slow


def loaded_after(code):
    return set(python(f"import sys\n{code}\nprint(*sys.modules)").split())


def test_the_library_loads_no_optional_package():
    loaded = loaded_after("import vvsvr_pyomo as vv; vv.fit(vv.VVSVRProblem([0, 1], [0, 1]))")
    assert not loaded & {"pandas", "matplotlib", "sklearn"}


def test_help_loads_nothing_heavy():
    assert not loaded_after("import vvsvr_pyomo.cli") & {"scipy", "pandas", "pyomo.environ"}


def test_importing_registers_the_solver():
    code = "import vvsvr_pyomo, pyomo.environ as pyo; print(pyo.SolverFactory('vvsvr').available())"
    assert python(code) == "True\n"


def test_every_public_name_exists_and_is_in_the_manual():
    manual = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in vv.__all__ if not (getattr(vv, name) and name in manual)] == []


@pytest.mark.skipif(os.name != "posix", reason="it uses a POSIX environment's layout")
def test_a_wheel_runs_in_a_new_environment_without_ipopt_or_extras(tmp_path):
    source, programs = tmp_path / "source", tmp_path / "env" / "bin"
    shutil.copytree(ROOT / "vvsvr_pyomo", source / "vvsvr_pyomo")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)

    def run(*command, **keywords):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **keywords)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--wheel", source)
    venv.create(programs.parent)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        programs / "python",
        "install",
        "--no-compile",
    ]
    run(*install, *source.glob("dist/*.whl"))
    assert list(programs.parent.glob("lib/*/site-packages/vvsvr_pyomo/py.typed"))
    bare = {"env": {"PATH": str(programs)}}
    assert {row["solver"] for row in json.loads(run("vvsvr", "demo", "--json", **bare))} == {
        "highs",
        "vvsvr",
    }
    assert "optimal" in run(
        "vvsvr",
        "fit",
        ROOT / "examples" / "hwang.csv",
        "--targets",
        "f1,f2",
        "--out",
        "m.json",
        **bare,
    )
    edited = (
        "import pyomo.environ as pyo, vvsvr_pyomo as vv\n"
        "from vvsvr_pyomo.datasets import example_1\n"
        "model = vv.build(example_1(), 'primal', at=[2.0])\n"
        "model.cap = pyo.Constraint(expr=model.prediction[0, 1] <= 0.5)\n"
        "for result in vv.solve(model), vv.fit(example_1(), 'highs'):\n"
        "    print(result.solver, result.status)"
    )
    assert run("python", "-c", edited, **bare) == "clarabel optimal\nhighs optimal\n"


def test_the_signature_of_every_public_function_can_be_read():
    owners = [getattr(vv, name) for name in vv.__all__]
    methods = [member for owner in owners for _, member in inspect.getmembers(owner)]
    functions = list(filter(inspect.isfunction, owners + methods))
    assert len(list(map(inspect.signature, functions))) > 50


def test_ssl_still_loads_once_the_solvers_have():
    assert "ssl" in loaded_after(
        "import vvsvr_pyomo as vv; vv.fit(vv.VVSVRProblem([0, 1], [0, 1]), 'highs')"
        "\nfrom contextlib import suppress\nwith suppress(ImportError): import xpress\nimport ssl"
    )
