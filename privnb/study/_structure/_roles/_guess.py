"""The role of each column that is no link. Where signs disagree, the safer role is taken."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._data._column_names import (
    Vocabulary,
    words_but_numbers,
)
from privnb._data._roles._names_in_cells import holds_names
from privnb._data._roles._profile import Profile
from privnb._data._roles._sensitive import is_sensitive
from privnb._data._roles._traits import are_coordinates, is_date, known_to_others
from privnb._data._scan import identifiers_in
from privnb.study._structure._behaviour import (
    clock_origins,
    follows_calendar,
    look_like_codes,
    numbers_rows,
)
from privnb.study._structure._columns import Column, Observed
from privnb.study._structure._names import (
    AMOUNTS,
    COORDINATES,
    LABELS,
    THINGS,
    names_a_code,
    table_stem,
)
from privnb.study._structure._quantities import read_quantities
from privnb.study._structure._roles._identifying import identifying_role
from privnb.study._structure._roles._traits import Setting, trait_role
from privnb.study._structure._schema import Guess

_ORDINALS = Vocabulary("no nr num number seq sequence line order rank day week hour minute time")
_CALENDAR = {"month": 12, "quarter": 4, "qtr": 4}
_CLOCK = re.compile(r"\d\d?[:h]\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?")
_NUMBER = r"-?(?:0|[1-9][0-9]{0,5})(?:\.[0-9]+)?"
_CODE = r"[A-Za-z0][0-9][0-9.A-Za-z]*|[0-9]{3,}[A-Z]"
_YEAR = re.compile(r"(19|20)\d\d([-/]\d\d)?|(\d\d?/|Q[1-4] )(19|20)\d\d")

ORDINAL: Guess = "measure", "numbers each person's events"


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


def _holds_clock_times(seen: Observed) -> bool:
    return seen.profile.is_text and seen.profile.mostly(_CLOCK.fullmatch, 0.9)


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


def _numbers_among_words(seen: Observed) -> Observed | None:
    """The numbers alone, if the column is text only for units, or for cells such as ``<5``."""
    if not seen.profile.is_text or names_a_code(seen.name):
        return None
    texts = seen.cells.astype("string").str.strip()
    numeric = texts.str.fullmatch(_NUMBER).fillna(False).to_numpy(bool)
    numbers = texts.where(numeric).astype("Float64").astype(float)
    numbers = numbers.where(numeric, read_quantities(texts))
    coded = (texts.str.fullmatch(_CODE) & numbers.isna()).sum()  # as V45.1 is, beside 250.1
    if numbers.count() <= texts.count() / 2 or numeric.sum() == texts.count():
        return None
    if coded > 0.01 * texts.count():
        return None
    return Observed(Column(*seen.column.place, numbers), seen.people)


def _code_or_measure(seen: Observed) -> Guess:
    profile, name = seen.profile, seen.name
    if profile.column.dtype.kind == "m" or _holds_clock_times(seen):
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


def guess_role(seen: Observed, setting: Setting) -> Guess:
    """The role of a column of a table whose rows are people's."""
    if seen.holds_containers:
        return "text", "lists or dicts, which may hold anything"
    profile, table, dated = seen.profile, setting.table, _holds_dates(seen)
    numbers = None if dated else _numbers_among_words(seen)
    if (
        numbers
        and guess_role(numbers, replace(setting, table=table.take(seen.rows)))[0] == "measure"
    ):
        return "measure", "numbers, with units or among a few words"
    if not dated and not _holds_clock_times(seen) and (found := identifying_role(seen)):
        return found
    if found := trait_role(seen, setting, dated):
        return found
    if dated:
        return "date", "an event's date" if seen.cells.dtype.kind == "M" else "not a whole date"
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
        and name in LABELS
        and not identifiers_in(seen.column.cells)
    ):
        about = profile.with_name(" ".join(table_stem(table)))
        if not holds_names(about) and not profile.mostly(lambda text: len(text.split()) > 25, 0.1):
            return "code", "a label in a list"
    if not dated and (found := identifying_role(seen)):
        return found
    personal = dated or known_to_others(profile, sensitive=False) or is_sensitive(profile)
    if of_people and (personal or len(profile.numbers) > 0):
        return "identifier", "describes other people, who are not protected"
    return ("date", "a date in a list") if dated else _code_or_measure(seen)
