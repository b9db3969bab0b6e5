"""Which format a path names, whether it is small enough, and its text."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from privnb._reading import _typed
from privnb.errors import InputError

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
    **_typed.FORMATS,
}
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

# Each is a size at which reading takes about 5 GB of memory.
_MOST_MEGABYTES = {"text": 500, "JSON Lines": 500, "workbook": 100}
_MOST_BINARY_MEGABYTES = 2000


def format_of(path: Path) -> str:
    packed = path.suffix.lower() in _UNPACKERS
    kind = _FORMATS.get(Path(path.stem if packed else path).suffix.lower(), "text")
    if path.suffix.lower() == ".zip" or (packed and kind not in ("text", "JSON Lines")):
        raise InputError(f"{path.name!r} is an archive. Unpack it, and read the file inside.")
    return kind


def check_readable(path: Path, kind: str) -> None:
    if kind == "Parquet" and os.path.isdir(path):  # noqa: PTH112  (this one never raises)
        size = sum(part.stat().st_size for part in path.rglob("*") if part.is_file())
    elif os.path.isfile(path):  # noqa: PTH113
        size = path.stat().st_size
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
            "`import privnb.dask`, which gives it the same .priv calls."
        )


def text_of(path: Path, encoding: str | None, notices: list[str]) -> str:
    try:
        with _UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            raw = stream.read(_MOST_MEGABYTES["text"] * 10**6 + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or "It is damaged, or not packed as its name says"
        raise InputError(f"{cause}. Check the file, or save it again.") from None
    _check_size(len(raw), "text")
    if not raw:
        raise InputError("It is empty. Check that the export finished.")
    text = _decoded(raw, encoding, notices).removeprefix("\ufeff")
    if "\0" in text:
        raise InputError(
            "It holds NUL bytes, so it is damaged or is not text. Check its extension, save it "
            "again, or pass encoding=."
        )
    return text


def _decoded(raw: bytes, encoding: str | None, notices: list[str]) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding)
        except (LookupError, TypeError, UnicodeError):
            raise InputError(
                f"It is not text in the encoding {encoding!r}. Try encoding='utf-8' or 'cp1252'."
            ) from None
    # Statistical detectors take some valid UTF-8 for cp1252. This goes by the byte-order mark,
    # and then by the first encoding that fits.
    decoded = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"])
    found = decoded.original_encoding or ""
    if decoded.contains_replacement_characters or not found.startswith(("utf", "cp1252")):
        raise InputError(
            "It is not UTF-8, UTF-16 or Western European text. Check its extension, or pass "
            "encoding=, such as encoding='cp1250' or encoding='gb18030'."
        )
    if found == "cp1252":
        notices.append(
            "The file is not UTF-8 and was read as Western European text (cp1252). If letters "
            "look wrong, pass encoding=."
        )
    return decoded.unicode_markup or ""
