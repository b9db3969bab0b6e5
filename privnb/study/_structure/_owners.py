"""Whose each row is: by the person's own id, or through a chain of links."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import group
from privnb._data._column_names import hints_at_names, reads_as_direct_identifier
from privnb._data._rounded_ids import refuse_rounded_ids
from privnb._io._reading._folders import Tables
from privnb._reporting._notices import count_of, inflect, list_names
from privnb.errors import InputError
from privnb.study._structure._behaviour import holders_of
from privnb.study._structure._columns import Column, canonical_ids, shared_codes
from privnb.study._structure._links import Entity
from privnb.study._structure._names import (
    SENDERS,
    STAFF,
    THINGS,
    names_a_code,
    names_a_key,
    names_a_relation,
    names_people,
)
from privnb.study._structure._person import Declared, describes_people, standing_of
from privnb.study._structure._unreached import check_unreached

_SMALL_GROUP = 5  # people to a value, on average, below which it is a home or an account
_SHORTEST_EMBEDDED = 3
_SEPARATORS = r"[^0-9a-z]+"


@dataclass
class Owners:
    ids: np.ndarray
    people: dict[str, np.ndarray | None]
    own_columns: dict[str, Column]  # where a table holds its person's id
    person_table: str | None = None
    carriers: set[Column] = field(default_factory=set)  # the columns that led to a row's person
    notices: list[str] = field(default_factory=list)


def find_owners(
    tables: Tables,
    columns: Sequence[Column],
    entities: Sequence[Entity],
    person: Entity,
    declared: Declared,
) -> Owners:
    """Give each row its person, or refuse if a table about people cannot be tied to them."""
    owners = _direct_owners(tables, person, declared)
    pending = [n for n in tables if owners.people[n] is None and declared.get(n) != []]
    steps: list[Callable[[str], bool]] = [  # the surest first
        lambda name: _follow_links(name, owners, entities, most=1),
        lambda name: _follow_pairs(name, owners, columns),
        lambda name: _follow_embedded_ids(name, owners, columns),
        lambda name: _follow_links(name, owners, entities, most=_SMALL_GROUP),
    ]
    while reached := next((name for step in steps for name in pending if step(name)), None):
        pending.remove(reached)
    for name, whose in owners.people.items():
        if whose is not None and name in owners.own_columns and (whose < 0).any():
            _follow_links(name, owners, entities, most=1)
    owners.notices += check_unreached(pending, tables, entities, person, set(owners.ids))
    _describe(owners, tables)
    for name, own in owners.own_columns.items():
        if name != owners.person_table and len(person.within(name)) > 1:
            owners.notices.append(
                f"A row of {name!r} names several people, and is taken to belong to {own.name!r}."
            )
    return owners


def _own_column(candidates: Sequence[Column], declared: Sequence[Hashable]) -> Column:
    """Of a table's columns that name people, the one that names its own."""
    return min(
        candidates,
        key=lambda column: (
            column.name not in declared,
            names_a_relation(column.name) and column.name not in SENDERS,
            not column.is_unique,
            column.name not in SENDERS and standing_of(column)[0],
        ),
    )


