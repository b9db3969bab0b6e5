"""What the masking methods share: choose the columns to release, and build the released frame."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of
from privnb._data._column_names import Vocabulary, household_columns, words
from privnb._data._keyless import without_key
from privnb._data._people import NOBODY
from privnb._data._roles import identifiers_among, singling_out_among
from privnb._data._roles._profile import RARE, Profile
from privnb._data._scan import refuse_identifiers
from privnb._data._tokens import TOKEN_BYTES
from privnb._reporting._notices import list_names
from privnb._reporting._provenance import note_derived
from privnb._reporting._release import unwrap_release
from privnb.errors import InputError
from privnb.table._core._frames import build_release
from privnb.table._core._roles import people_of, scan

# An MD5 hash looks like a token, and can be undone.
_UNKEYED = Vocabulary("hash hashed md5 sha digest uuid guid")
_WEIGHT = re.compile(r"\w*(wt|wgt|weights?)\d*|wt\w+")
_CELLS_COMPARED = 1000

Masked = Mapping[Hashable, pd.Series]


class Microdata:
    """A table to mask, the columns that the user takes responsibility for, and its people."""

    def __init__(self, table: Any, keep: Any, person: Any) -> None:
        self.df: pd.DataFrame = unwrap_release(table)
        self.keep = check_columns(self.df, keep, "keep")
        self.person, self.people = people_of(table, person)

    @property
    def repeats_people(self) -> bool:
        people = self.people
        return people is not None and bool(np.bincount(people[people != NOBODY]).max(initial=0) > 1)

    def with_people(self, rows: pd.DataFrame, order: np.ndarray) -> pd.DataFrame:
        """Let later calls count the people of ``rows``, which are those at ``order``."""
        return rows if self.people is None else without_key(rows, self.person, self.people[order])

    def find_identifiers(self, names: Iterable[Hashable]) -> list[Hashable]:
        """Find those of the columns that say whose a row is, but for the ones to keep."""
        names = [name for name in names if name not in self.keep]
        found = {*identifiers_among(self.df, names, self.people)}
        if self.person is not None:
            found.add(self.person)
        return [name for name in names if name in found]

    def screen_columns(
        self, masked: Collection[Hashable], *, exact: bool = False
    ) -> tuple[list[Hashable], list[str]]:
        """Return the columns to release, and notices of the unmasked ones that would identify.

        With ``exact``, the release's guarantee holds whatever others know, so what they may know
        stays; and as the rows need no id, tokens go.
        """
        df = self.df
        others = [name for name in df.columns if name not in {*masked, *self.keep}]
        if not exact:
            others = [name for name in others if not _holds_tokens(name, column_of(df, name))]
        identifiers = self.find_identifiers(others)
        others = [name for name in others if name not in identifiers]
        rare = singling_out_among(df, others, RARE, self.people, known=not exact)
        names = [name for name in df.columns if name not in {*identifiers, *rare}]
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
        if not exact and self.repeats_people and self.person in df.columns.difference(names, False):
            notices.append(
                f"Audits and releases of this frame still count people by "
                f"{list_names([self.person])}. To filter or save it first, keep that column."
            )
        if not names:
            raise InputError(f"No column is left to release. {' '.join(notices)}")
        return names, notices

    def _design_among(
        self, identifiers: Collection[Hashable], rare: Iterable[Hashable]
    ) -> list[Hashable]:
        """Those of the columns left out that may be a survey's household key or weight."""
        weights = [name for name in rare if any(map(_WEIGHT.fullmatch, words(name)))]
        return [name for name in household_columns(self.df) if name in identifiers] + weights

    def release(self, order: np.ndarray, masked: Masked, names: list[Hashable]) -> pd.DataFrame:
        """Build the released frame, and refuse it if a scan finds identifiers in its cells."""
        changed = {name: column.iloc[order] for name, column in masked.items()}
        rows = build_release(self.df, order, names, changed)
        refuse_identifiers(scan(rows, self.keep))
        return self.with_people(rows, order)


def _share_intact(old: pd.Series, new: pd.Series) -> float:
    """Estimate the share of the filled cells that are as they were."""
    filled = np.flatnonzero(old.notna())
    rows = filled[:: 1 + len(filled) // _CELLS_COMPARED]
    pairs = zip(old.iloc[rows].tolist(), new.iloc[rows].tolist(), strict=True)
    return sum(str(a) == str(b) or (a == b) is True for a, b in pairs) / max(len(rows), 1)


def note_masked(
    rows: pd.DataFrame, method: str, df: pd.DataFrame, masked: Masked, **figures: Any
) -> pd.DataFrame:
    """Let a dossier say how ``rows`` were made from ``df``, and how far each column changed."""
    intact = {
        name: _share_intact(column_of(df, name), new)
        for name, new in masked.items()
        if not new.array.equals(column_of(df, name).array)
    }
    return note_derived(rows, method, df, intact, intact=intact, **figures)


def _holds_tokens(name: Hashable, column: pd.Series) -> bool:
    """Say whether every filled cell is written as ``pseudonymize`` writes a token."""
    pattern = f"^[0-9a-f]{{{2 * TOKEN_BYTES}}}$"
    return name not in _UNKEYED and Profile(name, column).all_match(pattern)


def by_column(argument: Any, name: str, example: str) -> Mapping[Any, Any]:
    if not isinstance(argument, Mapping | None):
        raise InputError(f"{name} must be a dict by column, as in {name}={example}.")
    return argument or {}
