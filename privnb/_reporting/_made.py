"""The tables that privnb has handed over: how each was made, and whether it has been edited since.

A copy of each is kept for as long as the table itself is. Copying is twenty times as quick as
hashing, reads no value, and lets every cell be compared.
"""

import weakref
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import pandas as pd

Subject = Callable[[], str | None]  # gives a fingerprint, or None if the data is unknown


@dataclass(frozen=True)
class Origin:
    """How a plain DataFrame was made: by ``method``, from a table with these ``columns``.

    ``figures`` are settings and counts, such as k or eps, and never a seed, a key or raw data.
    """

    method: str
    columns: tuple[Hashable, ...]
    figures: Mapping[str, Any]
    altered: tuple[Hashable, ...] = ()
    rows: int | None = None
    source: Subject = lambda: None
    earlier: "Origin | None" = None


_made: dict[int, tuple[pd.DataFrame, Origin | None]] = {}  # by id, as a DataFrame has no hash


def note_made(table: pd.DataFrame, origin: Origin | None = None) -> pd.DataFrame:
    """Remember a table as privnb hands it over, and return it."""
    if id(table) not in _made:
        weakref.finalize(table, _made.pop, id(table), None)
    _made[id(table)] = table.copy(), origin
    return table


def tables_made() -> list[pd.DataFrame]:
    """Those that are still in use, as they were made."""
    return [table for table, _ in _made.copy().values()]


def was_made(table: pd.DataFrame) -> bool:
    return id(table) in _made


def _same_cells(first: pd.Series, second: pd.Series) -> bool:
    with suppress(Exception):
        if first.array.equals(second.array):
            return True
    # Arrow cannot compare lists, and finds NaN unequal to itself.
    return all(ascii(a) == ascii(b) for a, b in zip(first, second, strict=True))


def as_made(table: pd.DataFrame) -> pd.DataFrame | None:
    """The copy of a table that privnb made, if they still have the same cells. No index counts."""
    copy, _ = _made.get(id(table), (None, None))
    if copy is None or len(copy) != len(table) or not copy.columns.equals(table.columns):
        return None
    pairs = zip(copy.items(), table.items(), strict=True)
    return copy if all(_same_cells(old, new) for (_, old), (_, new) in pairs) else None


def has_origin(table: pd.DataFrame) -> bool:
    """Whether it is known how this table, as it now is, was made."""
    return _made.get(id(table), (None, None))[1] is not None and as_made(table) is not None


def origin_of(table: pd.DataFrame) -> Origin:
    return cast("Origin", _made[id(table)][1])
