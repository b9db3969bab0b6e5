"""Whose each row is: by the person's own id, or through a chain of links."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privnb._data._codes import group
from privnb._data._column_names import hints_at_names, reads_as_direct_identifier
from privnb._data._person_name import Rank, rank_of
from privnb._data._rounded_ids import refuse_rounded_ids
from privnb._reporting._notices import count_of, inflect, list_names
from privnb.errors import InputError
from privnb.study._structure._behaviour import holders_of
from privnb.study._structure._columns import Column, canonical_ids, shared_codes
from privnb.study._structure._links import Entity
from privnb.study._structure._names import (
    STAFF,
    THINGS,
    names_a_code,
    names_a_key,
    names_a_relation,
    names_people,
)
from privnb.study._structure._person import Declared, describes_people, standing_of
from privnb.study._structure._tables import Tables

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
    for name in pending:
        _check_about_nobody(name, tables, columns, entities, person, owners)
    _describe(owners, tables)
    return owners


def _own_column(candidates: Sequence[Column], declared: Sequence[Hashable]) -> Column:
    """Of a table's columns that name people, the one that names its own."""
    return min(
        candidates,
        key=lambda column: (
            column.name not in declared,
            names_a_relation(column.name),
            not column.is_unique,
            standing_of(column)[0],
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


def _routes(
    name: str, owners: Owners, entities: Sequence[Entity]
) -> Iterator[tuple[float, Entity, Column, Column]]:
    """The links to tables whose people are known, each with the people that a value has there."""
    for entity in filter(_may_carry, entities):
        for target in entity.within(name):
            for source in entity.columns:
                theirs = owners.people[source.table]
                if theirs is None or source.table == name:
                    continue
                if len(source.ids) == source.filled:
                    crowd = 1.0
                elif len(holders := holders_of(entity.codes(source), theirs)):
                    crowd = float(holders.mean())
                else:
                    continue
                is_looked_up = target is entity.key and target.is_unique
                shared = name in THINGS or name in STAFF or entity.is_code_list
                if is_looked_up:
                    # An account that two people share is theirs. A home is not one person's.
                    most = 1.0 if len(source.ids) >= 0.5 * source.filled else 1.3
                    many = len(source.ids) >= (100 if shared else 1)
                    fits = crowd <= (1 if shared else most) and many
                else:
                    fits = (
                        crowd <= 1.05 if shared and not source.is_unique else crowd < _SMALL_GROUP
                    )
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


def _suspect(
    name: str, columns: Sequence[Column], linked: set[Column], owners: Owners
) -> Column | None:
    """A column that may name the table's people, though it was not seen to."""
    everyone = set(owners.ids)
    for column in (c for c in columns if c.table == name and c.may_hold_ids):
        ranked = rank_of(column.name)
        if ranked and ranked[0] <= Rank.ROLE and standing_of(column)[1]:
            return column
        among = len(everyone.intersection(column.sample)) >= max(0.9 * len(column.sample), 3)
        if among and column not in linked and not column.is_unique:
            return column
    return None


def _check_about_nobody(
    name: str,
    tables: Tables,
    columns: Sequence[Column],
    entities: Sequence[Entity],
    person: Entity,
    owners: Owners,
) -> None:
    """A table about nobody is not protected, so it must be plain that it is one."""
    table = tables[name]
    joined = [e for e in entities if e.within(name) and len({c.table for c in e.columns}) > 1]
    if table.empty or any(e.key.table == name and e.key.is_unique for e in joined):
        return  # a list that other tables look things up in
    suspect = _suspect(name, columns, {c for entity in joined for c in entity.columns}, owners)
    of_others = any(names_people(e.key.table) or names_people(e.key.name) for e in joined)
    if suspect is None and not of_others and not describes_people(table):
        owners.notices.append(f"{name!r} leads to no person, and is taken to be about none.")
        return
    if suspect is not None:
        cause = (
            f"Too few ids in its column {suspect.name!r} are among those of {person.key.name!r} "
            f"in {person.key.table!r}, or too little shows that they are the same. If they are"
        )
    else:
        cause = "If one of its columns holds their ids"
    line = {person.key.table: person.key.name, name: suspect.name if suspect else "column"}
    raise InputError(
        f"{name!r} seems to be about people, but no link to the study's people was found. {cause}, "
        f"spell them alike and pass person={line!r}. If it is about other people, leave it out. "
        f"If it is about nobody, pass person={ {name: False}!r}."
    )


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
        return bool(once == 1 or (profile and once >= 0.9) or copies)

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
