"""Give each column of text its type, where that changes no value on a guess."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._notices import listed
from privnb._reading._dates import date_readings, resembles_date
from privnb._reading._numbers import holds_codes, number_readings, resembles_number
from privnb.errors import InputError

_BLANK = re.compile(r"|na|n/a|nan|nat|null|none|<na>|\\n|#[a-z/0]+[!?]?", re.IGNORECASE)
_BOOLEANS = {"true": True, "false": False}
_DATE_NAME = re.compile(r"(?<![a-z])(birth|birthday|dob|datum|(birth)?date)(?![a-z])|日期", re.I)
_FIRST_SERIAL_DAY = 3000  # above any year, age or birth order
_SAMPLE = 1000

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
_SERIALS = "Kept as numbers, though named like dates: {}. Save those cells as dates, not serials."
_SPELLINGS = (
    "Some values in {} differ only in letter case, width or punctuation. They were kept apart, "
    "which makes people look rarer; make them alike if they mean the same."
)


@dataclass(frozen=True)
class _Column:
    """The ways to read a column's distinct cells, keyed by decimal mark or by ``dayfirst``."""

    cells: list[str]  # without those that mean "missing"
    kind: str
    readings: Mapping[Any, pd.Series]

    @property
    def ambiguous(self) -> bool:
        ways = list(self.readings.values())
        return len(ways) == 2 and not ways[0].equals(ways[1])


def _examine(texts: Iterable[str], wanted: Any) -> _Column:
    cells = [text for text in texts if not _BLANK.fullmatch(text)]
    if not cells or (wanted is not None and pd.api.types.is_string_dtype(wanted)):
        return _Column([], "text", {})
    if all(cell.lower() in _BOOLEANS for cell in cells):
        return _Column(cells, "flag", {None: pd.Series([_BOOLEANS[c.lower()] for c in cells])})
    if dates := date_readings(cells):
        return _Column(cells, "date", dates)
    forced = wanted is not None and pd.api.types.is_numeric_dtype(wanted)
    numbers = number_readings(cells) if forced or not holds_codes(cells) else {}
    readings = {mark: pd.Series(values) for mark, values in numbers.items()}
    return _Column(cells, "number" if numbers else "text", readings)


def _shown_by(columns: Iterable[_Column], kind: str) -> Any:
    """The convention that the unambiguous columns follow, if they agree."""
    shown = {key for c in columns if c.kind == kind and len(c.readings) == 1 for key in c.readings}
    return shown.pop() if len(shown) == 1 else None


def _mostly(resembles: Callable[[str], bool], column: pd.Series) -> bool:
    cells = [cell for cell in column.iloc[:: len(column) // _SAMPLE + 1] if cell]
    return 2 * sum(map(resembles, cells)) > len(cells)


def _nearly(column: pd.Series, examined: _Column) -> str | None:
    """What a column that stays text was probably meant to hold."""
    if examined.kind != "text":
        return examined.kind
    if examined.cells and _mostly(resembles_date, column):
        return "date"
    if examined.cells and not holds_codes(examined.cells) and _mostly(resembles_number, column):
        return "number"
    return None


def _spread(column: pd.Series, cells: list[str], values: pd.Series) -> pd.Series:
    """Give each row the value of its cell, or a missing one if the cell is not listed."""
    places = pd.Index(cells, dtype=object).get_indexer(column.cat.categories)[column.cat.codes]
    if (places < 0).any():
        values = values.astype("boolean") if values.dtype == bool else values
    elif values.dtype == float and (values.abs() < 2**53).all() and (values % 1 == 0).all():
        values = values.astype(np.int64)  # a workbook cannot tell 3 from 3.0
    return values.reindex(places).reset_index(drop=True)


def typed_columns(
    table: pd.DataFrame,
    wanted: Mapping[Hashable, Any],
    decimal: str | None,
    dayfirst: bool | None,
    usual_decimal: str | None,
    notices: list[str],
) -> pd.DataFrame:
    texts = {name: column.cat.remove_unused_categories() for name, column in table.items()}
    examined = {name: _examine(texts[name].cat.categories, wanted.get(name)) for name in texts}
    given = {"number": decimal, "date": dayfirst}
    shown = {kind: _shown_by(examined.values(), kind) for kind in given}
    remarks: defaultdict[str, list[Hashable]] = defaultdict(list)

    def choose(name: Hashable, column: _Column) -> pd.Series | None:
        if given.get(column.kind) is not None:
            values = column.readings.get(given[column.kind])
        elif not column.ambiguous:
            values = next(iter(column.readings.values()), None)
        elif (
            column.kind == "number"
            and (shown["number"] or usual_decimal) == "."
            and not any("," in cell for cell in column.cells)
        ):
            values = column.readings["."]  # 1.234, in a file that gives no reason for doubt
        else:
            values = column.readings.get(shown[column.kind])
            remarks[(_UNDECIDED if values is None else _BORROWED)[column.kind]].append(name)
            return values
        if values is None and (meant := _nearly(texts[name], column)):
            remarks[_NEARLY[meant]].append(name)
        return values

    typed = {}
    for name, column in examined.items():
        cells, values = column.cells, choose(name, column)
        if values is None:
            cells = [text for text in texts[name].cat.categories if text]
            values = pd.Series(cells) if cells else pd.Series(dtype=float)
            _refuse_to_guess(name, wanted.get(name), any(map(_has_digits, cells)))
            if len(set(map(_plain_spelling, cells))) < len(cells):
                remarks[_SPELLINGS].append(name)
        elif column.kind == "number" and name not in wanted and _like_serial_days(name, values):
            remarks[_SERIALS].append(name)
        typed[name] = _spread(texts[name], cells, values)
    notices.extend(remark.format(listed(names)) for remark, names in remarks.items())
    return pd.DataFrame(typed)


def _plain_spelling(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().replace("\u2019", "'").rstrip(".")


def _has_digits(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _like_serial_days(name: Hashable, values: pd.Series) -> bool:
    named = _DATE_NAME.search(str(name)) and not re.search("weight|wt|id", str(name), re.I)
    return bool(named) and values.median() > _FIRST_SERIAL_DAY


def _refuse_to_guess(name: Hashable, wanted: Any, has_values: bool) -> None:
    """pandas' own conversion would settle, silently, what was found to be ambiguous."""
    if has_values and wanted is not None and wanted.kind in "iufM":
        raise _cannot_convert(name, wanted)


def _cannot_convert(name: Hashable, wanted: Any) -> InputError:
    return InputError(
        f"Column {name!r} cannot be read as {wanted}: some cells do not fit, or fit in two ways. "
        "Pass decimal= or dayfirst=, use 'Int64' for whole numbers with gaps, or drop it from "
        "dtype=."
    )


def as_type(column: pd.Series, wanted: Any) -> pd.Series:
    """Convert as the user asked, unless that would round, wrap or invent a value."""
    if wanted.kind == "U":  # before pandas 3, str turned missing values into text
        return column.astype(str).where(column.notna())
    try:
        converted = column.astype(wanted)
    except (ValueError, TypeError, OverflowError):
        raise _cannot_convert(column.name, wanted) from None
    if wanted.kind in "iub":
        given = column if column.dtype.kind in "iufb" else pd.to_numeric(column, errors="coerce")
        if not given.astype(float).equals(converted.astype(float)):
            raise _cannot_convert(column.name, wanted)
    return converted
