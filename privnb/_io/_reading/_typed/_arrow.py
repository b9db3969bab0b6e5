"""Parquet and Feather: a file, or a folder of Parquet files, as one table."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from privnb._data._values import SHORT_INTEGER
from privnb._io._reading._typed._arrow_columns import to_frame
from privnb._io._reading._typed._refusals import check_cells, refusing_damage
from privnb.errors import InputError

_KEY = re.compile("([^=]+)=(.*)")
_BOOKKEEPING = re.compile(r"\.|_[^=]*\Z")  # such as _SUCCESS, but not the folder _key=1
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_STREAM_START = b"\xff\xff\xff\xff"


def arrow_table(path: Path, kind: str, notices: list[str]) -> pd.DataFrame:
    # Tells Arrow of periods and intervals, which it would otherwise read as bare numbers.
    importlib.import_module("pandas.core.arrays.arrow.extension_types")
    with refusing_damage(kind):
        table = _read_parquet(path) if kind == "Parquet" else _read_feather(path)
        return to_frame(table, notices)


def _read_feather(path: Path) -> pa.Table:
    from pyarrow import feather

    with pa.OSFile(str(path)) as file:
        start = file.read(4)
        file.seek(0)
        if start == _STREAM_START:
            return pa.ipc.open_stream(file).read_all()
        if start != b"FEA1":  # the first version, which is never packed
            # The footer counts no rows, so the first column's are counted.
            columns = len(pa.ipc.open_file(file).schema)
            first = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[0]))
            rows = sum(len(first.get_batch(at)) for at in range(first.num_record_batches))
            check_cells(rows, columns)
        return feather.read_table(file)


def _read_parquet(path: Path) -> pa.Table:
    from pyarrow import parquet

    files = _parts_of(path) if path.is_dir() else [path]
    rows = 0
    for file in files:
        with pa.OSFile(str(file)) as source:
            footer = parquet.read_metadata(source)
        rows += footer.num_rows
        check_cells(rows, footer.num_columns)
    parts = []
    for file in files:
        with pa.OSFile(str(file)) as source:
            # In nanoseconds, Spark's 9999-12-31 would wrap round to 1816.
            parts.append(parquet.ParquetFile(source, coerce_int96_timestamp_unit="us").read())
    return _stack_parts(parts, [file.relative_to(path) for file in files])


def _parts_of(folder: Path) -> list[Path]:
    if (folder / "_delta_log").exists() or (folder / ".hoodie").exists():
        raise InputError(
            "It is a Delta or Hudi table, whose files also hold old versions of its rows. Export "
            "the current version as plain Parquet."
        )
    files = [
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(map(_BOOKKEEPING.match, file.relative_to(folder).parts))
    ]
    if not files:
        raise InputError("The folder holds no Parquet files. Check that the export finished.")
    # So that part.2 comes before part.10.
    return sorted(files, key=lambda f: re.sub("[0-9]+", lambda n: n[0].zfill(20), f.as_posix()))


def _stack_parts(parts: list[pa.Table], places: list[Path]) -> pa.Table:
    for name, keys in _hive_keys(places):
        for at, (part, key) in enumerate(zip(parts, keys, strict=True)):
            if name not in part.column_names:
                parts[at] = part.append_column(name, pa.repeat(key, len(part)))
    try:
        return pa.concat_tables(parts, promote_options="permissive") if parts[1:] else parts[0]
    except pa.ArrowException:
        raise InputError(
            "Its files give one column different types, or repeat a column's name. Read them one "
            "by one, or export the folder again."
        ) from None


def _hive_keys(places: list[Path]) -> Iterator[tuple[str, pa.Array]]:
    """Each column that folders such as ``zip=01067`` stand for, with its value for each file."""
    found = [
        {unquote(key[1]): unquote(key[2]) for key in map(_KEY.fullmatch, place.parent.parts) if key}
        for place in places
    ]
    for name in dict.fromkeys(name for keys in found for name in keys):
        texts = [None if keys.get(name) == _NULL_KEY else keys.get(name) for keys in found]
        plain = all(SHORT_INTEGER.fullmatch(text) for text in texts if text is not None)
        yield name, pa.array(texts, pa.string()).cast(pa.int64() if plain else pa.string())
