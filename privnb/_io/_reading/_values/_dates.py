"""Dates and times as people write them."""

import re
from collections.abc import Hashable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._column_names import Vocabulary, words
from privnb._io._reading._values._cells import Cells, Shapes

_DATE_NAMES = Vocabulary(
    "date dates dt dat day dob dod birth birthday born datum fecha timestamp datetime yyyymmdd ymd "
    "hired joined started ended left terminated retired admitted admission discharged discharge "
    "died death seen visit visited created updated modified enrolled registered diagnosed onset "
    "opened closed issued expires expiry due start end since until naissance nacimiento "
    "nascimento nascita geboren geburtstag 日期 生日 年月日 出生 дата 날짜 일자"
)
_DATE_ENDING = re.compile(r"(?<!up)(?<!candi)(?<!man)(?<!vali)date$|datum$|(?<=[a-z]{3})dt$")
_NOT_DATE_NAMES = Vocabulary(
    "id no num number code zip weight wt bwt count total amount cost pay salary balance price rate"
)
_SERIAL_DAYS = 3000, 80_000  # above any year or age, and up to the year 2119
_COMPACT_YEARS = 1850, 2200
_MICROS_A_DAY = 86_400 * 10**6

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?P<zone> ?(?:Z|[+-]\d\d:?\d{0,2}))?)?")
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTHS = {name[:n]: place for place, name in enumerate(_MONTH_NAMES, 1) for n in (3, 4, 9)}

# These are matched against shapes, in which every digit is a 1.
_CLOCK = (
    r"(?:(?:,? |T|:)(?P<hour>11?):(?P<minute>11)(?::(?P<second>11)(?:\.(?P<fraction>1{1,6}))?)?"
    r"(?: ?(?P<half>[AaPp])[Mm])?)?"
)
_YEAR, _MONTH, _DAY = "(?P<year>1111)", "(?P<month>11?)", "(?P<day>11?)"
_NAME = rf"(?P<name>(?i:{'|'.join(_MONTHS)}))"
_MARKS = ("/", r"\.", "-", r"\. ")
_CLEAR_FORMS = (
    *(f"{_YEAR}{mark}{_MONTH}{mark}{_DAY}" for mark in _MARKS),
    rf"{_DAY}(?:[-/ ]|\. )?{_NAME}[-/ ]?{_YEAR}",
    f"{_NAME} {_DAY},? {_YEAR}",
    f"{_YEAR}年{_MONTH}月{_DAY}日",
)
_FORMS = {
    dayfirst: [
        re.compile((form + _CLOCK).encode())
        for form in (*(f"{first}{mark}{second}{mark}{_YEAR}" for mark in _MARKS), *_CLEAR_FORMS)
    ]
    for dayfirst, first, second in ((True, _DAY, _MONTH), (False, _MONTH, _DAY))
}
_COMPACT_CLOCK = r"(?:\.1|[T ]?(?P<hour>11)(?P<minute>11)(?P<second>11)?)?"
_COMPACT_FORMS = {
    dayfirst: [
        re.compile(f"{form}{_COMPACT_CLOCK}".replace("11?", "11").encode())
        for form in (_YEAR + _MONTH + _DAY, order + _YEAR)
    ]
    for dayfirst, order in ((True, _DAY + _MONTH), (False, _MONTH + _DAY))
}

_SOME_DAY, _SOME_MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_LIKE_DATE = re.compile(
    rf"(?:(?:{_SOME_DAY}\W ?{_SOME_MONTH}\W|{_SOME_MONTH}\W ?{_SOME_DAY}\W"
    rf"|{_SOME_DAY}(?:\W ?[^\W\d]{{3,9}}\W|{_NAME})|[^\W\d]{{3,9}}\W{_SOME_DAY}\W) ?(?:[12]\d)?\d\d"
    rf"|[12]\d{{3}}\W ?(?:{_SOME_MONTH}|[^\W\d]{{3,9}})\W ?{_SOME_DAY}|\d{{4}}年\d\d?月\d\d?日)"
    r"(?:,?[ T:]\d\d?:\d\d.*)?"
)


def resembles_date(cell: str) -> bool:
    """Whether a cell could be a date in some format.

    >>> [resembles_date(cell) for cell in ("1/31/25", "01JAN20", "000-11-2222", "40-47-84")]
    [True, True, False, False]
    """
    return bool(_LIKE_DATE.fullmatch(cell))


def is_date_name(name: Hashable) -> bool:
    parts = words(name)
    by_ending = any(map(_DATE_ENDING.search, parts)) or parts[1:][-1:] in (["at"], ["on"])
    return (by_ending or name in _DATE_NAMES) and name not in _NOT_DATE_NAMES


