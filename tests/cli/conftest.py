import pytest
from cli_table import CLEAN

from vvsvr_pyomo.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command beside clean.csv. Gives its output, or its errors if it is to fail."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clean.csv").write_text(CLEAN)

    def call(*arguments, code=0):
        returned, printed = main([str(argument) for argument in arguments]), capsys.readouterr()
        assert returned == code, printed.err
        call.notes = printed.err
        return printed.err if code else printed.out

    return call
