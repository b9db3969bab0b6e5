"""Rows as CSV or TSV. The csv module cannot mark a blank row, which every reader would drop."""

import re
from typing import BinaryIO

import pandas as pd

from privnb._io._saving._columns import FactorizedColumn, blank_rows
from privnb._io._saving._formulas import FORMULA_START, guard_formula
from privnb.errors import InputError

_ROWS_AT_ONCE = 50_000
# Spreadsheets may split a file at several separators at once, but not inside quotes.
_NEEDS_QUOTES = {
    ",": re.compile(r'[,;|\t"\r\n]'),
    "\t": re.compile(rf'[\t"\r\n]|,\s*{FORMULA_START}'),
}


def _field(text: str, sep: str) -> str:
    text = guard_formula(text)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES[sep].search(text) else text


def _fields(column: FactorizedColumn, sep: str) -> list[str]:
    if column.values.dtype.kind in "biufmM":
        return column.texts
    if any("\0" in text for text in column.texts):
        raise InputError(
            f"Column {column.name!r} holds a NUL character, at which readers of text files cut a "
            "cell off. Save as .parquet, or take it out with .str.replace('\\0', '')."
        )
    return [_field(text, sep) for text in column.texts]


def write_delimited(table: pd.DataFrame, file: BinaryIO, sep: str) -> None:
    columns = [FactorizedColumn.of(column) for _, column in table.items()]
    fields = [column.by_row(_fields(column, sep), "") for column in columns]
    blank = blank_rows(columns)
    for place, field in enumerate(fields):
        field[blank] = "" if place else '""'
    header = sep.join(_field(column.name, sep) for column in columns)
    file.write(f"{header}\r\n".encode("utf-8-sig"))  # the mark is what makes Excel read UTF-8
    for start in range(0, len(blank), _ROWS_AT_ONCE):
        rows = zip(*(field[start : start + _ROWS_AT_ONCE] for field in fields), strict=True)
        file.write("\r\n".join([*map(sep.join, rows), ""]).encode())
