"""What becomes of each column: the roles that the user gave, and those that were found."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_distinct_columns, check_frame
from privnb._dask._partitions import is_partitioned
from privnb._data._codes import distinct_counts
from privnb._data._column_names import household_columns
from privnb._data._keyless import recall_people, refuse_keyless
from privnb._data._people import NOBODY, check_person, owner_codes, person_column
from privnb._data._person_key import find_person
from privnb._data._roles import SHAPE_REASONS, identifiers_among, revealing_among
from privnb._data._scan import identifiers_in
from privnb._data._values import MISSING_COLUMN
from privnb._reporting._notices import list_names
from privnb._reporting._release import unwrap_release
from privnb._threads import by_column
from privnb.errors import InputError
from privnb.table._core._housemates import joining_columns


@dataclass(frozen=True)
class ColumnRoles:
    """The columns in each role.

    ``keep`` are those that the user takes responsibility for. ``withheld`` were not listed, and are
    left out since others may know them. ``passed`` are released as they are, sensitive ones aside.
    ``identifying_secrets`` are sensitive, and yet identifiers, for the reasons given.
    ``weights`` is the sampling weight, which is averaged within each class, and ``household``
    the households' id, which is renumbered. ``joining`` would show who lives with whom.
    """

    qi: list[Hashable]
    sensitive: list[Hashable]
    keep: list[Hashable]
    person: Hashable | None
    identifiers: list[Hashable]
    identifying_secrets: dict[Hashable, str]
    withheld: list[Hashable]
    passed: list[Hashable]
    released: list[Hashable]
    notices: list[str]
    weights: Hashable | None = None
    household: Hashable | None = None
    joining: tuple[Hashable, ...] = ()

    @property
    def joins_rows(self) -> bool:
        """Whether the release still says which rows are one person's."""
        return self.person is not None and self.person in {*self.released} - {*self.qi}

    def refuse_identifying_secrets(self) -> None:
        """Refuse a sensitive identifier: it is easy to think that ``sensitive=`` hides a column.

        A shape alone is no ground, as a secret may well differ for everyone. What a column
        "holds" is left to the scan of the release, which counts it.
        """
        spared = (*SHAPE_REASONS, "holds")
        reasons = self.identifying_secrets.items()
        if names := [name for name, why in reasons if not why.startswith(spared)]:
            raise InputError(
                f"Sensitive columns are released as they are, and {list_names(names)} would "
                "identify people. Take that out of sensitive= to have it dropped, or add "
                f"keep={names!r}."
            )
        if names := [name for name in self.joining if name not in self.keep]:
            homes = household_columns(self.identifiers)
            way = f"household={homes[0]!r}" if homes else "their id as household="
            raise InputError(
                f"Sensitive columns are released as they are, and values of {list_names(names)} "
                "are shared by households or other small groups. They would join each group's "
                "rows, and whoever knows its members could find them. Make bands first, with "
                f"df.priv.generalize, or move the column to qi=. To accept the risk, give "
                f"anonymize {way}, which counts it, or add keep={names!r}."
            )

    def refuse_fingerprints(self, people: np.ndarray, classes: np.ndarray) -> None:
        """Refuse to keep the person column if the set of someone's classes could identify them."""
        known = people != NOBODY
        if self.joins_rows and distinct_counts(people[known], 1, classes[known]).max() > 1:
            raise InputError(
                f"Keeping {self.person!r} would let a person's rows be joined, and the classes "
                "that they fall in would single them out. Take it out of keep= and sensitive=, or "
                "list in qi= only columns that are the same in all of a person's rows."
            )

    @property
    def left_out_notices(self) -> list[str]:
        notices = []
        if self.identifiers:
            notices.append(
                f"Dropped {list_names(self.identifiers)}, which may identify people directly; "
                "`keep=` overrides that."
            )
        if homes := household_columns(self.identifiers):
            notices.append(
                f"`household={homes[0]!r}` would keep households, under new numbers that "
                "still show who lives together."
            )
        if self.withheld:
            notices.append(
                f"Left out {list_names(self.withheld, 20)}, which others may know. Add a column to "
                "`qi=` to release it generalised, or to `keep=` to release it as it is."
            )
        return notices


