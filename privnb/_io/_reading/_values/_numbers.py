"""Numbers as people write them."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._io._reading._values._cells import Cells, Shapes

_MINUS = "\u2212"
_GROUP_MARKS = {".": ", '\u2019", ",": ". '\u2019"}


def _pattern(decimal: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    whole = rf"\d+|[1-9]\d{{0,2}}([{_GROUP_MARKS[decimal]}])\d{{3}}(?:\1\d{{3}})*"
    digits = rf"(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d{{1,3}})?"
    return re.compile(rf"[-+{_MINUS}]?(?:{digits}|inf|infinity)", re.ASCII | re.IGNORECASE)


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_WHOLE = re.compile(r"-?\d+", re.ASCII)
_ORDINAL = re.compile(r"\d+(st|nd|rd|th)\b.*", re.IGNORECASE)
_SIGN = r"[%$€£¥°]"
_WITH_UNIT = re.compile(
    rf"[-<>~(]?(?:{_SIGN} ?|[A-Z]{{3}} )?-?\d[\d., ]*(?: ?{_SIGN}|[a-zA-Z]{{1,2}}| [a-zA-Z]+)?[-)]?"
)


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _PATTERNS.values())


def resembles_number(cell: str) -> bool:
    return bool(_WITH_UNIT.fullmatch(cell)) and not _ORDINAL.fullmatch(cell)


def number_readings(shapes: Shapes) -> dict[str, pd.Series]:
    """The values under each decimal mark that fits every cell.

    >>> from privnb._io._reading._values._cells import as_cells
    >>> readings = number_readings(Shapes.of(as_cells(["1,234", "5"])))
    >>> readings["."].tolist(), readings[","].tolist()
    ([1234, 5], [1.234, 5.0])
    """
    if shapes.all_fit(_WHOLE) and (integers := _integers(shapes)) is not None:
        return dict.fromkeys(_PATTERNS, integers)
    return {
        decimal: _floats(in_plain_notation(shapes, decimal))
        for decimal, pattern in _PATTERNS.items()
        if shapes.all_fit(pattern) and not _groups_a_zero(shapes, decimal)
    }


def _groups_a_zero(shapes: Shapes, decimal: str) -> bool:
    """Whether a mark follows a zero, as in 0,125, and so sets off no thousands."""
    return any(
        shapes.has_zero(f"{re.escape(sign)}1[{_GROUP_MARKS[decimal]}]", len(sign.encode()))
        for sign in ("", "-", "+", _MINUS)
    )


def in_plain_notation(shapes: Shapes, decimal: str) -> Cells:
    cells = shapes.cells
    changes = {**dict.fromkeys(_GROUP_MARKS[decimal] + "+", ""), decimal: ".", _MINUS: "-"}
    for old, new in changes.items():
        if old != new and shapes.any_holds(re.escape(old)):
            cells = pc.replace_substring(cells, old, new)
    return cells


def _integers(shapes: Shapes) -> pd.Series | None:
    for arrow_type, nullable in ((pa.int64(), pd.Int64Dtype()), (pa.uint64(), pd.UInt64Dtype())):
        with suppress(pa.ArrowInvalid):
            integers = shapes.cells.cast(arrow_type)
            if integers.null_count and shapes.any_holds("1{16}"):  # too long for a float
                return pd.Series(nullable.__from_arrow__(integers))
            return pd.Series(integers.to_numpy(zero_copy_only=False), copy=True)
    return None


def _floats(plain: Cells) -> pd.Series:
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    # A workbook cannot tell 3 from 3.0, and the table must not depend on the format.
    if (values == np.floor(values)).all() and (np.abs(values) < 2**53).all():
        return pd.Series(values.astype(np.int64))
    return pd.Series(values, copy=True)
