"""A text file or a sheet as a grid of text, and whether its rows look like names or values."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from privnb._io._reading._values._cells import Cells, is_filled, means_missing
from privnb._io._reading._values._dates import resembles_date
from privnb._io._reading._values._numbers import is_number

Row = list[str]

_LIKE_DATA = re.compile(r"[-+]?\d[\d\s.,:/T-]*|\S+@\S+\.\w+")


@dataclass(frozen=True)
class TextGrid:
    """Rows are counted from 0 here, and from 1 in messages."""

    columns: list[Cells]
    lengths: np.ndarray  # how many cells each row wrote
    blank_records: np.ndarray  # which rows `save` marked as records with no value
    usual_decimal: str | None  # the decimal mark that the kind of file implies
    like_release: bool = False  # written as `save` writes, which Excel's "CSV UTF-8" is too
    spaced: bool = False  # split at spaces, as edge lists are, which seldom have a header

    @cached_property
    def fullness(self) -> np.ndarray:
        """How many cells of each row are filled."""
        counts = np.zeros(len(self.lengths), np.int32)
        for cells in self.columns:
            counts += is_filled(cells) if cells.null_count else 1
        return counts

    def rows(self, places: np.ndarray | list[int]) -> list[Row]:
        """A few rows, with an empty string for an empty cell."""
        wanted = pa.array(places, pa.int64())
        columns = (cells.take(wanted).to_pylist() for cells in self.columns)
        return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]


def is_value(cell: str) -> bool:
    """A number, a date or an address, which seldom names a column."""
    if not any(map(str.isdigit, cell[:40])) and "@" not in cell:
        return False
    return len(cell) < 100 and bool(
        _LIKE_DATA.fullmatch(cell) or is_number(cell) or resembles_date(cell)
    )


def is_label(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not is_value(cell) and not means_missing(cell)


def filled_cells(row: Row) -> Row:
    return [cell for cell in row if cell]


def all_labels(row: Row) -> bool:
    return any(row) and all(map(is_label, filled_cells(row)))


@dataclass(frozen=True)
class Body:
    """A sample of the rows under a would-be header."""

    rows: list[Row]

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows if row[place]]

    def holds_values(self, place: int) -> bool:
        cells = [cell for cell in self.column(place) if not means_missing(cell)]
        return sum(map(is_value, cells)) > 0.8 * len(cells)

    def contrast(self, row: Row) -> int:
        """How many columns of values the row tops with a label that does not recur there."""
        return sum(
            is_label(cell) and self.holds_values(place) and cell not in self.column(place)
            for place, cell in enumerate(row)
        )

    def echoes(self, row: Row) -> int:
        """How many of the row's cells recur in their own columns, as a name does not."""
        others = Body([each for each in self.rows if each != row])  # joined files repeat a header
        return sum(cell in others.column(place) for place, cell in enumerate(row))

    def admits(self, row: Row) -> bool:
        """Whether the row has values just where the others do, and they have some."""
        cells = {at: cell for at, cell in enumerate(row) if cell and not means_missing(cell)}
        alike = (is_value(cell) == self.holds_values(at) for at, cell in cells.items())
        return any(map(is_value, row)) and all(alike)
