"""A study's tables, from frames, a file, a workbook or a folder."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from privnb._checks import check_frame
from privnb._data._people import index_levels
from privnb._io._reading._folders import (
    Tables,
    is_folder_of_tables,
    read_each_file,
    read_if_table,
    read_named,
    read_tables,
    sheet_names,
    table_name,
)
from privnb._io._saving import as_path
from privnb._reporting._notices import list_names
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError, PrivnbError
from privnb.study._questions import question

_READING_OPTION = re.compile(r"\b(encoding|sep|header|decimal|dtype|sheet)=")
_READ_IT_YOURSELF = (
    "That is an option of privnb.read, whose tables Study takes in a dict. Or save the file again "
    "as a plain table."
)


def _with_where_to_pass(message: str) -> str:
    """The reader's advice names options that a study does not have."""
    return f"{message} {_READ_IT_YOURSELF}" if _READING_OPTION.search(message) else message


class Part(NamedTuple):
    """One table as it was read, or why it could not be."""

    name: str
    table: pd.DataFrame | None
    notices: tuple[str, ...] = ()
    refusal: str = ""
    file: str = ""  # within a folder


def read_parts(source: Any, skip: Collection[str] = ()) -> tuple[dict[str, Part], list[str]]:
    """The parts by name, or by file where names clash, and what was noticed of the whole.

    ``skip`` has the paths within a folder that are known to hold no table.
    """
    notices: list[str] = []
    source = unwrap_release(source)
    if isinstance(source, pd.DataFrame):
        source = {"events": source}
    if isinstance(source, Mapping):
        return {name: _as_part(_check_name(name), each) for name, each in source.items()}, notices
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A study cannot be made of a {type(source).__name__}. Pass a folder, a file, a pandas "
            "frame, or a dict such as {'patients': patients, 'visits': visits}."
        )
    path = as_path(source)
    try:
        is_folder = is_folder_of_tables(path)
        read = _read_folder(path, notices, skip) if is_folder else _read_file(path, notices)
    except OSError as error:
        cause = f"Cannot look into {str(error.filename or path)!r}: {error.strerror}."
        refusal = f"{cause} Copy the study's files to a folder of their own."
        read = [Part(path.name, None, refusal=refusal)]
    parts = read or []
    counts = Counter(part.name.casefold() for part in parts)
    by_label = {}
    for part in parts:
        sheet = "" if part.name == table_name(Path(part.file)) else f": {part.name}"
        by_label[part.file + sheet if counts[part.name.casefold()] > 1 else part.name] = part
    return by_label, notices


def choose_tables(
    parts: Mapping[str, Part], notices: Sequence[str], leave_out: Any
) -> tuple[Tables, list[str]]:
    """The tables by name, each with a default index, and what was noticed in reading them."""
    listed = isinstance(leave_out, list | tuple | set)
    unwanted = list(leave_out) if listed else [] if leave_out is None else [leave_out]
    if unknown := [name for name in unwanted if name not in list(parts)]:
        raise InputError(
            f"leave_out names {list_names(unknown)}, but the study has no such table. Choose from "
            f"{list_names(parts, 20)}."
        )
    kept = {label: part for label, part in parts.items() if label not in unwanted}
    for label, part in kept.items():
        if part.refusal:
            advice = f"Or go on without it, with leave_out={[label]!r}." * (len(kept) > 1)
            raise question(
                _with_where_to_pass(part.refusal),
                advice,
                *[{"leave_out": [label]}] * (len(kept) > 1),
            )
    for part in kept.values():
        rivals = [each for each in kept if kept[each].name.casefold() == part.name.casefold()]
        if part.file and len(rivals) > 1:
            raise question(
                f"{list_names(kept[each].file for each in rivals)} each hold a table called "
                f"{part.name.casefold()!r}.",
                f"Remove or rename all but one, or keep the first with leave_out={rivals[1:]!r}.",
                *({"leave_out": [each for each in rivals if each != one]} for one in rivals),
            )
    tables = {part.name: part.table for part in kept.values() if part.table is not None}
    noticed = [_with_where_to_pass(each) for part in kept.values() for each in part.notices]
    noticed += notices
    if all(table.empty for table in tables.values()):
        raise InputError(
            " ".join(["The study has no table with any rows. Check what you passed.", *noticed])
        )
    return {name: table.copy(deep=False) for name, table in tables.items()}, noticed


def _check_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError("Each table needs a name as text, as in {'visits': visits}.")
    return name


def _as_part(name: str, table: Any) -> Part:
    if isinstance(table, str | os.PathLike):
        return _read(as_path(table), name)
    frame: pd.DataFrame = unwrap_release(table)
    check_frame(frame, f"The table {name!r}", empty=True)
    return Part(name, _with_default_index(frame))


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


def _read(path: Path, name: str, sheet: str | None = None) -> Part:
    notices: list[str] = []
    table = read_named(path, name, notices, sheet=sheet)
    return Part(name, _with_default_index(table), tuple(notices))


def _as_parts(tables: Tables, remarks: list[str], notices: list[str]) -> list[Part]:
    """What is said of one table goes with it, so that it can be left out with it."""
    own = {name: [each for each in remarks if each.startswith(f"In {name!r}: ")] for name in tables}
    notices += [each for each in remarks if not any(each in said for said in own.values())]
    return [Part(n, _with_default_index(table), tuple(own[n])) for n, table in tables.items()]


def _salvage(path: Path, refusal: str) -> list[Part]:
    """Of a file that was refused, each sheet that can be read, and why the rest cannot."""
    parts = []
    for sheet in sheets if len(sheets := sheet_names(path)) > 1 else ():
        try:
            parts.append(_read(path, sheet, sheet))
        except InputError as error:
            parts.append(Part(sheet, None, refusal=f"In {sheet!r}: {error}"))
    return parts or [Part(table_name(path), None, refusal=refusal)]


def _read_file(path: Path, notices: list[str], *, in_folder: bool = False) -> list[Part] | None:
    """None for a file of a folder that is no table."""
    remarks: list[str] = []
    try:
        tables = read_if_table(path, remarks, {}) if in_folder else read_tables(path, remarks)
    except PrivnbError as refusal:
        return _salvage(path, str(refusal))
    except Exception as error:  # another library's message may quote a cell
        cause = f"Cannot read {path.name!r}: {type(error).__name__}."
        return _salvage(path, f"{cause} Open it with privnb.read to see the details.")
    return None if tables is None else _as_parts(tables, remarks, notices)


def _read_folder(folder: Path, notices: list[str], skip: Collection[str]) -> list[Part]:
    files = read_each_file(
        folder, partial(_read_file, notices=notices, in_folder=True), notices, skip
    )
    return [part._replace(file=file) for file, parts in files.items() for part in parts]
