"""Rows as Parquet. A column that no one Arrow type holds exactly goes in as text."""

from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from privnb._io._saving._columns import FactorizedColumn


def _exact_type(values: list[Any]) -> pa.DataType | None:
    try:
        array = pa.array(values)
        exact = pa.types.is_nested(array.type) or array.to_pylist() == values
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return None
    return array.type if exact else None


def _to_storable(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.categories.inferred_type == "string":
            return column.cat.remove_unused_categories().array
    elif isinstance(column.dtype, pd.StringDtype) or (
        column.dtype.kind in "biumM" and not isinstance(column.dtype, pd.SparseDtype)
    ):
        return column.array
    distinct = FactorizedColumn.of(column)
    if distinct.values.dtype.kind in "fmM":
        where = (
            pd.Series(distinct.codes).mask(distinct.codes == len(distinct.values), -1).to_numpy()
        )
        return distinct.values.array.take(where, allow_fill=True)
    values = distinct.values.tolist()
    exact = _exact_type(values)
    rows = distinct.by_row(distinct.texts if exact is None else values, None)
    # Untold, pandas reads whole numbers with a gap as floats, which merges long ones.
    return pd.Series(rows, dtype="Int64" if exact == pa.int64() else object)


def write_parquet(table: pd.DataFrame, file: BinaryIO) -> None:
    # A new frame, because Parquet would also store the old one's attrs.
    plain = pd.DataFrame({name: _to_storable(column) for name, column in table.items()})
    plain.to_parquet(file, index=False)
