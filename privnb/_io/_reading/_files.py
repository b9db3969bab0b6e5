"""Which format a path names, whether it is small enough, and its bytes."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from privnb.errors import InputError

EMPTY = "It is empty. Check that the export finished."

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
    ".gpx": "GPX",
    **dict.fromkeys((".parquet", ".pq"), "Parquet"),
    **dict.fromkeys((".feather", ".arrow"), "Feather"),
    ".dta": "Stata",
    **dict.fromkeys((".sav", ".zsav", ".por"), "SPSS"),
    **dict.fromkeys((".sas7bdat", ".xpt"), "SAS"),
}
_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.CompressedInputStream(path.open("rb"), "zstd"),
}
_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar")
_SIGNATURES = {
    rb"PK\x03\x04": "a zip archive or a workbook. Unpack it, or name it .xlsx",
    rb"\xd0\xcf\x11\xe0": "an Office file. If it is a workbook, name it .xls",
    rb"\x1f\x8b": "packed with gzip. End its name with .gz",
    rb"BZh\d1AY&SY": "packed with bzip2. End its name with .bz2",
    rb"\xfd7zXZ": "packed with xz. End its name with .xz",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard. End its name with .zst",
    rb"\x04\x22\x4d\x18|\x1f\x9d": "packed in a way that privnb does not open. Unpack it",
    rb"PAR1\x15": "a Parquet file. Name it .parquet",
    rb"ARROW1\0": "a Feather file. Name it .feather",
    rb"%PDF-": "a PDF document. Ask for the table as CSV",
    rb"SQLite format 3\0": "an SQLite database. Load a table with pandas.read_sql",
}

# Each is a size at which reading takes up to about 5 GB of memory.
_MOST_MEGABYTES = {"text": 500, "JSON Lines": 500, "GPX": 500, "workbook": 100}
_MOST_BINARY_MEGABYTES = 2000
_BLOCK_BYTES = 1 << 22


class NoRowsError(InputError):
    """A file has no rows of data, though it may name its ``columns``."""

    def __init__(self, message: str, columns: Iterable[Hashable] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


def inner_suffix(path: Path) -> str:
    """The extension of the file itself, or of the file packed in it.

    >>> inner_suffix(Path("visits.TSV.gz"))
    '.tsv'
    """
    return Path(path.stem if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def format_of(path: Path) -> str:
    suffix = inner_suffix(path)
    kind = _FORMATS.get(suffix, "text")
    packed = path.suffix.lower() in _UNPACKERS
    if suffix in _ARCHIVES or (packed and kind not in ("text", "JSON Lines", "GPX")):
        raise InputError(f"{path.name!r} is an archive. Unpack it, and read the file inside.")
    return kind


def check_readable(path: Path, kind: str) -> None:
    if kind == "Parquet" and os.path.isdir(path):  # noqa: PTH112  (this one never raises)
        size = sum(part.stat().st_size for part in path.rglob("*") if part.is_file())
    elif os.path.isfile(path):  # noqa: PTH113
        size = path.stat().st_size
    elif os.path.isdir(path):  # noqa: PTH112
        raise InputError(
            f"{str(path)!r} is a folder. Name one file in it, or open all its tables together "
            f"with privnb.Study({str(path)!r})."
        )
    elif ":/" in path.as_posix()[2:]:
        raise InputError("privnb reads local files only. Download the file, and give its path.")
    else:
        raise InputError(
            f"There is no file at {str(path)!r}. Check the name, and that a relative path "
            f"starts from {str(Path.cwd())!r}."
        )
    _check_size(size, kind)


def _check_size(size: int, kind: str) -> None:
    most = _MOST_MEGABYTES.get(kind, _MOST_BINARY_MEGABYTES)
    if size > most * 10**6:
        raise InputError(
            f"The file is too large: privnb.read takes a {kind} file of up to {most:,} MB. Load "
            "it with Dask (dask.dataframe.read_parquet or read_csv; Parquet is faster) and "
            "`import privnb.dask`, which gives it audit, kanon, crosstab and private answers."
        )


def bytes_of(path: Path) -> bytes:
    """What a file that should hold text holds, unpacked."""
    unpack = _UNPACKERS.get(path.suffix.lower())
    try:
        raw = path.read_bytes() if unpack is None else _unpack(path, unpack)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or "It is damaged, or not packed as its name says"
        raise InputError(f"{cause}. Check the file, or save it again.") from None
    if not raw:
        raise NoRowsError(EMPTY)
    for signature, what in _SIGNATURES.items():
        if re.match(signature, raw):
            raise InputError(f"It is not text, but {what}.")
    return raw


def _unpack(path: Path, unpack: Callable[[Path], Any]) -> bytes:
    blocks, size = [], 0
    with unpack(path) as stream:
        while block := stream.read(_BLOCK_BYTES):
            blocks.append(block)
            size += len(block)
            _check_size(size, "text")
    return b"".join(blocks)
