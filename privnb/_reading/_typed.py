"""Formats that store their own types."""

import json
from pathlib import Path

import pandas as pd

from privnb._checks import check_frame
from privnb._reading._dates import iso_dates
from privnb.errors import InputError

_READERS = {"Parquet": pd.read_parquet, "Feather": pd.read_feather, "Stata": pd.read_stata}


def _blanks_as_missing(column: pd.Series) -> pd.Series:
    """Stata writes missing text as an empty string."""
    return column.mask(column.isin([""])) if column.dtype.kind == "O" else column


def binary_table(path: Path, kind: str) -> pd.DataFrame:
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


def json_lines(text: str) -> pd.DataFrame:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records.append(json.loads(line))
            except (ValueError, RecursionError):
                records.append(None)
            if not isinstance(records[-1], dict):
                raise InputError(
                    f"Line {number:,} is not one JSON object. JSON Lines has one on each line, as "
                    "written by to_json(orient='records', lines=True)."
                )
    table = pd.DataFrame(records, dtype=object)
    check_frame(table, "Its table")
    return pd.DataFrame({name: _json_column(column) for name, column in table.items()})


def _json_column(column: pd.Series) -> pd.Series:
    present = column.dropna()
    kind = pd.api.types.infer_dtype(present)
    if kind == "string" and (dates := iso_dates(present.tolist())) is not None:
        return dates.set_axis(present.index).reindex(column.index)
    if kind == "integer" and present.abs().max() >= 10**15:  # as floats, long ids would merge
        present = present.map(str)
    elif kind == "boolean" and len(present) < len(column):
        present = present.astype("boolean")
    return present.infer_objects().reindex(column.index)
