"""Columns as integer codes, and rows as classes. A missing value is a value like any other."""

import datetime as dt
import decimal
import numbers
import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from privnb._data._values import point, value_text
from privnb.errors import InputError

Kind = Literal["number", "date", "duration", "ordered", "category"]

_LARGEST_KEY = 2**62
_KINDS: dict[str, Kind] = {**dict.fromkeys("iuf", "number"), "M": "date", "m": "duration"}


@dataclass(frozen=True, eq=False)
class Domain:
    """A column's distinct values in a canonical order. Code i is ``values[i]``; missing is last."""

    name: Hashable
    kind: Kind
    values: pd.Index
    has_missing: bool

    @property
    def size(self) -> int:
        return len(self.values) + self.has_missing

    @property
    def is_ranged(self) -> bool:
        """Whether the values lie on a line, so that a range describes several of them."""
        return self.kind in ("number", "date", "duration")

    @cached_property
    def points(self) -> pd.Index:
        """The values, with dates that are held as ISO text read."""
        if self.kind != "date" or self.values.inferred_type != "string":
            return self.values
        zoned = pd.Timestamp(self.values[0]).tz is not None
        return pd.to_datetime(self.values, format="ISO8601", utc=zoned)

    @property
    def positions(self) -> np.ndarray:
        """Where each value of a ranged column lies, from 0 at the least to 1 at the greatest."""
        if isinstance(self.points, pd.DatetimeIndex | pd.TimedeltaIndex):
            line = self.points.asi8
        elif self.kind == "number" or self.values.dtype.kind in "iuf":
            line = self.values.to_numpy()
        else:
            line = np.array([(point(value_text(value)) or (0, 0))[1] for value in self.values])
        if line.dtype.kind in "iu" and len(line):
            line = line.astype(np.uint64) - line[:1].astype(np.uint64)  # exact beyond 2**53
        line = line.astype(float) / 2  # so that the span of any two floats is finite
        finite = line[np.isfinite(line)]
        if len(finite) < 2 or finite[0] == finite[-1]:
            return np.linspace(0, 1, len(line))
        return np.clip((line - finite[0]) / (finite[-1] - finite[0]), 0, 1)


def _kind_of_objects(values: Sequence[Any]) -> Kind:
    types = set(map(type, values))
    families: dict[Kind, Any] = {
        "duration": dt.timedelta | np.timedelta64,
        "number": numbers.Integral | float | np.floating | decimal.Decimal,
        "date": dt.date | np.datetime64,
        "ordered": dt.time | pd.Period | pd.Interval,
    }
    for kind, family in families.items():
        if bool not in types and all(issubclass(each, family) for each in types):
            return kind
    return "category"


def _in_order(values: pd.Index) -> tuple[Kind, np.ndarray]:
    if values.dtype.kind in _KINDS:
        return _KINDS[values.dtype.kind], values.argsort()
    objects = values.tolist()
    kind = _kind_of_objects(objects)
    integers = (value for value in objects if isinstance(value, int))
    if kind == "number" and any(abs(value) > sys.float_info.max for value in integers):
        kind = "ordered"  # no float can say where they lie
    if kind != "category":
        try:
            return kind, np.array(sorted(range(len(objects)), key=objects.__getitem__), dtype=int)
        except (TypeError, ValueError):  # such as dates with and without a time zone
            pass
    keys = [(value_text(value), type(value).__name__) for value in objects]
    return "category", np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=int)


