"""Public names that load on first use."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def load_by_name(
    package: str, **homes: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a ``__getattr__`` and a ``__dir__`` for ``package``.

    Each keyword is a public name with the module that defines it. Any other name in the
    package's ``__all__`` is a subpackage.
    """
    public = sys.modules[package].__all__

    def get(name: str) -> Any:
        if name in homes:
            return getattr(importlib.import_module(homes[name]), name)
        if name in public:
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get, lambda: sorted(public)
