"""From tables to a schema: dates, links, the person, each row's owner, and then the roles."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pandas as pd

from privnb._checks import check_column, check_option
from privnb._data._column_names import reads_as_direct_identifier
from privnb._data._person_name import TwoColumnKeyError, reads_as_person_key
from privnb._io._reading._folders import Tables
from privnb._reporting._notices import count_of, inflect, list_names
from privnb._reporting._progress import Progress
from privnb.errors import InputError
from privnb.study._structure._behaviour import holders_of
from privnb.study._structure._columns import Column, Observed
from privnb.study._structure._dates import parse_dates
from privnb.study._structure._links import Entity, find_links, join_entities
from privnb.study._structure._names import BIRTHS, SEXES, names_a_key, names_people
from privnb.study._structure._owners import Owners, find_owners
from privnb.study._structure._person import (
    Declared,
    check_declared,
    check_table_name,
    choose_person,
    describes_people,
    holds_sexes,
    join_key_parts,
    missing_key_part,
)
from privnb.study._structure._roles._dependent import ANOTHER_PERSON, TableSample, revise_roles
from privnb.study._structure._roles._guess import ORDINAL, guess_listed_role, guess_role
from privnb.study._structure._roles._traits import Setting
from privnb.study._structure._schema import Guess, Link, Place, Role, Schema


def find_schema(
    tables: Tables,
    notices: list[str],
    person: Any,
    roles: Any,
    dayfirst: bool | None,
    stated: Mapping[Place, Role] | None = None,
) -> Schema:
    """Find a study's structure from `Study`'s arguments, and the roles that a release states."""
    said, declared = _check_roles(tables, roles, strictly=False), check_declared(tables, person)
    given = {**(stated or {}), **said}
    spared = {place for place, role in given.items() if role in ("key", "code", "measure", "text")}
    spared |= {(name, column) for name, columns in declared.items() for column in columns}
    with Progress("Finding the structure") as progress:
        dates = [place for place, role in given.items() if role == "date"]
        notices += parse_dates(tables, spared, dates, dayfirst)
        # A date that was just joined from three columns may have a role too.
        said |= _check_roles(tables, _without(roles, said), strictly=True)
        given |= said
        progress.advance()
        columns, entities, who, declared = _find_entities(tables, declared, given, notices)
        progress.advance()
        owners = find_owners(tables, columns, entities, who, declared)
        guesses = _guess_roles(tables, columns, entities, who, owners, progress)
    for place, role in given.items():
        _check_correction(place, role, tables, owners)
        guesses[place] = (
            role,
            "as you said" if place in said else "as the release's dictionary says",
        )
    keys = {place for place, (role, _) in guesses.items() if role == "key"}
    nouns = _name_entities(entities, who)
    return Schema(
        tables=tables,
        person_table=owners.person_table,
        person_entity=nouns[who],
        person_ids=owners.ids,
        people=owners.people,
        entities={c.place: nouns[e] for e in entities for c in e.columns if c.place in keys},
        roles={place: role for place, (role, _) in guesses.items()},
        reasons={place: reason for place, (_, reason) in guesses.items()},
        notices=(*notices, *owners.notices, *_conflicts(columns, owners)),
        links=tuple(link for entity in entities for link in _links_of(entity, who, owners)),
        person_columns={name: column.name for name, column in owners.own_columns.items()},
        declared=frozenset(said),
    )


def _without(roles: Any, places: Collection[Place]) -> dict[str, dict[Hashable, Any]]:
    return {
        table: {name: role for name, role in by_column.items() if (table, name) not in places}
        for table, by_column in (roles or {}).items()
    }


def _check_roles(tables: Tables, roles: Any, *, strictly: bool) -> dict[Place, Role]:
    roles = {} if roles is None else roles
    if not isinstance(roles, Mapping) or not all(isinstance(r, Mapping) for r in roles.values()):
        raise InputError(
            "Give roles by table and column, as in roles={'visits': {'ward': 'code'}}."
        )
    given = {}
    for name, by_column in roles.items():
        check_table_name(tables, name, "roles")
        for column, role in by_column.items():
            if not strictly and column not in tables[name]:
                continue
            place = name, check_column(tables[name], column, f"roles[{name!r}]")
            given[place] = check_option(role, f"The role of {column!r}", get_args(Role))
    return given


def _check_correction(place: Place, role: Role, tables: Tables, owners: Owners) -> None:
    name, column = place
    own = owners.own_columns.get(name)
    if own is not None and own.place == place and role != "key":
        raise InputError(
            f"{column!r} says whose each row of {name!r} is, so its role is 'key'. If it does "
            "not, name the right column with person=."
        )
    if role == "trait" and owners.people[name] is None:
        raise InputError(
            f"{name!r} is about no person, so {column!r} cannot be a trait. Name its person's "
            f"column with person={{{name!r}: column}}, or drop it with the role 'identifier'."
        )


def _find_entities(
    tables: Tables, declared: Declared, given: Mapping[Place, Role], notices: list[str]
) -> tuple[list[Column], list[Entity], Entity, Declared]:
    """Every column, the entities (a column that joins no other is one too), and the person."""
    declared, joined = join_key_parts(tables, declared)
    notices += joined
    columns = [Column(n, c, cells) for n, table in tables.items() for c, cells in table.items()]
    named = [column for column in columns if column.name in declared.get(column.table, ())]
    # A correction may undo a link, but not quietly cut a table off from its people.
    free = [c for c in columns if given.get(c.place, "key") == "key" or reads_as_person_key(c.name)]
    pairs = [pair for pair in find_links(free) if not _is_overruled(pair, named)]
    entities = join_entities(
        [*pairs, named, *_namesakes(columns), *([c] for c in columns)], columns
    )
    if named:
        return columns, entities, next(e for e in entities if named[0] in e.columns), declared
    about = {n: table for n, table in tables.items() if n not in declared and not table.empty}
    possible = [e for e in entities if e.key.table in about and e.key.may_hold_ids]
    try:
        who = choose_person(possible, about or tables)
        parts = missing_key_part(who, columns)
    except TwoColumnKeyError as error:
        parts = list(error.args)
    if parts is None:
        return columns, entities, who, declared
    holding = {name: parts for name, table in about.items() if set(parts) <= set(table)}
    return _find_entities(tables, holding | declared, given, notices)


def _is_overruled(pair: tuple[Column, Column], named: Sequence[Column]) -> bool:
    """Whether it would merge the people that the user named with what another table lists."""
    link, key = pair
    return link in named and key not in named and key.table in {each.table for each in named}


def _namesakes(columns: Sequence[Column]) -> list[list[Column]]:
    """A key's column in a table with no rows, or no ids, joins those that are called the same."""
    blank = [c for c in columns if names_a_key(c.name) and not c.cells.count()]
    return [
        [column, *[c for c in columns if c.name == column.name and c.cells.count()][:1]]
        for column in blank
    ]


