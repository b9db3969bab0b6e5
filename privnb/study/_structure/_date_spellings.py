"""Dates that pass for codes or amounts, such as 240131 or Jan-24, and so would not be moved."""

import calendar
import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary
from privnb._data._texts import distinct_texts, matching
from privnb._io._reading._values._dates import is_date_name

# By a cell's shape, once it is written with a space between its parts.
_WHOLE = {
    r"\d{5,6}": ["%y%m%d", "%d%m%y", "%m%d%y"],
    r"\d{7,8}": ["%d%m%Y", "%m%d%Y"],
    r"\d{7}": ["%Y%j"],
    r"\d{4} \d{1,3}": ["%Y %j"],
    r"\d{4} \d\d? \d\d?": ["%Y %m %d"],
}
_SPELT = {r"\d\d? [a-z]{3}": ["%d %b"], r"[a-z]{3} \d\d?": ["%b %d", "%b %y"]}
_PAIRS = {r"\d\d? \d\d?": ["%d %m", "%m %d", "%m %y"]}  # or scores, but for the column's name
_DATE_WORDS = Vocabulary("date dt dob dod datum fecha")
_CLOCK = re.compile(r"(?:[ ,]+|(?<=\d)t)\d\d?:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_MONTHS = {name.lower(): name[:3].lower() for name in (*calendar.month_name[1:], "Sept")}
_MOST_UNREAD = 0.02  # of the different values
_FEWEST_DAYS = 20
_GLANCE = 50  # cells


def _plain(text: str) -> str:
    """Write a cell as its parts.

    >>> _plain("Friday, 31st January"), _plain("2024_01_31"), _plain("240131.0")
    ('31 jan', '2024 01 31', '240131')
    """
    day = _CLOCK.sub("", _WEEKDAY.sub("", text.strip().lower()))
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\.0$", "", day)
    return " ".join(_MONTHS.get(part, part) for part in re.findall(r"\d+|[a-z]+", text))


def _read(texts: pd.Series, shapes: dict[str, list[str]], unread: float) -> dict[str, pd.Series]:
    found = {}
    for shape, formats in shapes.items():
        fits = texts.where(texts.str.fullmatch(shape))
        for form in formats if fits.isna().mean() <= unread else ():
            # A number has lost its leading zero. A date with no year may be 29 February.
            padded = fits.str.zfill(6 + 2 * ("Y" in form)) if form.count("%") == 3 else fits
            year = "" if "y" in form.lower() else " 2000"
            dates = pd.to_datetime(padded + year, format=form + " %Y" * bool(year), errors="coerce")
            if dates.isna().mean() <= unread:
                found[form] = dates
    return found


def _fills_the_month(dates: pd.Series) -> bool:
    """Whether days spread as a calendar's do. Nested codes, such as 110102, use the low ones."""
    days = dates.dropna().dt.day
    return bool(
        days.nunique() >= _FEWEST_DAYS
        and dates.dt.month.nunique() > 1
        and 0.3 < (days > 15).mean() < 0.7
    )


def odd_readings(name: Hashable, cells: pd.Series, *, spoilt: float) -> dict[str, pd.Series]:
    """The column as dates, in each format that fits it and is likelier than a code.

    Under a date's name, a share ``spoilt`` of the different values need not fit.
    """
    # Not any date's name: `death` may hold counts, and 12440 is also 24 January 1940.
    named = name in _DATE_WORDS or (is_date_name(name) and str(name).lower().endswith("date"))
    shapes = _WHOLE | _SPELT | (_PAIRS if named else {})
    some = cells.dropna()
    if cells.dtype.kind in "iuf":
        some, shapes = (
            some[some != 0],
            {shape: _WHOLE[shape] for shape in _WHOLE if " " not in shape},
        )
    elif cells.dtype.kind not in "OSU":
        return {}
    glance = [_plain(str(cell)[:40]) for cell in some.iloc[:: len(some) // _GLANCE + 1]]
    if not glance or not _read(pd.Series(glance, dtype=object), shapes, 0.5):
        return {}
    codes, distinct = distinct_texts(cells)
    texts = pd.Series([_plain(text) for text in distinct.to_pylist()], dtype=object)
    found = _read(texts[texts.str.contains("[1-9]")], shapes, spoilt if named else _MOST_UNREAD)
    return {
        form: pd.Series(np.append(dates.reindex(texts.index), np.datetime64("NaT", "us"))[codes])
        for form, dates in found.items()
        if named or (dates.dt.month.nunique() > 1 if "%b" in form else _fills_the_month(dates))
    }


def only_reading(name: Hashable, cells: pd.Series) -> tuple[str, pd.Series] | None:
    """The format and the dates, if they are whole and no other format is as likely."""
    found = odd_readings(name, cells, spoilt=_MOST_UNREAD)
    likely = [form for form in found if _fills_the_month(found[form].drop_duplicates())] or [*found]
    if len(likely) != 1 or not any(likely[0] in formats for formats in _WHOLE.values()):
        return None
    if matching(distinct_texts(cells)[1], r"\d:\d").any():  # the time of day would be lost
        return None
    return likely[0], found[likely[0]]
