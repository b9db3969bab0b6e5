"""Who is one person, for every area and engine: the ``person=`` argument, and equal ids."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._checks import check_column
from privnb._dask._partitions import is_partitioned
from privnb._data._codes import column_of, distinct_counts
from privnb._data._rounded_ids import refuse_rounded_ids
from privnb._data._values import BLANKS, SHORT_INTEGER, canonical_text
from privnb.errors import InputError

NOBODY = -1  # the code of a row whose id is blank
_GLANCE = 200  # cells
# A whole number as Python writes it, or ASCII with a letter and with no space at either end.
_PLAIN_ID = r"^(?:[1-9][0-9]*|(?:[!-~][ -~]*)?[A-Za-z](?:[ -~]*[!-~])?)$"


def index_levels(frame: Any) -> dict[Hashable, int]:
    """The index's levels by name, but for those that a column hides. Reads no cell.

    A level with no name is called as ``reset_index`` calls it.
    """
    names = list((frame._meta if is_partitioned(frame) else frame).index.names)
    unnamed = ["index"] if len(names) == 1 else [f"level_{at}" for at in range(len(names))]
    called = [unnamed[at] if name is None else name for at, name in enumerate(names)]
    columns = frame.columns if frame.columns.inferred_type == "string" else list(frame.columns)
    return {name: at for at, name in enumerate(called) if name not in columns}


def check_person(frame: Any, person: Any) -> Hashable:
    """A column or an index level; False, for "each row is a person"; or None, for "find out".

    Tell False by ``is``, since a column may be called 0.
    """
    if person is None or person is False:
        return person
    if person is True:
        raise InputError("person=True names no column. Leave it out to have the person found.")
    if isinstance(person, Hashable) and person in index_levels(frame):
        return person
    return check_column(frame, person, "person")


def person_column(frame: pd.DataFrame, person: Hashable) -> pd.Series:
    """The ids in the column or index level ``person``."""
    if (level := index_levels(frame).get(person)) is not None:
        return pd.Series(frame.index.get_level_values(level), frame.index, name=person)
    return column_of(frame, person)


def _id_text(cell: Any) -> str | None:
    return None if isinstance(cell, str) and cell == "None" else canonical_text(cell)


def cells_of(values: Any) -> list[Any]:
    """The cells of a pandas array. One that Python cannot hold, such as year 10^6, is missing."""
    if isinstance(values, pd.arrays.NumpyExtensionArray) and values.dtype.kind == "O":
        values = np.asarray(values)  # whose own tolist is far quicker
    try:
        return list(values.tolist())
    except Exception:
        half = len(values) // 2
        return cells_of(values[:half]) + cells_of(values[half:]) if half else [None]


def _is_arrow_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype) and column.dtype.storage != "python"


def _arrow_cells(column: pd.Series) -> pa.Array:
    return pa.chunked_array(pa.array(column.array)).cast(pa.large_string()).combine_chunks()


def _as_ids(cells: pa.Array) -> pa.Array:
    """The text of each id. Most need only lower case, which Arrow does at once."""
    plain = pc.match_substring_regex(cells, _PLAIN_ID).fill_null(False)
    odd = pc.or_(pc.invert(plain), pc.is_in(cells, pa.array([*BLANKS, "None"], cells.type)))
    others = cells.filter(odd).dictionary_encode(null_encoding="encode")
    texts = pa.array(map(_id_text, others.dictionary.to_pylist()), cells.type)
    return pc.replace_with_mask(pc.ascii_lower(cells), odd, texts.take(others.indices))


def _arrow_ids(column: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Codes, and the text of each."""
    encoded = _arrow_cells(column).dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), _as_ids(encoded.dictionary)