def _name_entities(entities: Sequence[Entity], who: Entity) -> dict[Entity, str]:
    """Names that depend on the tables' and columns' names alone, so that next month's agree."""
    nouns = {who: who.noun or "person"}
    for entity in sorted(entities, key=lambda e: (len(e.columns) == 1, repr(e.key.place))):
        noun = entity.noun if len(entity.columns) > 1 or names_a_key(entity.key.name) else ""
        taken = not noun or noun in nouns.values()
        nouns.setdefault(entity, f"{entity.key.table}.{entity.key.name}" if taken else noun)
    return nouns


def _links_of(entity: Entity, who: Entity, owners: Owners) -> list[Link]:
    key = entity.key
    if entity is who and owners.person_table is not None:
        key = owners.own_columns[owners.person_table]
    elif len(entity.columns) == 1 or (len(key.ids) < 3 and not key.is_unique):
        return []
    is_used = entity is who or bool(owners.carriers.intersection(entity.columns))
    if not is_used and (owners.people[key.table] is not None and entity.is_code_list):
        return []  # the same labels in two tables
    listed = np.zeros(len(entity.ids) + 1, bool)
    listed[entity.codes(key)] = listed[-1] = True
    return [
        Link(*column.place, *key.place, int((~listed[entity.codes(column)]).sum()))
        for column in entity.columns
        if column is not key
    ]


