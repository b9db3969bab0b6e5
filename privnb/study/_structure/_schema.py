"""What was found in a study's tables. Audits and releases start from this."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import column_of

Role = Literal["identifier", "key", "trait", "date", "code", "measure", "text"]
Guess = tuple[Role, str]  # and the reason for it
Place = tuple[str, Hashable]  # a table and one of its columns


class Link(NamedTuple):
    """A column that points to a key, and how many of its filled cells are not found there."""

    table: str
    column: Hashable
    to_table: str
    to_column: Hashable
    unmatched: int


@dataclass(frozen=True, eq=False)
class Schema:
    """A study's tables, whose row each is, and what each column is.

    A *trait* is fixed within a person, in whichever table it stands. A *date*, *code* or *measure*
    belongs to an event. A date that is partial keeps the type that it came in, as does any other
    column that the calendar decides, such as a season.

    A column has an entity just if its role is *key*. A link to a list of codes or categories is in
    ``links``, but is a code or a trait, since its values say something about the person.
    """

    tables: dict[str, pd.DataFrame] = field(repr=False)  # default index; whole dates are parsed
    person_table: str | None  # None if no table has one row a person
    person_entity: str
    person_ids: np.ndarray = field(repr=False)  # each person's canonical id, by person code
    # Each row's person code, or -1 for nobody. None for a table that is about no person.
    people: dict[str, np.ndarray | None] = field(repr=False)
    entities: dict[Place, str]  # the thing that a key or link names; columns that join share it
    roles: dict[Place, Role]
    reasons: dict[Place, str]
    notices: tuple[str, ...]
    links: tuple[Link, ...] = ()
    person_columns: dict[str, Hashable] = field(default_factory=dict)  # where a table has its id
    declared: frozenset[Place] = frozenset()  # given in ``roles=``, so no second look overrules it
    is_release: bool = False


def has_rows(schema: Schema, table: str) -> np.ndarray:
    """Which people have a row in the table."""
    found = np.zeros(len(schema.person_ids) + 1, bool)
    if (people := schema.people[table]) is not None:
        found[people] = True
    return found[:-1]


def registers(schema: Schema, roles: Mapping[Place, Role]) -> list[str]:
    """The tables that hold no event, so that to be in one is a trait, as with a list of deaths.

    ``roles`` has the columns that count. The person's own table is no register, and nor is one
    through which other rows reach their people.
    """
    found = []
    for table, people in schema.people.items():
        places = [place for place in roles if place[0] == table]
        if people is None or table == schema.person_table or not places:
            continue
        others = [place for place in places if schema.entities.get(place) != schema.person_entity]
        has_events = any(
            column_of(schema.tables[table], place[1]).count()
            for place in others
            if roles[place] not in ("trait", "key", "identifier")
        )
        keys = [place for place in others if roles[place] == "key"]
        if has_events or any((link.to_table, link.to_column) in keys for link in schema.links):
            continue
        if not keys or np.bincount(people[people >= 0], minlength=1).max() <= 1:
            found.append(table)
    return found
