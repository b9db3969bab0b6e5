"""Columns that name somebody or something, and those that people wrote."""

import re

import numpy as np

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
from privnb._data._roles._traits import known_to_others
from privnb._data._scan import identifiers_in
from privnb.study._structure._behaviour import (
    embed_a_person,
    look_like_ids,
)
from privnb.study._structure._columns import Column, Observed
from privnb.study._structure._names import (
    AMOUNTS,
    LABELS,
    THINGS,
    names_a_code,
    names_a_key,
    names_staff,
)
from privnb.study._structure._schema import Guess

_PAPERS = Vocabulary("drivers licence license plate")
_STAFF_ID = re.compile(r"\D*\d.*|(?:[A-Z]\.?){2,4}")  # a number or initials
_QUANTITY = re.compile(
    r"(?i)[-+<>$€£]?[\d,]*[./:]\d.*|\d{1,4} ?(?:[mµuk]?g|mcg|ml|[cmk]m|iu|min|%)"
)


def identifying_role(seen: Observed) -> Guess | None:
    """The role of a column that names somebody or something, or that people wrote."""
    profile, name = seen.profile, seen.name
    if profile.column.dtype.kind in "bcmM":
        return None
    direct = reads_as_direct_identifier(name) or name in _PAPERS
    if profile.is_text and not direct and holds_free_text(profile):
        listed = (names_a_code(name) or name in LABELS) and profile.rare_share(2) < 0.3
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


def _holds_staff_ids(seen: Observed) -> bool:
    """``A10`` may be a diagnosis or a nurse, so the column's name decides."""
    profile, name = seen.profile, seen.name
    last = words_but_numbers(name)[-1:]
    if last == ["by"]:
        return profile.distinct > 2 and not known_to_others(profile, sensitive=False)
    if not names_staff(name) and not ends_with_a_person(name):
        return False
    if profile.is_text:
        coded = profile.mostly(_STAFF_ID.fullmatch) and not profile.mostly(_QUANTITY.fullmatch)
        return coded and (profile.distinct > 2 or profile.mostly(re.compile(r"\d\d").search))
    # Small numbers count a ward's staff, or visits to a doctor.
    return names_staff(name) and (last == ["code"] or bool(profile.numbers.min() >= 100))


def _id_by_behaviour(seen: Observed) -> Guess | None:
    profile, name = seen.profile, seen.name
    if not profile.distinct or not (profile.is_text or (seen.is_whole and name not in AMOUNTS)):
        return None
    if _holds_staff_ids(seen):
        return "key", "may name a member of staff"
    if known_to_others(profile, sensitive=False) and not names_a_key(name):
        return None
    last = words_but_numbers(name)[-1:]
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
        measured = profile.mostly(_QUANTITY.fullmatch)
        issued = coded and not measured and profile.distinct >= 10 and not names_a_code(name)
    else:
        numbers = np.unique(seen.column.cells.dropna().to_numpy(dtype=float))
        issued = look_like_ids(numbers) or (names_a_key(name) and len(numbers) > 12)
        issued = issued or embed_a_person(seen.floats, seen.people)
    return ("key", "each value is one person's, as an ID's is") if issued else None
