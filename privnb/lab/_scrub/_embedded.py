"""The text in a file that a notebook carries inside itself, as a download link or a widget does.

A file's bytes decide what it is, since the type written on a link is often wrong.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

_MOST_BYTES = 200 * 10**6
_MOST_LAYERS = 4
_ASCII_SHARE = 0.8  # any bytes decode as cp1252, but real text in it is mostly ASCII
_MEDIA = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF|%PDF|wOF[F2]|\0asm|OggS|ID3|\0\0\0.ftyp")
_PICKLE = re.compile(rb"\x80[\x02-\x05][\x95c(\]}]")
_ZLIB = re.compile(rb"x[\x01\x5e\x9c\xda]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_STREAMS: dict[bytes, Callable[..., IO[bytes] | gzip.GzipFile]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
_TABLES: dict[bytes, Callable[[io.BytesIO], pd.DataFrame]] = {
    b"PAR1": pd.read_parquet,
    b"ARROW1": pd.read_feather,
    b"\xff\xff\xff\xff": lambda file: pa.ipc.open_stream(file).read_pandas(),
    b"<stata_dta>": pd.read_stata,
    b"\x93NUMPY": lambda file: pd.DataFrame(np.load(file, allow_pickle=False)),
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Bytes read as the wrong type of number are far larger or smaller than these.
_PLAUSIBLE = {"<i8": (1, 2**31), "<i4": (1, 2**27), "<f8": (1e-9, 1e15), "<f4": (1e-6, 1e9)}


class Unsearchable(Exception):
    """A file that may hold data, and that cannot be opened or is not safe to open."""


def embedded_text(content: bytes, layers: int = _MOST_LAYERS) -> str | None:
    """The file as text, a row to a line. Pictures give no text, and unknown bytes give None."""
    if _MEDIA.match(content):
        return ""
    if _PICKLE.match(content) or not layers or len(content) > _MOST_BYTES:
        raise Unsearchable
    try:
        parts = _unpack(content)
    except Exception:  # each reader has errors of its own, and they may quote the data
        if (text := _as_text(content) or _as_numbers(content)) is not None:
            return text
        raise Unsearchable from None
    if parts is None:
        return _as_text(content) or _as_numbers(content)
    texts = [embedded_text(part, layers - 1) for part in parts if part]
    if None in texts:
        raise Unsearchable
    return "\n".join(map(str, texts))


def _unpack(content: bytes) -> list[bytes] | None:
    """The files in an archive, or the tables in a binary format as CSV."""
    file = io.BytesIO(content)
    for signature, open_stream in _STREAMS.items():
        if content.startswith(signature):
            return [open_stream(file).read(_MOST_BYTES + 1)]
    for signature, read_table in _TABLES.items():
        if content.startswith(signature):
            return [_as_csv(read_table(file))]
    if content.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(file)
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise Unsearchable
        if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return [archive.read(name) for name in archive.namelist()]
    elif not content.startswith(b"\xd0\xcf\x11\xe0"):  # an older workbook
        with suppress(zlib.error):  # its signature is so short that other bytes may start with it
            if _ZLIB.match(content):
                return [zlib.decompressobj().decompress(content, _MOST_BYTES + 1)]
        return None
    sheets = pd.read_excel(io.BytesIO(content), sheet_name=None, dtype=object, engine="calamine")
    return [_as_csv(sheet) for sheet in sheets.values()]


def _as_csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(na_rep="nan").encode()


def _as_text(content: bytes) -> str | None:
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if marked else "utf-8")
    except UnicodeError:
        text = content.decode("cp1252", errors="replace")
        if len(text.encode("ascii", "ignore")) < _ASCII_SHARE * len(text):
            return None
    return None if _CONTROL.search(text) else text


def _as_numbers(content: bytes) -> str | None:
    """Read the bare bytes of an array, in which charts and grids send a column."""
    for dtype, (least, most) in _PLAUSIBLE.items():
        if content and len(content) % np.dtype(dtype).itemsize == 0:
            numbers = np.frombuffer(content, dtype)
            sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
            if np.all((least <= sizes) & (sizes <= most)):
                return array_text(content, dtype)
    return None


def array_text(content: bytes, dtype: str) -> str:
    whole = len(content) // np.dtype(dtype).itemsize
    return f"[{' '.join(map(str, np.frombuffer(content, dtype, whole)))}]"
