"""Writing rows in the format that a file name asks for."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._notices import listed
from privnb._saving._drafts import replacing
from privnb._saving._formulas import guard_formula
from privnb.errors import InputError

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15


def _named_as_text(table: pd.DataFrame) -> pd.DataFrame:
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        raise InputError(
            f"Two columns would both be saved as {listed(names[names.duplicated()])}. Rename one."
        )
    return table.set_axis(names, axis=1).reset_index(drop=True)


def _may_hold_text(column: pd.Series) -> bool:
    return column.dtype.kind not in "biufcmM"


def _write_delimited(table: pd.DataFrame, path: Path) -> None:
    guarded = {
        guard_formula(name): column.astype(object).map(guard_formula).astype(object)
        if _may_hold_text(column)
        else column
        for name, column in table.items()
    }
    # The byte-order mark is what makes Excel read UTF-8.
    pd.DataFrame(guarded).to_csv(
        path,
        sep="\t" if path.suffix == ".tsv" else ",",
        index=False,
        encoding="utf-8-sig",
        lineterminator="\r\n",
    )


def _for_a_sheet(column: pd.Series) -> pd.Series:
    """A sheet has no time zones and rounds long integers, so both go as text."""
    zoned = column.dtype.kind == "M" and column.dt.tz is not None
    if zoned or (column.dtype.kind in "iu" and (column.abs() >= 10**_EXACT_DIGITS).any()):
        return column.astype(object).map(str, na_action="ignore")
    if _may_hold_text(column) and any(len(str(cell)) > _CELL_CHARACTERS for cell in column):
        raise InputError(
            f"Column {column.name!r} has text longer than the {_CELL_CHARACTERS:,} characters "
            "that an Excel cell holds. Save as .csv or .parquet."
        )
    return column


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) >= _SHEET_ROWS or len(table.columns) > _SHEET_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {_SHEET_ROWS:,} rows, header included, and {_SHEET_COLUMNS:,} "
            f"columns; this table is {len(table):,} by {len(table.columns):,}. "
            "Save as .csv or .parquet."
        )
    cells = pd.DataFrame({name: _for_a_sheet(column) for name, column in table.items()})
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        # XlsxWriter's own switches still let "{=1+1}" through as an array formula.
        writer.book.add_worksheet("release").add_write_handler(str, _write_as_text)
        cells.to_excel(writer, sheet_name="release", index=False)


def _write_as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int | None:
    return sheet.write_string(row, column, text, *style) if text else None


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    def of_one_type(column: pd.Series) -> pd.Series:
        if _may_hold_text(column):
            values = column.astype(object)
            if pd.api.types.infer_dtype(values.dropna()) in ("mixed", "mixed-integer", "interval"):
                return values.map(str, na_action="ignore")
        return column

    # A new frame, because Parquet would also store the old one's attrs.
    plain = pd.DataFrame({name: of_one_type(column) for name, column in table.items()})
    plain.to_parquet(path, index=False)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write rows, without the index, in the format that the extension names."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(
            f"Cannot tell a format from the name {path.name!r}. End it with one of "
            f"{', '.join(_WRITERS)} for the rows, or with .html or .json for the report."
        )
    with replacing(path) as draft:
        write(_named_as_text(table), draft)
