"""JSON Lines, and a JSON list of records."""

import json
from contextlib import suppress
from typing import Any

import pandas as pd

from privnb._io._reading._values._cells import as_cells
from privnb._io._reading._values._dates import iso_dates
from privnb.errors import InputError

_LONG_INTEGER = 10**15  # as floats, longer ids would merge


def json_table(utf8: bytes) -> pd.DataFrame:
    table = pd.DataFrame(_records(utf8.decode("utf-8-sig")), dtype=object)
    return pd.DataFrame({name: _json_column(column) for name, column in table.items()})


def _load(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _records(text: str) -> list[dict[str, Any]]:
    whole = _load(text) if text.lstrip().startswith("[") else None
    if whole and all(isinstance(record, dict) for record in whole):
        return list(whole)
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            records.append(_load(line))
            if not isinstance(records[-1], dict):
                raise InputError(
                    f"Line {number:,} is not one JSON object. JSON Lines has one on each line, as "
                    "written by to_json(orient='records', lines=True)."
                )
    return records


def _json_column(column: pd.Series) -> pd.Series:
    present = column.dropna()
    kind = pd.api.types.infer_dtype(present)
    if kind == "string":
        with suppress(UnicodeError):  # JSON can spell half a character
            if (dates := iso_dates(as_cells(present.tolist()))) is not None:
                return dates.set_axis(present.index).reindex(column.index)
    elif kind in ("integer", "mixed-integer-float"):
        if any(isinstance(value, int) and abs(value) >= _LONG_INTEGER for value in present):
            present = present.map(str)
    elif kind == "boolean" and len(present) < len(column):
        present = present.astype("boolean")
    return present.infer_objects().reindex(column.index)
