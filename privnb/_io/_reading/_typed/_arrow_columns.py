"""An Arrow table as a frame with every value exact, and all of its data in columns."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from privnb._io._reading._typed._names import unused_name
from privnb._reporting._notices import list_names
from privnb.errors import InputError

_NULLABLE = re.compile(r"U?Int\d+|Float\d+|boolean|string")
_UNNAMED = (None, "__null_dask_index__")


def to_frame(table: pa.Table, notices: list[str]) -> pd.DataFrame:
    """Convert column by column, as ``Table.to_pandas`` rounds integers and restores attrs."""
    described = table.schema.pandas_metadata or {}
    fields = {field.get("field_name"): field for field in described.get("columns", ())}
    levels = described.get("index_columns", [])
    name_types = [level.get("pandas_type") for level in described.get("column_indexes", ())]
    data: list[tuple[Hashable, pd.Series]] = []
    index: list[tuple[Hashable, pd.Series]] = []
    for name, values in zip(table.column_names, table.columns, strict=True):
        field = fields.get(name, {})
        if name in levels:
            index.append((field.get("name"), _to_series(name, values, field)))
        elif name_types == ["int64"] and name.isdecimal():
            data.append((int(name), _to_series(name, values, field)))
        else:
            data += [(part, _to_series(part, each, field)) for part, each in _flatten(name, values)]
    for level in levels:
        if isinstance(level, dict):
            span = range(level["start"], level["stop"], level["step"])
            if len(span) == len(table):  # or it describes one file of a folder
                index.append((level["name"], pd.Series(span)))
    columns = _name_apart(data, notices)
    return pd.DataFrame({**_index_columns(index, columns), **columns}, copy=False)


def _flatten(name: str, values: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """Make a column of each field of a struct, so that each is given its role."""
    if not pa.types.is_struct(values.type):
        yield name, values
        return
    for field, inner in zip(values.type, values.flatten(), strict=True):
        yield from _flatten(f"{name}.{field.name}", inner)


def _to_series(name: str, values: pa.ChunkedArray, field: Mapping[str, Any]) -> pd.Series:
    try:
        return _convert(values, field)
    except (pa.ArrowException, ValueError, OverflowError, TypeError, KeyError):
        raise InputError(
            f"Column {name!r} has values that pandas cannot hold exactly, such as dates after the "
            "year 9999 or text that is not UTF-8. Export it as text, or leave it out."
        ) from None


def _convert(values: pa.ChunkedArray, field: Mapping[str, Any]) -> pd.Series:
    if pa.types.is_dictionary(values.type):
        if pa.types.is_string_view(values.type.value_type):
            values = _without_views(values)
        if values.type.ordered or field.get("pandas_type") == "categorical":
            return values.to_pandas()
        # Only a way to pack the cells. As categories, private answers would take them for public.
        values = values.cast(values.type.value_type)
    stored = values.type
    if pa.types.is_nested(stored):
        return pd.Series(values.to_pylist(), dtype=object)
    if pa.types.is_float16(stored):
        return pd.Series(values.to_numpy(), dtype=float)
    dtype = field.get("numpy_type", "")
    if values.null_count and pa.types.is_integer(stored):
        dtype = f"{'UInt' if pa.types.is_unsigned_integer(stored) else 'Int'}{stored.bit_width}"
    elif values.null_count and pa.types.is_boolean(stored):
        dtype = "boolean"
    if _NULLABLE.fullmatch(dtype):
        return values.to_pandas(types_mapper={stored: pd.api.types.pandas_dtype(dtype)}.get)
    return values.to_pandas()


def _without_views(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Copy the views of text in which Polars writes categories, as Arrow cannot unpack them."""
    ordered = values.type.ordered
    chunks = [
        pa.DictionaryArray.from_arrays(
            chunk.indices.cast(pa.int32()),
            pa.array(chunk.dictionary.to_pylist(), pa.large_string()),
            ordered=ordered,
        )
        for chunk in values.chunks
    ]
    return pa.chunked_array(chunks, pa.dictionary(pa.int32(), pa.large_string(), ordered))


def _name_apart(
    columns: list[tuple[Hashable, pd.Series]], notices: list[str]
) -> dict[Hashable, pd.Series]:
    taken = {name for name, _ in columns}
    named: dict[Hashable, pd.Series] = {}
    repeated: dict[Hashable, None] = {}
    for name, column in columns:
        if name in named:
            repeated[name] = None
            name = unused_name(str(name), {*taken, *named})
        named[name] = column
    if repeated:
        notices.append(f"Numbered the repeats of the column name {list_names(repeated)}.")
    return named


def _index_columns(
    levels: list[tuple[Hashable, pd.Series]], columns: Mapping[Hashable, pd.Series]
) -> dict[Hashable, pd.Series]:
    """Make columns of the index, which often holds the identifier, so that an audit sees it."""
    kept: dict[Hashable, pd.Series] = {}
    for name, level in levels:
        if name in _UNNAMED:
            if len(levels) == 1 and (level.empty or _are_row_numbers(level)):
                continue
            name = "index"
        if name in columns and level.equals(columns[name]):
            continue
        kept[unused_name(name, {*columns, *kept})] = level
    return kept


def _are_row_numbers(level: pd.Series) -> bool:
    """Whether this is what filtering, shuffling or stacking frames leaves of pandas' own index."""
    if level.dtype != np.int64 or not level.between(0, 10 * len(level) + 100).all():
        return False
    # Ids that repeat say which rows are one person's. Stacked frames count up from 0 again.
    counts_up = (level.diff() == 1) | (level == 0)
    return bool(level.is_unique or (counts_up.all() and level.diff().ne(0).all()))
