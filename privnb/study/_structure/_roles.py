"""The role of each column that is no link. Where signs disagree, the safer role is taken."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from privnb._data._column_names import (
    Vocabulary,
    ends_with_a_person,
    reads_as_direct_identifier,
    words_but_numbers,
)
from privnb._data._roles import SHAPE_REASONS, identifiers_among
from privnb._data._roles._free_text import holds_free_text
from privnb._data._roles._keys import holds_serial_codes, key_by_name
from privnb._data._roles._lexicon import lexicon
from privnb._data._roles._names_in_cells import holds_names
from privnb._data._roles._profile import Profile
from privnb._data._roles._sensitive import is_sensitive
from privnb._data._roles._traits import are_coordinates, is_date, known_to_others
from privnb._data._scan import identifiers_in
from privnb.study._structure._behaviour import (
    clock_origins,
    embed_a_person,
    follows_calendar,
    look_like_codes,
    look_like_ids,
    numbers_rows,
)
from privnb.study._structure._columns import Column, Observed
from privnb.study._structure._names import (
    AGES,
    AMOUNTS,
    BIRTHS,
    COORDINATES,
    DEATHS,
    SEXES,
    THINGS,
    names_a_code,
    names_a_key,
    table_stem,
)
from privnb.study._structure._schema import Role

FIXED = 0.8  # kappa, which leaves room for typing errors and for people who move
_STEADY = 0.4  # enough, for what others may know
_LABELS = Vocabulary("name title label description desc display")
_ORDINALS = Vocabulary("no nr num number seq sequence line order rank day week hour minute time")
_PAPERS = Vocabulary("drivers licence license plate")
_CALENDAR = {"month": 12, "quarter": 4, "qtr": 4}
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_YEAR = re.compile(r"(19|20)\d\d([-/]\d\d)?|(\d\d?/|Q[1-4] )(19|20)\d\d")

Guess = tuple[Role, str]
ORDINAL: Guess = "measure", "numbers each person's events"


def _identifying(seen: Observed) -> Guess | None:
    """The role of a column that names somebody or something, or that people wrote."""
    profile, name = seen.profile, seen.name
    if profile.column.dtype.kind in "bcmM":
        return None
    direct = reads_as_direct_identifier(name) or name in _PAPERS
    if profile.is_text and not direct and holds_free_text(profile):
        listed = (names_a_code(name) or name in _LABELS) and profile.rare_share(2) < 0.3
        if listed and not identifiers_in(seen.column.cells) and not holds_names(profile):
            return None  # labels that people share, of which the rare ones are pooled
        return "text", "free text may name people"
    people = profile.people
    reason = identifiers_among(seen.cells.to_frame(name), [name], people).get(name)
    whole_column = seen.column.cells if profile.is_text else seen.cells
    sampled = len(seen.cells) < len(whole_column)
    if reason is None and sampled and (found := identifiers_in(whole_column)):
        reason = f"holds {' and '.join(found)}"
    if reason is None:
        return _id_by_behaviour(seen)
    wordy = profile.is_text and profile.mostly(lambda text: len(text.split()) > 3, 0.3)
    if wordy and not direct and not holds_names(profile):
        return "text", "free text may name people"
    if profile.is_text and Column("", name, seen.cells).holds_tokens:
        return "key", reason
    if direct or not (reason in SHAPE_REASONS or reason == key_by_name(profile)):
        return "identifier", reason
    if names_a_code(name) and (not seen.is_exclusive or not names_a_key(name)):
        return None  # the rare ones are pooled
    if reason in SHAPE_REASONS and profile.is_text and profile.mostly(lambda text: " " in text):
        return "text", reason
    return (
        None
        if reason in SHAPE_REASONS and name in AMOUNTS and not profile.is_text
        else ("key", reason)
    )


def _is_login(text: str) -> bool:
    """Whether it is a surname after an initial or a given name, as ``jsmith`` is."""
    if not (found := re.fullmatch(r"([a-z]+[._]|[a-z])([a-z]{4,})\d*", text.lower())):
        return False
    known, first = lexicon(), found[1].rstrip("._")
    if found[2] not in known.surnames or text.lower() in known.ordinary:
        return False
    return len(first) == 1 or (first in known.given_names and first not in known.ordinary)


def _id_by_behaviour(seen: Observed) -> Guess | None:
    profile, name = seen.profile, seen.name
    if not profile.distinct or not (profile.is_text or (seen.is_whole and name not in AMOUNTS)):
        return None
    if known_to_others(profile, sensitive=False) and not names_a_key(name):
        return None
    last = words_but_numbers(name)[-1:]
    if last == ["by"] or (ends_with_a_person(name) and profile.mostly(re.compile(r"\d").search)):
        return ("key", "may name a member of staff") if profile.distinct > 2 else None
    if last == ["id"] and not names_a_code(name):
        return "key", "named like an ID"
    if name not in THINGS and not names_a_code(name) and holds_serial_codes(profile):
        return "key", "looks like a key"
    if profile.distinct > 2 and not names_a_code(name) and profile.mostly(_is_login, 0.6):
        return "key", "looks like people's logins"
    if not seen.is_exclusive:
        return None
    if profile.is_text:
        coded = profile.mostly(re.compile(r"(?=.*\d)\S{4,}").fullmatch, 0.9)
        measured = profile.mostly(re.compile(r"[-+<>$€£]?[\d,]*[./:]\d.*").fullmatch)
        issued = coded and not measured and profile.distinct >= 10 and not names_a_code(name)
    else:
        numbers = np.unique(seen.column.cells.dropna().to_numpy(dtype=float))
        issued = look_like_ids(numbers) or (names_a_key(name) and len(numbers) > 12)
        issued = issued or embed_a_person(seen.floats, seen.people)
    return ("key", "each value is one person's, as an ID's is") if issued else None


def _holds_dates(seen: Observed) -> bool:
    profile = seen.profile
    if profile.column.dtype.kind == "M" or isinstance(profile.column.dtype, pd.PeriodDtype):
        return True
    if profile.is_text:
        return profile.mostly(lambda text: is_date(text) or _YEAR.fullmatch(text))
    numbers = profile.numbers
    if not len(numbers) or (seen.name in AMOUNTS) or names_a_code(seen.name):
        return False
    years, months = numbers // 100, numbers % 100
    as_months = (years > 1900) & (years < 2100) & (months >= 1) & (months <= 12)
    as_years = (numbers > 1900) & (numbers < 2100)
    return bool(max(as_months.mean(), as_years.mean()) > 0.95)


def _named_as_date_part(seen: Observed, beside_year: bool) -> bool:
    found = words_but_numbers(seen.name)
    parts = _CALENDAR | ({"day": 366, "week": 53} if beside_year else {})
    if not found or found[-1] not in parts or "per" in found:
        return False
    numbers = seen.profile.numbers
    within = seen.is_whole and numbers.min() >= 1 and numbers.max() <= parts[found[-1]]
    return within or (seen.profile.is_text and seen.profile.distinct <= 12)


def _times_beside(seen: Observed, table: pd.DataFrame) -> Iterator[np.ndarray]:
    """The sampled rows' dates, from each column of dates or of years."""
    for name, cells in table.items():
        if cells.dtype.kind == "M":
            yield cells.take(seen.rows).dt.tz_localize(None).to_numpy()
        elif cells.dtype.kind in "iuf" and words_but_numbers(name) == ["year"]:
            years = cells.take(seen.rows).to_numpy(dtype=float, na_value=np.nan)
            if ((years > 1900) & (years < 2100)).all():
                yield (years.astype(np.int64) - 1970).astype("M8[Y]").astype("M8[s]")


