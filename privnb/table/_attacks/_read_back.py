"""Undoing what a CSV file and ``pd.read_csv`` do to a release, which would pass for safety."""

import io
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes, group_representatives
from privnb._io._saving import guard_formula, unguard_formula

# The words among those that pandas reads as missing.
_READ_AS_MISSING = {"NA", "N/A", "n/a", "None", "null", "NULL", "nan", "NaN", "#N/A", "<NA>"}


def as_floats(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)


def _texts(cells: Iterable[Any]) -> set[str]:
    return {cell for cell in cells if isinstance(cell, str)}


def _distinct_cells(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    codes = distinct_codes(column)
    return codes, column.iloc[group_representatives(codes, codes.max() + 1)].to_numpy(dtype=object)


def _formula_guards(cells: Collection[Any], raw: Iterable[Any]) -> dict[str, str]:
    """Map each guarded text to what it stood for. The data's own quotes are not guards."""
    texts = _texts(cells)
    quoted = {text: unguard_formula(text) for text in texts if "'" in text}
    plain = {text: bare for text, bare in quoted.items() if text != bare}
    if not plain or any(guard_formula(text) != text for text in texts - plain.keys()):
        return {}  # saving would have guarded them all
    known = _texts(raw)
    as_they_are = len(known & plain.keys()) > len(known.intersection(plain.values()))
    return {} if as_they_are else plain


def restore_names(release: pd.DataFrame) -> pd.DataFrame:
    plain = _formula_guards(release.columns, ())
    return release.rename(columns=plain) if plain else release


def restore_column(released: pd.Series, raw: pd.Series | None = None) -> pd.Series:
    """Undo what saving did to a column, as far as its ``raw`` values can tell."""
    if released.dtype.kind == "f" and raw is not None and raw.dtype.kind == "f":
        return _restore_floats(released, raw)
    if released.dtype.kind in "biufcmM":
        return released
    codes, cells = _distinct_cells(released)
    plain = _formula_guards(cells, () if raw is None else raw)
    if not plain:
        return released
    bare = np.fromiter((plain.get(cell, cell) for cell in cells), object)
    return pd.Series(bare[codes], dtype=object, name=released.name)


def _restore_floats(released: pd.Series, raw: pd.Series) -> pd.Series:
    """Restore a float32, or in older pandas any long float: it is misread, but always alike."""
    numbers, true = as_floats(released), as_floats(raw)
    strange = ~pd.Series(numbers).isin(true).to_numpy() & np.isfinite(numbers)
    if not strange.any():
        return released
    lost = raw[~pd.Series(true).isin(numbers).to_numpy() & np.isfinite(true)].drop_duplicates()
    if lost.empty:
        return released
    misread = pd.read_csv(io.StringIO(lost.to_csv(index=False, header=False)), header=None)
    meant = pd.Series(lost.to_numpy(dtype=float), misread.to_numpy(dtype=float).ravel())
    found = meant[~meant.index.duplicated()].reindex(numbers).to_numpy()
    wrong = strange & ~np.isnan(found)
    if not wrong.any():
        return released
    return pd.Series(np.where(wrong, found, numbers), name=released.name)


def may_have_lost_words(released: pd.Series, raw: pd.Series) -> bool:
    """Whether blanks may stand where the release said "NA" or "None". Nothing can undo that."""
    if raw.dtype.kind in "biufcmM" or not released.hasnans:
        return False
    words = [_READ_AS_MISSING & _texts(_distinct_cells(each)[1]) for each in (raw, released)]
    return bool(words[0]) and not words[1]
