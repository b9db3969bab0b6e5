"""Delimited text as a grid, in one pass of Arrow's parser."""

import codecs
import re
from collections import defaultdict
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from privnb._io._reading._files import EMPTY, NoRowsError, bytes_of, inner_suffix
from privnb._io._reading._layout._grid import TextGrid
from privnb._io._reading._text._encodings import as_utf8
from privnb._io._reading._text._quotes import are_plain_characters, is_standard, standardize
from privnb._io._reading._text._separators import COMMENTS, ONE_COLUMN, find_separator
from privnb._io._reading._values._cells import Cells, is_equal, is_filled, tidy
from privnb.errors import InputError

_MOST_COLUMNS = 16_384
_BLOCK_BYTES = 1 << 20
_SAMPLE_BYTES = 30_000
_OTHER_SYNTAX = {
    rb"(?i)\s*<(!doctype html|html|table)\b": "a web page. Load it with pandas.read_html",
    rb"\s*(<\?xml[^>]*>\s*)?<gpx\b": "a GPX track. Name it .gpx",
    rb"\s*<(\?xml|kml\b|graphml\b|gexf\b)": "XML. Load it with pandas.read_xml, or export a table",
    rb'\s*(\[\s*)?\{\s*"[^"\r\n]*"\s*:': "JSON. Name it .json",
}


def text_grid(path: Path, sep: str | None, encoding: str | None, notices: list[str]) -> TextGrid:
    text, suffix = as_utf8(bytes_of(path), encoding, notices), inner_suffix(path)
    like_release = bool(re.match(codecs.BOM_UTF8 + rb'(?:[^"\r\n]++|"[^"]*+")++\r\n', text))
    text = text.removeprefix(codecs.BOM_UTF8)
    if not text or text.isspace():
        raise NoRowsError(EMPTY)
    if sep is None:
        for start, what in _OTHER_SYNTAX.items():
            if re.match(start, text):
                raise InputError(f"It is not a table of delimited text, but {what}.")
        sep = find_separator(text, suffix, like_release)
    if sep == " ":
        text = _normalize_spaces(text)
    elif not sep.isascii():
        text = text.replace(sep.encode(), ONE_COLUMN.encode())
    byte = (sep if sep.isascii() else ONE_COLUMN).encode()  # the parser splits at one byte
    quoting = b'"' in text and not (sep == "\t" and are_plain_characters(text, like_release))
    if quoting and not is_standard(text, byte):
        text = standardize(text, byte)
    columns, lengths = _parse_rows(text, byte, quoting)
    del text
    blank_records = _blank_records(columns)
    for place, cells in enumerate(columns):
        if not sep.isascii():
            cells = pc.replace_substring(cells, ONE_COLUMN, sep)
        columns[place] = tidy(cells if like_release else _unix_line_ends(cells))
    plain = sep in (",", " ", ONE_COLUMN) or (like_release and suffix == ".tsv")
    return TextGrid(
        columns, lengths, blank_records, "." if plain else None, like_release, sep == " "
    )


def _normalize_spaces(text: bytes) -> bytes:
    """One space between cells, and empty lines in place of the opening comments."""
    comments = COMMENTS.match(text)
    if comments and comments[0]:
        text = b"\n" * len(comments[0].splitlines()) + text[comments.end() :]
    if b"{" in text:  # networkx writes each edge's attributes as a dict
        text = re.sub(rb'(?<= )\{[^"\r\n]*\}(?=\r?$)', rb'"\g<0>"', text, flags=re.MULTILINE)
    uneven = (b"  ", b"\t", b"\n ", b" \n", b" \r", b"\r ")
    if text[:1] == b" " or text[-1:] == b" " or any(gap in text for gap in uneven):
        quoted_or_gap = rb'("[^"]*")|(?<![^\r\n])[ \t]+|[ \t]+(?![^\r\n])|([ \t]+)'
        text = re.sub(quoted_or_gap, lambda m: m[1] or (b" " if m[2] else b""), text)
    return text


def _parse_rows(text: bytes, sep: bytes, quoting: bool) -> tuple[list[Cells], np.ndarray]:
    """The columns, and how many cells each row wrote.

    Arrow takes rows of one length. It hands the others back, to be parsed with their like.
    """
    sample = re.sub(rb'"[^"]*"?', b"q", text[:_SAMPLE_BYTES]) if quoting else text[:_SAMPLE_BYTES]
    usual = 1 + mode([line.count(sep) for line in sample.splitlines() if line] or [0])
    _check_length(usual, 0)
    table, others = _parse(text, usual, sep, quoting)
    lengths = np.full(len(table) + len(others), usual, np.int32)
    by_length = defaultdict(list)
    for row in others:
        lengths[row.number - 1] = row.actual_columns
        by_length[row.actual_columns].append(row.text)
    _check_length(int(lengths.max()), int(lengths.argmax()))
    parts = {usual: table}
    for length, rows in by_length.items():
        parts[length] = _parse("\n".join([*rows, ""]).encode(), length, sep, quoting)[0]
    table = pa.concat_tables([parts[n] for n in sorted(parts)], promote_options="default")
    order = np.argsort(np.argsort(lengths, kind="stable"), kind="stable") if others else None
    chunked = table.columns
    del table, parts
    columns = []
    while chunked:  # one at a time, so that the table is never held twice
        cells = chunked.pop(0).combine_chunks()
        columns.append(cells if order is None else cells.take(order))
    return columns, lengths


def _check_length(cells: int, row: int) -> None:
    if cells > _MOST_COLUMNS:
        raise InputError(
            f"Row {row + 1:,} has more than {_MOST_COLUMNS:,} cells. Check the line ends and "
            "sep=, or save the table as Parquet."
        )


def _parse(
    text: bytes, length: int, sep: bytes, quoting: bool, block: int = _BLOCK_BYTES
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    others: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    names = [str(place) for place in range(length)]
    try:
        table = csv.read_csv(
            pa.BufferReader(text),
            # With threads, the rows that are set aside would have no numbers.
            csv.ReadOptions(use_threads=False, column_names=names, block_size=block),
            csv.ParseOptions(
                delimiter=sep.decode(),
                quote_char='"' if quoting else False,
                newlines_in_values=quoting,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:  # its message would quote the row
        if block > len(text):
            raise InputError("Its rows cannot be told apart. Check sep=, and the quotes.") from None
        return _parse(text, length, sep, quoting, len(text) + 1)  # a row is longer than a block
    return table, others


def _blank_records(columns: list[Cells]) -> np.ndarray:
    """Mark records with no value, which `save` writes as a quoted empty cell and separators."""
    marked = is_equal(columns[0], "")
    for cells in columns[1:]:
        if marked.any():
            marked = marked & ~is_filled(cells)
    return marked


def _unix_line_ends(cells: Cells) -> Cells:
    data = cells.buffers()[2]
    if data and (np.frombuffer(data, np.uint8) == ord("\r")).any():
        return pc.replace_substring_regex(cells, r"\r\n?", "\n")
    return cells
