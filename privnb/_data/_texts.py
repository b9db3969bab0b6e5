"""A column's different cells as Arrow text, so that a pattern reads a million of them at once."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._people import cells_of
from privnb._data._values import is_missing, value_text

_CONTAINERS = (list, tuple, set, frozenset, np.ndarray)
# Cells that pandas can compare exactly, and that are slow to write out one by one.
_ONE_TYPE = ("integer", "floating", "decimal", "date", "datetime", "time", "period", "interval")


def cell_text(cell: Any) -> str | None:
    """All that a recipient could read in a cell.

    >>> cell_text([7.0, {"to": b"Ann\\nLee"}, None])
    '7; to; Ann\\nLee'
    """
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes | bytearray):
        return cell.decode(errors="replace")
    if isinstance(cell, Mapping):
        cell = list(cell.items())
    if isinstance(cell, _CONTAINERS):
        items = cell.ravel() if isinstance(cell, np.ndarray) else cell
        return "; ".join(filter(None, map(cell_text, items)))
    try:
        return None if is_missing(cell) else value_text(cell)
    except (ValueError, ArithmeticError):  # such as an integer too long to print
        return None


def _arrow_texts(cells: Iterable[Any]) -> pa.Array:
    texts = [cell if type(cell) is str else cell_text(cell) for cell in cells]
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeError:  # half of a surrogate pair
        return pa.array([text and text.encode(errors="replace") for text in texts], "large_string")


def _own_texts(column: pd.Series) -> pa.Array | None:
    """The cells of a column of text or integers, which Arrow converts without Python's help."""
    try:
        cells = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, UnicodeError):
        return None
    kind = cells.type
    if not (pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string())):
        return None
    cells = cells.cast(pa.large_string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """A code for each row, -1 if it is missing, and the text of each code."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes, used = pd.factorize(column.array)
        recode, texts = distinct_texts(pd.Series(dtype.categories.take(used.codes)))
        return np.append(recode, -1)[codes], texts
    kind = pd.api.types.infer_dtype(column) if pd.api.types.is_object_dtype(dtype) else None
    if kind in _ONE_TYPE:
        codes, values = pd.factorize(column.to_numpy())
        return codes, _arrow_texts(values)
    cells = _own_texts(column) if kind in (None, "string") else None
    if cells is None:
        cells = _arrow_texts(cells_of(column.array))
    encoded = cells.dictionary_encode()
    return encoded.indices.fill_null(-1).to_numpy().astype(np.intp), encoded.dictionary


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts hold the pattern, which is in RE2's syntax."""
    return np.array(pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False))
