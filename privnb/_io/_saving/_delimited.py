"""Rows as CSV or TSV. The csv module cannot mark a blank row, which every reader would drop."""

import re
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._io._saving._columns import INVISIBLE, FactorizedColumn
from privnb._io._saving._formulas import FORMULA_START, guard_formula
from privnb.errors import InputError

_ROWS_AT_ONCE = 50_000
_TEXT = pa.large_string()
_YEARS = np.array(["1000", "10000"], "M8[s]")
# Any other text is visible, needs no quotes and starts no formula.
_NOT_PLAIN = r'^[^0-9A-Za-z]|[,;|\t"\r\n\x00]'
# Spreadsheets may split a file at several separators at once, but not inside quotes.
_NEEDS_QUOTES = {
    ",": re.compile(r'[,;|\t"\r\n]'),
    "\t": re.compile(rf'[\t"\r\n]|,\s*{FORMULA_START}'),
}


def delimited_field(text: str, sep: str) -> str:
    text = guard_formula(text)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES[sep].search(text) else text


def _arrow_texts(column: pd.Series) -> pa.Array | None:
    """The text of a column that Arrow writes as pandas would, and much sooner; else None."""
    if isinstance(column.dtype, pd.StringDtype) or (
        column.dtype == object and pd.api.types.infer_dtype(column) == "string"
    ):
        if isinstance(cells := pa.array(column, from_pandas=True), pa.ChunkedArray):
            return cells.cast(_TEXT).combine_chunks()
        return cells.cast(_TEXT)
    in_utc = str(getattr(column.dtype, "tz", None)) == "UTC"
    if column.dtype.kind != "M" or not (in_utc or isinstance(column.dtype, np.dtype)):
        return None
    moments = column.dt.tz_localize(None).to_numpy()
    known = moments[~np.isnat(moments)]
    seconds = known.astype("M8[s]")
    if not ((known == seconds) & (seconds >= _YEARS[0]) & (seconds < _YEARS[1])).all():
        return None
    timed = in_utc or (seconds != seconds.astype("M8[D]")).any()
    texts = pa.array(moments.astype("M8[s]" if timed else "M8[D]"), from_pandas=True).cast(_TEXT)
    return _joined([texts, pa.scalar("+00:00", _TEXT)], "") if in_utc else texts


def _joined(parts: list[Any], between: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, pa.scalar(between, _TEXT))


def _fields(column: pd.Series, sep: str) -> tuple[pa.Array, np.ndarray]:
    """What is written for each row, and the rows in which a reader sees nothing."""
    texts = _arrow_texts(column)
    if texts is not None and column.dtype.kind == "M":
        return texts.fill_null(""), column.isna().to_numpy()
    if texts is None:
        distinct = FactorizedColumn.of(column)
        texts = pa.array([*distinct.texts, ""], _TEXT).take(distinct.codes)
        if distinct.values.dtype.kind in "biufmM":
            return texts, distinct.blank
    texts = texts.fill_null("")
    blank = np.array(pc.equal(texts, ""))
    odd = np.array(pc.match_substring_regex(texts, _NOT_PLAIN))
    if odd.any():
        encoded = texts.filter(pa.array(odd)).dictionary_encode()
        cells, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        if any("\0" in text for text in cells):
            raise InputError(
                f"Column {str(column.name)!r} holds a NUL character, at which readers of text "
                "files cut a cell off. Save as .parquet, or take it out with "
                ".str.replace('\\0', '')."
            )
        blank[odd] = np.array([bool(INVISIBLE.fullmatch(text)) for text in cells])[codes]
        written = pa.array([delimited_field(text, sep) for text in cells], _TEXT).take(codes)
        texts = pc.replace_with_mask(texts, pa.array(odd), written)
    return texts, blank


def write_delimited(table: pd.DataFrame, file: BinaryIO, sep: str) -> None:
    fields, blanks = zip(*(_fields(column, sep) for _, column in table.items()), strict=True)
    blank = np.logical_and.reduce(blanks)
    empty = pa.scalar('""' + sep * (len(fields) - 1), _TEXT)
    header = sep.join(delimited_field(str(name), sep) for name in table.columns)
    file.write(f"{header}\r\n".encode("utf-8-sig"))  # the mark is what makes Excel read UTF-8
    for start in range(0, len(blank), _ROWS_AT_ONCE):
        rows = _joined([field[start : start + _ROWS_AT_ONCE] for field in fields], sep)
        rows = pc.if_else(blank[start : start + _ROWS_AT_ONCE], empty, rows)
        file.write("\r\n".join([*rows.to_numpy(zero_copy_only=False), ""]).encode())
