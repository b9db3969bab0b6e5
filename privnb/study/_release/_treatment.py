"""What becomes of a column. A release hands this on, so that the next treats it alike."""

from dataclasses import dataclass
from typing import Literal

from privnb.study._structure._schema import Place, Role

Kind = Literal[
    "token", "trait", "date", "code", "measure", "redacted", "detail", "empty", "dropped"
]

RELEASED_ROLES: dict[Kind, Role] = {  # of each kind, when the release is taken as a study
    "token": "key",
    "trait": "trait",
    "date": "date",
    "code": "code",
    "measure": "measure",
    "detail": "code",
    "redacted": "text",
    "empty": "measure",
}

PERSON = "person"  # the namespace of people's tokens
RARE = "(rare)"
# Reasons for dropping a column.
IDENTIFIER = "may identify people directly"
FREE_TEXT = "is free text"
UNLINKED = "is in a table that no person's rows lead to"


@dataclass(frozen=True)
class Treatment:
    """A ``detail`` is a column of a lookup table, which is about no person."""

    kind: Kind
    reason: str = ""  # why it is dropped
    namespace: str = ""  # tokens are equal only within one
    exact: bool = False  # ids that differ only in case or zeros are different things
    groups: bool = False  # a link such as a person's site, which a whole class shares
    dated: bool = False  # a trait that is a date
    widened: bool = False  # such a trait, whose label holds the moved date too
    by_clock: bool = False  # a zoned time keeps its hour on the clock, not the time that passed
    shared_days: tuple[str, ...] = ()  # left blank, since they would show the offset
    stand_in_day: int = 0  # the day that is written where only the month is known; 31 is the last
    stand_in_months: int = 1  # 3 or 12 if such dates stand for a quarter or a year
    placeholders: tuple[str, ...] = ()  # days such as 1900-01-01 that mean "unknown" here
    part: Literal["", "year", "month"] = ""  # of a date in two columns; a quarter counts as a month
    partner: str = ""  # the column with the other part


Plan = dict[Place, Treatment]


def dropped(reason: str) -> Treatment:
    return Treatment("dropped", reason)


def places_of(plan: Plan, *kinds: Kind, table: str | None = None) -> list[Place]:
    return [
        place
        for place, treatment in plan.items()
        if treatment.kind in kinds and table in (None, place[0])
    ]


def filled_roles(plan: Plan) -> dict[Place, Role]:
    """The role of each column that is released with something in it."""
    kinds = {place: each.kind for place, each in plan.items()}
    return {
        p: RELEASED_ROLES[kind] for p, kind in kinds.items() if kind not in ("dropped", "empty")
    }


def place_name(place: Place) -> str:
    return f"{place[0]}.{place[1]}"
