"""Which columns hold the user, the time and the place: as named, or else guessed by name."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import pandas as pd

from privnb._checks import check_column
from privnb._dask._partitions import is_partitioned
from privnb._reporting._notices import list_names
from privnb.errors import InputError

_PEOPLE = "user|person|individual|participant|subject|respondent|patient|customer|subscriber|driver"
_DEVICES = "device|phone|vehicle|taxi|cab|animal|tag"
_ID = "(id|name|localidentifier)?"
_FIX = "(location|gps|position|decimal|checkin)?{}(deg|degrees|dd)?"
# Names in lower case and without punctuation, the surest first. A person comes before a device,
# as one person may carry several.
_SPELLINGS = {
    "user": (f"uid|({_PEOPLE}){_ID}", f"mmsi|imei|imsi|msisdn|maid|email|({_DEVICES}){_ID}", "id"),
    "time": (
        "(utc|gps|event|checkin|base)?(time|datetime|timestamp)(utc)?|ts|(record|track)edat",
        "local(time|datetime|timestamp)|createdat",
        "date",
    ),
    "lat": (_FIX.format("(lat|latitude)"),),
    "lon": (_FIX.format("(lon|lng|long|longitude)"),),
}
# A bare "id" may number trips, and a "date" may be half of the time: these columns raise the doubt.
_RIVALS = {"id": f".*(id|name)|.*({_PEOPLE}).*", "date": "date|.*(time|hour).*"}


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


def _guess_column(frame: Any, role: str, free: list[Hashable]) -> Hashable:
    """Return the one column named like ``role``; or ``role`` itself, if there is none."""
    for pattern in _SPELLINGS[role]:
        found = _spelt_like(pattern, free)
        if not found:
            continue
        found = _spelt_like(_RIVALS.get(pattern, pattern), free)
        if len(found) > 1:
            lines = " or ".join(f"{role}={each!r}" for each in found[:4])
            raise InputError(f"The {role} could be any of {list_names(found)}. Pass {lines}.")
        if pattern == "id" and not is_partitioned(frame) and frame[found[0]].astype(str).is_unique:
            raise InputError(
                f"{found[0]!r} never repeats, so it may number records and not people. Name the "
                f"person's column with user=, or pass user={found[0]!r} if each has one record."
            )
        return found[0]
    return role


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
    free = [column for column in frame.columns if column not in taken]
    try:
        guesses = {
            role: _guess_column(frame, role, free)
            for role in left_out
            if role not in list(frame.columns)
        }
        found = TraceColumns(
            *(check_column(frame, c, role) for role, c in (named | guesses).items())
        )
    except InputError as error:
        raise InputError(f"In {name}: {error}") from None
    if len(set(found)) < 4:
        raise InputError("user, time, lat and lon must name four different columns.")
    return found, guesses
