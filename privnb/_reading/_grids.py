"""A text file or a sheet, as a grid of cells that are still text."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd

from privnb._notices import listed
from privnb.errors import InputError

_SAMPLE_CHARACTERS = 20_000
_MOST_COLUMNS = 16_384
_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f"), " ")
_ZEROS_KEPT_FOR_EXCEL = re.compile(r'="(\d+)"')


@dataclass(frozen=True)
class Grid:
    """``cells`` is indexed by row number, from 1. ``lengths`` is how many cells each row wrote.

    ``usual_decimal`` is the decimal mark that the kind of file implies, if any.
    """

    cells: pd.DataFrame
    lengths: pd.Series
    usual_decimal: str | None


def tidied(cell: str) -> str:
    """Remove the differences that nobody can see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_SPACES)).strip(" \ufeff\u200b")
    cell = cell.strip()
    code = cell.startswith("=") and _ZEROS_KEPT_FOR_EXCEL.fullmatch(cell)
    return code[1] if code else cell


def _grid(raw: pd.DataFrame, lengths: np.ndarray, usual_decimal: str | None) -> Grid:
    def tidied_column(column: pd.Series) -> pd.Categorical:
        codes, spellings = pd.factorize(column, use_na_sentinel=False)
        cells = [tidied(each) if isinstance(each, str) else "" for each in spellings.tolist()]
        merged, distinct = pd.factorize(np.array(cells, dtype=object))
        return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object))

    rows = pd.RangeIndex(1, len(raw) + 1)
    cells = pd.DataFrame({place: tidied_column(raw[place]) for place in raw}, index=rows)
    return Grid(cells, pd.Series(lengths, rows), usual_decimal)


def _separator(text: str) -> str:
    sample = text[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    if dialect is None:
        raise InputError("Its separator is unclear. Pass sep=, such as sep=';'.")
    return dialect.delimiter or "\x1f"  # one column: split on a character that text never holds


def text_grid(text: str, sep: str | None) -> Grid:
    if not text.strip():
        raise InputError("It is empty. Check that the export finished.")
    sep = sep or _separator(text)
    stream = io.StringIO(text, newline=None)
    try:
        # pandas pads a short row without a word, so the cells of each row are counted first.
        rows = csv.reader(stream, delimiter=sep, skipinitialspace=True)
        lengths = np.fromiter(map(len, rows), dtype=np.int64)
        if lengths.max() > _MOST_COLUMNS:
            raise InputError(
                f"Row {lengths.argmax() + 1:,} has more than {_MOST_COLUMNS:,} cells. Check the "
                "line ends and sep=, or save the table as Parquet."
            )
        stream.seek(0)
        raw = pd.read_csv(
            stream,
            sep=sep,
            names=range(lengths.max()),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            engine="c" if sep.isascii() else "python",
        )
    except (csv.Error, pd.errors.ParserError) as error:
        start = re.search(r"starting at row (\d+)", str(error))
        where = f"in row {int(start[1]) + 1:,}" if start else f"before line {rows.line_num:,}"
        raise InputError(f'A quote (") that opens {where} is never closed. Close it.') from None
    return _grid(raw, lengths, "." if sep in ",\x1f" else None)


def sheet_grid(path: Path, sheet: str | int | None, notices: list[str]) -> Grid:
    try:
        sheets = pd.read_excel(
            path, engine="calamine", sheet_name=None, header=None, dtype=str, na_filter=False
        )
    except Exception:  # calamine has an error class for each container format
        raise InputError(
            "It is damaged, locked with a password or not a workbook. Save it again from the "
            "spreadsheet; if it is really text, name it .csv."
        ) from None
    names = list(sheets)
    if sheet is None:
        filled = {name: int((cells != "").to_numpy().sum()) for name, cells in sheets.items()}
        sheet = max(names, key=filled.__getitem__)
        others = [name for name in names if filled[name] and name != sheet]
        if others:
            notices.append(
                f"The largest sheet, {sheet!r}, was read. Pass sheet= for {listed(others)}."
            )
    elif isinstance(sheet, int) and 0 <= sheet < len(names):
        sheet = names[sheet]
    elif sheet not in names:
        raise InputError(f"It has no sheet {sheet!r}. Choose sheet= from {listed(names, 20)}.")
    raw = sheets[sheet]
    return _grid(raw, np.full(len(raw), raw.shape[1]), ".")
