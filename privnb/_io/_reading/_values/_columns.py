"""Give each column of text its type, where that changes no value on a guess."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from privnb._io._reading._values._cells import (
    Cells,
    Shapes,
    is_filled,
    means_missing,
    sample,
    text_column,
)
from privnb._io._reading._values._codes import are_codes, written_as_codes
from privnb._io._reading._values._dates import (
    date_readings,
    is_date_name,
    like_serial_days,
    resembles_date,
)
from privnb._io._reading._values._dtypes import cannot_convert
from privnb._io._reading._values._numbers import is_number, number_readings, resembles_number
from privnb._reporting._notices import list_names

_BOOLEAN = re.compile("true|false", re.IGNORECASE)
_FIRST_LOOK = 20
_SAMPLE = 300
_SAMPLED_SPELLINGS = 1500

_UNDECIDED = {
    "number": "Kept as text, because a mark could be decimal or set off thousands: {}. "
    "Pass decimal='.' or decimal=','.",
    "date": "Kept as text, because the dates are ambiguous between day first and month first: {}. "
    "Pass dayfirst=True or dayfirst=False.",
}
_BORROWED = {
    "number": "The decimal mark of {} is ambiguous and was taken from the other columns. "
    "Pass decimal= to set it.",
    "date": "The order of day and month in {} is ambiguous and was taken from the other columns. "
    "Pass dayfirst= to set it.",
}
_NEARLY = {
    "number": "Kept as text, because of units, stray text or mixed decimal marks among the "
    "numbers: {}. Mend the file, check decimal=, or pass dtype= with str to keep the text.",
    "date": "Kept as text, because no one date format with a four-digit year fits every cell: {}. "
    "Mend the file, check dayfirst=, or pass dtype= with str to keep the text.",
}
_SERIALS = (
    "Kept as numbers, though named like dates: {}. If they are a spreadsheet's serials, save them "
    "as dates, or convert them with pd.to_datetime(column, unit='D', origin='1899-12-30')."
)
_SPELLINGS = (
    "Some values in {} differ only in letter case, width or punctuation. They were kept apart, "
    "which makes people look rarer; make them alike if they mean the same."
)


@dataclass(frozen=True)
class Conventions:
    """What the user said of a file's numbers and dates, and what its kind implies."""

    decimal: str | None = None
    dayfirst: bool | None = None
    usual_decimal: str | None = None


@dataclass(frozen=True)
class _Readings:
    """The ways to read a column, keyed by decimal mark or by ``dayfirst``."""

    kind: str  # "flag", "date", "number", "code", or "text" if it may be a spoilt one of those
    readings: Mapping[Any, pd.Series] = field(default_factory=dict)
    has_commas: bool = False

    @property
    def ambiguous(self) -> bool:
        ways = list(self.readings.values())
        return len(ways) == 2 and not ways[0].equals(ways[1])


def typed_columns(
    columns: Mapping[str, Cells],
    wanted: Mapping[Hashable, Any],
    conventions: Conventions,
    notices: list[str],
) -> pd.DataFrame:
    examined = {name: _examine(name, cells, wanted.get(name)) for name, cells in columns.items()}
    given = {"number": conventions.decimal, "date": conventions.dayfirst}
    shown = {kind: _shown_by(examined.values(), kind) for kind in given}
    likely_decimal = shown["number"] or conventions.usual_decimal
    remarks: defaultdict[str, list[Hashable]] = defaultdict(list)

    def choose(name: str, column: _Readings) -> pd.Series | None:
        if given.get(column.kind) is not None:
            values = column.readings.get(given[column.kind])
        elif not column.ambiguous:
            values = next(iter(column.readings.values()), None)
        elif column.kind == "number" and likely_decimal == "." and not column.has_commas:
            values = column.readings["."]  # 1.234, in a file that gives no reason for doubt
        else:
            values = column.readings.get(shown[column.kind])
            remarks[(_UNDECIDED if values is None else _BORROWED)[column.kind]].append(name)
            return values
        if values is None and (meant := _intended_kind(columns[name], column)):
            remarks[_NEARLY[meant]].append(name)
        return values

    typed = {}
    for name, column in examined.items():
        values = choose(name, column)
        if values is None:
            # pandas' own conversion would settle, silently, what was found to be ambiguous.
            converts = name in wanted and wanted[name].kind in "iufM"
            if converts and Shapes.of(columns[name]).any_holds(r"\d"):
                raise cannot_convert(name, wanted[name])
            values = text_column(columns[name])
            if _has_rival_spellings(columns[name]):
                remarks[_SPELLINGS].append(name)
        elif column.kind == "number" and name not in wanted and like_serial_days(name, values):
            remarks[_SERIALS].append(name)
        typed[name] = values
    notices.extend(remark.format(list_names(names)) for remark, names in remarks.items())
    return pd.DataFrame(typed, copy=False)


