"""A study's tables, from frames, a file, a workbook or a folder."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._checks import check_frame
from privnb._data._people import index_levels
from privnb._io._reading import read
from privnb._io._reading._files import NoRowsError, format_of, inner_suffix
from privnb._io._saving import as_path
from privnb._reporting._notices import collected_notices, list_names
from privnb._reporting._progress import Progress
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError

_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_PERHAPS_DELIMITED = (".txt", ".dat", "")
_NOT_DATA = ("readme", "license", "licence", "changelog", "sources", "sha256sums")
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar")

Tables = dict[str, pd.DataFrame]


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
        path = as_path(source)
        is_folder = path.is_dir() and format_of(path) != "Parquet"
        tables = _read_folder(path, notices, skip) if is_folder else _read_file(path, notices)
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
        return _read(as_path(table), name, notices)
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


def _read(path: Path, name: str, notices: list[str], sheet: str | None = None) -> pd.DataFrame:
    with collected_notices() as found:
        table = read(path, sheet=sheet)
    notices.extend(f"In {name!r}: {notice}" for notice in found)
    return table


def _name_of(path: Path) -> str:
    suffix = inner_suffix(path)
    return path.name[: path.name.lower().rindex(suffix)] if suffix else path.stem


def _sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineWorkbook

    try:
        with path.open("rb") as file:
            return list(CalamineWorkbook.from_filelike(file).sheet_names)
    except Exception:  # ``read`` mends the file, or says what is wrong with it
        return []


def _read_file(path: Path, notices: list[str]) -> Tables:
    sheets = _sheet_names(path) if format_of(path) == "workbook" else []
    parts: dict[str, str | None] = {sheet: sheet for sheet in sheets}
    tables = {}
    for name, sheet in (parts if len(parts) > 1 else {_name_of(path): None}).items():
        try:
            tables[name] = _read(path, name, notices, sheet)
        except NoRowsError as error:
            notices.append(f"{name!r} has no rows.")
            if error.columns:  # next month it may have some
                tables[name] = pd.DataFrame(columns=error.columns)
        except InputError as error:
            raise InputError(f"In {name!r}: {error}") from None
    return tables


def _files_in(folder: Path) -> list[Path]:
    """Without what systems and programs leave behind, such as Excel's lock files."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__")):
            continue
        if not path.is_dir() or inner_suffix(path) in (".parquet", ".pq"):
            found.append(path)
        elif not path.is_symlink():
            found.extend(_files_in(path))
    return found


def _read_if_table(path: Path, notices: list[str]) -> Tables | None:
    """None for a file that is no table. One that should be a table and cannot be read raises."""
    suffix = inner_suffix(path)
    if suffix in _ARCHIVES or _name_of(path).lower() in _NOT_DATA:
        return None
    if suffix in _DELIMITED or (format_of(path) != "text" and suffix != ".json"):
        return _read_file(path, notices)
    if suffix not in (*_PERHAPS_DELIMITED, ".json"):
        return None
    remarks: list[str] = []
    try:
        table = _read(path, _name_of(path), remarks)
    except InputError:
        return None
    if min(table.shape) < 2:
        return None
    notices.extend(remarks)
    return {_name_of(path): table}


def _read_folder(folder: Path, notices: list[str], skip: Collection[str]) -> Tables:
    files = [path for path in _files_in(folder) if path.relative_to(folder).as_posix() not in skip]
    found: list[tuple[Path, str, pd.DataFrame]] = []
    others = []
    with Progress("Reading the tables", total=len(files)) as progress:
        for path in files:
            tables = _read_if_table(path, notices)
            if tables is None:
                others.append(path.relative_to(folder).as_posix())
            found.extend((path, name, table) for name, table in (tables or {}).items())
            progress.advance()
    if others:
        notices.append(f"Left out, as no table was found there: {list_names(others, 20)}.")
    for name, count in Counter(name.casefold() for _, name, _ in found).items():
        if count > 1:
            paths = [p.relative_to(folder).as_posix() for p, n, _ in found if n.casefold() == name]
            raise InputError(
                f"{list_names(paths)} each hold a table called {name!r}. Remove or rename all but "
                "one, or pass a dict from each table's name to its file."
            )
    return {name: table for _, name, table in found}
