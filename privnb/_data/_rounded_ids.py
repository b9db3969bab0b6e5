"""Ids that have lost digits, to a float or to a spreadsheet, so that different people merged."""

import re
from collections.abc import Hashable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from privnb.errors import InputError

_LONG = 12  # digits, from which a spreadsheet shows and exports 1.23457E+11
_SPREADSHEET_DIGITS = (3, 4, 5, 6, 15)  # it exports up to six, and stores fifteen
_ZEROS_BY_LUCK = 8
_SAMPLED_IDS = 1_000
_SCIENTIFIC = r"\s*-?[1-9]([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)\s*"
_AS_SHOWN = re.compile(r"\s*-?[1-9][.,]\d{2,5}E\+\d\d\s*")  # even one, among whole ids
# How Dask writes a long id, in a column of text, where one block of a file was read as floats.
_FLOAT_TEXT = r"-?[1-9](\.\d+)?e\+(1[6-9]|[2-9]\d)|-?9\d{15}\.0"


def _floats_as_text(column: pd.Series) -> list[str]:
    pattern = f"{_SCIENTIFIC}|{_FLOAT_TEXT}"
    if column.dtype == object:
        matches = re.compile(pattern, re.A).fullmatch
        return [
            cell
            for cell in column.to_numpy()
            if isinstance(cell, str) and ("+" in cell or ".0" in cell) and matches(cell)
        ]
    if pd.api.types.is_string_dtype(column.dtype):
        # Much quicker than the pattern.
        column = column[column.str.contains(r"[eE]\+|\.0$", na=False)]
        return list(column[column.str.fullmatch(f"(?:{pattern})", na=False)])
    return []


def _end_in_zeros(column: pd.Series) -> bool:
    """Whether the long ids all turn to zeros just where a spreadsheet stops keeping digits."""
    if column.dtype.kind not in "iufOU":
        return False
    cells = column.iloc[:: len(column) // _SAMPLED_IDS + 1].to_numpy(dtype=object)
    texts = {str(cell).strip() for cell in cells if isinstance(cell, str | float | int)}
    is_number = re.compile(rf"[1-9]\d{{{_LONG - 1},30}}(\.0)?|{_SCIENTIFIC}", re.A).fullmatch
    ids = [f"{Decimal(text.replace(',', '.')):.0f}" for text in texts if is_number(text)]
    kept = max((len(digits.rstrip("0")) for digits in ids), default=0)
    zeros = sum(max(len(digits) - kept, 0) for digits in ids)
    return kept in _SPREADSHEET_DIGITS and zeros > _ZEROS_BY_LUCK


def refuse_rounded_ids(column: pd.Series) -> None:
    """Raise if the ids have lost digits. This reads the cells, so its error is not private."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        used = column.cat.remove_unused_categories().cat.categories
        column = pd.Series(used, name=column.name)
    texts = _floats_as_text(column)
    if column.dtype.kind == "f":
        floats = column.dropna().to_numpy()
    else:
        cells = column.to_numpy() if column.dtype == object else ()
        floats = np.array([cell for cell in cells if isinstance(cell, float)], float)
    if texts:
        floats = np.append(floats, [float(text.replace(",", ".")) for text in texts])
    if any(map(_AS_SHOWN.fullmatch, texts)) or _end_in_zeros(column):
        raise InputError(
            f"The ids in {column.name!r} have lost their last digits, as when Excel rounds a long "
            "number or shows it in scientific notation, so different people may have merged. "
            "Export the file again with that column as text, or pass person=False if each row is "
            "a different person. If the ids are right as they are, put a letter before each."
        )
    if (np.abs(floats[np.isfinite(floats)]) >= 2.0 ** (np.finfo(floats.dtype).nmant + 1)).any():
        raise InputError(
            f"The ids in {column.name!r} are floats, and too long for a float to hold, so "
            "different people may have merged. Load that column again with dtype=str, or with "
            "dtype_backend='numpy_nullable'."
        )


def mark_rounded_ids(table: pd.DataFrame, names: Iterable[Hashable]) -> None:
    """Note in ``attrs`` which of these columns hold ids that have lost digits.

    A private answer may not look for that itself. Like a column's type, the mark is settled when
    the file is read, and is public from then on.
    """
    for name in names:
        try:
            refuse_rounded_ids(table[name])
        except InputError:
            table.attrs.setdefault("rounded_ids", []).append(name)


def refuse_marked_ids(table: Any, person: Hashable) -> None:
    """Raise if the person's ids were rounded when the file was read, and still are."""
    if isinstance(table, pd.DataFrame) and person in table.attrs.get("rounded_ids", ()):
        ids = table[person] if person in table else table.index.get_level_values(person)
        refuse_rounded_ids(pd.Series(ids))
