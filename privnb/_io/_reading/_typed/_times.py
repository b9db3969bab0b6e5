"""Dates and times, which statistics packages store as numbers that a display format explains."""

import re

import numpy as np
import pandas as pd

_DAY = 86_400
_SAS_DATETIME = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601(D[NTXZ]|LX)"
    r"|NLDATM\w*|EURDFDT"
)
_SAS_DATE = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|JULIAN|MONNAME|DOWNAME"
    r"|WEEKDAT[EX]|WORDDAT[EX]|([BE]|IS)8601DA|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)|NENGO|MINGUO"
)
_SAS_TIME = r"TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|([BE]|IS)8601T[MZ]|NLTIME"
_WIDTH = r"\d*\.?\d*"

# A format, the day that it counts from (None for a duration), and the seconds in one of its steps.
_CLOCKS: dict[str, list[tuple[str, str | None, float]]] = {
    "Stata": [(r"%-?t[cC].*", "1960-01-01", 0.001), (r"%-?t?d.*", "1960-01-01", _DAY)],
    "SPSS": [
        (rf"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}", "1582-10-14", 1),
        (rf"[DM]?TIME{_WIDTH}", None, 1),
    ],
    "SAS": [
        (rf"(?i)({_SAS_DATETIME}){_WIDTH}", "1960-01-01", 1),
        (rf"(?i)({_SAS_DATE}){_WIDTH}", "1960-01-01", _DAY),
        (rf"(?i)({_SAS_TIME}){_WIDTH}", None, 1),
    ],
}
_STATA_PERIOD = re.compile(r"%-?t([wmqh]).*")
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
_FIRST, _LAST = np.datetime64("0001-01-01", "us"), np.datetime64("9999-12-31T23:59:59.999999")
_MOST_SECONDS = 10_000 * 366 * _DAY


def to_times(numbers: pd.Series, package: str, display: str) -> pd.Series | None:
    """The dates or durations; None if the format is not one, or a number is in no calendar.

    >>> to_times(pd.Series([21915.0]), "SAS", "DATE9.").tolist()
    [Timestamp('2020-01-01 00:00:00')]
    """
    if package == "Stata" and (period := _STATA_PERIOD.fullmatch(display)):
        return _period_starts(numbers, _PERIODS_A_YEAR[period[1]])
    for pattern, origin, step in _CLOCKS[package]:
        if re.fullmatch(pattern, display):
            if numbers.abs().max() > _MOST_SECONDS / step:
                return None
            # Apart, as a float cannot count the microseconds since 1582.
            fraction, whole = np.modf(numbers.to_numpy())
            tick = round(step * 10**6)
            elapsed = whole.astype("m8[us]") * tick + (fraction * tick).round().astype("m8[us]")
            return pd.Series(elapsed) if origin is None else _dates(np.datetime64(origin) + elapsed)
    return None


def _period_starts(numbers: pd.Series, a_year: int) -> pd.Series | None:
    if numbers.abs().max() > 10_000 * a_year or (numbers % 1 > 0).any():
        return None
    years, periods = np.divmod(numbers.to_numpy(), a_year)
    step, unit = (7, "m8[D]") if a_year == 52 else (12 // a_year, "m8[M]")
    within = (periods * step).astype(unit)
    return _dates((np.datetime64("1960") + years.astype("m8[Y]") + within).astype("M8[us]"))


def _dates(moments: np.ndarray) -> pd.Series | None:
    return None if ((moments < _FIRST) | (moments > _LAST)).any() else pd.Series(moments)
