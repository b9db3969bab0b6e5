"""A privacy workbench: see who is exposed, make a checked release, and attack it.

Importing the package gives every DataFrame and Series a ``.priv`` accessor. Each area
(``privnb.table``, ``privnb.dp``, ``privnb.graph``, ...) is loaded on first use.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from privnb import accessor as _accessor  # noqa: F401  (registers df.priv)
from privnb.errors import (
    BudgetExceeded,
    CheckFailed,
    Infeasible,
    InputError,
    MissingExtra,
    PrivnbError,
    PrivnbWarning,
)
from privnb.report import Report

if TYPE_CHECKING:
    from privnb import datasets, dp, graph, memorization, preference, table, trajectory, widgets
    from privnb._reading import read
    from privnb.dp import Budget

__version__ = "0.1.0"

__all__ = [
    "Budget",
    "BudgetExceeded",
    "CheckFailed",
    "Infeasible",
    "InputError",
    "MissingExtra",
    "PrivnbError",
    "PrivnbWarning",
    "Report",
    "datasets",
    "dp",
    "graph",
    "memorization",
    "preference",
    "read",
    "table",
    "trajectory",
    "widgets",
]

_HOMES = {"Budget": "privnb.dp", "read": "privnb._reading"}


if "dask.dataframe" in sys.modules:  # loading Dask takes seconds, so only if the user has
    importlib.import_module("privnb.dask")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in __all__:
        return importlib.import_module(f"privnb.{name}")
    raise AttributeError(f"module 'privnb' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def load_ipython_extension(shell: Any) -> None:
    """Let ``%load_ext privnb`` stand for ``import privnb``."""
    shell.push({"privnb": sys.modules[__name__]})
