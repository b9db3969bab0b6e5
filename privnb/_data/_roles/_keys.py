"""Whether a column labels people or rows, as a key or an account number does."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary, ends_with_a_person, reads_as_key, words
from privnb._data._person_name import reads_as_row_label
from privnb._data._roles._names_in_cells import names_things
from privnb._data._roles._profile import Profile
from privnb._data._roles._traits import POSTAL_NAMES

FEWEST_FOR_SHAPE = 20  # values; fewer say nothing by being all different
_MANY_KEYS = 100
_MANY_PEOPLE = 12

_OF_A_PERSON = Vocabulary(
    "person patient user customer cust client student employee member subj subject respondent "
    "participant voter household userid personid patientid customerid pid uid subjid usubjid ptid"
)
_OF_AN_ACCOUNT = Vocabulary("account acct policy claim membership badge licence license")
_OF_A_KIND = Vocabulary("category class type group status code site plan item level test wave")
_NUMBER_OF = {"no", "nr", "nbr", "num", "number", "key", "ref"}
_SERIAL = re.compile(r"([A-Za-z#]{1,12}[-_ /#]?)(\d+)")
_TOKEN = re.compile(r"(?=.*\d)[\w/+=-]{8,}")


def _is_party(profile: Profile) -> bool:
    """Whether ``pid`` is party identification, as in surveys of voters: a few codes or labels."""
    is_pid = words(profile.name)[:1] == ["pid"]
    if not is_pid or profile.distinct > _MANY_PEOPLE or profile.variety > 0.5:
        return False
    if profile.is_text:
        return not profile.mostly(re.compile(r"\d\d|[A-Za-z]\d").search)
    return bool((np.unique(profile.numbers) > 9).sum() <= 2)  # such as 98 for "don't know"


def key_by_name(profile: Profile) -> str | None:
    """Why the column is a key, if its name says so and its values agree."""
    name, found = profile.name, words(profile.name)
    of_things = names_things(profile) or name in _OF_A_KIND
    if reads_as_key(name) and not _is_party(profile):
        fewest = _MANY_KEYS if of_things else FEWEST_FOR_SHAPE
        many = profile.variety > 0.5 or profile.distinct >= fewest
        personal = name in _OF_A_PERSON or name in _OF_AN_ACCOUNT or found == ["id"]
        if (many or personal) and ("id" in found or profile.is_whole):
            return "named like an ID"
    if reads_as_row_label(name):
        labels = profile.variety == 1 and profile.distinct > 1
    elif len(found) == 1 and (name in _OF_A_PERSON or found[0] in ("individual", "nr")):
        labels = profile.distinct > _MANY_PEOPLE
    elif ends_with_a_person(name):
        labels = profile.distinct > _MANY_PEOPLE and profile.mostly(_SERIAL.fullmatch)
    elif len(found) > 1 and found[-1] in _NUMBER_OF and not of_things:
        lengths = set(map(len, profile.texts or [f"{n:.0f}" for n in profile.numbers]))
        labels = profile.distinct >= FEWEST_FOR_SHAPE and min(lengths) >= 5 and len(lengths) <= 2
    else:
        labels = False
    return "labels people or rows" if labels and profile.is_whole else None


def counts_up(profile: Profile) -> bool:
    """Whether whole numbers fill their range, as row numbers do and measurements do not."""
    if profile.is_text:
        if not profile.mostly(re.compile(r"\d{1,15}", re.A).fullmatch, 0.99):
            return False
    elif not len(profile.numbers) or not profile.is_whole or profile.numbers.min() < 0:
        return False
    column = profile.column.astype(object) if profile.is_text else profile.column
    try:
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    except (OverflowError, TypeError):
        return False
    numbers = numbers[np.isfinite(numbers)]
    fills = len(numbers) >= FEWEST_FOR_SHAPE and 0.9 <= (np.ptp(numbers) + 1) / len(numbers) <= 1.1
    return bool(fills and profile.variety > 0.9)


def holds_serial_codes(profile: Profile) -> bool:
    """Whether its many values are codes such as ``C00417``, which may each be on several rows."""
    if not profile.is_text or profile.distinct < FEWEST_FOR_SHAPE:
        return False
    if names_things(profile) or profile.name in POSTAL_NAMES:
        return False
    most, many = 0.9 * len(profile.texts), profile.distinct >= _MANY_KEYS
    serials = filter(None, map(_SERIAL.fullmatch, profile.texts))
    prefixes = Counter(
        found[1] for found in serials if many or len(found[2]) >= 3 or found[1] in _OF_A_PERSON
    )
    # Bare digits are amounts, unless some start with a zero.
    padded = any(text.startswith("0") for text in profile.texts)
    tokens = [
        text for text in profile.texts if _TOKEN.fullmatch(text) and (padded or not text.isdigit())
    ]
    lengths = Counter(len(text) for text in tokens if many or len(text) >= 12)
    return max([*prefixes.values(), *lengths.values()], default=0) > most
