"""A workbook's sheet as a grid."""

import datetime
import io
import re
import shutil
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook

from privnb._io._reading._layout._grid import TextGrid
from privnb._io._reading._number_formats import show_codes
from privnb._io._reading._values._cells import as_cells, is_equal, tidy
from privnb._io._saving._workbook import BLANK_RECORD, RELEASE_SHEET
from privnb._reporting._notices import list_names
from privnb.errors import InputError

_LONGEST_WHOLE_NUMBER = 1e21

_Sheets = dict[str, list[list[Any]]]


def sheet_grid(path: Path, sheet: str | int | None, notices: list[str]) -> TextGrid:
    sheets = read_sheets(path)
    name = _choose_sheet(sheets, sheet, notices)
    rows = sheets[name]
    show_codes(path, name, rows)
    columns = [tidy(as_cells([*map(_as_text, cells)])) for cells in zip(*rows, strict=True)]
    blank = np.ones(len(rows), bool)
    for cells in columns:
        blank &= is_equal(cells, BLANK_RECORD)
    blank[:1] = False
    if blank.any():
        columns = [pc.if_else(blank, None, cells) for cells in columns]
    lengths = np.full(len(rows), len(columns))
    return TextGrid(columns, lengths, blank, ".", like_release=list(sheets) == [RELEASE_SHEET])


def read_sheets(path: Path) -> _Sheets:
    """Every sheet's rows of cells, by the sheet's name."""
    try:
        with path.open("rb") as file:
            try:
                return _sheets(file)
            except Exception:  # calamine has an error class for each container format
                return _sheets(_repack(path))
    except PermissionError:
        raise InputError("Permission denied. Close it in the spreadsheet, or copy it.") from None
    except Exception:
        raise InputError(_why_unreadable(path)) from None


def _sheets(file: IO[bytes]) -> _Sheets:
    book = CalamineWorkbook.from_filelike(file)
    return {
        name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        for name in book.sheet_names
    }


def _repack(path: Path) -> IO[bytes]:
    """Zip the parts anew, as calamine refuses a zip whose two records of a part disagree.

    Spreadsheets open such files, and zipfile still checks every part against its checksum.
    """
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in dict.fromkeys(old.namelist()):
            with old.open(name) as source, new.open(name, "w") as target:
                shutil.copyfileobj(source, target)
    packed.seek(0)
    return packed


def _why_unreadable(path: Path) -> str:
    raw = path.read_bytes()
    if "EncryptedPackage".encode("utf-16-le") in raw:
        return "It is locked with a password. Save a copy without one from the spreadsheet."
    if raw.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        return "It is damaged, locked or not a workbook. Save it again from the spreadsheet."
    if re.match(rb"(\xef\xbb\xbf)?\s*<", raw):
        return "It is a web page or XML under a workbook's name. Open it and save it as .xlsx."
    return "It is not a workbook. If it is really text, name it .csv."


def _choose_sheet(sheets: _Sheets, sheet: str | int | None, notices: list[str]) -> str:
    names = list(sheets)
    if sheet is None:
        filled = {n: sum(len(row) - row.count("") for row in rows) for n, rows in sheets.items()}
        largest = max(names, key=filled.__getitem__)
        if others := [name for name in names if filled[name] and name != largest]:
            notices.append(
                f"The largest sheet, {largest!r}, was read. Pass sheet= for {list_names(others)}."
            )
        return largest
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    if sheet not in names:
        raise InputError(f"It has no sheet {sheet!r}. Choose sheet= from {list_names(names, 20)}.")
    return str(sheet)


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < _LONGEST_WHOLE_NUMBER:
        return str(int(value))
    if type(value) is datetime.date:  # as in the column's other cells, which may have a time
        return f"{value} 00:00:00"
    return str(value)
