"""A study's tables, from frames, a file, a workbook or a folder."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from privnb._checks import check_frame
from privnb._data._people import index_levels
from privnb._io._reading._folders import Tables, read_named, read_tables
from privnb._io._saving import as_path
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError


def load_tables(source: Any, skip: Collection[str] = ()) -> tuple[Tables, list[str]]:
    """The tables by name, each with a default index, and what was noticed in reading them.

    ``skip`` has the paths within a folder that are known to hold no table.
    """
    notices: list[str] = []
    source = unwrap_release(source)
    if isinstance(source, pd.DataFrame):
        source = {"events": source}
    if isinstance(source, Mapping):
        tables = {
            _check_name(name): _as_frame(name, each, notices) for name, each in source.items()
        }
    elif isinstance(source, str | os.PathLike):
        tables = read_tables(as_path(source), notices, skip)
    else:
        raise InputError(
            f"A study cannot be made of a {type(source).__name__}. Pass a folder, a file, a pandas "
            "frame, or a dict such as {'patients': patients, 'visits': visits}."
        )
    if all(table.empty for table in tables.values()):
        raise InputError(
            " ".join(["The study has no table with any rows. Check what you passed.", *notices])
        )
    return {name: _with_default_index(table) for name, table in tables.items()}, notices


def _check_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError("Each table needs a name as text, as in {'visits': visits}.")
    return name


def _as_frame(name: str, table: Any, notices: list[str]) -> pd.DataFrame:
    if isinstance(table, str | os.PathLike):
        return read_named(as_path(table), name, notices)
    frame: pd.DataFrame = unwrap_release(table)
    check_frame(frame, f"The table {name!r}", empty=True)
    return frame


def _with_default_index(table: pd.DataFrame) -> pd.DataFrame:
    """An index may hold the key, so it becomes a column unless it only numbers the rows."""
    index = table.index
    numbers_rows = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    levels = {} if numbers_rows or not len(index) else index_levels(table)
    plain = table.copy(deep=False)
    plain.index = pd.RangeIndex(len(table))
    if isinstance(plain.columns, pd.MultiIndex):
        plain.columns = plain.columns.to_flat_index()
    for at, (name, level) in enumerate(levels.items()):
        plain.insert(at, name, pd.Series(index.get_level_values(level)))
    return plain
