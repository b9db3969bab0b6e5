"""One cell: how it is written, where it lies, and which other cells mean the same."""

import datetime as dt
import decimal
import numbers
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

_NUMERAL = re.compile(r"([+-]?)(?=\.?\d)0*(\d*)(?:\.(\d*))?", re.A)
# What exports and ``astype(str)`` write for a missing value.
BLANKS = frozenset(["", "nan", "NaN", "NaT", "<NA>", "NA", "N/A", "n/a", "#N/A", "NULL", "null"])
# How ``privnb.read`` ends a missing code, and the name of a column that holds another's.
MISSING_MARK = " (missing)"
MISSING_COLUMN = "{}_missing"
SHORT_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.A)  # as Python writes it, and within 64 bits
_INTEGER = re.compile(r"[+-]?\d{1,300}", re.A)
_FLOAT = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.I | re.A)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?")
_DURATION = re.compile(r"-?\d+ days.*")

# An axis (numbers, dates or durations) and an exact place on it.
Point = tuple[int, int | float]


def is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def value_text(value: Any) -> str:
    """The one spelling of a value that is not missing.

    >>> [value_text(value) for value in (39.0, 0.1, True, pd.Timestamp("1980-05-17"))]
    ['39', '0.1', 'True', '1980-05-17']
    """
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, (float, np.floating)):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)
    if isinstance(value, dt.datetime | np.datetime64):
        return str(pd.Timestamp(value).isoformat()).removesuffix("T00:00:00")
    if isinstance(value, dt.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    return str(value)


def value_texts(values: pd.Index) -> list[str]:
    """The ``value_text`` of each. Whole days, of which columns hold many, are written at once.

    >>> value_texts(pd.to_datetime(["1980-05-17", "2001-02-03"]))
    ['1980-05-17', '2001-02-03']
    """
    if isinstance(values, pd.DatetimeIndex) and values.tz is None and values.is_normalized:
        days = values.to_numpy().astype("M8[D]")
        if len(days) and days.min() >= np.datetime64("0001-01-01"):
            return list(np.datetime_as_string(days).tolist())
    return [*map(value_text, values.tolist())]


def point(text: str) -> Point | None:
    """Where the text lies as a number, a date or a duration; None if it is none of them."""
    text = text.strip()
    if _INTEGER.fullmatch(text):
        return 0, int(text)
    if _FLOAT.fullmatch(text):
        return 0, float(text)
    try:
        if _DATE.fullmatch(text):
            return 1, _nanoseconds(pd.Timestamp(text))
        if _DURATION.fullmatch(text):
            return 2, _nanoseconds(pd.Timedelta(text))
    except (ValueError, OverflowError):
        pass
    return None


def _nanoseconds(moment: pd.Timestamp | pd.Timedelta) -> int:
    """Count nanoseconds as a Python integer, which does not overflow in the year 9999."""
    tick = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[moment.unit]
    return int(moment.asm8.view("i8")) * tick


def canonical_text(value: Any) -> str | None:
    """The text that all spellings of a value share, or None for a blank.

    Case, outer spaces, Unicode forms and the spelling of a number do not count. The answer depends
    on this value alone and nothing is raised, so private answers may use it.

    >>> {canonical_text(each) for each in (7, 7.0, "007", " 7.0")}, canonical_text("Ann ")
    ({'7'}, 'ann')
    """
    try:
        text = (value if isinstance(value, str) else _plain_text(value)).strip()
    except Exception:  # any error would tell that such a cell exists
        return None
    if not text.isascii():
        # Zero-width marks come along with pasted text, and are as invisible as a space.
        visible = "".join(sign for sign in text if unicodedata.category(sign) != "Cf")
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
        text = text.strip()
    if text in BLANKS or text.endswith(MISSING_MARK):
        return None
    if found := _NUMERAL.fullmatch(text):
        digits = f"{found[2] or 0}.{(found[3] or '').rstrip('0')}".removesuffix(".")
        return f"-{digits}" if found[1] == "-" and digits != "0" else digits
    return text.lower()


def _plain_text(value: Any) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, dt.datetime) and value.tzinfo is not None:
        return value_text(value.astimezone(dt.UTC))
    if isinstance(value, numbers.Integral | np.bool_) and not isinstance(value, np.timedelta64):
        return str(int(value))
    if isinstance(value, float | np.floating):
        number = float(value)
        return str(int(number)) if number.is_integer() else f"{decimal.Decimal(repr(number)):f}"
    return f"{value:f}" if isinstance(value, decimal.Decimal) else value_text(value)