def _direct_owners(tables: Tables, person: Entity, declared: Declared) -> Owners:
    own = {
        name: _own_column(within, declared.get(name, []))
        for name in tables
        if (within := person.within(name)) and declared.get(name) != []
    }
    used = np.zeros(len(person.ids) + 1, bool)
    for column in own.values():
        refuse_rounded_ids(column.cells.iloc[:: len(column.cells) // 100_000 + 1])
        used[person.codes(column)] = True
    order = pc.sort_indices(person.ids).to_numpy()
    order = order[used[order]]
    if not len(order):
        raise InputError(f"{person.key.name!r} has no ids. Name another column with person=.")
    recode = np.full(len(used), -1, np.intp)
    recode[order] = np.arange(len(order))
    people = {n: recode[person.codes(own[n])] if n in own else None for n in tables}
    return Owners(person.ids.take(order).to_numpy(zero_copy_only=False), people, own)


def _carry(
    name: str, owners: Owners, theirs: np.ndarray, source: np.ndarray, target: np.ndarray
) -> None:
    """Give the table's rows the person who holds their value. Of several, it is the first by id."""
    known = (source >= 0) & (theirs >= 0)
    nobody = len(owners.ids)
    holder = np.full(max(source.max(initial=0), target.max(initial=0)) + 2, nobody, np.intp)
    np.minimum.at(holder, source[known], theirs[known])
    found = np.where(holder == nobody, -1, holder)[target]
    before = owners.people[name]
    owners.people[name] = found if before is None else np.where(before < 0, found, before)


def _may_carry(entity: Entity) -> bool:
    key = entity.key
    if key.is_wordy:
        return (
            reads_as_direct_identifier(key.name)
            or hints_at_names(key.name)
            or names_a_key(key.name)
        )
    return not (entity.is_code_list and any(names_a_code(c.name) for c in entity.columns)) or (
        key.is_unique and key.table not in THINGS and not names_a_code(key.table)
    )


def _crowd(entity: Entity, source: Column, theirs: np.ndarray) -> float:
    """How many people a value has in the source's table, on average."""
    if len(source.ids) == source.filled:
        return 1.0
    holders = holders_of(entity.codes(source), theirs)
    return float(holders.mean()) if len(holders) else np.inf


def _routes(
    name: str, owners: Owners, entities: Sequence[Entity]
) -> Iterator[tuple[float, Entity, Column, Column]]:
    """The links to tables whose people are known, each with its crowd."""
    for entity in (each for each in entities if each.within(name) and _may_carry(each)):
        crowds = {
            source: _crowd(entity, source, theirs)
            for source in entity.columns
            if source.table != name and (theirs := owners.people[source.table]) is not None
        }
        is_shared = name in THINGS or name in STAFF or entity.is_code_list
        for target, (source, crowd) in product(entity.within(name), crowds.items()):
            if target is entity.key and target.is_unique:
                # A list's row is a person's only if nobody else leads to it, which a home is not.
                # In a small study that may be so by chance of a doctor or a product.
                fits = max(crowds.values()) <= 1 and len(source.ids) >= (100 if is_shared else 1)
            elif is_shared and not source.is_unique:
                fits = crowd <= 1.05
            else:
                fits = crowd < _SMALL_GROUP
            if fits:
                yield crowd, entity, source, target


def _follow_links(name: str, owners: Owners, entities: Sequence[Entity], most: float) -> bool:
    """Follow the links whose values have, on average, at ``most`` so many people."""
    routes = [route for route in _routes(name, owners, entities) if route[0] <= most]
    routes.sort(key=lambda route: (route[0], route[2] is not route[1].key))
    for crowd, entity, source, target in routes:
        before, theirs = owners.people[name], owners.people[source.table]
        assert theirs is not None
        if before is not None and (crowd > 1 or not (before < 0).any()):
            break
        _carry(name, owners, theirs, entity.codes(source), entity.codes(target))
        owners.carriers |= {source, target}
        if crowd > 1:
            owners.notices.append(
                f"Some values of {target.name!r} belong to several people. Their rows in {name!r} "
                "are taken to be one of those people's."
            )
    return bool(routes)


def _follow_pairs(name: str, owners: Owners, columns: Sequence[Column]) -> bool:
    """Follow a key of two columns, such as a shop and its receipt's number."""
    own = {c.name: c for c in columns if c.table == name and c.may_hold_ids}
    for table, theirs in owners.people.items():
        others = {c.name: c for c in columns if c.table == table and c.name in own}
        for pair in combinations(others, 2) if theirs is not None and len(others) < 9 else ():
            if not any(map(names_a_key, pair)) or theirs is None:
                continue
            if any(len(others[c].ids) == len(theirs) for c in pair):
                continue  # a key by itself, to which no link was found
            parts = [np.concatenate(shared_codes([others[c], own[c]])[0]) for c in pair]
            joined = np.where(np.minimum(*parts) < 0, -1, group(part + 1 for part in parts)[0])
            source, target = np.split(joined, [len(theirs)])
            holders = holders_of(source, theirs)
            if len(holders) and holders.mean() <= 1.02 and np.isin(target, source).mean() >= 0.5:
                _carry(name, owners, theirs, source, target)
                owners.notices.append(f"{name!r} joins {table!r} on {list_names(pair)} together.")
                return True
    return False


def _pieces(ids: pa.Array, length: int) -> Iterator[pa.Array]:
    yield pc.utf8_slice_codeunits(ids, 0, length)
    yield pc.utf8_slice_codeunits(ids, -length)
    for before in range(3):
        part = rf"^(?:[0-9a-z]+{_SEPARATORS}){{{before}}}([0-9a-z]+).*"
        yield canonical_ids(pc.replace_substring_regex(ids, part, r"\1"))


def _follow_embedded_ids(name: str, owners: Owners, columns: Sequence[Column]) -> bool:
    """Find the person's id inside another, as in a sample's label ``P0042-S1``."""
    length = int(np.median([len(each) for each in owners.ids[:1_000]]))
    everyone = pa.array(owners.ids, pa.large_string())
    for column in columns:
        if column.table != name or not column.may_hold_ids or column.is_wordy:
            continue
        if column.numbers is not None or names_a_code(column.name) or name in THINGS:
            continue
        some = pa.array(column.sample, pa.large_string())
        for at, piece in enumerate(_pieces(some, length) if length >= _SHORTEST_EMBEDDED else ()):
            found = piece.filter(pc.is_in(piece, everyone))
            if len(found) >= 0.8 * len(some) and len(found.unique()) >= min(3, len(everyone)):
                places = pc.index_in(list(_pieces(column.ids, length))[at], everyone).fill_null(-1)
                owners.people[name] = np.append(places.to_numpy(), -1).astype(np.intp)[column.codes]
                owners.carriers.add(column)
                owners.notices.append(f"In {name!r}, the person's id is part of {column.name!r}.")
                return True
    return False


def _repeats_differ(table: pd.DataFrame, people: np.ndarray | None) -> bool:
    """Whether a person's second row is another event, and not a copy with a correction."""
    assert people is not None
    rows = np.flatnonzero((np.bincount(people + 1)[people + 1] > 1) & (people >= 0))
    rows = rows[np.argsort(people[rows], kind="stable")][:1_000]
    values = table.iloc[rows].astype(str).groupby(people[rows]).nunique()
    return len(values) >= 3 and bool((values > 1).sum(axis=1).median() >= 2)


def _describe(owners: Owners, tables: Tables) -> None:
    """Choose the person table, and count what is amiss."""
    rows = {
        n: np.bincount(p + 1, minlength=len(owners.ids) + 1)
        for n, p in owners.people.items()
        if p is not None
    }

    def lists_people(name: str) -> bool:
        counts = rows[name][1:][rows[name][1:] > 0]
        profile = names_people(name) or describes_people(tables[name])
        once = (counts == 1).mean() if len(counts) else 0
        copies = profile and names_people(name) and len(counts) and np.median(counts) <= 2
        nearly = profile and once >= 0.9 and not _repeats_differ(tables[name], owners.people[name])
        return bool(once == 1 or nearly or copies)

    listing = [
        n
        for n, own in owners.own_columns.items()
        if lists_people(n) and not names_a_relation(own.name)
    ]
    listing = [n for n in listing if names_people(n) or (rows[n][1:] > 0).mean() >= 0.5]
    if listing:
        owners.person_table = chosen = max(
            listing,
            key=lambda n: (names_people(n), describes_people(tables[n]), (rows[n] > 0).sum()),
        )
        for count, text in (
            (int((rows[chosen][1:] == 0).sum()), "rows in other tables but none"),
            (int((rows[chosen][1:] > 1).sum()), "more than one row"),
        ):
            if count:
                who = f"{count_of(count, 'person', 'people')} {inflect(count, 'has', 'have')}"
                owners.notices.append(f"{who} {text} in {chosen!r}.")
    for name, counts in rows.items():
        if lost := int(counts[0]):
            lead = f"{count_of(lost, 'row')} of {name!r} {inflect(lost, 'leads', 'lead')}"
            owners.notices.append(f"{lead} to nobody, as a link is blank or points nowhere.")
