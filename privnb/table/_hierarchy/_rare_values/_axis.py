"""Numbers, dates and durations as whole ticks on a line, with grids of round edges."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import Domain
from privnb._data._values import point, value_text

_MOST_DECIMALS = 6
_LARGEST_TICK = 10**15 - 1  # a float holds every number of 15 digits
_DAY = 86_400
_MONTHS = (1200, 600, 120, 60, 12, 6, 3, 1)
_SECONDS = (6 * 3600, 3600, 900, 300, 60, 30, 5)
_FIRST_MONDAY = 4  # days after 1 January 1970


class RoundGrid(NamedTuple):
    """Intervals about ``width`` ticks wide: a tick's ``interval``, and its lower ``edge``."""

    width: float
    interval: Callable[[np.ndarray], np.ndarray]
    edge: Callable[[Any], Any]


def even_grid(step: int, origin: int = 0) -> RoundGrid:
    return RoundGrid(
        step, lambda ticks: (ticks - origin) // step, lambda interval: interval * step + origin
    )


@dataclass(frozen=True, eq=False)
class Axis:
    """``ticks`` has each of a domain's values, rounded down. ``text`` writes a tick as a value.

    If the ticks are ``exact``, a range can end one tick before the next begins. ``per_day`` is the
    ticks in a day, for dates and durations.
    """

    ticks: np.ndarray
    exact: bool
    text: Callable[[int], str]
    per_day: int | None = None
    is_calendar: bool = False
    decimals: int = 0

    def months(self, count: int) -> RoundGrid:
        """Periods of so many months, counted from the year 0."""
        day, since = self.per_day or 1, 1970 * 12

        def interval(ticks: np.ndarray) -> np.ndarray:
            months = (ticks // day).astype("M8[D]").astype("M8[M]").astype(np.int64)
            return (months + since) // count

        def edge(intervals: Any) -> Any:
            months = np.asarray(intervals * count - since).astype("M8[M]")
            return months.astype("M8[D]").astype(np.int64) * day

        return RoundGrid(30.4 * day * count, interval, edge)

    def grids(self) -> Iterator[RoundGrid]:
        """Every round grid, from the coarsest to the finest."""
        day = self.per_day or 1
        if self.is_calendar:
            yield from map(self.months, _MONTHS)
            yield even_grid(7 * day, _FIRST_MONDAY * day)
        else:
            largest = max(abs(int(self.ticks[0])), abs(int(self.ticks[-1]))) // day
            for power in range(len(str(largest)), 0, -1):
                yield from (even_grid(10**power * day), even_grid(10**power // 2 * day))
        yield even_grid(day)
        yield from map(even_grid, _SECONDS if day > 1 else ())


def _whole(numbers: Any) -> np.ndarray:
    """As int64 where there is room for the arithmetic of grids, else as Python's integers."""
    fits = max(abs(int(numbers[0])), abs(int(numbers[-1]))) < 10**17
    return np.array(numbers, np.int64) if fits else np.array([*map(int, numbers)], object)


def _shift_point(ticks: Any, decimals: int) -> Any:
    return ticks / 10.0**decimals if decimals >= 0 else ticks * 10.0**-decimals


@np.errstate(all="ignore")
def _of_numbers(values: pd.Index) -> Axis:
    if values.dtype.kind in "iu" or values.inferred_type == "integer":
        return Axis(_whole(values.to_numpy()), True, str)
    numbers = values.to_numpy(dtype=float)
    finite = numbers[np.isfinite(numbers)]
    for decimals in range(_MOST_DECIMALS + 1):
        ticks = np.rint(finite * 10.0**decimals)
        if ((_shift_point(ticks, decimals) == finite) & (np.abs(ticks) < _LARGEST_TICK)).all():
            exact = True
            break
    else:
        typical = np.quantile(np.abs(finite[finite != 0]), 0.5, method="lower")
        decimals, exact = min(max(9 - math.floor(math.log10(typical)), -22), 22), False
    # Float arithmetic can be out by one, so the edges as they will be written decide.
    ticks = np.floor(_shift_point(numbers, -decimals))
    ticks += (_shift_point(ticks + 1, decimals) <= numbers) * 1 - (
        _shift_point(ticks, decimals) > numbers
    )
    ticks = ticks.clip(-_LARGEST_TICK, _LARGEST_TICK).astype(np.int64)
    return Axis(
        ticks, exact, lambda tick: value_text(_shift_point(tick, decimals)), decimals=decimals
    )


def _of_times(values: pd.Index, is_date: bool) -> Axis:
    """Times with a zone are cut on the clock of UTC, which never runs backwards."""
    if isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex):
        ticks = values.asi8
        per_second = int(np.timedelta64(1, "s") // np.timedelta64(1, values.unit))
    else:
        ticks = np.array([(point(value_text(value)) or (0, 0))[1] for value in values], object)
        per_second = 10**9
    seconds, exact = (ticks // per_second).astype(np.int64), not (ticks % per_second).any()
    zoned = getattr(values[0], "tzinfo", None) is not None
    unit = _DAY if exact and not zoned and not (seconds % _DAY).any() else 1

    def text(tick: int) -> str:
        if not is_date:
            return value_text(np.timedelta64(tick * unit, "s"))
        moment = pd.Timestamp(np.datetime64(tick * unit, "s"))
        return value_text(moment.tz_localize("UTC") if zoned else moment)

    return Axis(seconds // unit, exact, text, _DAY // unit, is_date)


def axis_of(domain: Domain) -> Axis:
    """The domain must be ranged, and have a value."""
    if domain.kind == "number":
        return _of_numbers(domain.values)
    return _of_times(domain.points, domain.kind == "date")