def like_serial_days(name: Hashable, numbers: pd.Series) -> bool:
    """Whether a date's column holds counts of days, or dates such as 20200131 with some wrong."""
    if not is_date_name(name):
        return False
    usual = numbers.median()
    first, last = _COMPACT_YEARS
    return bool(_SERIAL_DAYS[0] < usual < _SERIAL_DAYS[1] or first < usual / 10_000 < last)


def iso_dates(cells: Cells) -> pd.Series | None:
    """ISO 8601 dates, in UTC if they have offsets. Times with and without one do not mix."""
    first = _ISO.fullmatch(cells[pc.index(cells.is_valid(), True).as_py()].as_py() or "")
    if first is None:
        return None
    zone = "UTC" if first["zone"] else None
    times = _cast(cells, "us", zone)
    if times is None:
        cells = pc.replace_substring_regex(cells, r" (Z|[+-][\d:]+)$", r"\1")
        cells = pc.replace_substring_regex(cells, r"(\.\d{6})0+($|\D)", r"\1\2")
        times = _cast(cells, "us", zone)
    if times is None and "1678" < pc.min(cells).as_py() <= pc.max(cells).as_py() < "2262":
        times = _cast(cells, "ns", zone)
    if times is None or (times.astype("M8[us]", copy=False) < np.datetime64("0001")).any():
        return None
    return pd.Series(times).dt.tz_localize(zone) if zone else pd.Series(times)


def _cast(cells: Cells, unit: str, zone: str | None) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        return np.array(cells.cast(pa.timestamp(unit, zone)).to_numpy(zero_copy_only=False))
    return None


def date_readings(shapes: Shapes, compact: bool) -> dict[bool, pd.Series]:
    """The dates for each value of ``dayfirst`` under which one format fits every cell.

    ``compact`` admits 20200131, which is a number unless the column's name says otherwise.
    """
    if shapes.all_fit(_ISO) and (dates := iso_dates(shapes.cells)) is not None:
        return {True: dates, False: dates}
    readings: dict[bool, pd.Series] = {}
    tried: dict[re.Pattern[bytes], pd.Series | None] = {}
    for dayfirst, forms in _FORMS.items():
        for form in forms + (_COMPACT_FORMS[dayfirst] if compact else []):
            if form not in tried:
                tried[form] = _in_form(shapes, form, (1, 9999) if form in forms else _COMPACT_YEARS)
            if (dates := tried[form]) is not None:
                readings[dayfirst] = dates
                break
    return readings


def _in_form(shapes: Shapes, form: re.Pattern[bytes], years: tuple[int, int]) -> pd.Series | None:
    matches = {}
    for code, shape in shapes.distinct.items():
        if (match := form.fullmatch(shape.encode())) is None:
            return None
        matches[code] = match
    times = np.full(len(shapes.codes), np.datetime64("NaT", "us"))
    for code, match in matches.items():
        rows = np.flatnonzero(shapes.codes == code)
        if (found := _times(shapes, rows, match, years)) is None:
            return None
        times[rows] = found
    return pd.Series(times)


def _times(
    shapes: Shapes, rows: np.ndarray, match: re.Match[bytes], years: tuple[int, int]
) -> np.ndarray | None:
    """The times in rows of one shape, unless one is not in the calendar."""
    written = {field: text.decode() for field, text in match.groupdict().items() if text}

    def field(name: str) -> np.ndarray:
        return shapes.digits(rows, *match.span(name)) if name in written else np.zeros(1, np.int32)

    month = field("month") + _MONTHS.get(written.get("name", "").lower(), 0)
    if month.min() < 1 or month.max() > 12:  # first, as it rules out the wrong order cheaply
        return None
    year, day, hour, minute, second = map(field, ("year", "day", "hour", "minute", "second"))
    if "half" in written:
        if hour.max() > 12:
            return None
        hour = hour % 12 + (12 if written["half"] in "Pp" else 0)
    ranges = (year, *years), (hour, 0, 23), (minute, 0, 59), (second, 0, 59)
    if any(each.min() < low or each.max() > high for each, low, high in ranges):
        return None
    calendar = np.arange(f"{year.min():04}-01", f"{year.max() + 1:04}-02", dtype="M8[M]")
    firsts = calendar.astype("M8[D]").view(np.int64)
    months = 12 * (year - year.min()) + month - 1
    if day.min() < 1 or (day > np.diff(firsts).take(months)).any():
        return None
    micros = field("fraction") * 10 ** (6 - len(written.get("fraction", "")))
    clock = ((hour * 60 + minute) * 60 + second).astype(np.int64) * 10**6 + micros
    return np.asarray((firsts.take(months) + day - 1) * _MICROS_A_DAY + clock).view("M8[us]")