def _by_time(seen: Observed, table: pd.DataFrame) -> Guess | None:
    """The role of a column that would give away an event's true date, or an age."""
    for times in _times_beside(seen, table):
        if len(seen.profile.numbers):
            origins = clock_origins(seen.floats, times, seen.people)
            if origins is not None and np.ptp(np.quantile(origins, [0.1, 0.9])) > 400:
                if np.median(origins) < -400:
                    return "trait", "grows with time, as an age does"
            elif origins is not None and np.median(origins) < -400:
                return "date", "counts time from one moment"
        if follows_calendar(seen.codes, times, seen.people):
            return "date", "follows the calendar"
    beside_year = any("year" in words_but_numbers(name) for name in table)
    return ("date", "a part of a date") if _named_as_date_part(seen, beside_year) else None


def _are_coordinates(seen: Observed, table: pd.DataFrame) -> bool:
    profile = seen.profile
    if profile.is_text:
        return known_to_others(profile, sensitive=False) == "looks like coordinates" or (
            seen.name in COORDINATES and profile.mostly(re.compile(r"\d").search)
        )
    if not len(profile.numbers):
        return False
    if seen.name in COORDINATES or words_but_numbers(seen.name)[-1:] == ["long"]:
        return not profile.is_whole or profile.numbers.min() > 1_000
    at = list(table).index(seen.name)
    beside = [each for each in (at - 1, at + 1) if 0 <= each < table.shape[1]]
    others = (table.iloc[:, each] for each in beside)
    return seen.name not in AMOUNTS and any(
        other.dtype.kind == "f" and are_coordinates(profile, Profile("", other.take(seen.rows)))
        for other in others
    )


