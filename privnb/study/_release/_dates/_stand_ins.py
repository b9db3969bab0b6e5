"""Dates that are not what they seem. Moved by weeks, each would show how far it was moved."""

import numpy as np

from privnb.study._release._dates._reading import WHOLE, Dates
from privnb.study._release._treatment import Treatment

_LAST_DAY = 31
# The zeros and limits of spreadsheets, databases and statistics packages.
_PLACEHOLDERS = np.array(
    [
        *("1753-01-01", "1800-01-01", "1840-12-31", "1899-12-30", "1899-12-31", "1900-01-01"),
        *("1901-01-01", "1904-01-01", "1960-01-01", "1969-12-31", "1970-01-01", "2049-12-31"),
        *("2050-01-01", "2050-12-31", "2079-06-06", "2099-01-01", "2099-12-31", "2100-01-01"),
        *("2100-12-31", "2199-12-31", "2200-01-01", "2222-02-22"),
    ],
    "M8[D]",
)
_EARLIEST, _LATEST = np.datetime64("1678-12-31"), np.datetime64("2261-01-01")
_DAY = np.timedelta64(1, "D")
_NEAR = 366 * _DAY


def _day_of_month(days: np.ndarray) -> np.ndarray:
    """From 1, and 31 for any month's last day."""
    last = (days + _DAY).astype("M8[M]") != days.astype("M8[M]")
    return np.where(last, _LAST_DAY, (days - days.astype("M8[M]")).astype(int) + 1)


def find_stand_ins(dates: Dates) -> Treatment:
    """Find a column's placeholders, and the day of the month that it writes for "some day"."""
    whole = dates.moments[(dates.months == WHOLE) & ~np.isnat(dates.moments)].astype("M8[D]")
    numbers, counts = np.unique(whole.view(np.int64), return_counts=True)
    days = numbers.view("M8[D]")
    listed = np.isin(days, _PLACEHOLDERS)
    placeholders = []
    for day, count in zip(days[listed], counts[listed], strict=True):
        near = counts[~listed & (abs(days - day) <= _NEAR)]
        regular = np.isin(day + np.array([-365, -366, 365, 366]) * _DAY, days[~listed]).any()
        if not len(near) or (count >= 10 * max(near.max(), 1) and not regular):
            placeholders.append(day)
    real = ~np.isin(days, np.array(placeholders, "M8[D]")) & (days > _EARLIEST) & (days < _LATEST)
    days, counts = days[real], counts[real]
    if len(counts) > 2:  # the ends of a study are often a month's, and are no habit of the column
        counts = np.minimum(counts, np.sort(counts)[-3])
    texts = tuple(map(str, placeholders))
    for day in (1, 15, _LAST_DAY):
        heap = _day_of_month(days) == day
        held = counts[heap].sum()
        # It must be many months' day, and not a few days on which everybody came.
        share = held / max(counts.sum(), 1)
        if heap.sum() >= 2 and (heap.all() or (share >= 0.25 and held >= 10 and heap.sum() >= 6)):
            months = days[heap].astype("M8[M]").astype(int)
            step = next(
                step
                for step in (12, 3, 1)
                if np.bincount(months % step, counts[heap]).max() >= 0.9 * held
            )
            return Treatment("date", stand_in_day=day, stand_in_months=step, placeholders=texts)
    return Treatment("date", placeholders=texts)


def are_placeholders(dates: Dates, treatment: Treatment) -> np.ndarray:
    """Which cells say "unknown" or "still open", as 1900-01-01 and 9999-12-31 do."""
    days = dates.moments.astype("M8[D]")
    found = np.isin(days, np.array(treatment.placeholders, "M8[D]"))
    far = np.flatnonzero((days <= _EARLIEST) | (days >= _LATEST))
    years = days[far].astype("M8[Y]")
    at_an_end = (days[far] == years) | ((days[far] + _DAY).astype("M8[Y]") != years)
    # A slip such as 2919-05-03 has a true day and month, and is moved like any date.
    found[far] = at_an_end | np.isin(years.astype(int) + 1970, [1677, 1678, 2261, 2262, 9999])
    return found


def months_meant(dates: Dates, treatment: Treatment) -> np.ndarray:
    """How many months each cell stands for, or WHOLE."""
    if not treatment.stand_in_day:
        return dates.months
    days = dates.moments.astype("M8[D]")
    heap = (dates.months == WHOLE) & ~np.isnat(days)
    heap &= _day_of_month(days) == treatment.stand_in_day
    return np.where(heap, treatment.stand_in_months, dates.months).astype(np.int8)
