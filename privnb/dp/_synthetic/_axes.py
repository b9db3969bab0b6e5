"""Numbers, dates and durations as points on an axis, and back. No value can raise an error."""

import math
import numbers
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import floats_of, is_number

# The spacing of the values that a column may hold, such as whole days. None is no spacing at all.
Step = Fraction | None

_DAY = 86_400
_TICKS = {"D": 1 / _DAY, "s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second
# Dates count from 2055, so that a range between two powers of two holds a few recent decades.
_ORIGIN = 31_046 * _DAY
_NANOSECOND_REACH = 106_000 * _DAY
_EARLIEST_YEAR = 1800
_CALENDAR = (-718_000 * _DAY, 2_932_000 * _DAY)  # the years 4 to 9997


def steps_in(points: np.ndarray, step: Step) -> np.ndarray:
    return points if step is None else np.rint(points * step.denominator / step.numerator)


def points_at(steps: np.ndarray, step: Step) -> np.ndarray:
    return steps if step is None else steps * step.numerator / step.denominator


def whole_steps(low: float, high: float, step: Fraction) -> tuple[int, int]:
    """The first and last multiples of ``step`` in a range, as it was typed."""
    return math.ceil(Fraction(str(low)) / step), math.floor(Fraction(str(high)) / step)


class ColumnAxis(ABC):
    """``steps`` are the spacings that a column of this type may have, coarsest first."""

    steps: Sequence[Step]

    @abstractmethod
    def points(self, column: pd.Series) -> np.ndarray:
        """Floats, with NaN for a missing value."""

    @abstractmethod
    def values(self, points: np.ndarray) -> pd.Series:
        """The nearest values that the column's type can hold."""

    @abstractmethod
    def point_of(self, end: Any) -> float:
        """Place one end of the user's range. Raises ``ValueError`` for the wrong kind."""

    @abstractmethod
    def usual_ceilings(self, middle: float) -> list[float]:
        """Points that columns with this ``middle`` value often cannot pass."""

    def fits(self, points: np.ndarray, step: Step) -> np.ndarray:
        return np.isclose(points_at(steps_in(points, step), step), points, rtol=1e-15, atol=0)

    def narrow_range(self, low: float, high: float) -> tuple[float, float] | None:
        """Move a range in to the finest step; None if the type holds no value in it."""
        ends = low, high
        if step := self.steps[-1]:
            first, last = whole_steps(low, high, step)
            ends = float(first * step), float(last * step)
        least, most = self.points(self.values(np.array(ends)))
        return ends if ends[0] <= ends[1] and least <= high and most >= low else None


class _NumberAxis(ColumnAxis):
    def __init__(self, dtype: Any) -> None:
        self._dtype = dtype
        plain = np.dtype(getattr(dtype, "numpy_dtype", dtype))
        self._plain = plain if plain.kind in "iuf" else np.dtype(float)
        self._whole = self._plain.kind != "f"
        whole = [Fraction(size) for size in (1000, 100, 10, 1)]
        decimal = [Fraction(1, size) for size in (10, 100, 1000, 10_000)]
        self.steps = whole if self._whole else [*whole, *decimal, None]
        places = getattr(getattr(dtype, "pyarrow_dtype", None), "scale", None)
        if places is not None and places <= len(decimal):
            self.steps = [
                step for step in (*whole, *decimal) if step >= min(Fraction(10) ** -places, 1)
            ]

    def points(self, column: pd.Series) -> np.ndarray:
        return np.clip(floats_of(column), -1e200, 1e200)

    def values(self, points: np.ndarray) -> pd.Series:
        limits: Any = np.iinfo(self._plain) if self._whole else np.finfo(self._plain)
        most = float(limits.max)
        if self._whole:
            points, most = np.rint(points), most if most <= limits.max else np.nextafter(most, 0)
        least = float(limits.min)
        if decimals := getattr(getattr(self._dtype, "pyarrow_dtype", None), "precision", None):
            whole_digits = decimals - self._dtype.pyarrow_dtype.scale
            most = 10.0**whole_digits * (1 - 10.0 ** -min(decimals, 9))
            least = -most
        held = np.clip(points, least, most).astype(self._plain) + 0  # 0 for -0.0
        return pd.Series(held).astype(self._dtype)

    def point_of(self, end: Any) -> float:
        if not isinstance(end, numbers.Real) or not abs(float(end)) <= 1e100:
            raise ValueError
        return float(end)

    def usual_ceilings(self, middle: float) -> list[float]:
        """Those of flags and shares, of percentages and nearly all ages, and of years."""
        return [time.gmtime().tm_year] if middle > _EARLIEST_YEAR else [1, 100]

    def fits(self, points: np.ndarray, step: Step) -> np.ndarray:
        if self._whole or self._plain == np.float64:
            return super().fits(points, step)
        return points_at(steps_in(points, step), step).astype(self._plain) == points


class _TimeAxis(ColumnAxis):
    """Seconds; for a column with a time zone, on its own clock, so that midnight stays midnight."""

    def __init__(self, dtype: Any) -> None:
        self._dtype = dtype
        kind = getattr(dtype, "pyarrow_dtype", dtype)
        numpy = isinstance(kind, np.dtype)
        self._unit: str = np.datetime_data(kind)[0] if numpy else getattr(kind, "unit", "D")
        self._zone = getattr(kind, "tz", None)
        self._origin = _ORIGIN if dtype.kind == "M" else 0
        narrow = self._unit == "ns" or self._zone is not None
        self._reach = (-_NANOSECOND_REACH, _NANOSECOND_REACH) if narrow else _CALENDAR
        count = {"D": 1, "s": 4}.get(self._unit, 5)
        self.steps = [*map(Fraction, (_DAY, 3600, 60, 1)), None][:count]

    def _ticks(self, column: pd.Series) -> np.ndarray:
        if not isinstance(self._dtype, pd.ArrowDtype):
            return column.array.asi8 / _TICKS[self._unit]
        kind = self._dtype.pyarrow_dtype
        ticks = column.array.__arrow_array__().cast(f"int{kind.bit_width}").fill_null(0).to_numpy()
        unit = "ms" if self._unit == "D" and kind.bit_width == 64 else self._unit
        return ticks * 1.0 * _DAY if unit == "D" else ticks / _TICKS[unit]

    def points(self, column: pd.Series) -> np.ndarray:
        seconds = np.clip(self._ticks(column), *self._reach)
        if self._zone is not None:
            whole = seconds.astype(np.int64)
            clock = pd.DatetimeIndex(whole.view("M8[s]"), tz="UTC").tz_convert(self._zone)
            seconds = seconds + (clock.tz_localize(None).asi8 - whole)
        return np.where(column.isna(), np.nan, seconds - self._origin)

    def values(self, points: np.ndarray) -> pd.Series:
        unit = "us" if self._unit == "ns" else self._unit
        ticks = np.rint(np.clip(points + self._origin, *self._reach) * _TICKS[unit])
        times = pd.Series(ticks.astype(np.int64).view(f"{self._dtype.kind}8[{unit}]"))
        if self._zone is not None:
            summer = np.ones(len(times), dtype=bool)
            times = times.dt.tz_localize(self._zone, ambiguous=summer, nonexistent="shift_forward")
        return times.astype(self._dtype)

    def point_of(self, end: Any) -> float:
        if isinstance(end, int | float):  # pandas would read it as nanoseconds
            raise ValueError
        when = pd.Timestamp(end) if self._origin else pd.Timedelta(end)
        if getattr(when, "tz", None) is not None:
            when = when.tz_convert(self._zone).tz_localize(None)
        if pd.isna(when):
            raise ValueError
        return int(when.asm8.view(np.int64)) / _TICKS[when.unit] - self._origin

    def usual_ceilings(self, middle: float) -> list[float]:
        return [self.point_of(pd.Timestamp.now(self._zone))] if self._origin else []


def axis_for(dtype: Any) -> ColumnAxis | None:
    """Return the axis of a column's type, or None if its values are only labels."""
    if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
        return None
    if dtype.kind in "mM":
        return _TimeAxis(dtype)
    return _NumberAxis(dtype) if is_number(dtype) else None
