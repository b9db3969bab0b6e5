"""Formats that store their own types."""

from pathlib import Path

import pandas as pd

from privnb._checks import check_frame
from privnb._io._reading._typed._arrow import arrow_table
from privnb._io._reading._typed._readstat import labelled_table

__all__ = ["FORMATS", "binary_table"]

FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".feather", ".arrow"), "Feather"),
    ".dta": "Stata",
    **dict.fromkeys((".sav", ".zsav", ".por"), "SPSS"),
    **dict.fromkeys((".sas7bdat", ".xpt"), "SAS"),
}


def binary_table(path: Path, kind: str, encoding: str | None, notices: list[str]) -> pd.DataFrame:
    if kind in ("Parquet", "Feather"):
        table = arrow_table(path, kind, notices)
    else:
        table = labelled_table(path, kind, encoding, notices)
    check_frame(table, "Its table")
    return table
