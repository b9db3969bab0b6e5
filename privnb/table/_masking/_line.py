"""A column's numbers or dates as points on a line, on which the user's cuts are placed."""

import datetime as dt
import decimal
import math
import numbers
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import as_float
from privnb._data._codes import encode
from privnb._data._values import value_text
from privnb.errors import InputError
from privnb.table._core._keys import encode_quasi
from privnb.table._masking._columns import as_ordered_labels, unpack_categories, writable

_DAY = pd.Timedelta(days=1)
_EXAMPLES = {
    "number": "numbers, such as 65",
    "date": "dates, such as '1960-01-31'",
    "duration": "durations, such as '30 days'",
}
ODD_DATES = (
    "The dates of {!r} mix time zones or lie at the end of pandas' calendar. "
    "Convert them with pd.to_datetime(..., utc=True, errors='coerce')."
)


class Line:
    """Each row's code, and the ``points`` that the codes stand for, in order; missing is last.

    ``step`` is the gap between neighbours that the column could hold, or None among fractions.
    """

    def __init__(self, column: pd.Series, argument: str) -> None:
        self.name = column.name
        self.codes, domain = encode(unpack_categories(column))
        if domain.kind == "category":
            self.codes, domain = encode_quasi(unpack_categories(column))
        if not domain.is_ranged:
            raise InputError(
                f"{argument} needs numbers or dates, which {self.name!r} does not hold. Convert it "
                "with pd.to_numeric or pd.to_datetime, or use merge=, prefixes= or levels=."
            )
        self.kind, self.values, self.points = domain.kind, domain.values, domain.points
        self.step: Any
        if self.kind == "number":
            floats = self.points.to_numpy(dtype=float)
            self.step = 1 if np.isfinite(floats).all() and not (floats % 1).any() else None
            return
        try:
            index = pd.DatetimeIndex if self.kind == "date" else pd.TimedeltaIndex
            self.points = index(self.points)
        except (TypeError, ValueError, OverflowError):
            raise InputError(ODD_DATES.format(self.name)) from None
        zoned = getattr(self.points, "tz", None) is not None
        whole_days = not zoned and (self.points == self.points.floor("D")).all()
        self.step = _DAY if whole_days else pd.Timedelta(np.timedelta64(1, self.points.unit))

    def place(self, given: Any, argument: str) -> Any:
        """Read one of the user's cuts as a point."""
        try:
            point = self._read(given)
        except (TypeError, ValueError, OverflowError):
            point = None
        if point is None or pd.isna(point):
            zones = ", with a time zone only if the column has one" * (self.kind == "date")
            raise InputError(f"{argument} for {self.name!r} takes {_EXAMPLES[self.kind]}{zones}.")
        return point

    def _read(self, given: Any) -> Any:
        if self.kind == "number":
            number = as_float(float(given) if isinstance(given, decimal.Decimal) else given)
            exact = isinstance(given, numbers.Integral) and not math.isnan(number)
            return int(given) if exact else number
        if self.kind == "duration":
            has_unit = isinstance(given, dt.timedelta | np.timedelta64) or (
                isinstance(given, str) and any(map(str.isalpha, given))
            )
            return pd.Timedelta(given) if has_unit else None
        if isinstance(given, str | numbers.Integral):  # a whole number is a year
            given = pd.to_datetime(str(given), format="ISO8601")
        if not isinstance(given, dt.date | np.datetime64):
            return None
        moment = pd.Timestamp(given)
        if moment.tz is None:
            return moment.tz_localize(self.points.tz, True, "shift_forward")
        return None if self.points.tz is None else moment.tz_convert(self.points.tz)

    def ends(self, bottom: Any, top: Any) -> tuple[Any, Any]:
        """Read the bottom and top codes, either of which may be None."""
        low = None if bottom is None else self.place(bottom, "bottom")
        high = None if top is None else self.place(top, "top")
        if low is not None and high is not None and low >= high:
            raise InputError(f"bottom for {self.name!r} must lie below its top. Exchange them.")
        return (None if low == -math.inf else low), (None if high == math.inf else high)

    def count_below(self, point: Any) -> int:
        return bisect_left(self.points, point)

    def count_up_to(self, point: Any) -> int:
        return bisect_right(self.points, point)

    def round_up(self, point: Any) -> Any:
        """The first value from ``point`` on that the column could hold."""
        if self.step is None:
            return point
        if self.kind == "number":
            return math.ceil(point)
        return point.ceil("D") if self.step == _DAY else point

    def before(self, point: Any) -> Any:
        """The last value below ``point``. Among fractions there is none, so it is the point."""
        return point if self.step is None else self.round_up(point) - self.step

    def after(self, point: Any) -> Any:
        up = self.round_up(point)
        return up + self.step if self.step is not None and up == point else up