def _factorize_objects(objects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As ``pd.factorize``. Given nothing but text, pandas 2 reads each only as far as a NUL.

    >>> _factorize_objects(np.array(["a\\0b", "a\\0c", None], dtype=object))[0].tolist()
    [0, 1, -1]
    """
    codes, values = pd.factorize(np.append(objects, np.array([None])))
    return codes[:-1], values


def text_codes(texts: np.ndarray) -> tuple[np.ndarray, int]:
    """Codes from 0 for an array of text and None, and how many there are."""
    distinct = dict.fromkeys(texts.tolist())
    if len(distinct) == len(texts):
        return np.arange(len(texts)), len(texts)
    numbers = {text: number for number, text in enumerate(distinct)}
    return np.fromiter(map(numbers.__getitem__, texts), np.intp, len(texts)), len(numbers)


def _factorize(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes in order of appearance, with -1 for missing, and the values in a plain Index."""
    if column.dtype.kind == "f":
        # Arrow and nullable floats tell NaN from null, and Arrow tells 0.0 from -0.0.
        column = pd.Series(column.to_numpy(dtype=float, na_value=np.nan) + 0.0, copy=False)
    try:
        if column.dtype == object or getattr(column.dtype, "storage", None) == "python":
            codes, objects = _factorize_objects(np.asarray(column.array, dtype=object))
            return codes, pd.Index(objects, dtype=object, tupleize_cols=False)
        codes, values = column.factorize()
    except (TypeError, NotImplementedError):
        raise InputError(
            f"Column {column.name!r} holds lists, dicts or other containers, which cannot be "
            "compared. Give each item a row with df.explode(), turn them into text with "
            ".astype(str), or drop the column."
        ) from None
    if values.dtype.kind in "iu":
        values = pd.Index(values.to_numpy(dtype=f"{values.dtype.kind}8"))
    elif not isinstance(values, pd.DatetimeIndex | pd.TimedeltaIndex) and values.dtype != float:
        values = pd.Index(values.to_numpy(dtype=object), dtype=object, tupleize_cols=False)
    return codes, values


def distinct_codes(column: pd.Series) -> np.ndarray:
    """Codes from 0 in no set order, where all that matters is which rows are equal."""
    codes, values = _factorize(column)
    return np.where(codes < 0, len(values), codes).astype(np.int32)


def encode(column: pd.Series) -> tuple[np.ndarray, Domain]:
    """One code for each row. The codes do not depend on the order of the rows.

    >>> codes, domain = encode(pd.Series([41, None, 30, 41], name="age"))
    >>> codes.tolist(), domain.kind, domain.size
    ([1, 2, 0, 1], 'number', 3)
    """
    kind: Kind
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        categories = column.cat.categories
        values = pd.Index(categories.to_numpy(dtype=object), dtype=object, tupleize_cols=False)
        if column.dtype.ordered:
            kind, order = "ordered", np.arange(len(values))
        else:
            kind, order = "category", _in_order(values)[1]
        used = np.zeros(len(values) + 1, dtype=bool)
        used[codes] = True
        order = order[used[order]]
    else:
        codes, values = _factorize(column)
        kind, order = _in_order(values)
    recode = np.full(len(values) + 1, len(order), dtype=np.int32)
    recode[order] = np.arange(len(order))
    has_missing = bool(codes.min(initial=0) < 0)
    return recode[codes], Domain(column.name, kind, values.take(order), has_missing)


def _compact(key: np.ndarray, span: int) -> tuple[np.ndarray, int]:
    """Number the distinct keys from 0, in order."""
    if span <= 4 * len(key) + 1024:
        used = np.zeros(span, dtype=bool)
        used[key] = True
        distinct = np.flatnonzero(used)
        number = np.empty(span, dtype=np.intp)
        number[distinct] = np.arange(len(distinct))
        return number[key], len(distinct)
    bits = len(key).bit_length()
    if span << bits > _LARGEST_KEY:
        distinct, groups = np.unique(key, return_inverse=True)
        return groups, len(distinct)
    # Sorting keys that carry their own position is several times faster than an argsort.
    tagged = key << bits | np.arange(len(key))
    tagged.sort()
    ordered = tagged >> bits
    number = np.zeros(len(key), dtype=np.intp)
    np.cumsum(ordered[1:] != ordered[:-1], out=number[1:])
    groups = np.empty_like(number)
    groups[tagged & ((1 << bits) - 1)] = number
    return groups, int(number[-1]) + 1 if len(key) else 0


def group(columns: Iterable[np.ndarray]) -> tuple[np.ndarray, int]:
    """Number the distinct combinations of one or more columns of codes, in sorted order.

    >>> group([np.array([1, 0, 1, 1]), np.array([2, 5, 2, 0])])
    (array([2, 0, 2, 1]), 3)
    """
    remaining = iter(columns)
    key = next(remaining).astype(np.int64)
    span = int(key.max(initial=0)) + 1
    for codes in remaining:
        size = int(codes.max(initial=0)) + 1
        if span * size > _LARGEST_KEY:
            key, span = _compact(key, span)
        key *= size
        key += codes
        span *= size
    return _compact(key, span)


def group_representatives(groups: np.ndarray, count: int) -> np.ndarray:
    """The position of one member of each group."""
    positions = np.empty(count, dtype=np.intp)
    positions[groups] = np.arange(len(groups))
    return positions


def positions_by_group(groups: np.ndarray) -> list[np.ndarray]:
    """The positions of each group's members, in order."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def totals(groups: np.ndarray, count: int, rows: np.ndarray) -> np.ndarray:
    """Add up whole numbers by group."""
    return np.bincount(groups, weights=rows, minlength=count).astype(np.int64)


def distinct_counts(groups: np.ndarray, count: int, codes: np.ndarray) -> np.ndarray:
    """How many different codes each group holds: its people, say, or its sensitive values."""
    return np.bincount(groups[group_representatives(*group([groups, codes]))], minlength=count)


def classes_of(frame: pd.DataFrame, columns: Sequence[Hashable]) -> tuple[np.ndarray, int]:
    """Each row's class on ``columns``, by position, and the number of classes."""
    return group(distinct_codes(column_of(frame, name)) for name in columns)


def column_of(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """One column, taken by position, as ``frame[name]`` misreads names such as None or True."""
    names = frame.columns
    if type(name) is str and names.inferred_type == "string" and names.is_unique:
        return frame.iloc[:, names.get_loc(name)]  # no search, which a wide table would feel
    return frame.iloc[:, names.tolist().index(name)]