def _guess_roles(
    tables: Tables,
    columns: Sequence[Column],
    entities: Sequence[Entity],
    who: Entity,
    owners: Owners,
    progress: Progress,
) -> dict[Place, Guess]:
    guesses: dict[Place, Guess] = {}
    for entity in entities:
        progress.advance()
        if entity is who:
            own = owners.own_columns.values()
            for column in entity.columns:
                guesses[column.place] = ("key", "the person") if column in own else ANOTHER_PERSON
            continue
        observed = [Observed(column, owners.people[column.table]) for column in entity.columns]
        if len(entity.columns) > 1 and _is_key(entity, observed, owners):
            found: list[Guess] = [("key", "joins tables")] * len(observed)
        else:
            found = [_guess(seen, tables, owners, entity) for seen in observed]
        if any(role == "key" for role, _ in found):
            found = [each if each[0] == "key" else ("key", "joins tables") for each in found]
        guesses.update(zip((column.place for column in entity.columns), found, strict=True))
    # With the person's id, an event's number may be a key, and pooling would break its joins.
    ordinals = {name for (_, name), guess in guesses.items() if guess == ORDINAL}
    for column in columns:
        numeric = column.cells.dtype.kind in "iuf"
        if column.name in ordinals and numeric and guesses[column.place][0] == "code":
            guesses[column.place] = ORDINAL
    dated = any(role == "date" for role, _ in guesses.values())
    for name, people in owners.people.items():
        if people is not None and (people >= 0).any():
            own_columns = [column for column in columns if column.table == name]
            guesses |= revise_roles(TableSample(own_columns, people, guesses), dated)
    return {column.place: guesses[column.place] for column in columns}


def _is_key(entity: Entity, observed: Sequence[Observed], owners: Owners) -> bool:
    """Whether the columns that join must go on doing so, under tokens."""
    if owners.carriers.intersection(entity.columns):
        return True
    all_known = all(owners.people[column.table] is not None for column in entity.columns)
    if all_known and any(reads_as_direct_identifier(column.name) for column in entity.columns):
        return entity.key.holds_tokens
    return not entity.is_code_list


def _guess(seen: Observed, tables: Tables, owners: Owners, entity: Entity) -> Guess:
    name = seen.column.table
    table = tables[name]
    if seen.column in owners.carriers:
        return "key", "holds the person's id"
    if owners.people[name] is not None:
        return guess_role(seen, Setting(name, table, owners.person_table))
    of_people = names_people(name) or (describes_people(table) and _has_traits(table))
    if len(entity.columns) > 1 and not of_people:
        return "code", "listed for other tables to look up"
    return guess_listed_role(seen, of_people)


def _has_traits(table: pd.DataFrame) -> bool:
    return any(column in BIRTHS or column in SEXES for column in table) or holds_sexes(table)


def _conflicts(columns: Sequence[Column], owners: Owners) -> list[str]:
    """Say who has two birth dates or sexes, as they may be two people with one id."""
    notices = []
    for column in columns:
        people = owners.people[column.table]
        name: Hashable = column.name
        if people is None or not (name in BIRTHS or name in SEXES):
            continue
        if count := int((holders_of(people, column.codes) > 1).sum()):
            who = f"{count_of(count, 'person', 'people')} {inflect(count, 'has', 'have')}"
            notices.append(
                f"{who} more than one value of {list_names([name])} in {column.table!r}. If two "
                "people share an id, give each their own."
            )
    return notices
