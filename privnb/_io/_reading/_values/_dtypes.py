"""The types that the user asks for with ``dtype=``."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import pandas as pd

from privnb._checks import check_column
from privnb.errors import InputError


def wanted_types(names: Iterable[Hashable], dtype: Any) -> dict[Hashable, Any]:
    if dtype is None:
        return {}
    table = pd.DataFrame(columns=list(names))
    asked = dtype if isinstance(dtype, Mapping) else dict.fromkeys(table.columns, dtype)
    try:
        return {
            check_column(table, name, "dtype"): pd.api.types.pandas_dtype(each)
            for name, each in asked.items()
        }
    except TypeError:
        raise InputError(
            "dtype takes types that pandas knows, such as str, float, 'Int64' or 'category'."
        ) from None


def cannot_convert(name: Hashable, wanted: Any) -> InputError:
    return InputError(
        f"Column {name!r} cannot be read as {wanted}: some cells do not fit, or fit in two ways. "
        "Pass decimal= or dayfirst=, use 'Int64' for whole numbers with gaps, or drop it from "
        "dtype=."
    )


def as_type(column: pd.Series, wanted: Any) -> pd.Series:
    """Convert as the user asked, unless that would round, wrap or invent a value."""
    if wanted.kind == "U":  # before pandas 3, str turned missing values into text
        return column.astype(str).where(column.notna())
    try:
        converted = column.astype(wanted)
    except (ValueError, TypeError, OverflowError):
        raise cannot_convert(column.name, wanted) from None
    if wanted.kind in "iub":
        given = column if column.dtype.kind in "iufb" else pd.to_numeric(column, errors="coerce")
        if not given.astype(float).equals(converted.astype(float)):
            raise cannot_convert(column.name, wanted)
    return converted
