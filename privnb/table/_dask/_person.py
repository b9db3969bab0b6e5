"""Finding the person's key in a Dask frame, by the steps and with the answer of ``find_person``."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, concat_parts
from privnb._data._people import index_levels, person_column, person_hashes
from privnb._data._person_key import find_person, rows_at
from privnb._data._person_key._candidates import survey
from privnb._data._person_key._choice import choose_person
from privnb._data._person_key._repeats import (
    Repeats,
    count_repeats,
    ids_to_inspect,
    merge_repeats,
    representatives,
    rows_to_inspect,
    sample_positions,
)

_MOST_IDS = 2_000_000  # in one task, at 32 bytes each
_SIGHTINGS = pd.DataFrame({name: np.zeros(0, np.int64) for name in ("key", "id", "at", "rows")})


def _outline(part: pd.DataFrame) -> tuple[int, bool]:
    """The rows, and whether the index only numbers them, as that of a file that was just read."""
    return len(part), isinstance(part.index, pd.RangeIndex) and part.index.name is None


def _rows_among(part: pd.DataFrame, start: int, positions: np.ndarray) -> pd.DataFrame:
    here = positions[(positions >= start) & (positions < start + len(part))]
    return rows_at(part, here - start).set_axis(here)


def _sightings(names: Sequence[Hashable], part: pd.DataFrame, start: int) -> pd.DataFrame:
    """A few rows of each id in each candidate, the first of which stands for the rest too.

    Ids travel as 64-bit hashes. A clash, among billions, adds one pair of rows to the evidence.
    """
    found = [_SIGHTINGS]
    for key, name in enumerate(names):
        hashes = person_hashes(person_column(part, name))
        at = np.flatnonzero(hashes)
        codes = pd.factorize(hashes[at])[0]
        chosen = representatives(codes, start + at)
        at, rows = at[chosen], np.ones(np.count_nonzero(chosen), np.int64)
        unseen = np.bincount(codes) - np.bincount(codes[chosen])
        rows[np.unique(codes[chosen], return_index=True)[1]] += unseen
        found.append(pd.DataFrame({"key": key, "id": hashes[at], "at": start + at, "rows": rows}))
    return pd.concat(found, ignore_index=True)


def _by_id(count: int, sightings: pd.DataFrame) -> np.ndarray:
    return np.asarray((sightings["id"].to_numpy() >> 1) % count)  # every hash is odd


def _count_by_candidate(keys: int, most: int, sightings: pd.DataFrame) -> list[Repeats]:
    groups = sightings.groupby("key").indices
    ids, at, rows = (sightings[name].to_numpy(np.int64) for name in ("id", "at", "rows"))
    return [
        count_repeats(pd.factorize(ids[own])[0], at[own], most, rows[own])
        for own in (groups.get(key, np.zeros(0, np.intp)) for key in range(keys))
    ]


def _merge_by_candidate(most: int, *parts: list[Repeats]) -> list[Repeats]:
    return [merge_repeats(each, most) for each in zip(*parts, strict=True)]


def find_partitioned_person(frame: Any) -> Hashable | None:
    """The column or index that is the person's key, or None if each row is a person.

    It takes four passes: for the lengths, the sample, the counts, and the rows to inspect. The
    client gets lengths and names, and no cell.
    """
    parts = Pieces(frame.to_delayed())
    if len(parts) == 1:
        return parts.map(find_person).collect()[0]
    lengths, numbered = zip(*parts.map(_outline).collect(), strict=True)
    length, starts = sum(lengths), np.cumsum([0, *lengths[:-1]]).tolist()
    if length < 2:
        return None
    sample = parts.map(_rows_among, starts, [sample_positions(length)]).reduce(concat_parts)
    (surveyed,) = sample.map(survey).collect()
    if all(numbered):
        levels = index_levels(frame)
        columns = [each for each in surveyed.candidates if each.name not in levels]
        surveyed = replace(surveyed, candidates=columns)
    if not (names := [candidate.name for candidate in surveyed.candidates]):
        return None

    most, count = ids_to_inspect(len(names)), -(-length * len(names) // _MOST_IDS)
    sightings = parts.map(partial(_sightings, names), starts)
    by_id = sightings.repartition(_SIGHTINGS, partial(_by_id, count), count, typed=True)
    repeats = (
        by_id.map(partial(_count_by_candidate, len(names), most))
        .reduce(partial(_merge_by_candidate, most))
        .keep()
    )

    inspected = repeats.map(partial(rows_to_inspect, length=length))
    rows = parts.map(_rows_among, starts, inspected).reduce(concat_parts)
    person: Hashable | None = repeats.map(
        partial(choose_person, surveyed), rows, [length]
    ).collect()[0]
    return person
