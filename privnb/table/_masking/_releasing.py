"""What the masking methods share: choose the columns to release, and build the released frame."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of
from privnb._data._column_names import Vocabulary, household_columns, words
from privnb._data._people import NOBODY, index_levels
from privnb._data._person_key import find_person
from privnb._data._roles import identifiers_among, singling_out_among
from privnb._data._roles._profile import RARE, Profile
from privnb._data._scan import refuse_identifiers
from privnb._data._tokens import TOKEN_BYTES
from privnb._reporting._notices import list_names
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError
from privnb.table._core._frames import build_release
from privnb.table._core._roles import people_of, scan

# An MD5 hash looks like a token, and can be undone.
_UNKEYED = Vocabulary("hash hashed md5 sha digest uuid guid")
_PERSON_KEY = "person_id"
_WEIGHT = re.compile(r"\w*(wt|wgt|weights?)\d*|wt\w+")

Masked = Mapping[Hashable, pd.Series]


class Microdata:
    """A table to mask, the columns that the user takes responsibility for, and its people."""

    def __init__(self, table: Any, keep: Any, person: Any) -> None:
        self.df: pd.DataFrame = unwrap_release(table)
        self.keep = check_columns(self.df, keep, "keep")
        self.person, self.people = people_of(table, person)
        self._renumbered = False

    @property
    def has_repeated_key(self) -> bool:
        """Whether the frame itself says that someone has several rows. A release does not."""
        if self.people is None or self.person not in {*self.df.columns, *index_levels(self.df)}:
            return False
        return bool(np.bincount(self.people[self.people != NOBODY]).max(initial=0) > 1)

    def find_identifiers(self, names: Iterable[Hashable]) -> list[Hashable]:
        """Find those of the columns that say whose a row is, but for the ones to keep."""
        names = [name for name in names if name not in self.keep]
        found = {*identifiers_among(self.df, names, self.people)}
        if self.person is not None:
            found.add(self.person)
        return [name for name in names if name in found]

    def find_households(self) -> list[Hashable]:
        """Find the columns that are named as a household's key, kept or not."""
        return household_columns(self.df)

    def screen_columns(
        self, masked: Collection[Hashable], *, exact: bool = False
    ) -> tuple[list[Hashable], list[str]]:
        """Return the columns to release, and notices of the unmasked ones that would identify.

        With ``exact``, the release's guarantee holds whatever others know, so what they may know
        stays; and as the rows need no id, tokens go. Otherwise a person's key that repeats stays,
        under new numbers: without it, a later audit or release would count rows as people.
        """
        df = self.df
        others = [name for name in df.columns if name not in {*masked, *self.keep}]
        if not exact:
            others = [name for name in others if not _holds_tokens(name, column_of(df, name))]
        identifiers = self.find_identifiers(others)
        others = [name for name in others if name not in identifiers]
        rare = singling_out_among(df, others, RARE, self.people, known=not exact)
        names = [name for name in df.columns if name not in {*identifiers, *rare}]
        self._renumbered = not exact and self.has_repeated_key and self.person not in names
        identifiers = [name for name in identifiers if not self._renumbered or name != self.person]
        notices = []
        if identifiers:
            notices.append(f"Dropped, as likely to name people: {list_names(identifiers, 20)}.")
        if rare:
            notices.append(f"Left out, as rare values single people out: {list_names(rare, 20)}.")
        if notices:
            notices.append("`keep=` releases a column as it is.")
        if not exact and notices and (design := self._design_among(identifiers, rare)):
            notices.append(
                f"To use {list_names(design)} as `weights=` or `household=` later, pass "
                f"`keep={[*self.keep, *design]!r}` to each call before that."
            )
        if not names:
            raise InputError(f"No column is left to release. {' '.join(notices)}")
        if self._renumbered:
            notices.append(
                f"The first column has new ids for {list_names([self.person])}, so that `audit` "
                "and `anonymize` still count people. It joins a person's rows: if you publish this "
                "frame itself, drop it unless the recipient needs that."
            )
        return names, notices

    def _design_among(
        self, identifiers: Collection[Hashable], rare: Iterable[Hashable]
    ) -> list[Hashable]:
        """Those of the columns left out that may be a survey's household key or weight."""
        weights = [name for name in rare if any(map(_WEIGHT.fullmatch, words(name)))]
        return [name for name in self.find_households() if name in identifiers] + weights

    def release(
        self, order: np.ndarray, masked: Masked, names: list[Hashable], ids: pd.Series | None = None
    ) -> pd.DataFrame:
        """Build the released frame, and refuse it if a scan finds identifiers in its cells.

        People who need new ids get ``ids``, or else numbers that follow the shuffled ``order``.
        """
        changed = {name: column.iloc[order] for name, column in masked.items()}
        rows = build_release(self.df, order, names, changed)
        refuse_identifiers(scan(rows, self.keep))
        if self._renumbered and self.people is not None:
            if ids is None:
                people = pd.Series(self.people[order], dtype="Int64").replace(NOBODY, pd.NA)
                numbers = people.factorize()[0] + 1
                new = np.where(numbers > 0, numbers, np.nan) if people.hasnans else numbers
            else:
                new = ids.to_numpy()[order]
            rows = _with_person(rows, self.person, new)
        return rows


def _with_person(rows: pd.DataFrame, name: Hashable, ids: np.ndarray) -> pd.DataFrame:
    """Put the ids first, under their own name if a later call would find them by it."""
    rows.insert(0, name, ids)
    try:
        found = find_person(rows) == name
    except InputError:  # a later call will ask which it is
        found = True
    if found or _PERSON_KEY in rows.columns:
        return rows
    return rows.set_axis(pd.Index([_PERSON_KEY, *rows.columns[1:]], tupleize_cols=False), axis=1)


def _holds_tokens(name: Hashable, column: pd.Series) -> bool:
    """Say whether every filled cell is written as ``pseudonymize`` writes a token."""
    pattern = f"^[0-9a-f]{{{2 * TOKEN_BYTES}}}$"
    return name not in _UNKEYED and Profile(name, column).all_match(pattern)


def by_column(argument: Any, name: str, example: str) -> Mapping[Any, Any]:
    if not isinstance(argument, Mapping | None):
        raise InputError(f"{name} must be a dict by column, as in {name}={example}.")
    return argument or {}
