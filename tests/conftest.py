import os

import pytest

pytest.register_assert_rewrite("support", "two_curves")
from support import INSTALLED, KNOWN  # noqa: E402

# In CI a missing open solver is a failure, never a skip.
REQUIRED = ("ipopt", "highs") if os.environ.get("CI") else ()


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*solvers): skipped unless these are installed")
    config.addinivalue_line("markers", "slow: left out of the quick run, -m 'not slow'")
    if missing := [name for name in REQUIRED if name not in INSTALLED]:
        raise pytest.UsageError(f"CI needs {', '.join(missing)}")


def pytest_runtest_setup(item):
    needed = [name for mark in item.iter_markers("needs") for name in mark.args]
    named = getattr(item, "callspec", None) and item.callspec.params.get("solver")
    for name in [*needed, *([named] if named else [])]:
        if name not in KNOWN:
            pytest.fail(f"{name!r} is no solver; is it mistyped?")
        if name not in INSTALLED:
            pytest.skip(f"{name} is not installed")
