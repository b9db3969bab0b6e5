"""Rows as an Excel workbook. A column with a value that a sheet would change goes in as text."""

import datetime as dt
import decimal
import io
import math
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from privnb._io._saving._columns import FactorizedColumn, blank_rows
from privnb.errors import InputError

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
_FIRST_DAY = dt.datetime(1900, 3, 1)  # Excel takes 1900 for a leap year, and has no earlier one

RELEASE_SHEET = "release"
BLANK_RECORD = "#N/A"  # fills a blank row, which a sheet would not tell from no row


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, and some floats differ only in the 17th."""

    def __format__(self, _: str) -> str:
        return repr(self)


def _to_sheet_value(value: Any, text: str) -> Any:
    """The value as a sheet stores it, or None if a sheet would change it."""
    if isinstance(value, str):
        return text
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, float | np.floating):
        return _ExactFloat(text) if math.isfinite(value) else text
    if isinstance(value, np.timedelta64):  # which numpy counts as an integer
        return None
    if isinstance(value, int | np.integer | decimal.Decimal):
        if not abs(value) < 10**_EXACT_DIGITS:
            return None
        rounded = f"{float(value):.{_EXACT_DIGITS}g}"
        return _ExactFloat(rounded) if decimal.Decimal(rounded) == decimal.Decimal(text) else None
    if isinstance(value, dt.date) and _FIRST_DAY.year <= value.year <= dt.MAXYEAR:
        moment = dt.datetime(*value.timetuple()[:6])
        is_whole = not isinstance(value, dt.datetime) or value == moment  # no zone, no fraction
        return moment if is_whole and moment >= _FIRST_DAY else None
    return None


def _to_storable(column: FactorizedColumn) -> list[Any]:
    if max(map(len, [column.name, *column.texts])) > _CELL_CHARACTERS:
        raise InputError(
            f"Column {column.name[:100]!r} has text longer than the {_CELL_CHARACTERS:,} "
            "characters that an Excel cell holds. Save as .csv or .parquet."
        )
    stored = list(map(_to_sheet_value, column.values.tolist(), column.texts))
    return column.texts if any(value is None for value in stored) else stored


def write_cell_text(sheet: Any, row: int, place: int, text: str) -> None:
    """Not sheet.write, which lets "{=1+1}" through as an array formula whatever its switches."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich text, and write it as markup.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, place, text)


def _write_column(
    book: Any, sheet: Any, place: int, column: FactorizedColumn, blank: np.ndarray
) -> None:
    stored = _to_storable(column)
    moments = [value for value in stored if isinstance(value, dt.datetime)]
    clock = " hh:mm:ss" if any(moment.time() != dt.time() for moment in moments) else ""
    dates = book.add_format({"num_format": f"yyyy-mm-dd{clock}"})
    if moments:
        sheet.set_column(place, place, 12 + len(clock))  # a date that does not fit shows as ###
    cells = column.by_row(stored, "")
    cells[blank] = BLANK_RECORD
    for row, cell in enumerate([column.name, *cells]):
        if isinstance(cell, bool):
            sheet.write_boolean(row, place, cell)
        elif isinstance(cell, float):
            sheet.write_number(row, place, cell)
        elif isinstance(cell, dt.datetime):
            sheet.write_datetime(row, place, cell, dates)
        else:
            write_cell_text(sheet, row, place, cell)


def write_workbook(table: pd.DataFrame, file: BinaryIO) -> None:
    from xlsxwriter import Workbook

    if len(table) >= _SHEET_ROWS or len(table.columns) > _SHEET_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {_SHEET_ROWS:,} rows, header included, and {_SHEET_COLUMNS:,} "
            f"columns; this table is {len(table):,} by {len(table.columns):,}. "
            "Save as .csv or .parquet."
        )
    columns = [FactorizedColumn.of(column) for _, column in table.items()]
    # In memory, or a failure would leave the rows in the system's temporary folder.
    packed = io.BytesIO()
    book = Workbook(packed, {"in_memory": True, "use_zip64": True})
    sheet, blank = book.add_worksheet(RELEASE_SHEET), blank_rows(columns)
    for place, column in enumerate(columns):
        _write_column(book, sheet, place, column, blank)
    book.close()
    file.write(packed.getbuffer())
