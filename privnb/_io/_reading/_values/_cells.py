"""A column of cells that are still text: an Arrow array of large strings, null where empty.

Nothing here loops over the rows in Python, which is what makes reading fast.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.LargeStringArray

_SPACES = "\u00a0\u2007\u2009\u202f"
_NO_WIDTH = "\ufeff\u200b"
_DIGITS_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
_MISSING = re.compile(r"na|n/a|nan|nat|null|none|<na>|\\n|#div/[01]!|#[a-z/]+[!?]?", re.IGNORECASE)


def as_cells(texts: Sequence[str | None]) -> Cells:
    return pa.array(texts, pa.large_string())


def _buffers(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all cells, and where each starts. The last start is the end."""
    _, starts, data = cells.buffers()
    starts = np.frombuffer(starts, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    text = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    return text, starts - starts[0] if starts[0] else starts


def _from_buffers(text: np.ndarray, starts: np.ndarray, present: np.ndarray) -> Cells:
    buffers = np.packbits(present, bitorder="little"), starts, text
    return pa.Array.from_buffers(pa.large_string(), len(present), [*map(pa.py_buffer, buffers)])


def is_filled(cells: Cells) -> np.ndarray:
    if not cells.null_count:
        return np.ones(len(cells), bool)
    return np.asarray(cells.is_valid().to_numpy(zero_copy_only=False))


def is_equal(cells: Cells, text: str) -> np.ndarray:
    return np.asarray(pc.equal(cells, text).fill_null(False).to_numpy(zero_copy_only=False))


def sample(cells: Cells, size: int) -> Cells:
    """Up to ``size`` filled cells, from all over the column."""
    cells = cells.drop_null() if cells.null_count else cells
    return cells.take(np.arange(0, len(cells), len(cells) // size + 1))


def tidy(cells: Cells) -> Cells:
    """Remove the differences that nobody can see, and make empty cells null.

    >>> tidy(as_cells([" a ", "", '="007"', "e\\u0301\\u00a0b"])).to_pylist()
    ['a', None, '007', 'é b']
    """
    text, starts = _buffers(cells)
    if not len(text):
        return pa.nulls(len(cells), pa.large_string())
    if text.max() >= 128:
        cells = _tidy_unicode(cells, str(text.data, "utf-8"))
    firsts, lasts = text.take(starts[:-1], mode="clip"), text.take(starts[1:] - 1, mode="clip")
    if min(firsts.min(), lasts.min()) <= ord(" ") or max(firsts.max(), lasts.max()) >= 128:
        cells = pc.utf8_trim_whitespace(cells)
    if (lasts == ord('"')).any():  # zeros kept for Excel
        cells = pc.replace_substring_regex(cells, r'^="(\d+)"$', r"\1")
    text, starts = _buffers(cells)
    return _from_buffers(text, starts, starts[1:] > starts[:-1])


def _tidy_unicode(cells: Cells, joined: str) -> Cells:
    if not unicodedata.is_normalized("NFC", joined):  # Arrow's own does not compose
        distinct = cells.dictionary_encode()
        texts = [unicodedata.normalize("NFC", cell) for cell in distinct.dictionary.to_pylist()]
        cells = as_cells(texts).take(distinct.indices)
    for space in _SPACES:
        if space in joined:
            cells = pc.replace_substring(cells, space, " ")
    if any(mark in joined for mark in _NO_WIDTH):
        cells = pc.utf8_trim(cells, " " + _NO_WIDTH)
    return cells


def text_column(cells: Cells) -> pd.Series:
    """The cells in the type that this version of pandas gives to text."""
    if cells.null_count == len(cells):
        return pd.Series(np.full(len(cells), np.nan))
    dtype = pd.Series([""]).dtype
    if isinstance(dtype, pd.StringDtype):
        return pd.Series(dtype.__from_arrow__(cells))
    column = cells.to_pandas()
    return column.where(is_filled(cells)) if cells.null_count else column


def means_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


@dataclass(frozen=True)
class Shapes:
    """A column's values by shape, which is their text with every digit turned into a 1.

    A million numbers or dates have a few dozen shapes, so patterns are matched against those.
    Cells that mean "missing" are null, and have no shape.

    >>> Shapes.of(as_cells(["2.50", "NA", "7.25", "31 Jan"])).distinct
    {0: '1.11', 2: '11 Jan'}
    """

    cells: Cells
    codes: np.ndarray  # for each row, its key in `distinct`
    distinct: dict[int, str]

    @classmethod
    def of(cls, cells: Cells) -> "Shapes":
        text, starts = _buffers(cells)
        present = is_filled(cells)
        codes, distinct = _encode_shapes(text, starts, present)
        if missing := [code for code, shape in distinct.items() if _MISSING.fullmatch(shape)]:
            cells = _from_buffers(text, starts, present & ~np.isin(codes, missing))
            for code in missing:
                del distinct[code]
        return cls(cells, codes, distinct)

    def all_fit(self, pattern: re.Pattern[str]) -> bool:
        return all(map(pattern.fullmatch, self.distinct.values()))

    def any_holds(self, pattern: str) -> bool:
        return any(map(re.compile(pattern).search, self.distinct.values()))

    def _codes_of(self, pattern: str) -> list[int]:
        matches = re.compile(pattern).match
        return [code for code, shape in self.distinct.items() if matches(shape)]

    def rows_of(self, pattern: str) -> np.ndarray:
        """The rows whose shape starts with the pattern."""
        return np.flatnonzero(np.isin(self.codes, self._codes_of(pattern)))

    def has_zero(self, pattern: str, place: int) -> bool:
        """Whether a cell whose shape starts with the pattern has a 0 at this byte position."""
        if not (codes := self._codes_of(pattern)):
            return False
        text, starts = _buffers(self.cells)
        zeros = text[place:].take(starts[:-1], mode="clip") == ord("0")
        return bool(np.isin(self.codes[zeros], codes).any())

    def digits(self, rows: np.ndarray, start: int, end: int) -> np.ndarray:
        """The number that each of these rows writes between two byte positions."""
        text, starts = _buffers(self.cells)
        starts = starts.take(rows)
        number = np.zeros(len(rows), np.int32)
        for place in range(start, end):
            number *= 10
            number += text[place:].take(starts) - ord("0")
        return number


def _encode_shapes(
    text: np.ndarray, starts: np.ndarray, present: np.ndarray
) -> tuple[np.ndarray, dict[int, str]]:
    """Hash the shapes, unless the lengths alone tell them, as for whole numbers and most dates."""
    lengths = np.diff(starts)
    if not len(text) or (text.min() >= ord("0") and text.max() <= ord("9")):
        return lengths, {n: "1" * n for n in np.flatnonzero(np.bincount(lengths)).tolist() if n}
    ones = text.tobytes().translate(_DIGITS_AS_ONES)
    longest, count = int(lengths.max()), np.count_nonzero(present)
    if len(ones) == longest * count and ones.startswith(memoryview(ones)[longest:]):
        return lengths, {longest: ones[:longest].decode()}
    shapes = _from_buffers(np.frombuffer(ones, np.uint8), starts, present).dictionary_encode()
    codes = shapes.indices.fill_null(-1) if shapes.null_count else shapes.indices
    return codes.to_numpy(), dict(enumerate(shapes.dictionary.to_pylist()))
