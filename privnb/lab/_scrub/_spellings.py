"""The other ways in which a notebook may spell a table's cells.

A notebook seldom shows what ``privnb.read`` made of a file. It shows the file's own text, or what
pandas made of that.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from privnb._data._values import BLANKS, MISSING_COLUMN, MISSING_MARK
from privnb._io._reading import format_of, read, stored_codes
from privnb._reporting._notices import collected_notices
from privnb.lab._scrub._phrases import MISSING

# Columns in step with the table's own, by its name. They are blank where they add no spelling.
Spellings = dict[Hashable, list[pd.Series]]

_PLAIN_NUMBER = r"-?(?:0|[1-9]\d*)"
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?"
_DATE_FORMATS = {
    r"\d\d?[./-]\d\d?[./-]\d{4}": ("%d/%m/%Y", "%m/%d/%Y"),
    r"\d\d?[./-]\d\d?[./-]\d\d": ("%d/%m/%y", "%m/%d/%y"),
    r"\d{4}-\d\d-\d\d": ("%Y/%m/%d",),
}


def file_spellings(
    path: Path, table: pd.DataFrame, how: dict[str, Any]
) -> tuple[pd.DataFrame, Spellings]:
    """The columns that the file itself has, and how it spells them. ``how`` read ``table``."""
    kind = format_of(path)
    if kind in ("Stata", "SPSS", "SAS"):
        return _codes_and_labels(path, table, how["encoding"])
    if kind not in ("text", "workbook"):
        return table, {}
    with collected_notices():  # they were given on the first reading
        written = read(path, dtype=str, **how)
    return table, {name: list(_as_written(table[name], written[name])) for name in table}


def _as_written(column: pd.Series, texts: pd.Series) -> Iterator[pd.Series]:
    texts = texts.astype("string[pyarrow]")
    if column.dtype.kind == "M":
        yield texts.mask(texts.str.fullmatch(_ISO_DATE, na=False))
    elif column.dtype.kind in "iuf":
        same = texts.str.fullmatch(_PLAIN_NUMBER, na=False)
        dotted = texts.str.fullmatch(rf"{_PLAIN_NUMBER}\.\d+", na=False)
        same |= dotted & (texts.where(dotted).astype("Float64") == column).fillna(False)
        yield texts.mask(same)


def _codes_and_labels(
    path: Path, table: pd.DataFrame, encoding: str | None
) -> tuple[pd.DataFrame, Spellings]:
    """Spell a cell as other readers do: its code, its bare label, or a blank for no answer."""
    stored, meta = stored_codes(path, encoding)
    spellings: Spellings = defaultdict(list)
    for name, codes in stored.items():
        column = table[name]
        if labels := meta.variable_value_labels.get(name):
            spellings[name].append(codes.map(labels))
        if column.dtype.kind not in "iuf" or meta.readstat_variable_types[name] == "float":
            spellings[name].append(codes)
        else:
            spellings[name].append(codes.where(column.isna()))
        reasons = MISSING_COLUMN.format(name)
        if reasons in table and reasons not in stored:
            spellings[name].append(table[reasons])
    return table[list(stored)], spellings


def pandas_spellings(column: pd.Series) -> Iterator[pd.Series]:
    """What pandas makes of the column, on reading it or on writing it as JSON."""
    kind = pd.api.types.infer_dtype(column)
    if kind == "categorical":
        yield from pandas_spellings(column.astype(object))
    elif kind in ("datetime64", "datetime", "date"):
        yield _epoch(column)
    elif kind in ("timedelta64", "timedelta"):
        yield (pd.to_timedelta(column).dt.total_seconds() * 1000).round()
    elif kind == "string":
        codes, texts = pd.factorize(column)
        for spelling in _text_spellings(pd.Series(texts, dtype="string[python]")):
            yield spelling.reindex(codes)


def _epoch(dates: pd.Series) -> pd.Series:
    times = pd.to_datetime(dates, utc=True, errors="coerce").dt.as_unit("ms").dt.tz_localize(None)
    return pd.Series(times.to_numpy().view("int64"), dtype="Int64").mask(times.isna().to_numpy())


def _text_spellings(texts: pd.Series) -> Iterator[pd.Series]:
    marked = texts.str.endswith(MISSING_MARK)
    yield texts[marked].str.removesuffix(MISSING_MARK)
    yield pd.Series(MISSING, texts.index[marked | texts.isin(BLANKS)], dtype=object)
    numeric = texts[texts.str.fullmatch(r"[+-]?\d[\d.,/-]*")]
    padded = numeric[numeric.str.fullmatch(r"[+-]?0\d+(?:\.\d+)?")]
    yield padded.str.replace(r"^[+-]?0+(?=\d)", "", regex=True)
    # What privnb.read left as text for being ambiguous, the notebook may have read either way.
    grouped = numeric[numeric.str.fullmatch(r"[+-]?\d{1,3}(?:[.,]\d{3})+")]
    yield grouped.str.replace(r"[.,]", "", regex=True)
    yield numeric[numeric.str.fullmatch(r"[+-]?\d+,\d+")].str.replace(",", ".")
    for pattern, formats in _DATE_FORMATS.items():
        written = numeric[numeric.str.fullmatch(pattern)].str.replace(r"[.-]", "/", regex=True)
        for form in formats if len(written) else ():
            dates = pd.to_datetime(written, format=form, errors="coerce")
            yield dates
            yield _epoch(dates).set_axis(dates.index)
