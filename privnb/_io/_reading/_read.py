"""``privnb.read``: checking the options, and handing the file to the reader of its format."""

from typing import Any

import pandas as pd

from privnb._checks import check_count, check_frame, check_option
from privnb._data._column_names import reads_as_identifier
from privnb._data._person_name import rank_of
from privnb._data._rounded_ids import mark_rounded_ids
from privnb._data._variable_labels import VariableLabels
from privnb._io._reading._files import NoRowsError, bytes_of, check_readable, format_of
from privnb._io._reading._gpx import gpx_columns
from privnb._io._reading._json import json_table
from privnb._io._reading._layout._table import find_table
from privnb._io._reading._text._delimited import text_grid
from privnb._io._reading._text._encodings import as_utf8
from privnb._io._reading._typed._arrow import arrow_table
from privnb._io._reading._typed._readstat import labelled_table
from privnb._io._reading._values._columns import Conventions, typed_columns
from privnb._io._reading._values._dtypes import as_type, wanted_types
from privnb._io._reading._workbooks import sheet_grid
from privnb._io._saving import PathLike, as_path, note_read
from privnb._reporting._notices import list_names, warn
from privnb.errors import InputError

_CELL_OPTIONS = ("decimal", "dayfirst", "header")
_OPTIONS = {
    "text": ("sep", "encoding", *_CELL_OPTIONS),
    "workbook": ("sheet", *_CELL_OPTIONS),
    **dict.fromkeys(("JSON Lines", "Stata", "SPSS", "SAS"), ("encoding",)),
}


def read(
    path: PathLike,
    *,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    dtype: Any = None,
    header: int | bool | None = None,
) -> pd.DataFrame:
    """Read a local CSV, TSV, Excel, Parquet, Feather, JSON Lines, GPX, Stata, SPSS or SAS file.

    A misread file gives a wrong audit, so nothing is changed on a guess. Codes such as ``01002``
    keep their zeros, the text ``NA`` stays text, and a column that can be read in two ways stays
    text, with a warning that names the option that decides it.

    Parameters
    ----------
    path
        The file, whose extension says its format, or a folder of Parquet files.
    sep, encoding
        The separator and the encoding of a text file. Detected if left out.
    sheet
        A sheet's name, or its position from 0. The largest if left out.
    decimal, dayfirst
        The decimal mark, ``"."`` or ``","``, and whether ``01/02/2025`` is the first of February.
    dtype
        A type for every column, or a mapping from column to type.
    header
        The row that names the columns, from 1, or False if none does. Found if left out.

    Returns
    -------
    DataFrame
        Variable labels and a survey's question text are in its ``attrs["labels"]``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "visits.csv")
    ...     _ = path.write_text("zip;cost;day\\n01002;1.234,5;31.01.2025\\n10027;80,25;03.02.2025")
    ...     read(path)
         zip     cost        day
    0  01002  1234.50 2025-01-31
    1  10027    80.25 2025-02-03
    """
    file = as_path(path)
    kind = format_of(file)
    cell_options = {"decimal": decimal, "dayfirst": dayfirst, "header": header}
    _check_options(kind, sep=sep, encoding=encoding, sheet=sheet, **cell_options)
    check_readable(file, kind)
    notices: list[str] = []
    try:
        if kind == "JSON Lines":
            table = json_table(as_utf8(bytes_of(file), encoding, notices))
        elif kind == "GPX":
            points = gpx_columns(bytes_of(file), file.name.split(".")[0])
            as_written = {"user": pd.api.types.pandas_dtype(str), **wanted_types(points, dtype)}
            table = typed_columns(points, as_written, Conventions(decimal="."), notices)
        elif kind in ("text", "workbook"):
            if kind == "text":
                grid = text_grid(file, sep, encoding, notices)
            else:
                grid = sheet_grid(file, sheet, notices)
            columns, labels = find_table(grid, header, notices)
            conventions = Conventions(decimal, dayfirst, grid.usual_decimal)
            table = typed_columns(columns, wanted_types(columns, dtype), conventions, notices)
            if labels:
                table.attrs["labels"] = VariableLabels(labels)
        elif kind in ("Parquet", "Feather"):
            table = arrow_table(file, kind, notices)
        else:
            table = labelled_table(file, kind, encoding, notices)
        if len(table.columns) and not len(table):
            raise NoRowsError("Its table is empty: it has no rows. Check the export.", table)
        check_frame(table, "Its table")
        for name, wanted_type in wanted_types(table.columns, dtype).items():
            table[name] = as_type(table[name], wanted_type)
    except NoRowsError as error:
        raise NoRowsError(f"Cannot read {file.name!r}. {error}", error.columns) from None
    except InputError as error:
        raise InputError(f"Cannot read {file.name!r}. {error}") from None
    mark_rounded_ids(table, [name for name in table if reads_as_identifier(name) or rank_of(name)])
    note_read(file)
    warn(*notices)
    return table


def _check_options(kind: str, **options: Any) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    unused = [name for name in given if name not in _OPTIONS.get(kind, ())]
    if unused:
        raise InputError(f"A {kind} file has no use for {list_names(unused)}. Leave that out.")
    sep = given.get("sep", ",")
    if not isinstance(sep, str) or len(sep) != 1 or sep in '"\r\n':
        raise InputError("sep must be one character, such as ',', ';' or '\\t'.")
    check_option(given.get("decimal", "."), "decimal", (".", ","))
    check_option(given.get("dayfirst", True), "dayfirst", (True, False))
    if not isinstance(given.get("header", True), bool):
        check_count(given["header"], "header")
