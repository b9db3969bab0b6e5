"""A column's treatment by its role, with second looks, since a role is a guess."""

from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._codes import distinct_codes
from privnb._data._column_names import words_but_numbers
from privnb._data._roles import DATE_TEXT
from privnb._data._scan import identifiers_in
from privnb._data._texts import distinct_texts, matching
from privnb.errors import InputError
from privnb.study._questions import question
from privnb.study._release._columns._cells import (
    cells_at,
    sample_rows,
)
from privnb.study._release._dates._clues import days_of_birth
from privnb.study._release._dates._reading import read_dates
from privnb.study._release._dates._shared_days import counts_to_a_shared_day
from privnb.study._release._dates._shifting import EventTimes
from privnb.study._release._dates._stand_ins import find_stand_ins
from privnb.study._release._treatment import (
    FREE_TEXT,
    IDENTIFIER,
    Plan,
    Treatment,
    dropped,
    place_name,
    places_of,
)
from privnb.study._structure._behaviour import follows_calendar
from privnb.study._structure._date_spellings import odd_readings
from privnb.study._structure._quantities import read_quantities
from privnb.study._structure._schema import Place, Schema

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_LIKE = (
    r"^(?:1[6-9]|2[01])\d\d(?:[-/](?:0?[1-9]|1[0-2])(?:[-/]|$)|-?[QW]\d\d?$|[01]\d[0-3]\d$)"
    rf"|^(?:\d\d?[-/.]\d\d?|(?:\d\d?[- ]?)?{_MONTH}(?: \d\d?,?)?)[-/. ]?\d{{4}}\b"
)
_CALENDAR = "is a piece of the calendar, and would undo the shift"
_TO_ONE_DAY = (
    "counts the days to or from one that many people share, and would undo the shift. To keep "
    "it, drop the dates beside it with the role 'identifier'"
)


def _holds_dates(sample: pd.Series) -> bool:
    if isinstance(sample.dtype, pd.PeriodDtype):
        return True
    texts = distinct_texts(sample)[1]
    return len(texts) > 0 and matching(texts, _DATE_LIKE).mean() > 0.8


def _date_treatment(place: Place, column: pd.Series) -> Treatment | None:
    """How to move the column, or None if it holds no dates after all."""
    dates = read_dates(column)
    if dates.unread <= 0.2 * column.count():
        return find_stand_ins(dates)
    texts = distinct_texts(column[np.isnat(dates.moments)])[1][:100].to_pylist()
    if sum(bool(DATE_TEXT.fullmatch(text)) for text in texts) > len(texts) / 2:
        raise question(
            f"The dates in {place_name(place)!r} can be read in more than one way, so they cannot "
            "be moved.",
            "Convert the column, or give Study the same dayfirst as you would "
            "pd.to_datetime(column, dayfirst=True) or False.",
            {"dayfirst": True},
            {"dayfirst": False},
            {"roles": {place[0]: {place[1]: "identifier"}}},
        )
    return None


def _refuse_unread_dates(place: Place, sample: pd.Series) -> None:
    """Left as codes, they would be true dates, and tell how far the others were moved."""
    if odd_readings(place[1], sample, spoilt=0.2):
        dropping, keeping = ({place[0]: {place[1]: role}} for role in ("identifier", "code"))
        raise question(
            f"{place_name(place)!r} seems to hold dates, but with no year or in an unusual or "
            "ambiguous form, so they cannot be moved.",
            f"Write them like 2024-12-31 or 2024-12, or drop them with roles={dropping!r}. If they "
            f"are no dates, give Study roles={keeping!r}.",
            {"roles": dropping},
            {"roles": keeping},
        )


def treat_by_role(schema: Schema, place: Place) -> Treatment:
    role, column = schema.roles[place], cells_at(schema, place)
    if role == "key":
        return Treatment("token")
    if role in ("identifier", "text"):
        return dropped(IDENTIFIER if role == "identifier" else FREE_TEXT)
    if not (filled := np.flatnonzero(column.notna())).size:
        return Treatment("empty")
    sample = column.iloc[filled[sample_rows(len(filled))]]
    try:
        distinct_codes(column if column.dtype == object else sample)
    except InputError:
        return dropped("holds lists or other containers")
    guessed = place not in schema.declared
    dated = role == "date" or sample.dtype.kind == "M" or (guessed and _holds_dates(sample))
    if schema.people[place[0]] is None:
        return dropped("holds dates of no one person") if dated else Treatment("detail")
    if dated and (treatment := _date_treatment(place, column)):
        return replace(treatment, kind="trait", dated=True) if role == "trait" else treatment
    if role == "date" or (guessed and role != "trait"):
        _refuse_unread_dates(place, sample)
    if role == "date":
        return dropped(_CALENDAR)
    if sum(identifiers_in(sample).values()) > len(sample) / 2:
        return dropped(IDENTIFIER)
    if role == "trait":
        return Treatment("trait")
    measured = role == "measure" and not (guessed and str(place[1]).lower().endswith("code"))
    return Treatment("measure" if measured else "code")


