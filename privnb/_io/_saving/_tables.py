"""Writing rows in the format that a file name asks for."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from privnb._io._saving._delimited import write_delimited
from privnb._io._saving._drafts import replacing
from privnb._io._saving._parquet import write_parquet
from privnb._io._saving._workbook import write_workbook
from privnb._reporting._notices import list_names
from privnb.errors import InputError

_WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".csv": lambda table, file: write_delimited(table, file, ","),
    ".tsv": lambda table, file: write_delimited(table, file, "\t"),
    ".xlsx": write_workbook,
    ".parquet": write_parquet,
}


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write rows, without the index, in the format that the extension names."""
    write = _WRITERS.get(path.suffix.lower())
    if write is None:
        raise InputError(
            f"Cannot tell a format from the name {path.name!r}. End it with one of "
            f"{', '.join(_WRITERS)} for the rows, or with .html or .json for the report."
        )
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        repeated = list_names(names[names.duplicated()])
        raise InputError(f"Two columns would both be saved as {repeated}. Rename one.")
    with replacing(path) as draft, draft.open("wb") as file:
        write(table.set_axis(names, axis=1).reset_index(drop=True), file)
