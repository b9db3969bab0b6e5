"""Tables that are laid out for print: rows of text and numbers, with a title and footnotes."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from privnb._io._saving._delimited import delimited_field
from privnb._io._saving._drafts import replacing
from privnb._io._saving._workbook import write_cell_text
from privnb.errors import InputError

Sheets = Mapping[str, Sequence[Sequence[Any]]]

_EXACT_IN_EXCEL = 10**15
_WIDEST_COLUMN = 40


def _as_delimited(sheets: Sheets, footnotes: Sequence[str], sep: str) -> bytes:
    """A lone table's title goes under it, so that the first line of the file is its header."""
    rows: list[Sequence[Any]] = []
    for title, table in sheets.items():
        rows += [*table, [], [title]] if len(sheets) == 1 else [[title], *table, []]
    rows += [[note] for note in footnotes]
    width = max(map(len, rows))
    fields = ([delimited_field(str(cell), sep) for cell in row] for row in rows)
    lines = (sep.join(row + [""] * (width - len(row))) if row else "" for row in fields)
    return "".join(f"{line}\r\n" for line in lines).encode("utf-8-sig")


def _as_workbook(sheets: Sheets, footnotes: Sequence[str]) -> bytes:
    from xlsxwriter import Workbook

    packed = io.BytesIO()
    book = Workbook(packed, {"in_memory": True})
    for number, (title, table) in enumerate(sheets.items(), 1):
        sheet = book.add_worksheet(f"Table {number}")
        for place, column in enumerate(zip(*table, strict=True)):
            is_text = all(isinstance(cell, str) and len(cell) != 1 for cell in column)
            style = book.add_format({"align": "left" if is_text or not place else "right"})
            width = max(len(str(cell)) for cell in column) + 2
            sheet.set_column(place, place, min(width, _WIDEST_COLUMN), style)
        for row, cells in enumerate([*table, [], [title], *([note] for note in footnotes)]):
            for place, cell in enumerate(cells):
                if isinstance(cell, str) or (
                    isinstance(cell, int) and abs(cell) >= _EXACT_IN_EXCEL
                ):
                    write_cell_text(sheet, row, place, str(cell))
                else:
                    sheet.write_number(row, place, cell)
        sheet.freeze_panes(1, 1)
    book.close()
    return packed.getvalue()


def write_sheets(sheets: Sheets, footnotes: Sequence[str], path: Path) -> None:
    """Write tables by title: each on a sheet of a workbook, or one under another in a text file."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise InputError(
            f"A printed table cannot be saved as {path.name!r}. End the name with .xlsx, .csv, "
            ".tsv, .html or .json."
        )
    with replacing(path) as draft:
        if suffix == ".xlsx":
            draft.write_bytes(_as_workbook(sheets, footnotes))
        else:
            draft.write_bytes(_as_delimited(sheets, footnotes, "," if suffix == ".csv" else "\t"))
