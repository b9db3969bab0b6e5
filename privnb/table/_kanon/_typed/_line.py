"""Numbers, dates and durations as floats that can be averaged, and back in their own type."""

import datetime as dt
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import Domain

_UNITS = ("D", "m", "s", "ms", "us", "ns")
_DATE_LENGTH = len("2000-01-01")


class NumberLine(NamedTuple):
    """``numbers`` has each of a domain's values, and ``write`` turns numbers into such values.

    If they are ``whole``, counting days or cents perhaps, only whole numbers can be written.
    """

    numbers: np.ndarray
    whole: bool
    write: Callable[[np.ndarray], Sequence[Any]]


def float_line(values: pd.Index) -> NumberLine:
    return NumberLine(values.to_numpy(dtype=float), False, np.ndarray.tolist)


def _of_numbers(values: pd.Index) -> NumberLine:
    numbers = values.to_numpy(dtype=float)
    if values.inferred_type == "integer":
        low, high = int(values[0]), int(values[-1])  # a float may lie just beyond the largest
        return NumberLine(
            numbers, True, lambda means: [min(max(int(x), low), high) for x in means.tolist()]
        )
    if values.inferred_type == "decimal" and np.isfinite(numbers).all():
        power = min(value.as_tuple().exponent for value in values)
        return NumberLine(
            np.array([float(value.scaleb(-power)) for value in values]),
            True,
            lambda means: [Decimal(int(x)).scaleb(power) for x in means],
        )
    return float_line(values)._replace(whole=bool((numbers == np.rint(numbers)).all()))


def _as_times(domain: Domain) -> pd.DatetimeIndex | pd.TimedeltaIndex:
    values = domain.points
    if isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex):
        return values
    if domain.kind == "duration":
        return pd.to_timedelta(values)
    zone = getattr(values[0], "tzinfo", None)
    if zone is None:
        return pd.DatetimeIndex(values.to_numpy().astype("M8[us]"))
    in_utc = [value.astimezone(dt.UTC).replace(tzinfo=None) for value in values]
    return pd.DatetimeIndex(np.array(in_utc, "M8[us]"), tz="UTC").tz_convert(zone)


def _as_iso(times: pd.DatetimeIndex, unit: Any, example: str) -> list[str]:
    """Text in the manner of ``example``. Times with an offset are written in UTC."""
    if len(example) == _DATE_LENGTH:
        return np.datetime_as_string(times.to_numpy(), "D").tolist()
    zone = "" if times.tz is None else "Z" if example.endswith("Z") else "+00:00"
    if unit in ("D", "m"):
        unit = "s" if example[16:17] == ":" else "m"
    texts = np.datetime_as_string(times.tz_localize(None).to_numpy(), unit).tolist()
    return [text.replace("T", example[_DATE_LENGTH]) + zone for text in texts]


def _of_times(domain: Domain) -> NumberLine:
    """Times are counted in the coarsest unit that they all fall on, so that days stay days."""
    times, example = _as_times(domain), domain.values[0]
    if isinstance(example, str):
        example = max(domain.values, key=len)
    zone = getattr(times, "tz", None)
    local_days = False
    if isinstance(times, pd.DatetimeIndex) and zone is not None:
        local_days = times.tz_localize(None).is_normalized
        times = times.tz_localize(None) if local_days else times.tz_convert(None)
    ticks = times.to_numpy()
    kind = ticks.dtype.kind
    unit = next(unit for unit in _UNITS if (ticks.astype(f"{kind}8[{unit}]") == ticks).all())

    def write(means: np.ndarray) -> Sequence[Any]:
        moments = means.astype(np.int64).astype(f"{kind}8[{unit}]").astype(ticks.dtype)
        if kind == "m":
            return pd.TimedeltaIndex(moments).tolist()
        dates = pd.DatetimeIndex(moments)
        if local_days:
            summer = np.ones(len(dates), dtype=bool)
            dates = dates.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
        elif zone is not None:
            dates = dates.tz_localize("UTC").tz_convert(zone)
        if isinstance(example, str):
            return _as_iso(dates, unit, example)
        if type(example) is dt.date:
            return dates.date.tolist()
        return (dates.to_pydatetime() if type(example) is dt.datetime else dates).tolist()

    return NumberLine(ticks.astype(f"{kind}8[{unit}]").astype(np.int64).astype(float), True, write)


def line_of(domain: Domain) -> NumberLine:
    """The domain must be ranged, and have a value."""
    return _of_numbers(domain.values) if domain.kind == "number" else _of_times(domain)


def in_type(values: np.ndarray, dtype: Any) -> pd.Series:
    """Put objects, with None for missing, into a column's type. Categories may be added."""
    objects = pd.Series(values, dtype=object)
    if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
        categories = pd.Index(objects.dropna().unique(), dtype=object, tupleize_cols=False)
        column = objects.astype(pd.CategoricalDtype(categories))
        if dtype.categories.dtype.kind == "u" or dtype.categories.dtype == object:
            return column
        return column.cat.rename_categories(categories.astype(dtype.categories.dtype))
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        dtype = pd.ArrowDtype(dtype.pyarrow_dtype.value_type)
    if dtype == np.dtype(bool) and objects.isna().any():  # neither answer is held by k people
        dtype = pd.BooleanDtype()
    return objects.astype(dtype)
