"""Dates and times as people write them."""

import re

import numpy as np
import pandas as pd

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?P<zone> ?(?:Z|[+-]\d\d:?\d{0,2}))?)?")
_MONTH = r"(?:\d\d?|[^\W\d]{3,9})"
_DAY = rf"(?:\d{{1,4}}\W ?{_MONTH}|[^\W\d]{{3,9}}\W\d\d?)\W ?\d{{1,4}}|\d{{4}}年\d\d?月\d\d?日"
_DATE = re.compile(rf"(?P<day>{_DAY})(?:,?[ T](?P<clock>\d\d?:\d\d.*))?")

_SHORT_FORMS = {True: "%d{0}%m{0}%Y", False: "%m{0}%d{0}%Y"}
_MARKS = ("/", ".", "-", ". ")
_CLEAR_FORMS = (
    *(f"%Y{mark}%m{mark}%d" for mark in _MARKS),
    *(
        form.format(month)
        for form in ("%d {} %Y", "%d-{}-%Y", "%d/{}/%Y", "%d. {} %Y", "{} %d, %Y", "{} %d %Y")
        for month in ("%b", "%B")
    ),
    "%Y年%m月%d日",
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p")


def resembles_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def iso_dates(cells: list[str]) -> pd.Series | None:
    """ISO 8601 dates, in UTC if they have offsets. Times with and without one do not mix."""
    if not all(map(_ISO.fullmatch, cells)):
        return None
    zoned = {match["zone"] is not None for match in map(_ISO.fullmatch, cells) if match}
    if len(zoned) != 1:
        return None
    dates = pd.to_datetime(pd.Series(cells), format="ISO8601", utc=zoned.pop(), errors="coerce")
    return dates.dt.as_unit("us") if dates.notna().all() else None


def date_readings(cells: list[str]) -> dict[bool, pd.Series]:
    """The dates for each value of ``dayfirst`` under which one format fits every cell."""
    dates = iso_dates(cells)
    if dates is not None:
        return {True: dates, False: dates}
    if not all(map(_DATE.fullmatch, cells)):
        return {}
    parts = pd.Series(cells, dtype=object).str.extract(_DATE)
    clocks = _times_of_day(parts["clock"])
    if clocks.isna().any():
        return {}
    readings = {}
    for dayfirst, short in _SHORT_FORMS.items():
        for form in (*(short.format(mark) for mark in _MARKS), *_CLEAR_FORMS):
            days = _in_form(parts["day"], form)
            if days is not None:
                readings[dayfirst] = (days + clocks).dt.as_unit("us")
                break
    return readings


def _in_form(days: pd.Series, form: str) -> pd.Series | None:
    for tried in (days.head(1), days):  # the first cell rules out most forms cheaply
        dates = pd.to_datetime(tried, format=form, errors="coerce")
        if dates.isna().any():
            return None
    return dates


def _times_of_day(clocks: pd.Series) -> pd.Series:
    written = clocks.where(clocks.notna(), "0:00").astype(object)
    # Not pd.NaT with a dtype: NumPy 2.0 converts that into 292 years.
    times = pd.Series(np.timedelta64("NaT", "us"), written.index)
    for form in _CLOCKS:
        moments = pd.to_datetime(written[times.isna()], format=form, errors="coerce")
        times = times.fillna((moments - moments.dt.normalize()).dt.as_unit("us"))
    return times
