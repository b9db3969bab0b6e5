"""Columns that follow the calendar, as a month or a season does. They would undo the shift."""

import numpy as np
import pandas as pd

from privnb._data._texts import distinct_texts

_SAMPLE = 50_000
_AGREEMENT = 0.97


def sample_rows(count: int) -> np.ndarray:
    """The rows on which columns are judged: all, or a fixed draw."""
    if count <= _SAMPLE:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _SAMPLE, replace=False))


def _is_a_part(column: pd.Series, days: np.ndarray) -> bool:
    """Whether it is the date's year, month or day, which shows even in a few rows."""
    numbers = pd.to_numeric(column, errors="coerce") if column.dtype.kind in "iufO" else None
    if numbers is None or numbers.nunique() < 2:
        return False
    values, dates = numbers.to_numpy(float, na_value=np.nan), pd.DatetimeIndex(days)
    parts = [dates.year, dates.month, dates.day, dates.dayofyear, dates.quarter]
    return any(np.mean(values == part) >= _AGREEMENT for part in parts[: 1 + 4 * (len(days) > 7)])


def _agreement(codes: np.ndarray, buckets: np.ndarray, people: np.ndarray) -> tuple[float, int]:
    """How often two people's rows in one bucket agree, and how many pairs say so."""
    mixed = np.random.default_rng(0).permutation(len(codes))
    order = mixed[np.argsort(buckets[mixed], kind="stable")]
    paired = (np.diff(buckets[order]) == 0) & (np.diff(people[order]) != 0)
    agreeing = np.diff(codes[order])[paired] == 0
    return (float(agreeing.mean()) if len(agreeing) else 0.0), len(agreeing)


def follows_calendar(column: pd.Series, moments: np.ndarray, people: np.ndarray) -> bool:
    """Whether the day settles the value, in a way that the weekday, which survives, does not."""
    known = ~np.isnat(moments) & column.notna().to_numpy()
    column, days, people = column[known], moments[known].astype("M8[D]"), people[known]
    if len(days) < 2:
        return False
    if _is_a_part(column, days):
        return True
    codes, numbers = distinct_texts(column)[0], days.view(np.int64)
    if len(np.unique(numbers)) < 24:  # the waves of a panel
        return False
    chance = _agreement(codes, numbers % 7, people)[0]
    for buckets in (numbers, days.astype("M8[M]").view(np.int64)):
        share, pairs = _agreement(codes, buckets, people)
        if chance < 0.9 and share >= _AGREEMENT and pairs * (1 - chance) >= 12:
            return True
    return False
