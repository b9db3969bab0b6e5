"""Find values in a public list of categories, each by itself and whatever its column's type."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from privnb.errors import InputError


def is_collection(values: Any) -> bool:
    """Whether ``values`` is a flat list, array or column."""
    listlike = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return listlike and getattr(values, "ndim", 1) == 1


def _key(value: Any) -> Hashable:
    """What a value is compared as. Every kind of missing value is one and the same."""
    try:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        if isinstance(value, np.datetime64 | np.timedelta64):
            value = pd.Series([value]).iloc[0]
        hash(value)
    except (TypeError, ValueError, ArithmeticError):
        return object()  # a list in a cell matches nothing
    return value


def category_index(categories: Any, name: str) -> pd.Index:
    """Distinct categories in a fixed order, with their types as given."""
    if not is_collection(categories):
        raise InputError(f"{name} must be a list of the possible values, as in ['no', 'yes'].")
    # A set's order changes from one process to the next, and reports must mean the same in both.
    values = sorted(categories, key=repr) if isinstance(categories, Set) else list(categories)
    keys = [_key(value) for value in values]
    if any(type(key) is object for key in keys) or len(set(keys)) < len(keys):
        raise InputError(f"{name} must list single values such as text or numbers, each once.")
    mixed = len({type(key) for key in keys}) > 1
    return pd.Index(values, dtype=object if mixed else None, tupleize_cols=False)


def _hashes_exactly(dtype: Any) -> bool:
    """pandas ends a Python string at a NUL, so that one odd cell could rename all of its likes."""
    arrow_text = isinstance(dtype, pd.StringDtype) and dtype.storage != "python"
    return arrow_text or isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "biufmM"


def positions_in(categories: Iterable[Any], values: Any) -> np.ndarray:
    """The position of each value among the categories, or -1.

    >>> positions_in(["a", 1, None], [1.0, float("nan"), "b", ["a"]]).tolist()
    [1, 2, -1, -1]
    """
    positions = {_key(category): position for position, category in enumerate(categories)}
    if not hasattr(values, "dtype"):
        values = np.fromiter(values, dtype=object)
    if _hashes_exactly(values.dtype):
        codes, distinct = pd.factorize(values)
    else:
        codes, distinct = np.arange(len(values)), np.asarray(values, dtype=object)
    found = [positions.get(each if type(each) is str else _key(each), -1) for each in distinct]
    return np.array([*found, positions.get(None, -1)], dtype=np.int64)[codes]
