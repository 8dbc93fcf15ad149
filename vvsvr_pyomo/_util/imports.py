"""Do something once another package is loaded, without loading it."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any


def when_imported(name: str, action: Callable[[], object]) -> None:
    def find_spec(wanted: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(wanted, path, target) if wanted == name else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                action()

            spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec

    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, SimpleNamespace(find_spec=find_spec))