@dataclass(frozen=True)
class NamedColumns:
    """The columns that the user named. An empty ``qi`` and a ``person`` of None are to be found.

    A release may have found its ``weights``, ``other_weights`` that it cannot use, and columns
    ``joining`` housemates.
    """

    every: list[Hashable]
    qi: list[Hashable]
    sensitive: list[Hashable]
    keep: list[Hashable]
    person: Hashable | None
    weights: Hashable | None = None
    household: Hashable | None = None
    other_weights: tuple[Hashable, ...] = ()
    joining: tuple[Hashable, ...] = ()
    notices: tuple[str, ...] = ()

    @property
    def design(self) -> list[Hashable]:
        """A survey's weight and household id, which are released changed but not generalised."""
        return [name for name in (self.weights, self.household) if name is not None]

    def not_named(self, person: Hashable | None) -> list[Hashable]:
        people = [] if person is None or person is False else [person]
        named = {*self.qi, *self.sensitive, *self.keep, *self.design, *people}
        return [name for name in self.every if name not in named]

    def suspects(self, person: Hashable | None) -> list[Hashable]:
        """The columns that might be identifiers without the user's knowing."""
        return self.not_named(person) + [name for name in self.sensitive if name not in self.keep]

    def assign(
        self,
        person: Hashable | None,
        identifiers: Mapping[Hashable, str],
        revealing: Iterable[Hashable],
    ) -> ColumnRoles:
        """Give every column its role, once the unlisted ones have been guessed."""
        unlisted, revealing = self.not_named(person), {*revealing, *self.other_weights}
        dropped = [name for name in unlisted if name in identifiers]
        others = [name for name in unlisted if name not in identifiers]
        spare = [n for n in others if n in self.other_weights and self.weights is not None]
        joining = [n for n in others if n in self.joining and self.qi and n not in revealing]
        others = [name for name in others if name not in spare and name not in joining]
        qi = self.qi or others
        if not qi:
            raise InputError(
                "No column is left to be a quasi-identifier"
                + (f", as {list_names(dropped)} would be dropped as identifiers" if dropped else "")
                + ". List the columns that others may know in qi=."
            )
        withheld = [name for name in others if name in revealing] if self.qi else []
        out = {*self.qi, *self.sensitive, *self.keep, *others, *self.design} - {*withheld}
        released = [name for name in self.every if name in out]
        protected = {*qi, *self.sensitive, *self.design}
        passed = [name for name in released if name not in protected]
        notices = list(self.notices)
        if spare:
            notices.append(
                f"Left out {list_names(spare)}: a release has one sampling weight, and another "
                "could give away a row's stratum or household."
            )
        if joining:
            notices.append(
                f"Left out {list_names(joining)}, whose values would join the rows of a household "
                "or other small group. Add a column to `qi=` to release it generalised."
            )
        if kept := [name for name in self.joining if name in self.keep]:
            notices.append(
                f"Kept values of {list_names(kept)} join the rows of a household or other small "
                "group, so whoever knows its members can find them."
            )
        if not self.qi:
            notices.append(f"Took {list_names(qi)} as quasi-identifiers; choose others with `qi=`.")
        if self.person is None and person is not None:
            key = list_names([person])
            notices.append(f"Counted people by {key}, which repeats; `person=False` counts rows.")
        return ColumnRoles(
            qi=qi,
            sensitive=self.sensitive,
            keep=self.keep,
            person=person,
            identifiers=dropped,
            identifying_secrets={c: identifiers[c] for c in self.sensitive if c in identifiers},
            withheld=withheld,
            passed=passed,
            released=released,
            notices=notices,
            weights=self.weights,
            household=self.household,
            joining=tuple(name for name in self.joining if name in released and name not in qi),
        )