def _code_or_measure(seen: Observed) -> Guess:
    profile, name = seen.profile, seen.name
    if profile.column.dtype.kind == "m" or (
        profile.is_text and profile.mostly(_CLOCK.fullmatch, 0.9)
    ):
        return "measure", "a time of day or a duration"
    if not len(profile.numbers):
        return "code", "a label"
    if names_a_code(name):
        return "code", "named like a code"
    if numbers_rows(seen.floats, seen.people):
        return ORDINAL
    if not profile.is_whole or name in AMOUNTS or (name in _ORDINALS and name not in THINGS):
        return "measure", "a number"
    if name in THINGS or look_like_codes(profile.numbers):
        return "code", "numbers that are used as labels"
    return "measure", "a number"


def guess_role(seen: Observed, table: pd.DataFrame, lists_people: bool) -> Guess:
    """The role of a column of a table whose rows are people's."""
    if seen.holds_containers:
        return "text", "lists or dicts, which may hold anything"
    dated = _holds_dates(seen)
    if not dated and (found := _identifying(seen)):
        return found
    if lists_people:
        return "trait", "describes the person"
    profile, called = seen.profile, seen.called
    if seen.kappa >= FIXED:
        return "trait", "the same on each person's rows" if seen.kappa == 1 else "seldom changes"
    if called in BIRTHS or called in AGES or (dated and called in DEATHS):
        return "trait", "an age, or the date of a birth or death"
    if dated:
        return "date", "an event's date" if seen.cells.dtype.kind == "M" else "not a whole date"
    known = known_to_others(profile, sensitive=is_sensitive(profile))
    is_sex = called in SEXES and known and profile.distinct <= 8
    measured = called in AMOUNTS and called not in Vocabulary("height")
    if is_sex or (known and seen.kappa >= _STEADY and not measured):
        return "trait", f"{known}, and seldom changes"
    if _are_coordinates(seen, table):
        return "identifier", "exact places show where people live"
    if profile.is_text and profile.mostly(is_date, 0.05):
        return "text", "holds dates among other text"
    return _by_time(seen, table) or _code_or_measure(seen)


def guess_listed_role(seen: Observed, of_people: bool) -> Guess:
    """The role of a column of a table about no person of the study, such as a list of wards."""
    profile, name, table = seen.profile, seen.name, seen.column.table
    if seen.holds_containers:
        return "text", "lists or dicts, which may hold anything"
    dated = _holds_dates(seen)
    if (
        profile.is_text
        and not of_people
        and name in _LABELS
        and not identifiers_in(seen.column.cells)
    ):
        about = profile.with_name(" ".join(table_stem(table)))
        if not holds_names(about) and not profile.mostly(lambda text: len(text.split()) > 25, 0.1):
            return "code", "a label in a list"
    if not dated and (found := _identifying(seen)):
        return found
    personal = dated or known_to_others(profile, sensitive=False) or is_sensitive(profile)
    if of_people and (personal or len(profile.numbers) > 0):
        return "identifier", "describes other people, who are not protected"
    return ("date", "a date in a list") if dated else _code_or_measure(seen)
