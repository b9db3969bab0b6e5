"""Numbers as people write them."""

import re

import numpy as np

_MINUS = "\u2212"
_GROUP_MARKS = {".": ", '\u2019", ",": ". '\u2019"}


def _pattern(decimal: str) -> re.Pattern[str]:
    mark = re.escape(decimal)
    whole = rf"\d+|[1-9]\d{{0,2}}([{_GROUP_MARKS[decimal]}])\d{{3}}(?:\1\d{{3}})*"
    digits = rf"(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:e[-+]?\d{{1,3}})?"
    return re.compile(rf"[-+{_MINUS}]?(?:{digits}|inf|infinity)", re.ASCII | re.IGNORECASE)


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
# Leading zeros, a telephone number, or more digits than a float holds.
_CODE = re.compile(r"0\d|\+\d{7,}$|-?\d{16,}$")
_ORDINAL = re.compile(r"\d+(st|nd|rd|th)\b.*", re.IGNORECASE)
_SIGN = r"[%$€£¥°]"
_WITH_UNIT = re.compile(
    rf"[-<>~(]?(?:{_SIGN} ?|[A-Z]{{3}} )?-?\d[\d., ]*(?: ?{_SIGN}|[a-zA-Z]{{1,2}}| [a-zA-Z]+)?[-)]?"
)


def holds_codes(cells: list[str]) -> bool:
    """Whether reading these cells as numbers could make two different ones equal."""
    return any(map(_CODE.match, cells))


def resembles_number(cell: str) -> bool:
    return bool(_WITH_UNIT.fullmatch(cell)) and not _ORDINAL.fullmatch(cell)


def number_readings(cells: list[str]) -> dict[str, np.ndarray]:
    """The values under each decimal mark that fits every cell.

    >>> number_readings(["1,234", "5"])
    {'.': array([1234.,    5.]), ',': array([1.234, 5.   ])}
    """
    readings = {}
    for decimal, pattern in _PATTERNS.items():
        if all(map(pattern.fullmatch, cells)):
            plain = str.maketrans(decimal + _MINUS, ".-", _GROUP_MARKS[decimal])
            readings[decimal] = np.array([float(cell.translate(plain)) for cell in cells])
    return readings
