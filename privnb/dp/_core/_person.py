"""Whom a private call protects, decided from names, types and arguments alone."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_count
from privnb._data._people import (
    NOBODY,
    check_person,
    person_codes,
    with_blanks_apart,
)
from privnb._data._person_name import person_by_name
from privnb._data._rounded_ids import refuse_marked_ids
from privnb.errors import InputError


def choose_person(table: Any, person: Any) -> tuple[Hashable | None, bool]:
    """The column or index level, or None if each row is a person; and whether it was guessed."""
    person = check_person(table, person)
    chosen = person_by_name(table) if person is None else person
    if chosen is None or chosen is False:
        return None, False
    refuse_marked_ids(table, chosen)
    return chosen, person is None


def check_limit(limit: Any, name: str, person: Hashable | None) -> int | None:
    """``max_rows`` or ``max_groups``: None if it is to be found."""
    limit = None if limit is None else check_count(limit, name)
    if person is None and (limit or 1) > 1:
        raise InputError(
            f"{name} limits what one person adds, but here each row is a person. Name the column "
            "that says whose row it is with person=."
        )
    return 1 if person is None else limit


def owners_of(ids: pd.Series, guessed: bool) -> tuple[np.ndarray, np.ndarray]:
    """A code from 0 for each row's person, and which rows have a blank id.

    Where the user names the column, those rows may all be one person's, and are protected as
    such. A guess must not cost a table its guest purchases, so there each stays a person, as it
    would be with no such column.
    """
    if isinstance(ids.dtype, np.dtype) and ids.dtype.kind == "i" and len(ids):
        numbers = ids.to_numpy(np.int64)
        if int(numbers.max()) - int(least := numbers.min()) < min(4 * len(ids), 2**31):
            return numbers - least, np.zeros(len(ids), bool)  # serial numbers are codes already
    codes = person_codes(ids)
    return with_blanks_apart(codes) if guessed else codes - NOBODY, codes == NOBODY


def guess_notice(person: Hashable) -> str:
    return (
        f"Took {person!r} as the person, from its name. Name another with person=, or pass "
        "person=False if each row is a person."
    )


def with_person(result: pd.DataFrame, person: Hashable | None) -> pd.DataFrame:
    """The result with ``.person``, unless that is a column. ``attrs`` would be saved with it."""
    if "person" not in list(result.columns):
        object.__setattr__(result, "person", person)
    return result
