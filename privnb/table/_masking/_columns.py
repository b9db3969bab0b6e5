"""Changing some cells of a column while it keeps its type and its order."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from privnb.table._core._frames import drop_unused_categories, take_or_blank


def as_labels(labels: Iterable[str | None], codes: np.ndarray) -> pd.Series:
    return pd.Series(np.array(list(labels), dtype=object)[codes], dtype=object)


def as_ordered_labels(labels: Iterable[object], codes: np.ndarray) -> pd.Series:
    """As ``as_labels``, in ordered categories that follow the order in which the labels come."""
    places, categories = pd.factorize(pd.Series(list(labels), dtype=object))
    categories = pd.Index(categories.tolist(), tupleize_cols=False)
    return pd.Series(pd.Categorical.from_codes(places[codes], categories, ordered=True))


def unpack_categories(column: pd.Series) -> pd.Series:
    """Let numbers and dates that are stored as categories be seen for what they are."""
    return column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column


def writable(column: pd.Series) -> pd.Series:
    """The column without its index, and unpacked if it is sparse or an Arrow dictionary."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.ArrowDtype):
        column = drop_unused_categories(column).rename(column.name)
    return column.reset_index(drop=True)


def with_missing(column: pd.Series, where: np.ndarray) -> pd.Series:
    """Make cells missing, in the column's own type or the nearest that has a missing value."""
    column = writable(column)
    if not where.any():
        return column
    return take_or_blank(column, np.where(where, -1, np.arange(len(column))))
