"""Put real, synthetic and held-out tables on common scales, so that they can be compared."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import MISSING, floats_of, is_number, tokenize
from privnb.errors import InputError

REAL, SYNTHETIC, HOLDOUT = range(3)  # the order of the tables
_BINS = 10
_MOST_LABELS = 50


@dataclass(frozen=True)
class ComparedColumn:
    """One column of each table, the real one first.

    ``exact`` has a code for each distinct value, and ``coarse`` one of ``size`` codes for tables
    of counts. Numbers and dates also have ``ranks`` from 0 to 1, with NaN for a missing value.
    """

    exact: Sequence[np.ndarray]
    coarse: Sequence[np.ndarray]
    size: int
    ranks: Sequence[np.ndarray] | None = None


def _kind(column: pd.Series) -> str | None:
    """The numpy kind that a column is compared as: M, m or f; or None for labels."""
    if column.dtype.kind in "mM":
        return str(column.dtype.kind)
    if column.dtype == object:
        held = pd.api.types.infer_dtype(column)
        if held in ("date", "datetime"):
            return "M"
        return "f" if held in ("integer", "floating", "mixed-integer-float", "decimal") else None
    return "f" if is_number(column.dtype) and column.dtype.kind != "b" else None


def _numbers(column: pd.Series, kind: str, like: pd.Series) -> np.ndarray:
    """Read a column as floats. Text is parsed, as the table may have been through a CSV file."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.isna().all():
        return np.full(len(column), np.nan)
    if kind == "f":
        if column.dtype.kind in "mM":
            raise TypeError
        numbers = floats_of(column if is_number(column.dtype) else pd.to_numeric(column))
        single = getattr(like.dtype, "numpy_dtype", like.dtype) == np.float32
        return (numbers.astype(np.float32).astype(float) if single else numbers) + 0.0
    if is_number(column.dtype):
        raise TypeError
    if kind == "m":
        times = pd.TimedeltaIndex(pd.to_timedelta(column))
    else:
        times = pd.DatetimeIndex(pd.to_datetime(column, utc=True))
    return np.where(times.isna(), np.nan, times.as_unit("us").asi8)


def _code_numbers(numbers: list[np.ndarray]) -> ComparedColumn:
    borders = np.cumsum([len(each) for each in numbers])[:-1]
    pooled = np.concatenate(numbers)
    distinct, exact = np.unique(pooled, return_inverse=True)
    absent = np.isnan(pooled)
    # Ranks among all the tables: a scale taken from the real one alone would favour its rows.
    sizes = np.bincount(exact)
    ranks = ((np.cumsum(sizes) - sizes / 2) / max((~absent).sum(), 1))[exact]
    real = np.sort(numbers[0][~np.isnan(numbers[0])])
    edges = np.unique(real)
    if len(edges) > 2 * _BINS:
        edges = np.unique(real[np.arange(1, _BINS) * len(real) // _BINS])
    bins = np.where(absent, len(edges) + 1, np.searchsorted(edges, distinct)[exact])
    return ComparedColumn(
        exact=np.split(exact, borders),
        coarse=np.split(bins, borders),
        size=len(edges) + 2,
        ranks=np.split(np.where(absent, np.nan, ranks).astype(np.float32), borders),
    )


def _code_labels(columns: Sequence[pd.Series]) -> ComparedColumn:
    known = {MISSING: 0}
    exact = []
    for column in columns:
        codes, tokens = tokenize(column, loose=True)
        exact.append(np.array([known.setdefault(token, len(known)) for token in tokens])[codes])
    held = np.bincount(exact[0], minlength=len(known))
    commonest = np.argsort(-held, kind="stable")[: min(_MOST_LABELS, np.count_nonzero(held))]
    coarse = np.full(len(known), len(commonest))
    coarse[0] = len(commonest) + 1
    coarse[commonest] = np.arange(len(commonest))
    return ComparedColumn(exact, [coarse[codes] for codes in exact], len(commonest) + 2)


def code_column(name: Hashable, columns: Mapping[str, pd.Series]) -> ComparedColumn:
    """Code one column of the tables, which are keyed by what to call them."""
    real = next(iter(columns.values()))
    kind = _kind(real)
    if kind is None:
        return _code_labels(list(columns.values()))
    numbers = []
    for table, column in columns.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                numbers.append(_numbers(column, kind, like=real))
        except (TypeError, ValueError, OverflowError):
            held = {"f": "numbers", "M": "dates", "m": "durations"}[kind]
            raise InputError(
                f"{name!r} holds {held} in the real table, but cannot be read so in {table}. "
                "Convert it, or leave it out with columns=."
            ) from None
    return _code_numbers(numbers)
