"""What an attacker could know, as codes: each person's traits, and each event's kind and day."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import column_of, distinct_codes, group, group_representatives
from privnb._data._texts import distinct_texts
from privnb.errors import InputError
from privnb.study._structure._behaviour import fixedness, holders_of, sample_people
from privnb.study._structure._columns import Column, shared_codes
from privnb.study._structure._schema import Place, Role, Schema, has_rows, registers

_INSPECTED = 20_000  # rows, to tell a key from a link


def places_with(schema: Schema, role: Role, table: str | None = None) -> list[Place]:
    return [p for p, each in schema.roles.items() if each == role and table in (None, p[0])]


def _cells(schema: Schema, place: Place) -> pd.Series:
    return column_of(schema.tables[place[0]], place[1])


def _codes(cells: pd.Series) -> np.ndarray:
    try:
        return distinct_codes(cells)
    except InputError:  # lists, in a column whose role the user gave
        return distinct_texts(cells)[0] + 1


def _by_person(cells: pd.Series, people: np.ndarray, count: int) -> np.ndarray:
    """A code for the set of values that each person has, and 0 for those with none.

    Whether they have rows at all is a matter of their events, or of ``registers``.
    """
    filled = (people >= 0) & cells.notna().to_numpy()
    codes, people = _codes(cells)[filled], people[filled]
    pairs = group_representatives(*group([people, codes]))
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, people[pairs], pd.util.hash_array(codes[pairs].astype(np.int64) + 1))
    return np.unique(np.append(sums, np.uint64(0)), return_inverse=True)[1][:-1]


def _shared_links(schema: Schema, table: str, people: np.ndarray) -> Iterator[tuple[Place, bool]]:
    """The links to what several people share, such as a product or a site, and whether it stays."""
    rows = sample_people(people, len(people))
    for place in places_with(schema, "key", table):
        if schema.entities.get(place) != schema.person_entity:
            codes = Column(*place, _cells(schema, place).take(rows)).codes
            holders = holders_of(codes, people[rows])
            if len(holders) and holders.mean() > 1.05:
                yield place, fixedness(codes, people[rows]) in (None, 1)


def _is_described(schema: Schema, link: Place) -> bool:
    """Whether a table about nobody says something of what the link names."""
    return any(
        entity == schema.entities.get(link)
        and schema.people[table] is None
        and any(
            _cells(schema, place).count()
            for role in ("code", "measure", "trait")
            for place in places_with(schema, role, table)
        )
        for (table, _), entity in schema.entities.items()
    )


@dataclass(frozen=True, eq=False)
class Knowledge:
    traits: dict[Place, np.ndarray]  # by person
    listed: list[np.ndarray]  # for each register, who is in it
    people: np.ndarray  # by event, as are the next two
    kinds: np.ndarray
    days: np.ndarray | None  # None if no event has a date


def _own_days(schema: Schema, table: str) -> np.ndarray | None:
    """A code for each row's day, from the date that is filled most, or else its partial dates."""
    dates = [_cells(schema, place) for place in places_with(schema, "date", table)]
    if whole := [cells for cells in dates if cells.dtype.kind == "M"]:
        cells = max(whole, key=lambda cells: cells.count())
        if isinstance(cells.dtype, pd.ArrowDtype):
            cells = pd.to_datetime(cells.astype(object))
        return pd.factorize(cells.dt.tz_localize(None).to_numpy().astype("M8[D]"))[0] + 1
    return group(map(_codes, dates))[0] + 1 if dates else None


def _rows_of(links: pd.Series, keys: pd.Series) -> np.ndarray:
    """The row of the key that each link points to, or -1."""
    if isinstance(links.dtype, pd.StringDtype) and links.dtype == keys.dtype:
        cells, listed = (pa.chunked_array(pa.array(each.array)) for each in (links, keys))
        rows = pc.index_in(cells, listed.combine_chunks(), skip_nulls=True)
        if rows.null_count == cells.null_count:  # all are spelt alike, which is the quick case
            return np.asarray(rows.fill_null(-1).to_numpy())
    (own, theirs), ids = shared_codes([Column("", "", links), Column("", "", keys)])
    by_id = np.full(len(ids) + 1, -1)
    by_id[theirs[theirs >= 0]] = np.flatnonzero(theirs >= 0)
    return by_id[own]


def _days(schema: Schema, table: str, seen: tuple[str, ...] = ()) -> np.ndarray | None:
    """A table with no date takes that of the row that it points to, as a diagnosis its visit's."""
    if (days := _own_days(schema, table)) is not None:
        return days
    for link in places_with(schema, "key", table):
        entity = schema.entities.get(link)
        for key in [p for p, each in schema.entities.items() if each == entity]:
            if entity == schema.person_entity or key[0] in (table, *seen):
                continue
            keys = _cells(schema, key)
            if schema.people[key[0]] is None or not Column(*key, keys[:_INSPECTED]).is_unique:
                continue
            if (theirs := _days(schema, key[0], (table, *seen))) is not None:
                return np.append(theirs, 0)[_rows_of(_cells(schema, link), keys)]
    return None


def gather_knowledge(schema: Schema) -> Knowledge:
    """An event's kind is its table, its codes and the shared things that it points to."""
    count, traits = len(schema.person_ids), {}
    parts, kinds_before, dated = [], 0, False
    for table, people in schema.people.items():
        if people is None or not (people >= 0).any():
            continue
        links = dict(_shared_links(schema, table, people))
        groups = [link for link, fixed in links.items() if fixed and _is_described(schema, link)]
        for place in [*places_with(schema, "trait", table), *groups]:
            traits[place] = _by_person(_cells(schema, place), people, count)
        labels = places_with(schema, "code", table) + [p for p, fixed in links.items() if not fixed]
        days = _days(schema, table)
        if not labels and days is None:
            continue
        constant = np.zeros(len(people), np.int8)
        kinds, total = group([constant, *(_codes(_cells(schema, place)) for place in labels)])
        part = people, kinds + kinds_before, constant if days is None else days
        parts.append([each[people >= 0].astype(np.int32) for each in part])
        kinds_before, dated = kinds_before + total, dated or days is not None
    none = np.empty(0, np.int32)
    people, kinds, days = (np.concatenate([none, *(p[at] for p in parts)]) for at in range(3))
    listed = [has_rows(schema, table) for table in registers(schema, schema.roles)]
    return Knowledge(traits, listed, people, kinds, days if dated else None)
