"""A column as moments on the clock, each known to the day or only to a month, quarter or year."""

import calendar
import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb._data._texts import distinct_texts

WHOLE = 0
_MONTH_NUMBERS = {name.lower(): at for at, name in enumerate(calendar.month_abbr) if name}
_YEAR = r"(?P<year>1[6-9]\d\d|2[01]\d\d)"
_MONTH = r"(?P<month>0?[1-9]|1[0-2]|[a-z]{3,9})"
_UNKNOWN = r"(?:00|99|unk?|uk|nk|xx|--|\?\?)"
_PARTIAL = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?:[-/.]{_UNKNOWN}){{0,2}}",
        rf"(?:{_UNKNOWN}[-/. ]?){{1,2}}{_YEAR}",
        rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?:00|99)?",
        rf"{_YEAR}[-/. m年]{_MONTH}月?(?:[-/.]{_UNKNOWN})?",
        rf"(?:{_UNKNOWN}[-/. ]?)?{_MONTH}[-/., ]+{_YEAR}",
    )
]
_ISO = r"\d{4}(?:[-/.]\d\d?[-/.]\d\d?|\d{4})(?:[T ].*)?"
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
_WEEK = r"^(\d{4})-?W(\d\d)$"  # stands for its Monday
_NUMERIC = r"^(\d\d?)[-/.](\d\d?)[-/.]\d{4}\b"
_SPELT = r"(?i)(?=.*[a-z]{3})(?=.*\b\d{4}\b)(?=.*\b\d\d?(?:st|nd|rd|th|[a-z]{3}|\b)).*"


@dataclass(frozen=True, eq=False)
class Dates:
    """``moments`` carry no zone. A partial date is the first moment of its ``months``."""

    moments: np.ndarray
    months: np.ndarray  # WHOLE, 1, 3 or 12
    zone: object = None
    typed: bool = True  # whether the column had a type for dates
    unread: int = 0  # cells that hold something else
    ahead: np.ndarray | None = None  # of UTC, in a zone whose clocks change
    shared: int = 0  # cells that were made blank, as many people have their day


def _typed_dates(column: pd.Series) -> Dates:
    if isinstance(column.dtype, pd.ArrowDtype):
        column = column.array.__arrow_array__().to_pandas(date_as_object=False)
    zone, local, ahead = column.dt.tz, column.dt.tz_localize(None).to_numpy(), None
    if zone is not None and zone.utcoffset(None) is None:
        ahead = local - column.dt.tz_convert(None).to_numpy()
    return Dates(local, np.zeros(len(column), np.int8), zone, ahead=ahead)


def _partial_date(text: str) -> tuple[str, int] | None:
    """The first month and the length of the period that the text names.

    >>> [_partial_date(text) for text in ("2020", "2020-05-un", "may 2020", "2020q3", "soon")]
    [('2020-01', 12), ('2020-05', 1), ('2020-05', 1), ('2020-07', 3), None]
    """
    for pattern in _PARTIAL:
        if found := pattern.fullmatch(text):
            parts = found.groupdict()
            if quarter := parts.get("quarter"):
                return f"{parts['year']}-{3 * int(quarter) - 2:02}", 3
            if not (name := parts.get("month")):
                return f"{parts['year']}-01", 12
            if month := int(name) if name.isdigit() else _MONTH_NUMBERS.get(name[:3]):
                return f"{parts['year']}-{month:02}", 1
    return None


def _whole_dates(texts: pd.Series) -> np.ndarray:
    """Read what is a date in only one way. A clock time is taken as written, without its zone."""
    texts = texts.str.replace(_ZONE, r"\1", regex=True).str.replace(_WEEK, r"\1-W\2-1", regex=True)
    weeks = texts.str.fullmatch(r"\d{4}-W\d\d-1")
    iso = texts.str.fullmatch(_ISO)
    parts = texts[~iso].str.extract(_NUMERIC).dropna().astype(int)
    first, second = (bool((parts[at] > 12).any()) for at in (0, 1))
    others = texts[~iso].str.fullmatch(_SPELT).reindex(texts.index, fill_value=False)
    others[parts.index] = first != second
    moments = np.full(len(texts), np.datetime64("NaT", "D"), "M8[us]")
    for chosen, form in ((iso, "ISO8601"), (others, "mixed"), (weeks, "%G-W%V-%u")):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pandas quotes the cell
            dayfirst = first and form == "mixed"
            read = pd.to_datetime(texts[chosen], "coerce", dayfirst, format=form, utc=True)
        moments[chosen.to_numpy(bool)] = read.dt.tz_localize(None).to_numpy("M8[us]")
    return moments


def _epoch_unit(column: pd.Series) -> str | None:
    """The unit, if the numbers are Unix times between 1973 and 2096."""
    if column.dtype.kind in "iuf" and column.notna().any():
        for unit, scale in (("s", 1), ("ms", 10**3), ("us", 10**6), ("ns", 10**9)):
            if 1e8 * scale < column.median() < 4e9 * scale:
                return unit
    return None


def read_dates(column: pd.Series) -> Dates:
    """Read dates of any type: whole or partial, as text, periods or numbers such as 202005."""
    if column.dtype.kind == "M":
        return _typed_dates(column)
    if unit := _epoch_unit(column):
        return _typed_dates(pd.to_datetime(column, unit=unit, errors="coerce", utc=True))
    if isinstance(column.dtype, pd.PeriodDtype) and column.dtype.name[7] not in "MQYA":
        return _typed_dates(column.dt.start_time)
    codes, distinct = distinct_texts(column)
    texts = pd.Series(distinct.to_pylist(), dtype=object).str.strip()
    moments = np.append(_whole_dates(texts), np.datetime64("NaT", "D"))
    months = np.zeros(len(moments), np.int8)
    for at in np.flatnonzero(np.isnat(moments[:-1])):
        if found := _partial_date(texts[at].lower()):
            moments[at], months[at] = np.datetime64(found[0]), found[1]
    unread = np.append(np.isnat(moments[:-1]) & (texts != "").to_numpy(), False)
    return Dates(moments[codes], months[codes], typed=False, unread=int(unread[codes].sum()))


def read_year_and_month(years: pd.Series, parts: pd.Series, months: int) -> Dates:
    """Dates from a year and the number of a month or a quarter, which may be blank."""
    year, part = (
        pd.to_numeric(each, errors="coerce").to_numpy(float, na_value=np.nan)
        for each in (years, parts)
    )
    numbers = 12 * (year - 1970) + months * np.nan_to_num(part - 1)
    moments = np.nan_to_num(numbers).astype(np.int64).view("M8[M]").astype("M8[us]")
    moments[np.isnan(year)] = np.datetime64("NaT", "D")
    return Dates(moments, np.where(np.isnan(part), 12, months).astype(np.int8), typed=False)
