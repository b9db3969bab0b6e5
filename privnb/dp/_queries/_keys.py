"""The public groups of a query, as the user lists them in ``keys=``."""

import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.dp._core._tokens import MISSING, Key, is_number, is_text, loosen_token, token_of
from privnb.errors import InputError

_MOST_KEYS = 5_000_000


def _as_list(values: Any) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError("keys must be a list of the groups to answer, such as keys=['a', 'b'].")
    found = list(itertools.islice(values, _MOST_KEYS + 1))
    if not 0 < len(found) <= _MOST_KEYS:
        raise InputError(
            f"keys must list from 1 to {_MOST_KEYS:,} groups. Leave it out to have the large "
            "groups found privately."
        )
    return found


def _as_tuples(keys: Any, by: Sequence[Hashable]) -> list[tuple[Any, ...]]:
    if isinstance(keys, Mapping | pd.DataFrame):
        if set(keys) != set(by):
            raise InputError(
                f"keys must give the values of {list_names(by)}, and of no other column."
            )
        lists = [_as_list(keys[column]) for column in by]
        paired = zip(*lists, strict=True) if isinstance(keys, pd.DataFrame) else None
        return _as_list(paired or itertools.product(*lists))
    rows = [
        tuple(key) if isinstance(key, tuple | list | np.ndarray) else (key,)
        for key in _as_list(keys)
    ]
    if any(len(row) != len(by) for row in rows):
        raise InputError(
            f"Each of keys must give one value for each column of by: {list_names(by)}. Pass a "
            "list of values for one column; for several, a list of tuples or a dict of lists."
        )
    return rows


def _as_moment(value: Any, dtype: Any) -> pd.Timestamp:
    zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
    moment = pd.Timestamp(value)
    return moment.tz_localize(zone) if moment.tz is None or zone is None else moment


def _cast_key(value: Any, dtype: Any) -> Any:
    """The key as the column would hold it. One that no row could match is a mistake."""
    kind = token_of(value)[0]
    if kind == MISSING[0]:
        return None
    if dtype.kind == "M" and kind in ("text", "date", "moment"):
        return _as_moment(value, dtype)
    if dtype.kind == "m" and kind in ("text", "span"):
        return pd.Timedelta(value)
    if isinstance(dtype, pd.PeriodDtype):
        return pd.Period(value, dtype.freq)
    if dtype.kind == "f" and kind == "number":
        with np.errstate(all="ignore"):
            return float(np.array(value, f"f{getattr(dtype, 'itemsize', 8)}"))
    wrong_for_numbers = is_number(dtype) and kind not in ("number", "truth")
    if dtype.kind in "mM" or wrong_for_numbers or (is_text(dtype) and kind != "text"):
        raise TypeError
    return value


def _cast_keys(values: Sequence[Any], column: Hashable, dtype: Any) -> list[Any]:
    try:
        return [_cast_key(value, dtype) for value in values]
    except Exception:  # pandas, and the time zone libraries beneath it, raise many kinds
        raise InputError(
            f"keys has a value that column {column!r}, of type {dtype}, cannot hold. "
            "Write the keys as that column holds its values."
        ) from None


def _labels(values: list[Any]) -> pd.Series:
    labels = pd.Series(values, dtype=object)
    return labels if labels.isna().any() else labels.infer_objects()  # or integers would be floats


def check_keys(
    keys: Any, by: Sequence[Hashable], dtypes: Sequence[Any]
) -> tuple[tuple[Key, ...], list[pd.Series]]:
    """The keys, sorted: as tokens to match rows with, and as a column of labels for each ``by``."""
    given = zip(*_as_tuples(keys, by), strict=True)
    columns = [_cast_keys(*each) for each in zip(given, by, dtypes, strict=True)]
    tokens = [tuple(loosen_token(token_of(v)) for v in key) for key in zip(*columns, strict=True)]
    if len(set(tokens)) < len(tokens):
        raise InputError("keys lists a group more than once. List each group once.")
    order = sorted(range(len(tokens)), key=tokens.__getitem__)
    labels = [_labels([values[at] for at in order]) for values in columns]
    return tuple(tokens[at] for at in order), labels
