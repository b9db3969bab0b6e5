"""Deciding each column's treatment: by its role, by second looks, and by last month's."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import distinct_codes
from privnb._data._column_names import words_but_numbers
from privnb._data._roles import DATE_TEXT
from privnb._data._scan import identifiers_in
from privnb._data._texts import distinct_texts, matching
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.study._release._cohorts import link_by_person, strict_strata
from privnb.study._release._columns._cells import (
    cells_at,
    count_holders,
    distinct_ids,
    distinct_pairs,
)
from privnb.study._release._columns._lookups import Links, find_lookup_links
from privnb.study._release._dates._calendar import follows_calendar, sample_rows
from privnb.study._release._dates._reading import read_dates
from privnb.study._release._dates._shifting import EventTimes
from privnb.study._release._dates._stand_ins import find_stand_ins
from privnb.study._release._stored._memory import Memory, name_of
from privnb.study._release._treatment import PERSON, Plan, Treatment, place_name, places_of
from privnb.study._structure._schema import Place, Schema

IDENTIFIER = "may identify people directly"
FREE_TEXT = "is free text"
UNLINKED = "is in a table that no person's rows lead to"
_MOST_SITES = 200
_OF_AN_AGE = {"age", "patient", "pt", "in", "years", "yrs", "y", "months", "days", "current"}
_DATE_LIKE = r"^\d{4}[-/]\d\d?(?:[-/T ]|$)|^\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{4}"


def check_redact(schema: Schema, redact: Any) -> set[Place]:
    """Columns by their name in any table, as ``table.column``, or in a mapping from table."""
    if isinstance(redact, Mapping):
        if unknown := [table for table in redact if table not in schema.tables]:
            raise InputError(
                f"redact names {list_names(unknown)}, but the study has no such table. Choose "
                f"from {list_names(schema.tables, 20)}."
            )
        redact = [
            (table, name)
            for table, names in redact.items()
            for name in check_columns(schema.tables[table], names, "redact")
        ]
    single = isinstance(redact, str) or not isinstance(redact, Iterable)
    single = single or (isinstance(redact, tuple) and redact in schema.roles)
    places = set()
    for name in [] if redact is None else [redact] if single else redact:
        found = [
            p
            for p in schema.roles
            if isinstance(name, Hashable) and name in (p, p[1], place_name(p))
        ]
        if not found:
            texts = [place_name(place) for place, role in schema.roles.items() if role == "text"]
            fix = f"The free text is in {list_names(texts)}." if texts else "It has no free text."
            what = repr(name) if isinstance(name, str | tuple | int) else "something else"
            raise InputError(f"redact names {what}, but the study has no such column. {fix}")
        places.update(found)
    for place in places:
        if schema.roles[place] in ("key", "date") or cells_at(schema, place).dtype.kind in "biufmM":
            raise InputError(
                f"{place_name(place)!r} is not free text, so it cannot be redacted. Take it out "
                "of redact=."
            )
    return places


def _dropped(reason: str) -> Treatment:
    return Treatment("dropped", reason)


def _is_an_age(name: Hashable) -> bool:
    """An age at each event, beside its date, would give the birth date back."""
    found = words_but_numbers(name)
    return "age" in found and (
        _OF_AN_AGE.issuperset(found)
        or found[:2] == ["age", "at"]
        or (len(found) == 2 and found[0] in ("visit", "admission", "event", "encounter"))
    )


def _holds_dates(sample: pd.Series) -> bool:
    if sample.dtype.kind == "M" or isinstance(sample.dtype, pd.PeriodDtype):
        return True
    texts = distinct_texts(sample)[1]
    pattern = r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d$|" + _DATE_LIKE
    return len(texts) > 0 and matching(texts, pattern).mean() > 0.8


def _date_treatment(place: Place, column: pd.Series) -> Treatment | None:
    """How to move the column, or None if it holds no dates after all."""
    dates = read_dates(column)
    if dates.unread <= 0.2 * column.count():
        return find_stand_ins(dates)
    texts = distinct_texts(column[np.isnat(dates.moments)])[1][:100].to_pylist()
    if sum(bool(DATE_TEXT.fullmatch(text)) for text in texts) > len(texts) / 2:
        raise InputError(
            f"The dates in {place_name(place)!r} can be read in more than one way, so they cannot "
            "be moved. Convert the column first, as with pd.to_datetime(column, dayfirst=True)."
        )
    return None


def _by_role(schema: Schema, place: Place) -> Treatment:
    role, column = schema.roles[place], cells_at(schema, place)
    if role == "key":
        return Treatment("token")
    if role in ("identifier", "text"):
        return _dropped(IDENTIFIER if role == "identifier" else FREE_TEXT)
    if not (filled := np.flatnonzero(column.notna())).size:
        return Treatment("empty")
    sample = column.iloc[filled[sample_rows(len(filled))]]
    try:
        distinct_codes(column if column.dtype == object else sample)
    except InputError:
        return _dropped("holds lists or other containers")
    dated = role == "date" or _holds_dates(sample)
    if schema.people[place[0]] is None:
        return _dropped("holds dates of no one person") if dated else Treatment("detail")
    if dated and (treatment := _date_treatment(place, column)):
        return replace(treatment, kind="trait", dated=True) if role == "trait" else treatment
    if sum(identifiers_in(sample).values()) > len(sample) / 2:
        return _dropped(IDENTIFIER)
    if role == "trait" or _is_an_age(place[1]):
        return Treatment("trait")
    measured = role == "measure" and not str(place[1]).lower().endswith("code")
    return Treatment("measure" if measured else "code")


def _carry_over(schema: Schema, plan: Plan, previous: Memory) -> set[Place]:
    """Treat columns as last time, whatever is guessed now. Return those that are settled."""
    now = {name_of(place): place for place in plan}
    released = [name for name, each in previous.treatments.items() if each.kind != "dropped"]
    if gone := [place_name(name) for name in released if name not in now]:
        raise InputError(
            f"The previous release has {list_names(gone)}, which this extract lacks. Give the "
            "tables and columns their earlier names, or add the column with blank cells."
        )
    own = [p for p, entity in schema.entities.items() if entity == schema.person_entity]
    keys = [name for name, each in previous.treatments.items() if each.namespace == PERSON]
    personal = {
        t
        for (t, _), each in previous.treatments.items()
        if each.kind in ("trait", "date", "code", "measure")
    }
    lookups = {table for (table, _), each in previous.treatments.items() if each.kind == "detail"}
    lost = [t for t in personal if schema.people[t] is None and len(schema.tables[t])]
    lost += [table for table in lookups if schema.people[table] is not None]
    if lost or (keys and set(keys).isdisjoint(map(name_of, own))):
        named = dict(reversed(keys))
        raise InputError(
            "This extract's rows were not matched to people as the previous release's were. Say "
            f"whose they are: privnb.Study(tables, person={named!r})."
        )
    settled = set()
    for name, place in now.items():
        before, guess = previous.treatments.get(name), plan[place]
        if before is None:
            plan[place] = _dropped("was not in the previous release")
        elif before.kind == "empty" or (guess.kind == "redacted" and before.kind == "dropped"):
            continue
        elif before.kind == "measure" and schema.roles[place] in ("key", "identifier", "date"):
            plan[place] = _dropped(IDENTIFIER) if guess.kind != "empty" else before
        elif before.kind == "date" or before.dated:
            plan[place] = replace(
                before, placeholders=(*{*before.placeholders, *guess.placeholders},)
            )
        else:
            plan[place] = before
        settled.add(place)
    return settled


def _name_spaces(schema: Schema, plan: Plan, settled: set[Place]) -> None:
    """Name each kind of token after a column, since guesses at what it names may change."""
    entities: dict[object, list[Place]] = {}
    for place in sorted(places_of(plan, "token"), key=name_of):
        entities.setdefault(schema.entities.get(place, place), []).append(place)
    for entity, places in entities.items():
        if earlier := [plan[place] for place in places if place in settled]:
            treatment = replace(earlier[0], groups=False)
        elif entity == schema.person_entity:
            treatment = Treatment("token", namespace=PERSON)
        else:
            exact = any(_spelling_counts(cells_at(schema, place)) for place in places)
            treatment = Treatment("token", namespace=ascii(name_of(places[0])), exact=exact)
        plan.update({place: treatment for place in places if place not in settled})


def _spelling_counts(column: pd.Series) -> bool:
    """Whether it is a key in which ``aB`` and ``Ab``, or ``08`` and ``008``, are two things."""
    if (
        column.dtype.kind in "biufmM"
        or not column.iloc[sample_rows(len(column))].dropna().is_unique
    ):
        return False
    codes = distinct_ids(column)[0]
    spelt = column[codes >= 0]
    return bool(codes.max(initial=-1) + 1 < len(spelt) and spelt.is_unique)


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


def _look_again(schema: Schema, plan: Plan, settled: set[Place], times: EventTimes) -> None:
    """Drop the codes and measures that are an id or a piece of the calendar."""
    for table, people in schema.people.items():
        places = [
            p for p in places_of(plan, "code", "measure", "trait", table=table) if p not in settled
        ]
        if people is None or not places:
            continue
        rows = sample_rows(len(people))
        beside = [moments[rows] for moments in times.of(table)]
        for place in places:
            column = cells_at(schema, place, rows)
            if column.dtype.kind not in "mM" and _repeats_an_id(schema, plan, place, rows):
                plan[place] = _dropped("repeats an id")
            elif plan[place].kind != "trait" and any(
                follows_calendar(column, moments, people[rows]) for moments in beside
            ):
                plan[place] = _dropped("follows the calendar, which would undo the shift")


def fixed_links(schema: Schema, plan: Plan) -> dict[Place, int]:
    """Links that people share and never change, such as their site, and their sizes."""
    found = {}
    for place in places_of(plan, "token"):
        people = schema.people[place[0]]
        if people is None or plan[place].namespace == PERSON:
            continue
        rows = np.flatnonzero(np.isin(people, people[sample_rows(len(people))[:200]]))
        for chosen in (rows, None):
            codes, ids = distinct_ids(cells_at(schema, place, chosen))
            whose = people if chosen is None else people[chosen]
            owners = distinct_pairs(codes, whose)[1]
            if len(owners) != len(np.unique(owners)):
                break
        else:
            if len(owners) and count_holders(codes, len(ids), whose).max() > 1:
                found[place] = len(ids)
    return dict(sorted(found.items(), key=lambda item: (item[1], name_of(item[0]))))


def _group_by_sites(schema: Schema, plan: Plan, links: Links, k: int) -> None:
    """Form classes within each person's site, or else keep quiet about what the sites are."""
    for place, count in fixed_links(schema, plan).items():
        sizes = np.bincount(
            strict_strata(schema, {**plan, place: replace(plan[place], groups=True)})
        )
        before = np.bincount(strict_strata(schema, plan))
        fits = sizes[sizes < k].sum() == before[before < k].sum() and len(sizes) <= _MOST_SITES
        if fits and np.count_nonzero(link_by_person(schema, place)) >= 2 * k * count:
            plan[place] = replace(plan[place], groups=True)
            continue
        reason = f"would add to the traits of those whom {place_name(place)} leads to it"
        reached: set[str] = set()
        for key, sources in links.items():
            if any(source == place or source[0] in reached for source in sources):
                reached.add(key[0])
                plan.update(
                    dict.fromkeys(places_of(plan, "detail", table=key[0]), _dropped(reason))
                )


def make_plan(
    schema: Schema, k: int, redact: set[Place], previous: Memory | None
) -> tuple[Plan, Links, EventTimes]:
    """Decide every column's treatment, and find how lookup tables and event times are reached."""
    plan = {
        place: Treatment("redacted") if place in redact else _by_role(schema, place)
        for table, frame in schema.tables.items()
        for place in ((table, name) for name in frame.columns)
    }
    settled = _carry_over(schema, plan, previous) if previous else set()
    _name_spaces(schema, plan, settled)
    times = EventTimes(schema, plan)
    _look_again(schema, plan, settled, times)
    links = find_lookup_links(schema, plan)
    for place in plan:
        unlinked = schema.people[place[0]] is None and all(key[0] != place[0] for key in links)
        if unlinked and place not in settled and len(schema.tables[place[0]]):
            plan[place] = _dropped(UNLINKED)
    if previous is None:
        _group_by_sites(schema, plan, links, k)
    return plan, links, times
