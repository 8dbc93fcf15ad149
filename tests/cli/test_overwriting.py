"""No command loses a file of the user's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from alone import solve_file
from cli_table import CLEAN, FIXED, FRAME

import vvsvr_pyomo as vv

COMMANDS = {
    "fit": (["fit", "clean.csv", *FIXED], "out.json"),
    "predict": (["predict", "clean.model.json", "clean.csv"], "out.csv"),
    "json": (["predict", "clean.model.json", "clean.csv", "--json"], "out.json"),
    "export": (["export", "clean.csv", *FIXED[:-2], "--p", "1"], "out.nl"),
    "read": (["read", "dual.lp", "dual.sol"], "out.json"),
}


@pytest.fixture(params=COMMANDS)
def command(request, run, tmp_path):
    run("fit", "clean.csv", *FIXED)
    if request.param == "read":
        run(*COMMANDS["export"][0], "--out", "dual.lp")
        solve_file("highs", tmp_path / "dual.lp")
    arguments, out = COMMANDS[request.param]
    return [*arguments, "--out", out], Path(out)


def test_another_kind_of_file_needs_force(command, run):
    arguments, out = command
    for text in (CLEAN, (FRAME[["Y1", "Y2"]] / 7).to_csv(index=False), '{"Y1": [1], "Y2": [2]}'):
        out.write_text(text)
        assert "--force" in run(*arguments, code=2) and out.read_text() == text
    run(*arguments, "--force")
    assert out.read_text() != text


def test_a_command_runs_twice_unless_its_file_is_read_only(command, run):
    arguments, out = command
    out.touch()
    run(*arguments)
    run(*arguments)
    out.chmod(0o444)
    assert "read-only" in run(*arguments, code=2)
    run(*arguments, "--force")


def test_new_predictions_replace_old_ones(run):
    try:
        os.setxattr("clean.csv", "user.test", b"")
    except OSError, AttributeError:
        pytest.skip("this file system has no attributes")
    for C in (1, 10):
        run("fit", "clean.csv", *FIXED, "--C", C)
        run("predict", "clean.model.json", "clean.csv", "--out", "out.csv")


@pytest.mark.parametrize("beside", ["out.col", "out.row", "out.nl.json"])
def test_an_export_keeps_the_files_beside_it(beside, run):
    Path(beside).write_text("mine")
    assert beside in run(*COMMANDS["export"][0], "--out", "out.nl", code=2)
    run(*COMMANDS["export"][0], "--out", "other.nl")
    assert "need not travel" in run.notes


def test_a_default_name_keeps_a_model_of_other_targets(run):
    run("fit", "clean.csv", *FIXED)
    other = ["fit", "clean.csv", *FIXED[2:], "--targets", "Y1"]
    assert "--force" in run(*other, code=2)
    run(*other, "--out", "clean.model.json")


def test_the_library_keeps_a_read_only_file_too(run):
    run("fit", "clean.csv", *FIXED)
    Path("clean.model.json").chmod(0o444)
    with pytest.raises(vv.InputError, match="read-only"):
        vv.Predictor.load("clean.model.json").save("clean.model.json")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it uses POSIX devices")
def test_devices_and_pipes_are_written_to(run):
    run("fit", "clean.csv", *FIXED, "--out", os.devnull)
    vvsvr = f"{sys.executable} -m vvsvr_pyomo"
    script = f"""
        {vvsvr} fit clean.csv {" ".join(FIXED)} --out /dev/stdout > model.json
        echo earlier > log; {vvsvr} predict model.json clean.csv --out /dev/stdout >> log
        mkfifo pipe; cat pipe > piped & {vvsvr} predict model.json clean.csv --out pipe; wait
    """
    subprocess.run(["sh", "-ec", script], check=True, capture_output=True, timeout=100)
    expected = run("predict", "model.json", "clean.csv")
    assert Path("log").read_text() == f"earlier\n{expected}"
    assert Path("piped").read_text() == expected and Path("pipe").is_fifo()
