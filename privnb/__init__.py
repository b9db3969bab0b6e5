"""A privacy workbench: see who is exposed, make a checked release, and attack it.

Importing the package gives every DataFrame and Series a ``.priv`` accessor. Each area
(``privnb.table``, ``privnb.dp``, ``privnb.graph``, ...) is loaded on first use.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from privnb import accessor as _accessor  # noqa: F401  (registers df.priv)
from privnb._lazy import load_by_name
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
    from privnb import (
        datasets,
        dp,
        graph,
        memorization,
        preference,
        study,
        table,
        text,
        trajectory,
        widgets,
    )
    from privnb._dossier import Dossier, dossier
    from privnb._io._reading import read
    from privnb.dp import Budget
    from privnb.study import Study

__version__ = "0.1.0"

__all__ = [
    "Budget",
    "BudgetExceeded",
    "CheckFailed",
    "Dossier",
    "Infeasible",
    "InputError",
    "MissingExtra",
    "PrivnbError",
    "PrivnbWarning",
    "Report",
    "Study",
    "datasets",
    "dossier",
    "dp",
    "graph",
    "memorization",
    "preference",
    "read",
    "study",
    "table",
    "text",
    "trajectory",
    "widgets",
]

__getattr__, __dir__ = load_by_name(
    __name__,
    Budget="privnb.dp",
    Dossier="privnb._dossier",
    Study="privnb.study",
    dossier="privnb._dossier",
    read="privnb._io._reading",
)


if "dask.dataframe" in sys.modules:  # loading Dask takes seconds, so only if the user has
    importlib.import_module("privnb.dask")


def load_ipython_extension(shell: Any) -> None:
    """Let ``%load_ext privnb`` stand for ``import privnb``."""
    shell.push({"privnb": sys.modules[__name__]})
