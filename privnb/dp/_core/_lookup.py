"""Find values in a public list of categories, whatever their column's type."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._cells import Token, loosened, token_of, tokenize
from privnb.errors import InputError


def is_collection(values: Any) -> bool:
    """Whether ``values`` is a flat list, array or column."""
    listlike = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return listlike and getattr(values, "ndim", 1) == 1


def category_index(categories: Any, name: str) -> pd.Index:
    """Distinct categories in a fixed order, with their types as given."""
    if not is_collection(categories):
        raise InputError(f"{name} must be a list of the possible values, as in ['no', 'yes'].")
    # A set's order changes from one process to the next, and reports must mean the same in both.
    values = sorted(categories, key=repr) if isinstance(categories, Set) else list(categories)
    distinct = {loosened(token_of(value)) for value in values}
    if len(distinct) < len(values) or not all(map(pd.api.types.is_hashable, values)):
        raise InputError(f"{name} must list single values such as text or numbers, each once.")
    mixed = len(set(map(type, values))) > 1
    return pd.Index(values, dtype=object if mixed else None, tupleize_cols=False)


def positions_of(tokens: Sequence[Token], among: Sequence[Token]) -> np.ndarray:
    """Each token's position ``among`` the others, or -1. Its own spelling is tried first."""
    exact = {token: position for position, token in enumerate(among)}
    loose = {loosened(token): position for token, position in exact.items()}
    found = [exact[token] if token in exact else loose.get(loosened(token), -1) for token in tokens]
    return np.array(found, dtype=np.int64)


def positions_in(categories: Iterable[Any], values: Any) -> np.ndarray:
    """The position of each value among the categories, or -1.

    >>> positions_in(["a", 1, None], [1.0, float("nan"), "b", ["a"]]).tolist()
    [1, 2, -1, -1]
    """
    typed = hasattr(values, "dtype") and values.dtype != object
    column = pd.Series(values) if typed else pd.Series(list(values), dtype=object)
    codes, tokens = tokenize(column)
    return positions_of(tokens, [token_of(category) for category in categories])[codes]
