"""Workbooks that a faulty program has written."""

from zipfile import ZipFile

import pytest
from cli_table import FIXED, FRAME


@pytest.mark.parametrize("number", [b"99999999999", b"-1", b"7"])
def test_damaged_row_numbers_are_refused(run, number):
    FRAME.to_excel("good.xlsx", index=False)
    with ZipFile("good.xlsx") as good, ZipFile("bad.xlsx", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b'<row r="9"', b'<row r="%s"' % number))
    assert "numbers are damaged" in run("fit", "bad.xlsx", *FIXED, code=2)
