"""What was found in a study's tables. Audits and releases start from this."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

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
