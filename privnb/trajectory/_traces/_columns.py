"""Which columns hold the user, the time and the place: as named, or else guessed by name."""

import re
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from privnb._checks import check_column
from privnb._data._column_names import ends_with_a_person, reads_as_identifier, reads_as_key
from privnb._data._people import index_levels
from privnb._data._person_key._evidence import MANY_IDS
from privnb._data._person_name import Rank, rank_of
from privnb._reporting._notices import list_names
from privnb.errors import InputError

# What traces follow, beside the people and belongings that every area knows by name.
_TRACKED = "mmsi|maid|(driver|device|vehicle|taxi|cab|animal|tag)(id|name|localidentifier)?"
_PLACE_KEYS = "(venue|location|place|poi|cell|tower)(category)?(id|name)"
_FIX = "(location|gps|position|decimal|checkin)?{}(deg|degrees|dd)?"
# Names in lower case and without punctuation, the surest first.
_SPELLINGS = {
    "time": (
        "(utc|gps|event|checkin|base)?(time|datetime|timestamp)(utc)?|ts|(record|track)edat",
        "local(time|datetime|timestamp)|createdat",
        "date",
    ),
    "lat": (_FIX.format("(lat|latitude)"),),
    "lon": (_FIX.format("(lon|lng|long|longitude)"),),
}
_RIVALS = {"date": "date|.*(time|hour).*"}  # a "date" may be half of the time


class TraceColumns(NamedTuple):
    user: Hashable
    time: Hashable
    lat: Hashable
    lon: Hashable

    @property
    def edges(self) -> list[str]:
        """The names that ``kanon`` gives to the edges of its boxes."""
        return [f"{column}_{end}" for column in self[1:] for end in ("from", "to")]


def _spelt_like(pattern: str, columns: list[Hashable]) -> list[Hashable]:
    return [c for c in columns if re.fullmatch(pattern, re.sub(r"[\W_]", "", str(c).casefold()))]


def _user_rank(column: Hashable) -> Rank | None:
    if _spelt_like(f"phone|{_TRACKED}", [column]):  # a bare "phone" may be its make
        return Rank.STAFF_KEY if "driver" in str(column).casefold() else Rank.BELONGING
    ranked = rank_of(re.sub(r"(?i)local\W?identifier", "id", str(column)))  # as in Movebank
    return ranked[0] if ranked else None


def _names_a_person(column: Hashable) -> bool:
    rank = _user_rank(column)
    return rank is not None and rank <= Rank.ROLE_KEY


def _user_candidates(free: list[Hashable]) -> list[Hashable]:
    """List the column named most like a person's key, and then its rivals.

    A person's key outranks a device's or a row's. Any lesser name is rivalled by every other id.
    """
    ranks = {column: rank for column in free if (rank := _user_rank(column)) is not None}
    found = sorted(ranks, key=ranks.__getitem__)
    if found and _names_a_person(found[0]):
        things = (Rank.BELONGING, Rank.RECORD, Rank.ID)
        return [c for c in found if ranks[c] not in things or _spelt_like("uid", [c])]
    others = [c for c in free if c not in [*found, *_spelt_like(_PLACE_KEYS, free)]]
    return found and found + [c for c in others if reads_as_identifier(c) or ends_with_a_person(c)]


def _guess_column(role: str, free: list[Hashable]) -> Hashable:
    """Return the one column named like ``role``; or ``role`` itself, if there is none."""
    if role == "user":
        found = _user_candidates(free)
    else:
        pattern = next((each for each in _SPELLINGS[role] if _spelt_like(each, free)), role)
        found = _spelt_like(_RIVALS.get(pattern, pattern), free)
    if len(found) > 1:
        lines = " or ".join(f"{role}={each!r}" for each in found[:4])
        raise InputError(f"The {role} could be any of {list_names(found)}. Pass {lines}.")
    return found[0] if found else role


def check_guessed_user(guesses: Mapping[str, Hashable], people: int, rows: int, name: str) -> None:
    """Refuse a guessed user column whose values do not look like people's."""
    if (column := guesses.get("user")) is None:
        return
    if people > 0.9 * rows:
        doubt = "seldom or never repeats, so it may number records"
    elif people < MANY_IDS and not reads_as_key(column) and not _names_a_person(column):
        doubt = "has few values, so it may hold categories"
    else:
        return
    raise InputError(
        f"In {name}: {column!r} {doubt} and not people. Name the person's column with user=, or "
        f"pass user={column!r} if this is it."
    )


def _check_role(frame: Any, column: Any, role: str) -> Hashable:
    if isinstance(column, Hashable) and column in index_levels(frame):
        raise InputError(f"{column!r} is in the index. Make it a column with .reset_index().")
    try:
        return check_column(frame, column, role)
    except InputError as error:
        raise InputError(f"{error} Pass {role}=... with the column's name.") from None


def find_day_column(frame: pd.DataFrame, time: Hashable) -> Hashable | None:
    """Return the column of dates that goes with mere times of day, as in Geolife; or None."""
    days = _spelt_like("(utc|local)?date(str|string)?", [c for c in frame.columns if c != time])
    first = frame[time].dropna().head(1).tolist() if len(days) == 1 else []
    return days[0] if first and re.fullmatch(r"\d\d:[\d:.]+", str(first[0])) else None


def find_columns(
    frame: Any, asked: TraceColumns, name: str
) -> tuple[TraceColumns, dict[str, Hashable]]:
    """Return the four columns of ``frame``, and the guesses among them by role.

    Only an argument left at its default is guessed, and only if no column has that name.
    """
    named = asked._asdict()
    left_out = [
        role for role, column in named.items() if isinstance(column, str) and column == role
    ]
    taken = [column for column in asked if isinstance(column, Hashable)]
    names = [*frame.columns, *index_levels(frame)]
    free = [column for column in names if column not in taken]
    try:
        guesses = {role: _guess_column(role, free) for role in left_out if role not in names}
        found = TraceColumns(*(_check_role(frame, c, r) for r, c in (named | guesses).items()))
    except InputError as error:
        raise InputError(f"In {name}: {error}") from None
    if len(set(found)) < 4:
        raise InputError("user, time, lat and lon must name four different columns.")
    return found, guesses
