"""Quotes as exports write them, brought to the standard form that the parser expects.

The parser takes any quote at the start of a cell to open it, and would swallow the rows up to the
next quote, or to the end of the file, without a word.
"""

import re
from collections import Counter

import numpy as np

from privnb.errors import InputError

_QUOTE, _TAB, _CR, _LF = b'"\t\r\n'
_BLOCK_BYTES = 1 << 20
_QUOTED = rb'"(?:[^"]++|"")*+"'


def _places(data: np.ndarray, byte: int) -> np.ndarray:
    blocks = range(0, len(data), _BLOCK_BYTES)
    return np.concatenate(
        [at + np.flatnonzero(data[at : at + _BLOCK_BYTES] == byte) for at in blocks]
    )


def is_standard(text: bytes, sep: bytes) -> bool:
    """Whether every quote opens a cell, closes one, or is doubled inside one.

    >>> is_standard(b'a,"b ""c"", d"', b","), is_standard(b'a,"b" c', b",")
    (True, False)
    """
    data = np.frombuffer(text, np.uint8)
    is_edge = np.zeros(256, bool)
    is_edge[[_QUOTE, _CR, _LF, *sep]] = True
    seen = 0
    for at in range(0, len(data), _BLOCK_BYTES):
        quotes = at + np.flatnonzero(data[at : at + _BLOCK_BYTES] == _QUOTE)
        before = data.take(quotes[seen % 2 :: 2] - 1, mode="clip")
        after = data.take(quotes[1 - seen % 2 :: 2] + 1, mode="clip")
        if not (is_edge[before].all() and is_edge[after].all()):
            return False
        seen += len(quotes)
    return seen % 2 == 0


def are_plain_characters(text: bytes, like_release: bool) -> bool:
    """Whether a tab-separated file was written with no quoting at all, as databases do.

    Then each line that holds a quote is a whole row as it stands, and to honour the quotes would
    fail, or would join cells.
    """
    data = np.frombuffer(text, np.uint8)
    quotes, tabs = _places(data, _QUOTE), _places(data, _TAB)
    ends = _places(data, _LF if b"\n" in text else _CR)
    if like_release:
        ends = ends[data[ends - 1] == _CR]
    widths = np.diff(np.searchsorted(tabs, np.r_[0, ends, len(data)]))
    lines = np.searchsorted(ends, quotes)
    unquoted = np.delete(widths, lines)
    usual = Counter(unquoted[unquoted > 0][:1000].tolist()).most_common(1)
    if not usual or (widths[lines] != usual[0][0]).any() or re.match(_QUOTED + rb"\t", text):
        return False
    if not is_standard(text, b"\t"):
        return True
    cells = lines + np.searchsorted(tabs, quotes)
    joins_cells = bool((cells[::2] != cells[1::2]).any())
    return joins_cells and widths[0] in (0, usual[0][0]) if like_release else joins_cells


def standardize(text: bytes, sep: bytes) -> bytes:
    """Rewrite the cells that are padded, escaped with backslashes, or merely start with a quote.

    >>> standardize(b'a, "b, c" ,d', b",")
    b'a,"b, c",d'
    """
    stop = re.escape(sep) + rb"\r\n"
    pad = b"" if sep == b" " else b" *+"
    end = rb"%s(?![^%s])" % (pad, stop)
    rest = rb"[^%s]*+" % stop
    # In a tab-separated file, no quote reaches over a tab unless it closes properly.
    literal = rb'"' + rest if sep == b"\t" else rb'"[^"\r\n]*+"' + rest
    cell = re.compile(
        rb'(?<![^%s])%s(?=")(?:(?P<standard>%s)%s|"(?P<escaped>(?:[^"\\]++|\\.)*+)"%s|(?P<literal>%s)|")'
        % (stop, pad, _QUOTED, end, end, literal)
    )

    def rewrite(match: re.Match[bytes]) -> bytes:
        if match["standard"]:
            return match["standard"]
        content = match["literal"] or (match["escaped"] or b"").replace(b'\\"', b'"')
        if not content:
            row = len((re.sub(_QUOTED, b"q", text[: match.start()]) + b"q").splitlines())
            raise InputError(f'A quote (") that opens in row {row:,} is never closed. Close it.')
        return b'"%s"' % content.replace(b'"', b'""')

    return cell.sub(rewrite, text)
