"""What the recipient is told: a data dictionary, and a note. Neither describes the input."""

from collections.abc import Mapping

import pandas as pd

from privnb._reporting._notices import count_of
from privnb.study._release._stored._folder import DICTIONARY, MANIFEST, file_names
from privnb.study._release._treatment import Plan, Treatment, place_name, places_of

_MEANINGS = {
    "token": "A token in place of an id.",
    "trait": "A trait of the person: a value, range or set that their class shares.",
    "date": "A date, moved by the person's own whole number of weeks.",
    "code": "A code or label of the event. Those that few people have read (rare).",
    "measure": "A number, as recorded. It is blank where it would mark a few people.",
    "redacted": "Free text, with identifiers replaced by their kind.",
    "detail": "As recorded, but (rare) or blank in rows that few people lead to.",
    "empty": "Blank, as it was in the source.",
}

_NOTE = """\
# About these tables

This is release {number} of a study, made with privnb. `{dictionary}` describes each column.

{tables}

## How to read them

- **Ids** are tokens. Join on them as you would on ids. They stay the same in later releases.
- **Traits** are shared by at least {k} people. `[30, 39]` is a range with both ends, `{{a, b}}` is
  one of those values, `681**` is a prefix, `(rare)` is a value that few people have, and `*` is
  anything. A label stays as it was when the person was first released, even if the trait changes.
- **Dates of events** are moved by up to a year, by the same whole number of weeks for all of one
  person's. Intervals, weekdays and times of day are true. Seasons, and the order of different
  people's events, are not. A date with only a month or a year is moved by whole months or years.
  The dictionary says where a column differs from this.
- **Rare codes** read `(rare)`, and a number that would spell one out is blank. So is one that lies
  a hundred times further out than other people's.
- People may be missing, where too few others shared their traits. So may their rows in a table
  that holds no events, such as a list of deaths, so do not count those.

## These are still personal data

Histories are not anonymous. Someone who knows a few of a person's events may find that person,
and read the rest. Do not try to, do not link these tables to others, and do not pass them on.

`{manifest}` is for the sender, who needs it for the next release.
"""


def _meaning(treatment: Treatment, column: pd.Series) -> str:
    text = _MEANINGS[treatment.kind]
    if treatment.widened:
        text += " The range holds both the true date and the date moved as their events were."
    elif treatment.dated:
        text += " The range holds the true date, which is not moved as their events were."
    if treatment.kind == "date":
        zone = getattr(column.dtype, "tz", None)
        if treatment.by_clock:
            text += " It is the time on the local clock, which daylight saving changes."
        elif zone is not None and zone.utcoffset(None) is None:
            text += " Intervals are exact, so daylight saving may put the time of day an hour off."
        if treatment.shared_days:
            text += " It is blank on a day that many people share, such as the end of the study."
        if column.dtype.kind != "M" or treatment.stand_in_day:
            text += " One that stands for a month, quarter or year is moved by whole ones."
        if treatment.placeholders:
            text += f" Placeholders were not moved: {', '.join(treatment.placeholders)}."
    return text


def write_dictionary(plan: Plan, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for table, frame in tables.items():
        for name, column in frame.items():
            treatment = plan[table, name]
            joins = [
                place_name(other)
                for other in places_of(plan, "token")
                if other != (table, name) and plan[other].namespace == treatment.namespace
            ]
            meaning = _meaning(treatment, column)
            rows.append((table, str(name), treatment.kind, meaning, ", ".join(joins)))
    return pd.DataFrame(rows, columns=["table", "column", "kind", "meaning", "joins"])


def write_note(tables: Mapping[str, pd.DataFrame], k: int, number: int) -> str:
    files = file_names(tables)
    listed = [f"- `{files[name]}`: {count_of(len(table), 'row')}" for name, table in tables.items()]
    return _NOTE.format(
        number=number, k=k, tables="\n".join(listed), dictionary=DICTIONARY, manifest=MANIFEST
    )
