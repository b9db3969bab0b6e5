"""A Dask frame as pieces that can be joined, and its columns' roles."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, concat_parts
from privnb._data._codes import group_representatives
from privnb._data._column_names import household_columns
from privnb._data._keyless import refuse_keyless
from privnb._data._people import NOBODY, owner_hashes, person_column
from privnb._data._roles import SHAPE_REASONS, identifiers_among, revealing_among
from privnb._data._texts import distinct_texts
from privnb.errors import InputError
from privnb.table._core._housemates import joining_columns
from privnb.table._core._roles import ColumnRoles, NamedColumns, scan
from privnb.table._dask._person import find_partitioned_person

PERSON = "privnb: person"  # in place of the id, which each partition may spell in its own way
_SAMPLE_ROWS = 20_000
_UNUSUAL_ROWS = 1_000  # of each column
_FEW_ROWS = 100


def empty_table() -> InputError:
    return InputError("The table is empty: it has no rows. Check the filter that made it.")


def concat_pieces(*frames: pd.DataFrame) -> pd.DataFrame:
    """Join frames under a new index. An empty one may have any types, so it takes no part."""
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def portable(frame: pd.DataFrame) -> pd.DataFrame:
    """Without an index, and without categories, which differ between partitions."""
    types = frame.dtypes.items()
    plain = {name: object for name, dtype in types if isinstance(dtype, pd.CategoricalDtype)}
    return frame.astype(plain).reset_index(drop=True)


def restore_type(meta: pd.DataFrame, column: pd.Series) -> pd.Series:
    """Undo ``portable``, by the input's types: categories are not treated as numbers are."""
    dtype = meta.dtypes.get(column.name)
    if not isinstance(dtype, pd.CategoricalDtype):
        return column
    return column.astype(dtype if dtype.ordered else "category")


def _with_person(names: list[Hashable], person: Hashable, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(**{PERSON: owner_hashes(person_column(frame, person))})[names]


def partitions(frame: Any, names: Sequence[Hashable], person: Hashable | None = None) -> Pieces:
    """The columns ``names`` and, given the column or index ``person``, ``PERSON`` made from it."""
    if person is None:
        return Pieces(frame[list(dict.fromkeys(names))].to_delayed())
    names = list(dict.fromkeys([*names, PERSON]))
    read = [name for name in frame.columns if name in names or name == person]
    return Pieces(frame[read].to_delayed()).map(partial(_with_person, names, person))


def people_in(table: pd.DataFrame) -> np.ndarray | None:
    """A code for each row's person; None if each row is one."""
    if PERSON not in table:
        return None
    hashes = table[PERSON].to_numpy(dtype=np.int64)
    return np.where(hashes == 0, NOBODY, pd.factorize(hashes)[0])


def _unusual_texts(frame: pd.DataFrame, most: int) -> np.ndarray:
    """A row for each of the rarest texts of each column. A sample would miss a lone note."""
    found = [np.zeros(0, np.intp)]
    for _, column in frame.items():
        if column.dtype.kind in "OU":
            codes, texts = distinct_texts(column)
            rows = np.flatnonzero(codes >= 0)
            counts = np.bincount(codes[rows], minlength=len(texts))
            rarest = np.argsort(counts, kind="stable")[:most]
            found.append(
                rows[
                    group_representatives(codes[rows], len(texts))[
                        rarest[counts[rarest] <= _FEW_ROWS]
                    ]
                ]
            )
    return np.concatenate(found)


def _sample_rows(step: int, unusual: int, frame: pd.DataFrame, start: int) -> pd.DataFrame:
    """The table's first rows, rows evenly spaced through all of it, and those with unusual text."""
    places = np.arange(start, start + len(frame))
    chosen = (places < _SAMPLE_ROWS) | (places % step == 0)
    if step > 1:
        chosen[_unusual_texts(frame, unusual)] = True
    return portable(frame[chosen]).set_axis(places[chosen])


def _guess_roles(
    names: Sequence[Hashable], k: int | None, step: int, sample: pd.DataFrame
) -> tuple[dict[Hashable, str], set[Hashable]]:
    """The identifiers and, given ``k``, the columns that may not pass through."""
    first, spaced = sample[sample.index < _SAMPLE_ROWS], sample[sample.index % step == 0]
    identifiers = identifiers_among(first, names, people_in(first))
    if step > 1:
        wider = sample[(sample.index % step == 0) | (sample.index >= _SAMPLE_ROWS)]
        for name, reason in identifiers_among(wider, names, people_in(wider)).items():
            if name not in identifiers or identifiers[name] in SHAPE_REASONS:
                identifiers[name] = reason
    others = [name for name in names if name not in identifiers]
    return identifiers, {*(revealing_among(spaced, others, k, people_in(spaced)) if k else ())}


def _scan_partition(frame: pd.DataFrame) -> tuple[int, list[Hashable]]:
    """The rows, and the columns in which any cell holds an identifier."""
    return len(frame), [name for name, found in scan(frame, ()).items() if found]


def _first_rows(*parts: pd.DataFrame) -> pd.DataFrame:
    return concat_pieces(*(portable(part.head(_SAMPLE_ROWS)) for part in parts)).head(_SAMPLE_ROWS)


def _joining_in(names: list[Hashable], k: int, rows: pd.DataFrame) -> tuple[Hashable, ...]:
    return joining_columns(rows, names, k, people_in(rows))


def _with_joining(
    frame: Any, named: NamedColumns, person: Hashable | None, k: int | None, count: int
) -> NamedColumns:
    """Find what joins housemates in the table's first rows, which ``count`` partitions hold."""
    names = [*(named.not_named(person) if named.qi else ()), *named.sensitive, *named.keep]
    if k is None or not names:
        return named
    rows = partitions(frame, [*names, *household_columns(frame.columns)], person)
    first = Pieces(rows.parts[:count]).map(_first_rows).reduce(_first_rows)
    return replace(named, joining=first.map(partial(_joining_in, names, k)).collect()[0])


def assign_roles(frame: Any, named: NamedColumns, k: int | None = None) -> ColumnRoles:
    """Guess on a worker, from rows chosen by their place in the whole table."""
    found_or_given = find_partitioned_person(frame) if named.person is None else named.person
    if found_or_given is None:
        refuse_keyless(frame._meta)
    person = None if named.person is False else found_or_given
    suspects = named.suspects(person)
    if not suspects:
        return _with_joining(frame, named, person, k, frame.npartitions).assign(person, {}, ())
    lengths, found = zip(*partitions(frame, suspects).map(_scan_partition).collect(), strict=True)
    if not sum(lengths):
        raise empty_table()
    step = -(-sum(lengths) // _SAMPLE_ROWS)
    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    named = _with_joining(frame, named, person, k, sum(at < _SAMPLE_ROWS for at in starts))
    k = k if named.qi else None
    take = partial(_sample_rows, step, max(_UNUSUAL_ROWS // len(lengths), 3))
    sample = partitions(frame, suspects, person).map(take, starts).reduce(concat_parts)
    identifiers, revealing = sample.map(partial(_guess_roles, suspects, k, step)).collect()[0]
    scanned = {name: "holds identifiers" for names in found for name in names}
    return named.assign(person, identifiers | scanned, revealing)
