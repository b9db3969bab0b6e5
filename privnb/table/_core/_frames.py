"""The last step of every release of rows: a frame that carries its cells and nothing else."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np
import pandas as pd

from privnb._data._codes import encode


def drop_unused_categories(column: pd.Series) -> pd.Series:
    """Drop the index, and categories that show rows which were left out or the input's order."""
    values = column.array
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = values.remove_unused_categories()
        if not values.ordered:
            order = np.argsort(encode(pd.Series(values.categories))[0])
            values = values.reorder_categories(values.categories[order])
    elif isinstance(column.dtype, pd.ArrowDtype) and str(column.dtype).startswith("dictionary"):
        values = values.astype(pd.ArrowDtype(column.dtype.pyarrow_dtype.value_type))
    return pd.Series(values, dtype=object if column.dtype == object else None, copy=False)


def take_or_blank(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """Take ``rows``, with a missing value for -1. NumPy's booleans and integers have none.

    Integers become floats where that is exact, since statsmodels fails on a nullable one's blanks.
    """
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.IntervalDtype) and column.dtype.subtype.kind in "iu":
        column = column.astype("category")  # or the ends would become floats
    values = column.array
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iub":
        exact = column.dtype.kind != "b" and column.astype(float).abs().max() < 2**53
        values = column.astype(float).array if exact else pd.array(column.to_numpy())
    taken = values.take(rows, allow_fill=True)
    return pd.Series(taken, dtype=object if column.dtype == object else None, name=column.name)


def build_release(
    frame: pd.DataFrame,
    order: np.ndarray | slice,
    names: Collection[Hashable],
    changed: Mapping[Hashable, pd.Series],
) -> pd.DataFrame:
    """Take the rows at ``order`` of the columns ``names``. Those ``changed`` are in that order."""
    places = [place for place, name in enumerate(frame.columns) if name in names]
    columns = (
        changed[name] if name in changed else frame.iloc[:, place].iloc[order]
        for place, name in zip(places, frame.columns.take(places), strict=True)
    )
    data = pd.DataFrame(dict(enumerate(map(drop_unused_categories, columns))), copy=False)
    data.columns = frame.columns.take(places)
    return data
