"""What the dates of events still tell, though they are moved."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from privnb.study._release._columns._traits import BIRTH
from privnb.study._release._dates._shifting import dates_at
from privnb.study._release._dates._stand_ins import are_placeholders, months_meant
from privnb.study._release._keyed import MOST_WEEKS
from privnb.study._release._treatment import Plan, places_of
from privnb.study._structure._schema import Place, Schema

NEVER = -(10**9)  # the latest day of someone who has no date
_NEAR, _MONTH = 14, 31  # days


@dataclass(frozen=True, eq=False)
class DateClues:
    """Counts are of the people who are shown."""

    dated: dict[Place, int]  # have an event at the date that this trait holds
    bounded: int  # the ends of the study give their offset to within a month
    latest: np.ndarray  # the number of each person's last day, by person code


def true_days(schema: Schema, plan: Plan, place: Place) -> tuple[np.ndarray, ...]:
    """The number of each cell's first day, the months that it stands for, and whose it is."""
    dates, people = dates_at(schema, plan, place), schema.people[place[0]]
    people = np.full(len(dates.moments), -1) if people is None else people
    real = ~np.isnat(dates.moments) & ~are_placeholders(dates, plan[place]) & (people >= 0)
    days = dates.moments[real].astype("M8[D]").view(np.int64)
    return days, months_meant(dates, plan[place])[real], people[real]


def _event_days(schema: Schema, plan: Plan) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for place in places_of(plan, "date"):
        days, months, people = true_days(schema, plan, place)
        if (fine := months <= 1).any():
            yield days[fine], people[fine]


def day_by_person(schema: Schema, plan: Plan, place: Place) -> tuple[np.ndarray, np.ndarray]:
    """The first day that a dated trait may stand for, or NaN, and how many more it may."""
    days, months, people = true_days(schema, plan, place)
    first, length = np.full((2, len(schema.person_ids)), np.nan)
    first[people], length[people] = days, _MONTH * months.astype(int)
    return first, length


def days_of_birth(schema: Schema, plan: Plan) -> list[np.ndarray]:
    """Each person's day of birth, from each column that has it."""
    places = [at for at in places_of(plan, "trait") if plan[at].dated and at[1] in BIRTH]
    return [day_by_person(schema, plan, place)[0] for place in places]


def have_event_at(schema: Schema, plan: Plan, place: Place) -> tuple[np.ndarray, np.ndarray]:
    """Who has an event within two weeks of a trait such as their birth, and who has that trait."""
    first, length = day_by_person(schema, plan, place)
    found = np.zeros(len(first), bool)
    for days, people in _event_days(schema, plan):
        later = days - first[people]
        found[people[(later >= -_NEAR) & (later <= length[people] + _NEAR)]] = True
    return found, ~np.isnan(first)


def find_clues(schema: Schema, plan: Plan, offsets: np.ndarray, shown: np.ndarray) -> DateClues:
    # How much earlier and later a history could lie, for all that the recipient knows.
    earlier, later = 7.0 * MOST_WEEKS - offsets, 7.0 * MOST_WEEKS + offsets
    latest = np.full(len(offsets), NEVER)
    for days, people in _event_days(schema, plan):
        first, last = np.full(len(offsets), -NEVER), np.full(len(offsets), NEVER)
        np.minimum.at(first, people, days)
        np.maximum.at(last, people, days)
        some = last > NEVER
        # A few stray dates do not move the ends that everyone knows.
        start, end = np.quantile(first[some], 0.01), np.quantile(last[some], 0.99)
        inside = some & (first >= start) & (last <= end) & (some.sum() >= 10)
        earlier = np.where(inside, np.minimum(earlier, first - start), earlier)
        later = np.where(inside, np.minimum(later, end - last), later)
        latest = np.maximum(latest, last)
    dated = {
        place: int((have_event_at(schema, plan, place)[0] & shown).sum())
        for place in places_of(plan, "trait")
        if plan[place].dated
    }
    return DateClues(dated, int((shown & (earlier + later <= _MONTH)).sum()), latest)
