"""JSON Lines."""

import json

import pandas as pd

from privnb._checks import check_frame
from privnb._reading._dates import iso_dates
from privnb.errors import InputError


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
