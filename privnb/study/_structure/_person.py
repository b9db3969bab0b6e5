"""Which of a study's entities is the person."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import group
from privnb._data._column_names import reads_as_direct_identifier
from privnb._data._people import person_ids
from privnb._data._person_key import find_person
from privnb._data._person_name import Rank, TwoColumnKeyError, rank_of
from privnb._io._reading._folders import Tables
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.study._questions import question
from privnb.study._structure._behaviour import fixedness
from privnb.study._structure._columns import Column
from privnb.study._structure._links import Entity
from privnb.study._structure._names import (
    AGES,
    BIRTHS,
    SEXES,
    THINGS,
    names_a_key,
    names_a_relation,
    names_people,
    table_stem,
)

JOINED_ID = "person_key"  # the column made of a key that came in several
_SUBJECT, _ROLE, _SOMEBODY, _UNNAMED = range(4)  # how surely a name is the person's
_MANY_PEOPLE = 12
_SEXES = [
    set(pair.split("/"))
    for pair in [
        "m/f",
        "m/w",
        "male/female",
        "man/woman",
        "homme/femme",
        "hombre/mujer",
        "männlich/weiblich",
        "男/女",
    ]
]

# The columns that make up each table's person. None at all: the table is about no person.
Declared = dict[str, list[Hashable]]


def check_table_name(tables: Tables, name: Any, argument: str) -> None:
    if name not in tables:
        raise InputError(
            f"{argument} names the table {name!r}, but the study has none so called. Choose from "
            f"{list_names(tables, 20)}."
        )


def check_declared(tables: Tables, person: Any) -> Declared:
    """The ``person=`` argument, by table."""
    if person is None:
        return {}
    if not isinstance(person, Mapping):
        wanted = person if isinstance(person, list) else [person]
        holding = [n for n, table in tables.items() if all(c in list(table) for c in wanted)]
        if isinstance(person, bool) or not holding:
            raise InputError(
                "person must name a column that some table has, or be a dict from a table to its "
                "column, as in person={'visits': 'patient_id'}."
            )
        person = dict.fromkeys(holding, person)
    declared: Declared = {}
    for name, columns in person.items():
        check_table_name(tables, name, "person")
        listed = [] if columns is False else columns
        declared[name] = check_columns(tables[name], listed, f"person[{name!r}]")
    return declared


def join_key_parts(tables: Tables, declared: Declared) -> tuple[Declared, list[str]]:
    """Give each table whose person takes several columns one that joins them, in place."""
    several = [parts for parts in declared.values() if len(parts) > 1]
    if not several:
        return declared, []
    alike = {name: several[0] for name, table in tables.items() if set(several[0]) <= set(table)}
    joined = alike | declared
    for name, parts in joined.items():
        if len(parts) > 1:
            first, *others = (pd.Series(person_ids(tables[name][part])) for part in parts)
            ids = first.str.cat(others, sep="/")
            tables[name] = tables[name].assign(**{JOINED_ID: ids})
            joined[name] = [JOINED_ID]
    return joined, [f"It takes {list_names(several[0])} to name a person: see {JOINED_ID!r}."]


def holds_sexes(table: pd.DataFrame) -> bool:
    """Whether a column holds them, whatever it is called."""
    for _, cells in table.iloc[:: len(table) // 200 + 1].items():
        found = {cell.strip().lower() for cell in cells if isinstance(cell, str)}
        few = len(found) <= min(4, len(cells) / 2)
        if few and any(pair <= found and not found & {"s", "l", "t"} for pair in _SEXES):
            return True  # and no sizes or weekdays
    return False


def describes_people(table: pd.DataFrame) -> bool:
    """Whether its columns include a birth date, a sex, an age or a contact detail."""
    return holds_sexes(table) or any(
        name in BIRTHS
        or name in SEXES
        or name in AGES
        or (reads_as_direct_identifier(name) and str(name).lower() not in ("name", "uuid", "guid"))
        for name in table
    )


def standing_of(column: Column) -> tuple[int, str]:
    """How surely its name, or that of the table whose key it is, is the person's, and of what."""
    ranked = rank_of(column.name)
    if (
        column.is_unique
        and names_a_key(column.name)
        and (ranked is None or ranked[0] >= Rank.RECORD)
    ):
        ranked = rank_of("".join(table_stem(column.table)[-1:]) + "_id") if ranked else None
    if ranked is None or ranked[0] >= Rank.RECORD:
        return (_SOMEBODY if ranked and ranked[0] == Rank.STAFF_KEY else _UNNAMED), ""
    rank, kind = ranked
    bare = rank in (Rank.SUBJECT, Rank.ROLE) and not column.is_unique
    if bare and len(column.ids) <= (_MANY_PEOPLE if rank == Rank.ROLE else 2):
        return _UNNAMED, ""  # a subject that is taught, or "student: yes"
    if rank <= Rank.SUBJECT:
        return _SUBJECT, kind
    return (_ROLE if rank in (Rank.ROLE_KEY, Rank.ROLE, Rank.CONTACT) else _SOMEBODY), kind


def _has_profile(entity: Entity, tables: Tables) -> bool:
    """Whether it is the key of a table that describes people."""
    return any(
        column.is_unique
        and column.table not in THINGS
        and (describes_people(tables[column.table]) or names_people(column.table))
        for column in entity.columns
    )