def settle_date_parts(schema: Schema, plan: Plan) -> None:
    """Move a month together with its year. With no date to betray, a month is a plain code."""
    dates = places_of(plan, "date")
    for place in [place for place, each in plan.items() if each.reason == _CALENDAR]:
        months = {"month": 1, "quarter": 3, "qtr": 3}.get("".join(words_but_numbers(place[1])[-1:]))
        years = [
            at
            for at in dates
            if at[0] == place[0]
            and not plan[at].partner
            and cells_at(schema, at).dtype.kind in "iuf"
        ]
        column = cells_at(schema, place)
        if not dates:
            plan[place] = Treatment("code")
        elif months and len(years) == 1 and column.dtype.kind in "iuf":
            fits = column.dropna().between(1, 12 // months).all()
            if fits and cells_at(schema, years[0]).max() < 2200:
                both = Treatment("date", stand_in_months=months)
                plan[years[0]] = replace(both, part="year", partner=str(place[1]))
                plan[place] = replace(both, part="month", partner=str(years[0][1]))


def _repeats_an_id(schema: Schema, plan: Plan, place: Place, rows: np.ndarray) -> bool:
    """Whether a column that passes for a number is its row's or its person's id."""
    people = schema.people[place[0]]
    assert people is not None
    values = pd.to_numeric(cells_at(schema, place, rows), errors="coerce")
    ids = [cells_at(schema, key, rows) for key in places_of(plan, "token", table=place[0])]
    ids.append(pd.Series(np.append(schema.person_ids, [None])[people[rows]]))
    numbers = values.to_numpy(float, na_value=np.nan)
    for each in ids if values.count() else []:
        same = numbers == pd.to_numeric(each, errors="coerce").to_numpy(float, na_value=np.nan)
        if same.sum() > values.count() / 2 and len(np.unique(numbers[same])) >= 5:
            return True
    return False


def _tells_the_age(numbers: np.ndarray, moments: np.ndarray, born: np.ndarray) -> bool:
    """Whether the numbers are an age on any scale, such as the years left to a pension."""
    known = np.isfinite(numbers) & ~np.isnat(moments) & ~np.isnan(born)
    numbers, born = numbers[known], born[known]
    ages = moments[known].astype("M8[D]").view(np.int64) - born
    # Among people of one age, whatever grows with time would pass for an age.
    if len(np.unique(born)) < 10 or not np.ptp(numbers) or not 365 < born.std() < 2 * ages.std():
        return False
    return bool(abs(np.corrcoef(numbers / np.abs(numbers).max(), ages)[0, 1]) > 0.99)


def _by_time(
    column: pd.Series, moments: np.ndarray, people: np.ndarray, births: list[np.ndarray]
) -> Treatment | None:
    """The treatment of a code or measure that, with its event's date, says too much."""
    if follows_calendar(distinct_texts(column)[0], moments, people):
        return dropped(_CALENDAR)
    if column.dtype.kind in "iufm":
        days = column.dt.total_seconds() / 86_400 if column.dtype.kind == "m" else column
        numbers = days.to_numpy(float, na_value=np.nan)
    elif np.isnan(numbers := read_quantities(column)).all():
        return None
    if any(_tells_the_age(numbers, moments, np.append(born, np.nan)[people]) for born in births):
        return Treatment("trait")
    return dropped(_TO_ONE_DAY) if counts_to_a_shared_day(numbers, moments, people) else None


def look_again(schema: Schema, plan: Plan, settled: set[Place], times: EventTimes) -> None:
    """Catch the codes and measures that are an id, a piece of the calendar or an age."""
    births = days_of_birth(schema, plan)
    for table, people in schema.people.items():
        places = [
            p for p in places_of(plan, "code", "measure", "trait", table=table) if p not in settled
        ]
        places = [place for place in places if place not in schema.declared]
        if people is None or not places:
            continue
        rows = sample_rows(len(people))
        beside = [moments[rows] for moments in times.of(table)]
        for place in places:
            column = cells_at(schema, place, rows)
            if column.dtype.kind not in "cmM" and _repeats_an_id(schema, plan, place, rows):
                plan[place] = dropped("repeats an id")
            elif plan[place].kind != "trait":
                found = (_by_time(column, moments, people[rows], births) for moments in beside)
                plan[place] = next(filter(None, found), plan[place])
