"""What a means with no k does about the columns that it was not asked to treat."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of
from privnb._data._column_names import Vocabulary
from privnb._data._roles import identifiers_among, singling_out_among
from privnb._data._roles._profile import RARE, Profile
from privnb._data._scan import refuse_identifiers
from privnb._reporting._notices import listed
from privnb.errors import InputError
from privnb.table._columns import people_of, scan

TOKEN_BYTES = 16
_UNKEYED = Vocabulary(
    "hash hashed md5 sha digest uuid guid"
)  # MD5 looks the same, and can be undone


def _holds_tokens(name: Hashable, column: pd.Series) -> bool:
    """Whether every filled cell is written as ``pseudonymize`` writes a token."""
    if name in _UNKEYED:
        return False
    return Profile(name, column).all_match(f"^[0-9a-f]{{{2 * TOKEN_BYTES}}}$")


@dataclass(frozen=True)
class Screen:
    """The columns to release, and the notices that name the others."""

    released: list[Hashable]
    notices: list[str]


@dataclass(frozen=True)
class Table:
    """A table, the columns that the user takes responsibility for, and whose each row is."""

    df: pd.DataFrame
    keep: list[Hashable]
    person: Hashable | None
    people: np.ndarray | None

    @classmethod
    def checked(cls, df: pd.DataFrame, keep: Any, person: Any) -> "Table":
        return cls(df, check_columns(df, keep, "keep"), *people_of(df, person))

    def identifiers(self, names: Iterable[Hashable]) -> list[Hashable]:
        """Those of the columns that say whose a row is, but for the ones to keep."""
        names = [name for name in names if name not in self.keep]
        found = {*identifiers_among(self.df, names, self.people)}
        if self.person is not None:
            found.add(self.person)
        return [name for name in names if name in found]

    def screen(self, treated: Collection[Hashable], *, exact: bool = False) -> Screen:
        """Leave out the untreated columns that name people or single them out.

        With ``exact``, the release's guarantee holds whatever others know, so what they may know
        stays; and as the rows need no key, tokens go.
        """
        df = self.df
        others = [name for name in df.columns if name not in {*treated, *self.keep}]
        if not exact:
            others = [name for name in others if not _holds_tokens(name, column_of(df, name))]
        identifiers = self.identifiers(others)
        others = [name for name in others if name not in identifiers]
        rare = singling_out_among(df, others, RARE, self.people, known=not exact)
        released = [name for name in df.columns if name not in {*identifiers, *rare}]
        notices = []
        if identifiers:
            notices.append(f"Dropped, as likely to name people: {listed(identifiers, 20)}.")
        if rare:
            notices.append(f"Left out, as rare values single people out: {listed(rare, 20)}.")
        if notices:
            notices.append("`keep=` releases a column as it is.")
        if not released:
            raise InputError(f"No column is left to release. {' '.join(notices)}")
        return Screen(released, notices)

    def scanned(self, release: pd.DataFrame) -> pd.DataFrame:
        refuse_identifiers(scan(release, self.keep))
        return release