def _distinct_ids(column: pd.Series) -> tuple[np.ndarray, list[str | None]]:
    """Codes, and the text of each. Several may have the same, and -1 has the last: None."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes, cells = column.array.codes, cells_of(dtype.categories.array)
    elif _is_arrow_text(column):
        codes, ids = _arrow_ids(column)
        return codes, [*ids.to_numpy(zero_copy_only=False), None]
    elif dtype.kind in "biumM" and not isinstance(dtype, pd.SparseDtype):
        codes, distinct = column.array.factorize()
        cells = cells_of(distinct)
    elif dtype.kind == "f":
        codes, distinct = pd.factorize(column.to_numpy(dtype=float, na_value=np.nan))
        cells = distinct.tolist()
    else:  # not pd.factorize, which fails on lists and may cut text short at a NUL
        texts = [cell if type(cell) is str else _id_text(cell) for cell in cells_of(column.array)]
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        codes, cells = np.fromiter(map(places.__getitem__, texts), np.intp, len(texts)), [*places]
    return codes, [*map(_id_text, cells), None]


def person_ids(column: pd.Series) -> np.ndarray:
    """Each row's id as text that is the same in any partition or table; None for a blank.

    >>> person_ids(pd.Series(["007", 7.0, "Ann ", " "])).tolist()
    ['7', '7', 'ann', None]
    """
    codes, texts = _distinct_ids(column)
    return np.array(texts, dtype=object)[codes]


def person_codes(column: pd.Series) -> np.ndarray:
    """A code from 0 for each row's person, and ``NOBODY`` for a blank id.

    Two ids are one person if they agree after trimming, case folding and Unicode normalisation,
    or as numbers. That depends on those two cells alone and nothing is raised, so private answers
    may use it. Some codes may have no row.

    >>> person_codes(pd.Series(["Ann", "007", "ann ", 7, ""])).tolist()
    [0, 1, 0, 1, -1]
    """
    if column.dtype.kind in "iu" and not isinstance(column.dtype, pd.SparseDtype):
        return np.asarray(column.array.factorize()[0], dtype=np.intp)
    if column.dtype.kind == "f":
        return np.asarray(pd.factorize(column.to_numpy(dtype=float, na_value=np.nan) + 0.0)[0])
    if _is_arrow_text(column):
        if column.iloc[:_GLANCE].is_unique:  # so finding equal cells first would save nothing
            rows, ids = np.arange(len(column)), _as_ids(_arrow_cells(column))
        else:
            rows, ids = _arrow_ids(column)
        return np.asarray(ids.dictionary_encode().indices.fill_null(NOBODY), np.intp)[rows]
    codes, texts = _distinct_ids(column)
    numbers: dict[str | None, int] = {None: NOBODY}
    return np.array([numbers.setdefault(text, len(numbers) - 1) for text in texts], np.intp)[codes]


def owner_codes(column: pd.Series) -> np.ndarray:
    """As ``person_codes``, for audits and releases, which may refuse what they read."""
    refuse_rounded_ids(column)
    return person_codes(column)


def person_hashes(column: pd.Series) -> np.ndarray:
    """A number for each row's person that is the same in every partition; 0 for a blank id."""
    if column.dtype.kind in "if" and not isinstance(column.dtype, pd.SparseDtype):
        floats = column.to_numpy(dtype=float, na_value=np.nan)
        blank = np.isnan(floats)
        if (blank | (np.abs(floats) < 1e17) & (floats == np.rint(floats))).all():  # needs no text
            exact = np.nan_to_num(floats) if column.dtype.kind == "f" else column.fillna(0)
            hashes = pd.util.hash_array(np.asarray(exact, np.int64))
            return np.where(blank, 0, hashes.view(np.int64) | 1)
    codes, texts = _distinct_ids(column)
    hashes = pd.util.hash_array(np.array([*map(ascii, texts)], object), categorize=False)
    whole = [at for at, text in enumerate(texts) if text and SHORT_INTEGER.fullmatch(text)]
    hashes[whole] = pd.util.hash_array(np.array([int(texts[at] or 0) for at in whole], np.int64))
    return np.where([text is None for text in texts], 0, hashes.view(np.int64) | 1)[codes]


def owner_hashes(column: pd.Series) -> np.ndarray:
    """As ``person_hashes``, once the column is known to be the key."""
    refuse_rounded_ids(column)
    return person_hashes(column)


def class_sizes(groups: np.ndarray, count: int, people: np.ndarray) -> np.ndarray:
    """Count the different people in each group. A row with a blank id may be any of them.

    >>> class_sizes(np.array([0, 0, 1, 1]), 2, people=np.array([7, 8, 9, NOBODY]))
    array([2, 1])
    """
    known = people != NOBODY
    return distinct_counts(groups[known], count, people[known])


def with_blanks_apart(people: np.ndarray) -> np.ndarray:
    """Codes in which each row with a blank id is a person, for counting those who are exposed."""
    blank = people == NOBODY
    return np.where(blank, people.max(initial=NOBODY) + np.cumsum(blank), people)
