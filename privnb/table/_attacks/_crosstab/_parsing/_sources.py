"""Whatever was published, as tables in long form."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._values import is_missing
from privnb._io._reading import format_of, read
from privnb._io._reading._files import check_readable
from privnb._io._reading._text._delimited import text_grid
from privnb._io._reading._workbooks import read_sheets
from privnb._io._saving import as_path, note_read
from privnb._io._saving._formulas import unguard_formula
from privnb._reporting._notices import list_names
from privnb._reporting._report import Report
from privnb.errors import InputError
from privnb.table._attacks._crosstab._parsing._entries import COUNT, SUM, TOTAL, PrintedTable
from privnb.table._attacks._crosstab._parsing._layout import NoTable, printed_table
from privnb.table._attacks._crosstab._parsing._marks import is_number, is_word, plain
from privnb.table._attacks._crosstab._parsing._names import apply_names, match_names, with_title
from privnb.table._attacks._crosstab._parsing._sheets import Sheet, has_footnote, tables_on
from privnb.table._attacks._crosstab._parsing._subtotals import with_subtotals
from privnb.table._attacks._crosstab._parsing._totals import with_totals

MOST_PRINTED = 1_000_000
_NO_NAME = re.compile(r"Unnamed: \d+(?:_level_\d+)?|column \d+")


def is_release(published: Any) -> bool:
    return isinstance(published, Report) and hasattr(published, "data") and hasattr(published, "by")


def is_laid_out_as_release(published: Any) -> bool:
    """Whether it is like a `Crosstab`'s ``data``: labels, Int64 counts, and a grand total."""
    if not isinstance(published, pd.DataFrame) or COUNT not in list(published.columns[1:]):
        return False
    width = list(published).index(COUNT)
    return (
        list(published)[width:] in ([COUNT], [COUNT, SUM])
        and published[COUNT].dtype == "Int64"
        and bool(published.iloc[:, :width].isin([TOTAL]).all(axis=1).any())
    )


def _check_size(cells: int) -> None:
    if cells > MOST_PRINTED:
        raise InputError(
            f"The table has {cells:,} cells and labels, and the attack takes {MOST_PRINTED:,}. "
            "Attack one part at a time. To protect rows of data, use `df.priv.crosstab(by)`."
        )


def _bare_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return unguard_formula(cell).strip() or None
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return None if is_missing(cell) else cell if isinstance(cell, Hashable) else str(cell)


def _sheet(cells: np.ndarray, name: str = "") -> Sheet:
    _check_size(cells.size)
    rows, columns = (np.arange(size) + 1 for size in cells.shape)
    return Sheet(np.frompyfunc(_bare_cell, 1, 1)(cells), rows, columns, name)


def _as_printed(names: Iterable[Any]) -> list[Any]:
    """Undo what readers do to blank and repeated names in a header."""
    printed: list[Any] = []
    for name in names:
        if isinstance(name, str):
            again = re.fullmatch(r"(.*\D.*|\d{4})\.\d+", name)
            name = again[1] if again and again[1] in printed else name
            name = None if _NO_NAME.fullmatch(name) else name
        printed.append(name)
    return printed


def _frame_sheet(frame: pd.DataFrame) -> Sheet:
    _check_size(frame.size)
    index, height = frame.index, frame.columns.nlevels
    only_numbers_rows = index.names == [None] and pd.api.types.is_integer_dtype(index)
    width = 0 if only_numbers_rows else index.nlevels
    cells = np.full((height + len(frame), width + frame.shape[1]), None, object)
    cells[height:, width:] = frame.astype(object).to_numpy()
    for level in range(height):
        for place, name in enumerate(_as_printed(frame.columns.get_level_values(level))):
            cells[level, width + place] = name
    for level in range(width):
        cells[height - 1, level] = index.names[level]
        cells[height:, level] = index.get_level_values(level).to_numpy(object)
    if list(frame.columns) == list(range(frame.shape[1])) and not width:  # read with no header
        return _sheet(cells[1:])
    sheet = _sheet(cells)
    return replace(
        sheet,
        rows=np.maximum(sheet.rows - height, 0),
        columns=sheet.columns - width,
        header_rows=height,
        label_columns=max(width, 1),
        level_names=list(frame.columns.names) if any(frame.columns.names) else [],
    )


def _file_sheets(path: Path) -> list[Sheet]:
    kind = format_of(path)
    if kind not in ("text", "workbook"):
        return [_frame_sheet(read(path))]
    check_readable(path, kind)
    try:
        if kind == "text":
            columns = text_grid(path, None, None, []).columns
            _check_size(len(columns) * len(columns[0]))
            sheets = [_sheet(np.array([column.to_pylist() for column in columns], object).T)]
        else:
            book = {name: rows for name, rows in read_sheets(path).items() if rows}
            sheets = [
                _sheet(np.array(rows, object), f"sheet {name!r}" if len(book) > 1 else "")
                for name, rows in book.items()
            ]
    except InputError as error:
        raise InputError(f"Cannot read {path.name!r}. {error}") from None
    note_read(path)
    return sheets


