"""A text file or a sheet, as a grid of cells that are still text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from privnb._io._reading._values._cells import Cells, is_filled

Row = list[str]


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
