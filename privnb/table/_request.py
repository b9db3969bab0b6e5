"""The arguments of an audit or a release, checked against column names before any row is read."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from privnb._checks import (
    check_column,
    check_columns,
    check_count,
    check_option,
    check_positive,
    check_share,
)
from privnb._data._roles import identifiers_among, repeating
from privnb._notices import listed
from privnb.errors import InputError
from privnb.table._diversity import DISTANCES
from privnb.table._guarantee import DIVERSITIES, Guarantee

METHODS = ("mondrian", "lattice", "mdav")
LOSSES = ("gcp", "discernibility", "loss")


@dataclass(frozen=True)
class Columns:
    """What becomes of each column. ``passed`` are released as they are, sensitive ones aside.

    ``repeats`` are the identifiers which suggest that rows were wrongly counted as people.
    """

    qi: list[Hashable]
    sensitive: list[Hashable]
    person: Hashable | None
    identifiers: list[Hashable]
    passed: list[Hashable]
    released: list[Hashable]
    notices: list[str]
    repeats: list[Hashable]


@dataclass(frozen=True)
class Named:
    """The columns that the user named. An empty ``qi`` is left to be guessed."""

    every: list[Hashable]
    qi: list[Hashable]
    sensitive: list[Hashable]
    keep: list[Hashable]
    person: Hashable | None

    def assign(self, sample: pd.DataFrame, *more: pd.DataFrame) -> Columns:
        """Guess the other columns' roles from the table, or from one or ``more`` samples of it."""
        person = [] if self.person is None else [self.person]
        named = {*self.qi, *self.sensitive, *self.keep, *person}
        guessed: dict[Hashable, str] = {}
        for rows in (sample, *more):
            guessed |= identifiers_among(rows, (name for name in self.every if name not in named))
        kept = identifiers_among(sample, self.keep)
        dropped = {*guessed, *person} - {*self.keep}
        qi = self.qi or [name for name in self.every if name not in named | dropped]
        if not qi:
            raise InputError(
                "No column is left to be a quasi-identifier"
                + (f", as {listed(guessed)} would be dropped as identifiers" if guessed else "")
                + ". List the columns that others may know in qi=."
            )
        notices = []
        if not self.qi:
            notices.append(f"Took {listed(qi)} as quasi-identifiers; choose others with `qi=`.")
        repeats = repeating(sample, guessed | kept) if self.person is None else []
        if repeats:
            notices.append(
                f"Values of {listed(repeats)} repeat, but each row was counted as a person. If "
                f"people have several rows, pass `person={repeats[0]!r}`."
            )
        released = [name for name in self.every if name not in dropped]
        passed = [name for name in released if name not in {*qi, *self.sensitive}]
        return Columns(
            qi, self.sensitive, self.person, [*guessed], passed, released, notices, repeats
        )


def check_named(frame: Any, qi: Any, sensitive: Any, person: Any, keep: Any = None) -> Named:
    """``frame`` needs only its ``columns``."""
    given = {"qi": qi, "sensitive": sensitive, "keep": keep}
    lists = {name: check_columns(frame, columns, name) for name, columns in given.items()}
    if qi is not None and not lists["qi"]:
        raise InputError("qi is empty. List the columns that others may know, or leave it out.")
    person = None if person is None else check_column(frame, person, "person")
    lists["person"] = [] if person is None else [person]
    for first, second in combinations(lists, 2):
        both = [name for name in lists[first] if name in lists[second]]
        if both and (first == "qi" or "keep" not in (first, second)):
            raise InputError(
                f"{listed(both)} cannot be in both {first} and {second}. Take it out of one."
            )
    return Named(list(frame.columns), lists["qi"], lists["sensitive"], lists["keep"], person)


@dataclass(frozen=True)
class Request:
    named: Named
    guarantee: Guarantee
    method: str
    hierarchies: Mapping[Hashable, Any]
    suppress: float
    loss: str


def _check_guarantee(
    k: Any, l: Any, t: Any, diversity: Any, c: Any, distance: Any, sensitive: Collection[Hashable]
) -> Guarantee:
    guarantee = Guarantee(
        check_count(k, "k"),
        None if l is None else check_count(l, "l"),
        check_option(diversity, "diversity", DIVERSITIES),
        None if c is None else check_positive(c, "c"),
        None if t is None else check_share(t, "t"),
        check_option(distance, "distance", DISTANCES),
    )
    if guarantee.reads_values and not sensitive:
        raise InputError("l and t protect a sensitive column. Name it with sensitive=.")
    if l is None and diversity != "distinct":
        raise InputError(f"diversity={diversity!r} says how l is measured. Give l as well: l=2.")
    if (c is None) == (diversity == "recursive"):
        raise InputError(
            "c and diversity='recursive' go together. Pass both, as in "
            "l=2, diversity='recursive', c=3, or neither."
        )
    return guarantee


def check_request(
    frame: Any,
    k: Any,
    qi: Any = None,
    *,
    sensitive: Any = None,
    keep: Any = None,
    person: Any = None,
    l: Any = None,
    t: Any = None,
    method: Any = "mondrian",
    hierarchies: Any = None,
    suppress: Any = 0.0,
    loss: Any = "gcp",
    diversity: Any = "distinct",
    c: Any = None,
    distance: Any = "auto",
) -> Request:
    """The arguments of ``anonymize``. ``frame`` needs only its ``columns``."""
    named = check_named(frame, qi, sensitive, person, keep)
    guarantee = _check_guarantee(k, l, t, diversity, c, distance, named.sensitive)
    method = check_option(method, "method", METHODS)
    if not isinstance(hierarchies, Mapping | None):
        raise InputError(
            "hierarchies must map each column to its hierarchy, as in hierarchies={'age': table}."
        )
    if hierarchies and method == "mdav":
        raise InputError(
            "method='mdav' releases means and has no use for hierarchies. Leave them out, or use "
            "method='mondrian' or 'lattice'."
        )
    return Request(
        named,
        guarantee,
        method,
        {check_column(frame, name, "hierarchies"): h for name, h in (hierarchies or {}).items()},
        check_share(suppress, "suppress"),
        check_option(loss, "loss", LOSSES),
    )
