"""Merging categories that the user lists, under a name of theirs or as a set."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._codes import encode
from privnb._data._values import canonical_text, is_missing, value_text
from privnb.errors import InputError
from privnb.table._hierarchy._labels import ValueFinder, lone_label, set_label
from privnb.table._masking._columns import as_ordered_labels, with_missing, writable

_UNNAMED = object()


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def merge_categories(column: pd.Series, merge: Any) -> tuple[pd.Series, bool]:
    """Return the merged column, and whether any value was left as it was."""
    column = writable(column)
    if isinstance(column.dtype, pd.CategoricalDtype):  # a category may have no row this time
        codes, values = column.cat.codes.to_numpy(), [*column.cat.categories, None]
    else:
        codes, domain = encode(column)
        values = [*domain.values, None]
    finder = ValueFinder(values)
    merged: dict[int, Any] = {}
    has_sets = False
    for name, members in _groups(merge, column.name):
        places = sorted({at for each in members for at in _find(finder, each, column.name)})
        if name is _UNNAMED:
            present = [values[at] for at in places if values[at] is not None]
            name, has_sets = set_label(present, missing=len(present) < len(places)), True
        name = None if is_missing(name) else name
        if any(merged.setdefault(at, name) != name for at in places):
            raise InputError(
                f"merge puts a value of {column.name!r} in two groups. List each value once."
            )
    cells = [merged.get(at, value) for at, value in enumerate(values)]
    if any(isinstance(cell, str) for cell in cells):
        cells = [
            cell
            if cell is None
            else (lone_label if has_sets and at not in merged else value_text)(cell)
            for at, cell in enumerate(cells)
        ]
    untouched = np.array([at not in merged and v is not None for at, v in enumerate(values)])
    return _in_own_type(cells, codes, column).rename(column.name), bool(untouched[codes].any())


def _groups(merge: Any, column: Hashable) -> list[tuple[Any, list[Any]]]:
    """Each group's name and members."""
    groups: list[tuple[Any, list[Any]]] = []
    if isinstance(merge, Mapping | pd.Series):
        # Without a list, it is old to new, as in Series.replace.
        groups = [(a, list(b)) if is_list(b) else (b, [a]) for a, b in merge.items()]
    elif is_list(merge):
        listed = list(merge)
        lists = listed if all(map(is_list, listed)) else [listed]
        groups = [(_UNNAMED, list(members)) for members in lists]
    cells = [each for name, members in groups for each in (name, *members)]
    if not groups or not all(members for _, members in groups) or not all(map(_is_cell, cells)):
        raise InputError(
            f"merge must list the values that go together, as in merge={{{column!r}: "
            "{'new name': ['one', 'another']}}."
        )
    return groups


def _is_cell(value: Any) -> bool:
    return isinstance(value, Hashable) and not is_list(value)


def _find(finder: ValueFinder, member: Any, column: Hashable) -> list[int]:
    if places := finder.find(member):
        return places
    nearly = canonical_text(member) in {canonical_text(text) for text in finder.texts if text}
    hint = " One differs from it only in case, spaces or zeros." if nearly else ""
    raise InputError(
        f"merge names {member!r}, but {column!r} has no such value.{hint} Take it out, or spell it "
        f"as df[{column!r}].unique() does. The form is {{'new name': ['one', 'another']}}."
    )


def _in_own_type(cells: list[Any], codes: np.ndarray, column: pd.Series) -> pd.Series:
    """The cell of each code, in the column's type if that can hold them all."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        merged = as_ordered_labels(cells, codes)
        return merged if column.dtype.ordered else merged.cat.as_unordered()
    filled = np.array([cell is not None for cell in cells])
    if not filled.any():
        return with_missing(column, np.ones(len(column), dtype=bool))
    distinct = pd.Series([cell for cell in cells if cell is not None], dtype=object)
    typed = distinct.infer_objects()
    with suppress(TypeError, ValueError, OverflowError, NotImplementedError):
        own = distinct.astype(column.dtype)
        if own.tolist() == distinct.tolist():
            typed = own
    return with_missing(typed.iloc[(np.cumsum(filled) - 1)[codes]], ~filled[codes])
