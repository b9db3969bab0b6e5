"""A page of cells, and the tables on it apart from their titles and footnotes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from privnb.table._attacks._crosstab._parsing._marks import is_number, is_word, plain
from privnb.table._attacks._crosstab._parsing._totals import is_total

_PROSE = re.compile(
    r"(?:table|tab\.|figure) ?[a-z]?\d.*|(?:data )?(?:sources?|notes?|footnotes?|key)(?::.*| \d.*)|"
    r"(?:[*†‡#©]+|\.\.+|\[\w+\]|\(\w\)|[-x] ?[=:]) ?[=:]? ?\w+ \w.*|"
    r".*\b(?:suppressed|hidden|withheld|confidentiality|disclosure)\b(?:.* .*|\.)"
)
_LONGEST_LABEL = 6  # words


@dataclass(frozen=True)
class Sheet:
    """Cells as printed, with None for a blank. ``rows`` and ``columns`` number them for messages.

    A DataFrame also says how many rows and columns at least hold labels, and what its levels of
    columns are called.
    """

    cells: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    name: str = ""
    notes: tuple[str, ...] = ()
    header_rows: int = 1
    label_columns: int = 1
    level_names: list[Any] = field(default_factory=list)

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Sheet":
        cells = self.cells[rows][:, columns]
        return replace(self, cells=cells, rows=self.rows[rows], columns=self.columns[columns])

    def without_blanks(self) -> "Sheet":
        filled = pd.notna(self.cells)
        return self.take(filled.any(axis=1), filled.any(axis=0))


def _text(row: np.ndarray) -> str:
    return " ".join(str(cell) for cell in row if cell is not None)


def _is_prose(row: np.ndarray) -> bool:
    """Whether the row is a sentence, which a comma or a key to the marks may have split."""
    filled = [cell for cell in row if cell is not None]
    if len(filled) == 1:
        text = plain(filled[0])
        return bool(_PROSE.fullmatch(text)) or len(text.split()) > _LONGEST_LABEL
    if not filled or is_total(filled[-1]):
        return False
    is_key = len(filled) == 2 and is_word(filled[1]) and len(plain(filled[1]).split()) > 2
    is_split = bool(_PROSE.fullmatch(plain(filled[0]))) and (row[-1] is None or is_word(row[-1]))
    return is_split or (is_key and not is_word(filled[0]) and not is_number(filled[0]))


def has_footnote(rows: np.ndarray) -> bool:
    return any(pd.isna(row[1:]).all() and _is_prose(row[:1]) for row in rows)


def _is_title(row: np.ndarray) -> bool:
    filled = np.flatnonzero(pd.notna(row))
    if not len(filled):
        return True
    return row[-1] is None and (len(filled) == 1 or filled[-1] == len(filled) - 1)


def _footnotes_start(cells: np.ndarray) -> int:
    """Find where the last rows stop being rows of the table, whose cells may all be blank."""
    filled = pd.notna(cells)
    start = len(cells)
    while start and (filled[start - 1].sum() < 2 or _is_prose(cells[start - 1])):
        start -= 1
    after_total = start > 2 and cells.shape[1] > 2 and is_total(cells[start - 1, 0])
    for row in range(start, len(cells)):
        is_last = is_total(_text(cells[row]))
        if not is_last and (after_total or not filled[row].any() or _is_prose(cells[row])):
            return row
    return len(cells)


def _trim(sheet: Sheet) -> Sheet:
    sheet = sheet.take(columns=pd.notna(sheet.cells).any(axis=0))
    cells, start, end = sheet.cells, 0, _footnotes_start(sheet.cells)
    while start < end and (_is_prose(cells[start]) or not _text(cells[start])):
        start += 1
    used = pd.notna(cells[start:end]).any(axis=0)
    while start < end and sheet.header_rows == 1 and _is_title(cells[start, used]):
        start += 1
    notes = tuple(filter(None, map(_text, [*cells[:start], *cells[end:]])))
    return replace(sheet.take(slice(start, end)), notes=notes).without_blanks()


def _starts_table(cells: np.ndarray, place: int, names: Collection[str]) -> bool:
    """Whether a row that comes after rows of numbers is the header of another table."""
    filled = [cell for cell in cells[place] if cell is not None]
    if len(filled) < 2 or not is_word(filled[-1]) or _is_prose(cells[place]):
        return False
    if not any(map(is_number, cells[place + 1 : place + 20, 1:].ravel())):
        return False
    if plain(filled[0]) in names or plain(filled[-1]) in ("count", "sum"):
        return True
    if is_total(filled[-1]) and cells[place, -1] is not None:
        return True
    after_gap = pd.notna(cells[place - 1]).sum() < 2
    is_header = is_total(filled[-1]) or all(map(is_word, filled))
    return after_gap and len(filled) > 2 and is_header and not is_total(filled[0])


def tables_on(sheet: Sheet, names: Collection[str]) -> Iterator[Sheet]:
    """Split a sheet at each new header, and set the titles and footnotes aside."""
    cells = sheet.cells
    filled = pd.notna(cells)
    starts, rows_of_numbers = [0], 0
    for place in np.flatnonzero(filled.sum(axis=1) > 1).tolist():
        if rows_of_numbers > 1 and _starts_table(cells, place, names):
            while filled[place - 1].sum() == 1 and not is_total(_text(cells[place - 1])):
                place -= 1  # its title
            starts.append(place)
            rows_of_numbers = 0
        elif filled[place, -1] or len(starts) > 1 or not _is_title(cells[place]):
            rows_of_numbers += not is_word(cells[place, filled[place]][-1])
        else:
            rows_of_numbers += is_total(cells[place, 0]) * 2
    for start, end in zip(starts, [*starts[1:], len(cells)], strict=True):
        yield _trim(sheet.take(slice(start, end)))
