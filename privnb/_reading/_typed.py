"""Formats that store their own types."""

from pathlib import Path

import pandas as pd

from privnb._checks import check_frame
from privnb.errors import InputError

FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".feather", ".arrow"), "Feather"),
    ".dta": "Stata",
}
_READERS = {"Parquet": pd.read_parquet, "Feather": pd.read_feather, "Stata": pd.read_stata}


def _blanks_as_missing(column: pd.Series) -> pd.Series:
    """Stata writes missing text as an empty string."""
    return column.mask(column.isin([""])) if column.dtype.kind == "O" else column


def binary_table(path: Path, kind: str, encoding: str | None, notices: list[str]) -> pd.DataFrame:
    try:
        table = _READERS[kind](path.resolve())
    except Exception:  # each reader has errors of its own, and some quote the data
        raise InputError(f"It is damaged or is not a {kind} file. Save it again.") from None
    if kind == "Stata":
        table = table.apply(_blanks_as_missing)
    # A named index holds data, often the identifier, and an audit looks only at columns.
    named = [name for name in table.index.names if name is not None and name not in table]
    table = (table.reset_index(named) if named else table).reset_index(drop=True)
    check_frame(table, "Its table")
    return table