def _is_tidy(frame: pd.DataFrame, by: Sequence[Hashable]) -> bool:
    """Whether it has just the labels and figures of a long table, and no layout to find."""
    figures = [name for name in frame if name not in by]
    if not by or figures not in ([COUNT], [COUNT, SUM]) or frame.shape[1] != len(by) + len(figures):
        return False
    labels = frame[list(by)]
    has_blanks = (labels.isna() | labels.isin([""])).any(axis=None)
    return len(frame) > 1 and not has_blanks and not has_footnote(frame.tail(5).to_numpy(object))


def _tidy_table(data: pd.DataFrame) -> PrintedTable:
    _check_size(data.size)
    labels = {name: data[name].to_numpy(object) for name in data if name not in (COUNT, SUM)}
    cells = {name: data[name].to_numpy(object) for name in (COUNT, SUM) if name in data}
    rows = np.arange(len(data)) + 1
    return PrintedTable(labels, cells, np.column_stack([rows, 0 * rows]))


def _tables_in(source: Any, by: Sequence[Hashable]) -> list[PrintedTable]:
    if is_release(source):
        return [_tidy_table(source.data)]
    if isinstance(source, pd.Series):
        source = source.to_frame(COUNT)
    if isinstance(source, pd.DataFrame):
        if _is_tidy(source, by):
            return [with_totals(_tidy_table(source))]
        sheets = [_frame_sheet(source)]
    elif isinstance(source, str | os.PathLike):
        sheets = _file_sheets(as_path(source))
    else:
        raise InputError(
            f"published must be a DataFrame, a path or a list of them, not a "
            f"{type(source).__name__}."
        )
    parts = [part for sheet in sheets for part in tables_on(sheet, set(map(plain, by)))]
    tables, skipped, notes = [], 0, []
    for part in parts:
        figures = sum(map(is_number, part.cells[:100, 1:].ravel()))
        try:
            if len(parts) > 1 and not figures and all(map(is_word, part.cells[1:, -1:].ravel())):
                raise NoTable
            tables.append(with_title(with_totals(printed_table(part, by))))
        except NoTable:
            if len(parts) == 1:
                raise
            skipped += figures > 1
            notes += [*part.notes, *(cell for cell in part.cells.ravel() if isinstance(cell, str))]
    if not tables:
        raise InputError("No table of numbers with a header and labels was found.")
    gaps = ("Some numbers were not laid out as a table, and were not used.",) if skipped else ()
    first = tables[0]
    return [replace(first, notes=(*notes, *first.notes), gaps=(*first.gaps, *gaps)), *tables[1:]]


def _check_by(by: Any) -> list[Any]:
    if isinstance(by, pd.Series | pd.DataFrame | Mapping):
        raise InputError("by takes names, not the columns themselves. Pass a list of names.")
    if by is None:
        return []
    return [by] if isinstance(by, str) or not isinstance(by, Iterable) else list(by)


def read_tables(published: Any, by: Any) -> list[PrintedTable]:
    sources = list(published) if isinstance(published, list | tuple) else [published]
    if not sources:
        raise InputError("published is an empty list. Pass a table, or a list of tables.")
    names = _check_by(by)
    is_nested = any(isinstance(each, list | tuple) for each in names)
    groups = [_check_by(each) for each in names] if is_nested else [names]
    for group in groups:
        if not all(isinstance(n, Hashable) for n in group) or len(set(group)) < len(group):
            raise InputError("by must list each name once, or have one such list for each table.")
    every = list(dict.fromkeys(name for group in groups for name in group))
    one_each = len(groups) == len(sources)
    tables = [
        table
        for at, source in enumerate(sources)
        for table in _tables_in(source, groups[at] if one_each else every)
    ]
    if len(groups) == len(tables):
        tables = [apply_names(t, g, whole=bool(g)) for t, g in zip(tables, groups, strict=True)]
    elif is_nested and len(sources) > 1 and not one_each:
        raise InputError(
            f"by has {len(groups)} lists for {len(sources)} tables. Give one for each."
        )
    else:
        tables = [apply_names(table, every, whole=False) for table in tables]
    tables = match_names(tables, every)
    if absent := [name for name in every if not any(name in table.labels for table in tables)]:
        raise InputError(
            f"by names {list_names(absent)}, which no table has. Give a list of names for each "
            "table, or leave `by` out."
        )
    if is_release(published) or is_laid_out_as_release(published):
        return tables
    return [part for table in tables for part in with_subtotals(table)]
