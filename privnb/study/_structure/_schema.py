"""What was found in a study's tables. Audits and releases start from this."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

Role = Literal["identifier", "key", "trait", "date", "code", "measure", "text"]
Place = tuple[str, Hashable]  # a table and one of its columns


@dataclass(frozen=True, eq=False)
class Schema:
    """A study's tables, whose row each is, and what each column is.

    A *trait* is fixed within a person, in whichever table it stands. A *date*, *code* or *measure*
    belongs to an event. A date that is partial keeps the type that it came in.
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
