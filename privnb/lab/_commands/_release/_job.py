"""What one run is asked to do, and what it makes."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._reporting._notices import warn
from privnb.errors import InputError
from privnb.lab._commands._release._series import Run


@dataclass(frozen=True, eq=False)
class Job:
    options: argparse.Namespace
    tables: dict[str, pd.DataFrame]
    last: Run | None
    secret: bytes = field(repr=False)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A release that is not yet written. ``save`` fills the folder that is handed over."""

    release: Any
    save: Callable[[Path], None]
    findings: Sequence[Any]  # attacks and comparisons, for the dossier
    memory: dict[str, Any]  # for the record
    next_month: str  # said after the first run


def if_possible(measure: Callable[..., Any], *arguments: Any, **options: Any) -> list[Any]:
    """Run an attack or a comparison. One that these columns do not allow stops no release."""
    try:
        return [measure(*arguments, **options)]
    except InputError as error:
        warn(f"The dossier lacks an attack or a comparison. {error}")
        return []