def check_table(table: Any, name: str = "The table", *, dask: bool = False) -> Any:
    """Return the frame of a table or a release. No partition of a ``dask`` frame is read."""
    frame = unwrap_release(table)
    if not (dask and is_partitioned(frame)):
        check_frame(frame, name)
        return frame
    if frame.ndim != 2:
        raise InputError("This needs a Dask DataFrame, not a Series. Use .to_frame().")
    check_distinct_columns(frame.columns)
    unknown = [
        name
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and not frame[name].cat.known
    ]
    if unknown:
        raise InputError(
            f"Dask does not know the order of the categories in {list_names(unknown)}. Give it, as "
            "with .astype(pd.CategoricalDtype([...], ordered=True))."
        )
    return frame


def check_named(frame: Any, qi: Any, sensitive: Any, person: Any, keep: Any = None) -> NamedColumns:
    """Check the named columns. ``frame`` needs only the names of its columns and index."""
    given = {"qi": qi, "sensitive": sensitive, "keep": keep}
    lists = {name: check_columns(frame, columns, name) for name, columns in given.items()}
    if qi is not None and not lists["qi"]:
        raise InputError("qi is empty. List the columns that others may know, or leave it out.")
    person = check_person(frame, person)
    lists["person"] = [] if person is None or person is False else [person]
    for first, second in combinations(lists, 2):
        both = [name for name in lists[first] if name in lists[second]]
        if both and (first == "qi" or "keep" not in (first, second)):
            raise InputError(
                f"{list_names(both)} cannot be in both {first} and {second}. Take it out of one."
            )
    # Whoever knows that an age is blank may know why.
    unlisted = {*frame.columns}.difference(*lists.values())
    lists["qi"] += [codes for codes in map(MISSING_COLUMN.format, lists["qi"]) if codes in unlisted]
    return NamedColumns(list(frame.columns), lists["qi"], lists["sensitive"], lists["keep"], person)


def people_of(table: Any, person: Any) -> tuple[Hashable | None, np.ndarray | None]:
    """Settle ``person=``: give the column and each row's person, or None if each row is one.

    ``table`` is a frame or a release. A release still knows its people without their column,
    and so does a frame that was just masked.
    """
    frame = unwrap_release(table)
    person = check_person(frame, person)
    if person is None and table is not frame:
        people = table.after._people_by_row()
        if people is not None and not frame.index.equals(pd.RangeIndex(len(people))):
            raise InputError(
                "The rows of this release were changed, so its people are no longer known. Make "
                "the release again, or pass its .data, in which each row counts as a person."
            )
        return table.person, people
    if person is None and (masked := recall_people(frame)):
        return masked
    name = find_person(frame) if person is None else None if person is False else person
    if name is None and person is None:
        refuse_keyless(frame)
    return name, None if name is None else owner_codes(person_column(frame, name))


def assign_roles(
    table: Any, named: NamedColumns, k: int | None = None
) -> tuple[ColumnRoles, np.ndarray | None]:
    """Find the columns' roles, and each row's person. Without ``k``, no column is withheld."""
    frame = unwrap_release(table)
    person, people = people_of(table, named.person)
    identifiers = identifiers_among(frame, named.suspects(person), people)
    others = [name for name in named.not_named(person) if named.qi and name not in identifiers]
    revealing = {} if k is None else revealing_among(frame, others, k, people)
    if k is not None and named.household is None:
        as_they_are = [*others, *named.sensitive, *named.keep]
        named = replace(named, joining=joining_columns(frame, as_they_are, k, people))
    return named.assign(person, identifiers, revealing), people


def scan(release: pd.DataFrame, keep: Collection[Hashable]) -> dict[Hashable, dict[str, int]]:
    """The identifiers in each released column that the user did not ask to keep."""
    columns = {name: column for name, column in release.items() if name not in keep}
    return dict(
        zip(columns, by_column(identifiers_in, columns.values(), len(release)), strict=True)
    )
