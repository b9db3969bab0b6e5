"""Find the table in a grid: its header and its rows, without what people put around them."""

import re

import numpy as np
import pandas as pd

from privnb._notices import counted, listed
from privnb._reading._grids import Grid
from privnb.errors import InputError

_HEADER_WITHIN = 30
_HEADER_FULLNESS = 0.8
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|合计|总计):?", re.I)
_LIKE_DATA = re.compile(r"[-+]?\d[\d\s.,:/T-]*|\S+@\S+\.\w+")
_YEAR_OR_POSITION = re.compile(r"(19|20)\d\d|\d\d?")


def find_table(grid: Grid, header: int | bool | None, notices: list[str]) -> pd.DataFrame:
    """The data rows under their column names, indexed by their row numbers in the file."""
    filled = grid.cells != ""
    filled = filled[filled.any(axis=1)]
    if len(filled) == 0:
        raise InputError("It is empty. Check that the export finished.")
    if header is False:
        top, names = 0, pd.Series([f"column {place + 1}" for place in grid.cells])
        names = names.where(filled.any(), "")
    else:
        top = _header_row(filled, grid.lengths, header, notices)
        names = grid.cells.loc[top].astype(object)
    rows = filled.index[filled.index > top]
    body, filled = grid.cells.loc[rows], filled.loc[rows]
    repeats = _repeats_of_header(body, names, notices)
    body, filled = body[~repeats], filled[~repeats]
    if len(body) == 0:
        raise InputError("It has a header and no rows of data. Check the export, or header=.")

    named = int(np.flatnonzero(names != "")[-1]) + 1
    _check_row_lengths(filled, grid.lengths, top, named, notices)
    used = (names != "") | filled.any()
    _notice_odd_ends(body.loc[:, used], filled.loc[:, used], notices)
    if header is None:
        _notice_header_like_data(names, top, notices)
    return body.loc[:, used].set_axis(_column_names(names[used], notices), axis=1)


def _header_row(
    filled: pd.DataFrame, lengths: pd.Series, header: int | None, notices: list[str]
) -> int:
    if header is not None and header is not True:
        if header not in filled.index:
            raise InputError(f"Row {header} is empty or past the end. Correct header=.")
        return header
    top = filled.head(_HEADER_WITHIN)
    fullness = top.sum(axis=1)
    # One row with a stray separator must not set the standard for the header.
    usual_length = lengths[filled.index[len(filled) // 2 :]].mode().max()
    standard = min(fullness.max(), usual_length)
    # pandas and R leave the name of the index column empty.
    lacks_index_name = ~top[0] & top[0].iloc[-1] & (fullness == standard - 1)
    position = int(np.argmax((fullness >= _HEADER_FULLNESS * standard) | lacks_index_name))
    row = int(top.index[position])
    if position:
        notices.append(
            f"Skipped {counted(position, 'row')} above the header, which is row {row}. If that "
            "is wrong, pass header=."
        )
    return row


def _repeats_of_header(body: pd.DataFrame, names: pd.Series, notices: list[str]) -> np.ndarray:
    """Joined exports repeat their header. In a single column, the same word may be a value."""
    repeats = np.full(len(body), (names != "").sum() > 1)
    for place, name in names.items():
        repeats &= (body[place] == name).to_numpy()
    if repeats.any() and not any(map(_LIKE_DATA.fullmatch, names)):
        notices.append(f"Skipped {counted(int(repeats.sum()), 'row')} that repeated the header.")
        return repeats
    return np.zeros_like(repeats)


def _check_row_lengths(
    filled: pd.DataFrame, lengths: pd.Series, top: int, named: int, notices: list[str]
) -> None:
    beyond = filled.iloc[:, named:].any(axis=1)
    if beyond.any():
        raise InputError(
            f"Row {beyond.idxmax():,} has more cells than the header in row {top}, which names "
            f"{counted(named, 'column')}. Quote any cell that holds the separator, name every "
            "column, or pass sep= or header=."
        )
    written = lengths[filled.index]
    uneven = (written < named) | (written > max(lengths.get(top, named), written.mode().min()))
    if uneven.any():
        notices.append(
            f"The number of cells differs from the header's in {counted(int(uneven.sum()), 'row')}"
            f", first in row {uneven.idxmax():,}. Absent cells were taken as missing; check that "
            "the others are in the right columns."
        )


def _notice_odd_ends(body: pd.DataFrame, filled: pd.DataFrame, notices: list[str]) -> None:
    usual = filled.sum(axis=1).median()
    for which, row in (("first", body.index[0]), ("last", body.index[-1])):
        cells = [cell for cell in body.loc[row] if cell]
        if len(cells) <= usual / 2 or (which == "last" and _TOTAL.fullmatch(cells[0])):
            notices.append(
                f"The {which} row of data, row {row:,}, may hold units, totals or a note. It was "
                "kept; if it is no record, delete it from the file."
            )


def _notice_header_like_data(names: pd.Series, top: int, notices: list[str]) -> None:
    values = [name for name in names if _LIKE_DATA.fullmatch(name)]
    wide_format = len(values) > 2 and all(map(_YEAR_OR_POSITION.fullmatch, values))
    if values and not (wide_format and values == sorted(set(values), key=int)):
        notices.append(
            f"The header in row {top} looks like data, and reports show column names. If the "
            "file has no header, pass header=False; if this is the header, pass header=True."
        )


def _column_names(names: pd.Series, notices: list[str]) -> list[str]:
    blank = {place: f"column {place + 1}" for place in names.index[names == ""]}
    names = pd.Series({**names.to_dict(), **blank})
    if names.duplicated().any():
        # Positions, not names: in a file with no header, the names would be someone's cells.
        twins = names.index[names == names[names.duplicated()].iloc[0]]
        raise InputError(
            f"Columns {listed(place + 1 for place in twins)} have the same name: a duplicate. "
            "Rename one, or pass header=False if the file has no header."
        )
    if blank:
        notices.append(f"Columns with no name were called {listed(blank.values())}.")
    return list(names)