def code_ends(column: pd.Series, bottom: Any, top: Any) -> pd.Series:
    """Top and bottom coding: values beyond a limit become the limit, in the column's own type."""
    column = writable(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.ordered and not encode(pd.Series(column.cat.categories))[1].is_ranged:
            return _code_ends_of_scale(column, bottom, top)
        coded = code_ends(unpack_categories(column), bottom, top).infer_objects()
        return coded.astype(pd.CategoricalDtype(ordered=column.dtype.ordered))
    line = Line(column, "top" if bottom is None else "bottom")
    low, high = line.ends(bottom, top)
    # Cells at a limit are written afresh too, or their spelling would tell them from the coded.
    if low is not None:
        column = _write(column, line.codes < line.count_up_to(low), low, line, "bottom")
    if high is not None:
        beyond = (line.codes >= line.count_below(high)) & (line.codes < len(line.points))
        column = _write(column, beyond, high, line, "top")
    return column


def _write(
    column: pd.Series, where: np.ndarray, limit: Any, line: Line, argument: str
) -> pd.Series:
    if not where.any():
        return column
    try:
        cell = _as_cell(limit, line.values[0], column.dtype)
        values = column.array.copy()
        values[where] = cell
    except (TypeError, ValueError, OverflowError):
        wider = ".astype(float)" if line.kind == "number" else "pd.to_datetime"
        raise InputError(
            f"The type of {line.name!r}, {column.dtype}, cannot hold its {argument} code. Give one "
            f"that it can, such as a whole number or a day, or convert the column with {wider}."
        ) from None
    return pd.Series(values, dtype=column.dtype, name=column.name)


def _as_cell(limit: Any, example: Any, dtype: Any) -> Any:
    """Write a limit as the column writes its values."""
    if isinstance(example, str):
        return value_text(limit)
    if isinstance(example, decimal.Decimal):
        return decimal.Decimal(value_text(limit))
    if type(example) is dt.date:
        if limit != limit.normalize():
            raise ValueError
        return limit.date()
    if dtype.kind in "iu":
        if limit != int(limit):
            raise ValueError
        return int(limit)
    return float(limit) if isinstance(example, float) else limit


def _code_ends_of_scale(column: pd.Series, bottom: Any, top: Any) -> pd.Series:
    scale = column.cat.categories.tolist()
    if any(limit is not None and limit not in scale for limit in (bottom, top)):
        raise InputError(
            f"{column.name!r} holds ordered categories, so its top and bottom must be among them. "
            f"See df[{column.name!r}].cat.categories."
        )
    low = 0 if bottom is None else scale.index(bottom)
    high = len(scale) - 1 if top is None else scale.index(top)
    if low > high:
        raise InputError(f"bottom for {column.name!r} must lie below its top. Exchange them.")
    coded = [scale[min(max(place, low), high)] for place in range(len(scale))]
    return as_ordered_labels([*coded, None], column.cat.codes.to_numpy()).rename(column.name)
