"""All the tables of a file, a workbook or a folder, by name."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from privnb._io._reading._files import NoRowsError, format_of, inner_suffix
from privnb._io._reading._read import read
from privnb._reporting._notices import collected_notices, list_names
from privnb._reporting._progress import Progress
from privnb.errors import InputError

_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_PERHAPS_DELIMITED = (".txt", ".dat", "")
_NOT_DATA = ("readme", "license", "licence", "changelog", "sources", "sha256sums")
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar")

Tables = dict[str, pd.DataFrame]
_Held = TypeVar("_Held")


def read_tables(path: Path, notices: list[str], skip: Collection[str] = (), **how: Any) -> Tables:
    """Read each table with ``read``'s arguments ``how``, and add what was noticed to ``notices``.

    ``skip`` has the paths within a folder that are known to hold no table.
    """
    if is_folder_of_tables(path):
        return _read_folder(path, notices, skip, how)
    return _read_file(path, notices, how)


def is_folder_of_tables(path: Path) -> bool:
    return path.is_dir() and inner_suffix(path) not in (".parquet", ".pq")


def read_each_file(
    folder: Path,
    read_file: Callable[[Path], _Held | None],
    notices: list[str],
    skip: Collection[str],
) -> dict[str, _Held]:
    """What each file holds, by its path in the folder. ``read_file`` gives None for no table."""
    files = {path.relative_to(folder).as_posix(): path for path in _files_in(folder)}
    found, others = {}, []
    with Progress("Reading the tables", total=len(files)) as progress:
        for file, path in files.items():
            if file not in skip:
                if (held := read_file(path)) is None:
                    others.append(file)
                else:
                    found[file] = held
            progress.advance()
    if others:
        notices.append(f"Left out, as no table was found there: {list_names(others, 20)}.")
    return found


def read_named(path: Path, name: str, notices: list[str], **how: Any) -> pd.DataFrame:
    with collected_notices() as found:
        table = read(path, **how)
    notices.extend(f"In {name!r}: {notice}" for notice in found)
    return table


def table_name(path: Path) -> str:
    suffix = inner_suffix(path)
    return path.name[: path.name.lower().rindex(suffix)] if suffix else path.stem


def sheet_names(path: Path) -> list[str]:
    from python_calamine import CalamineWorkbook

    try:
        with path.open("rb") as file:
            return list(CalamineWorkbook.from_filelike(file).sheet_names)
    except Exception:  # ``read`` mends the file, or says what is wrong with it
        return []


def _read_file(path: Path, notices: list[str], how: Mapping[str, Any]) -> Tables:
    sheets = sheet_names(path) if format_of(path) == "workbook" else []
    parts: dict[str, str | None] = {sheet: sheet for sheet in sheets}
    tables = {}
    for name, sheet in (parts if len(parts) > 1 else {table_name(path): None}).items():
        try:
            tables[name] = read_named(path, name, notices, **{**how, "sheet": sheet})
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
        if not is_folder_of_tables(path):
            found.append(path)
        elif not path.is_symlink():
            found.extend(_files_in(path))
    return found


def read_if_table(path: Path, notices: list[str], how: Mapping[str, Any]) -> Tables | None:
    """None for a file that is no table. One that should be a table and cannot be read raises."""
    suffix = inner_suffix(path)
    if suffix in _ARCHIVES or table_name(path).lower() in _NOT_DATA:
        return None
    if suffix in _DELIMITED or (format_of(path) != "text" and suffix != ".json"):
        return _read_file(path, notices, how)
    if suffix not in (*_PERHAPS_DELIMITED, ".json"):
        return None
    remarks: list[str] = []
    try:
        table = read_named(path, table_name(path), remarks, **how)
    except InputError:
        return None
    if min(table.shape) < 2:
        return None
    notices.extend(remarks)
    return {table_name(path): table}


def _read_folder(
    folder: Path, notices: list[str], skip: Collection[str], how: Mapping[str, Any]
) -> Tables:
    files = read_each_file(folder, lambda path: read_if_table(path, notices, how), notices, skip)
    found = [(file, *each) for file, tables in files.items() for each in tables.items()]
    for name, count in Counter(name.casefold() for _, name, _ in found).items():
        if count > 1:
            paths = [file for file, n, _ in found if n.casefold() == name]
            raise InputError(
                f"{list_names(paths)} each hold a table called {name!r}. Remove or rename all but "
                "one, or pass a dict from each table's name to its file."
            )
    return {name: table for _, name, table in found}
