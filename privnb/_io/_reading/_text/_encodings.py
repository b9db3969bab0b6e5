"""Text in any script, as UTF-8."""

import codecs
import io
import re
from itertools import islice

from privnb.errors import InputError

# What Windows and spreadsheets write. Rarer encodings would win on short files by chance.
_USUAL = (
    *("utf-8", "utf-16", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_HEAD_START = 0.025  # a few Western accents fit many encodings, and cp1252 is the commonest
_SAMPLED_LINES = 2000


def as_utf8(raw: bytes, encoding: str | None, notices: list[str]) -> bytes:
    """The text in the given encoding, or else in the one that chardet finds."""
    found = _likeliest_encoding(raw) if encoding is None else encoding
    try:
        decoded = raw.decode(found)
        text = raw if found == "utf-8" else decoded.encode()
    except (LookupError, TypeError, UnicodeError):
        raise InputError(
            "It is not text in any usual encoding, or mixes two. Check its extension, or pass "
            "encoding=, such as encoding='cp850' or encoding='latin-1'."
            if encoding is None
            else f"It is not text in the encoding {found!r}. Name another, or leave encoding= out."
        ) from None
    if b"\0" in text:
        raise InputError(
            "It holds NUL bytes, so it is damaged or is not text. Check its extension, save it "
            "again, or pass encoding=."
        )
    if encoding is None and not found.startswith("utf"):
        notices.append(
            f"The file is not UTF-8 and was read as {found}. If letters look wrong, pass encoding=."
        )
    return text


def _likeliest_encoding(raw: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        _telling_cells(raw), ignore_threshold=True, include_encodings=_USUAL, compat_names=False
    )
    best = max(guesses, key=lambda g: g["confidence"] + _HEAD_START * (g["encoding"] == "cp1252"))
    return best["encoding"] or "utf-8"


def _telling_cells(raw: bytes) -> bytes:
    """The cells that are not ASCII. The others would drown them, and the first may come late."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw
    lines = b"".join(islice((ln for ln in io.BytesIO(raw) if not ln.isascii()), _SAMPLED_LINES))
    cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", lines))
    return b",".join(cell for cell in cells if not cell.isascii())
