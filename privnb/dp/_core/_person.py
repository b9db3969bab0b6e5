"""The unit of privacy: whom a call protects, decided from names, types and arguments alone."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._keyless import refuse_keyless
from privnb._data._people import NOBODY, check_person, person_codes, with_blanks_apart
from privnb._data._person_name import person_by_name
from privnb._data._rounded_ids import refuse_marked_ids
from privnb.errors import InputError


@dataclass(frozen=True)
class PrivacyUnit:
    """``person`` is the column or index level that says whose row it is; None if each is a person.

    It was ``guessed`` from its name, or ``declined`` with ``person=False``, or else named.
    """

    person: Hashable | None = None
    guessed: bool = False
    declined: bool = False

    @classmethod
    def choose(cls, table: Any, person: Any) -> "PrivacyUnit":
        """Read a ``person=`` argument."""
        given = check_person(table, person)
        chosen = person_by_name(table) if given is None else given
        if chosen is None:
            refuse_keyless(table)
        if chosen is None or chosen is False:
            return cls(declined=person is False)
        refuse_marked_ids(table, chosen)
        return cls(chosen, guessed=given is None)

    def check_limit(self, limit: Any, name: str) -> int | None:
        """Check ``max_rows`` or ``max_groups``, which is None if it is to be found."""
        limit = None if limit is None else check_count(limit, name)
        if self.person is None and (limit or 1) > 1:
            raise InputError(
                f"{name} limits what one person adds, but here each row is a person. Name the "
                "column that says whose row it is with person=."
            )
        return 1 if self.person is None else limit

    def notices(self) -> list[str]:
        if not self.guessed:
            return []
        return [
            f"Took {self.person!r} as the person, from its name. Name another with person=, or "
            "pass person=False if each row is a person."
        ]

    def attach_to(self, result: pd.DataFrame) -> pd.DataFrame:
        """Set ``result.person``, unless that is a column. ``attrs`` would be saved with it."""
        if "person" not in list(result.columns):
            object.__setattr__(result, "person", self.person)
        return result

    def owners(self, ids: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return a code from 0 for each row's person, and which rows have a blank id.

        Where the user names the column, those rows may all be one person's, and are protected as
        such. A guess must not cost a table its guest purchases, so there each stays a person, as
        it would be with no such column.
        """
        if isinstance(ids.dtype, np.dtype) and ids.dtype.kind == "i" and len(ids):
            numbers = ids.to_numpy(np.int64)
            if int(numbers.max()) - int(least := numbers.min()) < min(4 * len(ids), 2**31):
                return numbers - least, np.zeros(len(ids), bool)  # serial numbers are codes already
        codes = person_codes(ids)
        return with_blanks_apart(codes) if self.guessed else codes - NOBODY, codes == NOBODY
