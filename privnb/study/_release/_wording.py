"""What a study's release says that it did, and left out."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from privnb._data._codes import column_of
from privnb._data._texts import distinct_texts
from privnb._reporting._notices import count_of, list_names
from privnb.study._release._cohorts import Cohorts
from privnb.study._release._dates._clues import DateClues
from privnb.study._release._treatment import (
    FREE_TEXT,
    IDENTIFIER,
    UNLINKED,
    Plan,
    place_name,
    places_of,
)
from privnb.study._structure._schema import Place, Schema

_HISTORIES = (
    "Histories are not anonymous: more events, an amount or the time between two can single out "
    "more people. Share them only with someone who agrees not to try."
)


def _people(count: int) -> str:
    return count_of(count, "person", "people")


def _named(places: Iterable[Place]) -> str:
    return list_names(map(place_name, places), 5)


def _counted(counts: Mapping[Place, int]) -> str:
    most = sorted(((n, place_name(place)) for place, n in counts.items() if n), reverse=True)
    more = f", and {len(most) - 4} more" if len(most) > 4 else ""
    return ", ".join(f"{name!r} ({count:,})" for count, name in most[:4]) + more


def limit_notices(clues: DateClues, continued: int) -> list[str]:
    """What the release does not hide, with the number of people that it is so for."""
    notices = [_HISTORIES]
    if any(clues.dated.values()):
        notices.append(
            "An event at a birth or death gives its date to within a year, whatever the label "
            f"says. People with an event within two weeks of a trait: {_counted(clues.dated)}."
        )
    if clues.bounded:
        notices.append(
            f"Whoever knows when the study began and ended can date the events of "
            f"{_people(clues.bounded)} to within a month, since those run from end to end."
        )
    if continued:
        notices.append(
            f"Whoever holds the last release too sees the new events of {_people(continued)}, and "
            "so can date all their events to within the time between the two extracts."
        )
    return notices


def loss_notices(
    schema: Schema, plan: Plan, cohorts: Cohorts, hidden: Mapping[Place, int], k: int
) -> list[str]:
    """What is missing from the release that its maker may not expect. These are also a warning."""
    notices, turnover = [], cohorts.turnover
    if turnover.waiting:
        why = "to form a class; they wait for a later release"
        if cohorts.memory.number == 1:
            where = repr(schema.person_table) if schema.person_table else "the others' tables"
            why = f"to hide among: they have events, but no row in {where}"
        notices.append(f"Left out {_people(turnover.waiting)}, too few {why}.")
    if turnover.withheld:
        notices.append(
            f"Withheld {_people(turnover.withheld)}, as fewer than {k} of their class have been "
            "in the same releases."
        )
    for table, struck in cohorts.struck.items():
        notices.append(
            f"Left {_people(int(struck.sum()))} out of {table!r}, since to be in it would tell "
            "them from others with their traits."
        )
    strays = {t: int((each < 0).sum()) for t, each in schema.people.items() if each is not None}
    if total := sum(strays.values()):
        tables = list_names(table for table, count in strays.items() if count)
        notices.append(
            f"Left out {count_of(total, 'row')} of {tables} that no person is found for."
        )
    shared = {place: count for place, count in hidden.items() if plan[place].shared_days}
    if any(shared.values()):
        notices.append(
            "Left blank a day that many people share, as the end of a study is, since it would "
            f"undo the shift: {_counted(shared)}. The role 'date' has it moved all the same."
        )
    dropped = places_of(plan, "dropped")
    for reason in dict.fromkeys(plan[place].reason for place in dropped):
        places = [place for place in dropped if plan[place].reason == reason]
        if reason == UNLINKED:
            tables = list_names(dict.fromkeys(table for table, _ in places))
            notices.append(
                f"Left out {tables}, to which no person's rows lead. If it is about people, name "
                "their column with `person=`. If not, share it by itself."
            )
        elif reason not in (IDENTIFIER, FREE_TEXT):
            which = "which" if len(places) == 1 else "each of which"
            notices.append(f"Dropped {_named(places)}, {which} {reason}.")
    return notices


def join_notices(schema: Schema, plan: Plan, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """A trait that points into a list of codes no longer finds its row where it is blurred."""
    notices = []
    for table, name, to_table, key, _ in schema.links:
        if plan[table, name].kind != "trait" or key not in tables.get(to_table, ()):
            continue
        codes, labels = distinct_texts(column_of(tables[table], name))
        listed = set(distinct_texts(column_of(tables[to_table], key))[1].to_pylist())
        lost = np.array([*(label not in listed for label in labels.to_pylist()), False])[codes]
        if lost.any():
            notices.append(
                f"{place_name((table, name))!r} is a trait, and no longer joins {to_table!r} in "
                f"{count_of(int(lost.sum()), 'row')}. If the recipient needs those columns, merge "
                f"them into {table!r} first."
            )
    return notices


def treatment_notices(
    plan: Plan, cohorts: Cohorts, conflicts: Mapping[Place, int], hidden: Mapping[Place, int]
) -> list[str]:
    notices = []
    dropped = places_of(plan, "dropped")
    if names := [place for place in dropped if plan[place].reason == IDENTIFIER]:
        notices.append(f"Dropped {_named(names)}, which may identify people directly.")
    if texts := [place for place in dropped if plan[place].reason == FREE_TEXT]:
        notices.append(f"Dropped the free text in {_named(texts)}; `redact=` releases it redacted.")
    if redacted := places_of(plan, "redacted"):
        notices.append(f"Redacted {_named(redacted)}. That guarantees nothing, so read it first.")
    if cohorts.turnover.left:
        notices.append(
            f"Whoever knows who left can spot the tokens that went ({cohorts.turnover.left:,}), "
            "and so narrow down whose earlier rows those were."
        )
    if any(conflicts.values()):
        notices.append(
            "People with several values of a trait have one label that holds them all: "
            f"{_counted(conflicts)}. If it belongs to the event, say so with `roles=`."
        )
    if any(cohorts.uneven.values()):
        notices.append(
            "A trait is blank for people if some of their class have no row in its table: "
            f"{_counted(cohorts.uneven)}."
        )
    if cohorts.changed:
        notices.append(
            f"People whose trait has changed keep their earlier label: {_counted(cohorts.changed)}."
        )
    for kinds, what in (
        (("measure",), "Left blank the numbers that would mark a few people"),
        (("date",), "Left blank what could not be read as a date"),
    ):
        counts = {
            place: count
            for place, count in hidden.items()
            if plan[place].kind in kinds and not plan[place].shared_days
        }
        if np.any(list(counts.values())):
            notices.append(f"{what}: {_counted(counts)}.")
    if heaped := [place for place in places_of(plan, "date") if plan[place].stand_in_day]:
        notices.append(
            f"Many dates in {_named(heaped)} fall on one day of the month. Those were taken for "
            "partial dates, and moved by whole months or years."
        )
    return notices
