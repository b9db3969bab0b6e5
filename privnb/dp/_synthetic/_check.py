"""Check a synthetic table against its domains. It sees no real row, so a failure tells nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb.dp._core._tokens import MISSING, is_number, is_text, tokenize
from privnb.dp._synthetic._axes import points_at
from privnb.dp._synthetic._domains import ColumnDomain
from privnb.errors import CheckFailed


def _type_is_kept(column: pd.Series, dtype: Any) -> bool:
    made = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return isinstance(made, pd.CategoricalDtype) and made.ordered == dtype.ordered
    if dtype.kind in "biu" and column.isna().any():  # numpy's types have no missing value
        return bool(made.kind == dtype.kind)
    known_by_text = not (is_number(dtype) or is_text(dtype) or dtype.kind in "mM")
    return bool(made == dtype or (known_by_text and made == np.dtype(object)))


def _outside_the_intervals(column: pd.Series, domain: ColumnDomain) -> pd.Series:
    axis, intervals = domain.spec.axis, domain.intervals
    if not (axis and intervals):
        return column
    outermost = np.array([intervals.lows[0], intervals.highs[-1]])
    ends = domain.spec.ends or points_at(outermost, intervals.step)
    low, high = axis.points(axis.values(np.array(ends)))  # as the column's type rounds them
    points = axis.points(column)
    return column[~((low <= points) & (points <= high))]


def _values_are_allowed(column: pd.Series, domain: ColumnDomain) -> bool:
    allowed = set(domain.labels)
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):  # its categories are released, used or not
        unused = tokenize(pd.Series(column.dtype.categories))[1]
        if not allowed.issuperset(set(unused) - {MISSING}):
            return False
    if domain.spec.may_be_missing or domain.spec.searched:
        allowed.add(MISSING)
    codes, tokens = tokenize(_outside_the_intervals(column, domain))
    return allowed.issuperset(tokens[code] for code in pd.unique(codes))


def check_synthetic(made: pd.DataFrame, domains: Sequence[ColumnDomain], rows: int) -> None:
    """Raise ``CheckFailed`` unless the columns, their types and their values are as specified."""
    names = pd.Index([domain.spec.name for domain in domains], dtype=object, tupleize_cols=False)
    if not (made.columns.to_flat_index().equals(names) and made.index.equals(pd.RangeIndex(rows))):
        raise _failure("its columns or its number of rows are wrong")
    for (name, column), domain in zip(made.items(), domains, strict=True):
        if not _type_is_kept(column, domain.spec.dtype):
            raise _failure(f"{name!r} has the wrong type")
        if not _values_are_allowed(column, domain):
            raise _failure(f"{name!r} holds a value outside its domain")


def _failure(fault: str) -> CheckFailed:
    return CheckFailed(
        f"The synthetic table was withheld, as {fault}. This is a fault in privnb, and the charge "
        "stands. Please report it, with the types of your columns."
    )