def _refuse_rivals(rivals: Sequence[Entity]) -> InputError:
    choices = [{entity.key.table: entity.key.name} for entity in rivals[:4]]
    return question(
        f"The people of this study could be those of {list_names(_titles(rivals))}.",
        f"Say whom to protect with {' or '.join(f'person={each!r}' for each in choices)}.",
        *({"person": each} for each in choices),
    )


def _titles(entities: Sequence[Entity]) -> list[str]:
    return [f"{entity.key.table}.{entity.key.name}" for entity in entities]


def _belongs_to(inner: Entity, outer: Entity) -> bool:
    """Whether each of ``inner`` has one ``outer``, as a visit or a second id has one person."""
    return any(
        one.is_unique or (fixedness(outer.codes(other), inner.codes(one)) or 0) > 0.95
        for one in inner.columns
        for other in outer.within(one.table)
    )


def _outermost(entities: Sequence[Entity]) -> list[Entity]:
    """Without those that belong to another. Of two that name the same things, the more linked."""
    kept = sorted(entities, key=lambda entity: (len(entity.columns), names_a_key(entity.key.name)))
    for entity in list(kept):
        if any(other is not entity and _belongs_to(entity, other) for other in kept):
            kept.remove(entity)
    return kept


def _by_names(entities: Sequence[Entity], tables: Tables) -> list[Entity]:
    standings = {entity: min(map(standing_of, entity.columns)) for entity in entities}
    named = [entity for entity in entities if standings[entity][0] <= _ROLE]
    # A contact detail stands in for a key only where there is none.
    named = [entity for entity in named if standings[entity][1]] or named
    named = [entity for entity in named if standings[entity][1] != "subject"] or named
    named = [e for e in named if not all(names_a_relation(c.name) for c in e.columns)] or named
    profiled = [entity for entity in named if _has_profile(entity, tables)]
    surest = min((standings[entity][0] for entity in named), default=_UNNAMED)
    best = [entity for entity in named if standings[entity][0] == surest]
    return _outermost([entity for entity in best if entity in profiled] or [*best, *profiled])


def _found_in(table: str, entities: Sequence[Entity], tables: Tables) -> Entity | None:
    """The entity that the single table's own evidence points to."""
    try:
        name = find_person(tables[table])
    except TwoColumnKeyError:
        raise
    except InputError as error:
        cause = str(error).split(" Say whom")[0]
        named = [name for name in tables[table] if repr(name) in cause]
        raise question(
            f"In {table!r}: {cause}",
            f"Say whom to protect with person={{{table!r}: column}}.",
            *({"person": {table: name}} for name in named[:4]),
        ) from None
    found = (e for e in entities for column in e.within(table) if column.name == name)
    return next(found, None)


def _by_structure(entities: Sequence[Entity], tables: Tables) -> list[Entity]:
    linked = [entity for entity in entities if len(entity.columns) > 1]
    if profiled := [entity for entity in linked if _has_profile(entity, tables)]:
        described = [e for e in profiled if describes_people(tables[e.key.table])] or profiled
        unnamed = [e for e in described if min(map(standing_of, e.columns))[0] == _UNNAMED]
        return _outermost(unnamed or described)
    for table in sorted(tables, key=lambda name: -len(tables[name])):
        if found := _found_in(table, entities, tables):
            return [found]
    keyed = [e for e in linked if e.key.table not in THINGS and not e.key.is_wordy]
    somebody = [e for e in entities if min(map(standing_of, e.columns))[0] == _SOMEBODY]
    own = [e for e in entities if e.key.is_unique and rank_of(e.key.name)]
    described = [entity for entity in own if _has_profile(entity, tables)]
    return _outermost(somebody or keyed or described)


def choose_person(entities: Sequence[Entity], tables: Tables) -> Entity:
    """The entity whose people the study is about. Rivals with an equal claim are refused."""
    if len(tables) == 1 and (found := _found_in(next(iter(tables)), entities, tables)):
        return found
    candidates = _by_names(entities, tables) or _by_structure(entities, tables)
    if len(candidates) > 1:
        raise _refuse_rivals(candidates)
    if not candidates:
        largest = max(tables, key=lambda name: len(tables[name]))
        raise InputError(
            "No column was found that says whose each row is. Name it with "
            f"person={{{largest!r}: column}}. For one table in which each row is a different "
            "person, use df.priv.audit() and df.priv.anonymize(k)."
        )
    return candidates[0]


def missing_key_part(person: Entity, columns: Sequence[Column]) -> list[Hashable] | None:
    """Both columns, if ids start again in each site or family, as births and sexes show."""
    for own in person.columns:
        beside = [column for column in columns if column.table == own.table and column is not own]
        traits = [c for c in beside if c.name in BIRTHS or c.name in SEXES]
        if own.is_unique or not traits or names_a_relation(own.name):
            continue
        ids = person.codes(own)
        kappas = [fixedness(trait.codes, ids) for trait in traits]
        if not any(kappa is not None and kappa < 0.7 for kappa in kappas):
            continue
        names = [{c.name for c in columns if c.table == each.table} for each in person.columns]
        for other in beside:
            if other in traits or not all(other.name in each for each in names):
                continue
            if not other.may_hold_ids or len(other.ids) > 0.9 * len(ids):
                continue
            pairs = np.where(ids < 0, -1, group([ids + 1, other.codes + 1])[0])
            kappas = [fixedness(trait.codes, pairs) for trait in traits]
            several = len(names) > 1 or None not in kappas
            if several and all(kappa is None or kappa > 0.95 for kappa in kappas):
                return [other.name, own.name]
    return None
