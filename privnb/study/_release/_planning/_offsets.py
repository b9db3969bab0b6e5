"""Second looks at the dates, for what would give a person's offset away."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.study._questions import question
from privnb.study._release._columns._cells import cells_at
from privnb.study._release._dates._clues import have_event_at, true_days
from privnb.study._release._dates._reading import WHOLE
from privnb.study._release._dates._shared_days import find_shared_days
from privnb.study._release._dates._shifting import dates_at
from privnb.study._release._treatment import Plan, dropped, place_name, places_of
from privnb.study._structure._schema import Place, Schema

_ONE_DAY = "holds one day for everyone, and would undo the shift"


def hide_shared_days(schema: Schema, plan: Plan, settled: set[Place]) -> None:
    """Blank the days that many share, and refuse a schedule that would betray other dates."""
    schedules, private = [], []
    for place in places_of(plan, "date"):
        days, months, people = true_days(schema, plan, place)
        if place in schema.declared or not (fine := months <= 1).any():
            private += [place] if (months == WHOLE).any() else []
            continue
        found = find_shared_days(days[fine].view("M8[D]"), people[fine], bool(months[fine].all()))
        if found.schedule:
            schedules.append(place)
        elif found.days and place not in settled and np.ptp(days) == 0:
            plan[place] = dropped(_ONE_DAY)
        else:
            shared = tuple(sorted({*plan[place].shared_days, *found.days}))
            plan[place] = replace(plan[place], shared_days=shared)
            private += [place] if (months == WHOLE).any() else []
    # With a schedule alone, an offset tells only days that are everyone's.
    if schedules and private:
        raise _betrays(schedules, private)


def _betrays(schedules: list[Place], private: list[Place]) -> InputError:
    roles: dict[str, dict] = {}
    for table, name in schedules:
        roles.setdefault(table, {})[name] = "identifier"
    moved = {table: dict.fromkeys(names, "date") for table, names in roles.items()}
    return question(
        f"Most people share the days in {list_names(map(place_name, schedules))}, as with a "
        "survey's waves or a daily log. Moved, those would show each person's offset, and so the "
        f"true dates in {list_names(map(place_name, private))}.",
        "Add the number of the wave or day if it is needed, and drop the dates with "
        f"privnb.Study(tables, roles={roles!r}). If true dates may be known, write 'date' there "
        "instead, to have them moved all the same.",
        {"roles": roles},
        {"roles": moved},
    )


def _follows_the_clock(local: np.ndarray, ahead: np.ndarray, people: np.ndarray) -> bool:
    """Whether times repeat from winter to summer, as an appointment at nine does."""
    summer = ahead > ahead.min()

    def repeats(moments: np.ndarray, whose: np.ndarray) -> int:
        minutes = moments.astype("M8[m]").view(np.int64) % 1_440
        codes, distinct = pd.factorize(whose.astype(np.int64) * 1_440 + minutes)
        one, other = (np.bincount(codes[at], minlength=len(distinct)) for at in (summer, ~summer))
        return int(one @ other)

    return any(
        repeats(local, whose) > 2 * repeats(local - ahead, whose) + 5
        for whose in (people, np.zeros_like(people))
    )


def choose_clock(schema: Schema, plan: Plan, settled: set[Place]) -> None:
    """Keep the time that passed, unless the hour of daylight saving would then show the season.

    All zoned columns go the same way, or the gap between two of them would show it.
    """
    zoned, by_clock = [], False
    for place in places_of(plan, "date"):
        if cells_at(schema, place).dtype.kind != "M" or (people := schema.people[place[0]]) is None:
            continue
        dates = dates_at(schema, plan, place)
        if dates.ahead is not None and (known := ~np.isnat(dates.moments)).any():
            zoned.append(place)
            local, ahead = dates.moments[known], dates.ahead[known]
            by_clock |= bool((local == local.astype("M8[D]")).mean() > 0.5)  # days, with no time
            by_clock |= _follows_the_clock(local, ahead, people[known])
    if earlier := [plan[place].by_clock for place in zoned if place in settled]:
        by_clock = earlier[0]
    plan.update({place: replace(plan[place], by_clock=by_clock) for place in zoned})


def widen_dated_traits(schema: Schema, plan: Plan, settled: set[Place]) -> None:
    """Where births are events too, a label of the true year would bound their offset."""
    for place in places_of(plan, "trait"):
        if plan[place].dated and place not in settled:
            near, holders = have_event_at(schema, plan, place)
            # Of a day that is everyone's, it is the moved year that would tell.
            if near.sum() > holders.sum() / 20 and np.ptp(true_days(schema, plan, place)[0]):
                plan[place] = replace(plan[place], widened=True)