def _examine(name: str, cells: Cells, wanted: Any) -> _Readings:
    if wanted is not None and pd.api.types.is_string_dtype(wanted):
        return _Readings("code")
    if not all(map(_may_be_typed, sample(cells, _FIRST_LOOK).to_pylist())):
        return _Readings("text")
    shapes = Shapes.of(cells)
    if not shapes.distinct:
        return _Readings("text")
    if shapes.all_fit(_BOOLEAN):
        return _Readings("flag", {None: _flags(shapes)})
    as_number = wanted is not None and pd.api.types.is_numeric_dtype(wanted)
    as_date = wanted is not None and wanted.kind == "M"
    if not as_number and (dates := date_readings(shapes, as_date or is_date_name(name))):
        return _Readings("date", dates)
    if not as_number and written_as_codes(shapes):
        return _Readings("text")
    numbers = number_readings(shapes)
    if not as_number and any(are_codes(name, shapes, *reading) for reading in numbers.items()):
        return _Readings("code")
    return _Readings("number", numbers, shapes.any_holds(",")) if numbers else _Readings("text")


def _may_be_typed(cell: str) -> bool:
    """Whether a cell could be anything but text: a quick test that spares free text the rest."""
    return bool(
        not cell.strip("0123456789+-.,/: TZ")
        or is_number(cell)
        or means_missing(cell)
        or _BOOLEAN.fullmatch(cell)
        or resembles_date(cell)
    )


def _flags(shapes: Shapes) -> pd.Series:
    flags = pd.Series(False, range(len(shapes.codes)))
    flags.iloc[shapes.rows_of("[tT]")] = True
    if shapes.cells.null_count:
        return flags.astype("boolean").where(is_filled(shapes.cells))
    return flags


def _shown_by(columns: Iterable[_Readings], kind: str) -> Any:
    """The convention that the unambiguous columns follow, if they agree."""
    shown = {key for c in columns if c.kind == kind and len(c.readings) == 1 for key in c.readings}
    return shown.pop() if len(shown) == 1 else None


def _intended_kind(cells: Cells, column: _Readings) -> str | None:
    """What a column that stays text was probably meant to hold."""
    if column.kind != "text":
        return column.kind if column.readings else None
    some = sample(cells, _SAMPLE).to_pylist()
    if 2 * sum(map(resembles_date, some)) > len(some):
        return "date"
    numeric = 2 * sum(map(resembles_number, some)) > len(some)
    return "number" if numeric and not written_as_codes(Shapes.of(cells)) else None


def _has_rival_spellings(cells: Cells) -> bool:
    distinct = sample(cells, _SAMPLED_SPELLINGS).unique()
    if len(distinct) < _SAMPLED_SPELLINGS / 3:  # categories, of which a rare one may be the rival
        distinct = cells.unique().drop_null()[:_SAMPLED_SPELLINGS]
    return len(set(map(_plain_spelling, distinct.to_pylist()))) < len(distinct)


def _plain_spelling(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().replace("\u2019", "'").rstrip(".")
