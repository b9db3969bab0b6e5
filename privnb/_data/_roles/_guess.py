"""The order in which the signs of each role are weighed, and what may not pass untreated."""

import ipaddress
import re
from collections.abc import Callable, Hashable, Iterable, Iterator

import numpy as np
import pandas as pd

from privnb._checks import check_frame
from privnb._data._codes import column_of
from privnb._data._column_names import Vocabulary, reads_as_direct_identifier
from privnb._data._detectors import UUID
from privnb._data._person_name import labels_a_key
from privnb._data._roles._free_text import holds_free_text
from privnb._data._roles._keys import FEWEST_FOR_SHAPE, counts_up, holds_serial_codes, key_by_name
from privnb._data._roles._names_in_cells import holds_names, is_stock_phrase
from privnb._data._roles._profile import RARE, Profile
from privnb._data._roles._sensitive import SENSITIVE_NAMES, is_sensitive
from privnb._data._roles._traits import are_coordinates, known_to_others
from privnb._data._scan import identifiers_in
from privnb._data._texts import distinct_texts
from privnb._data._variable_labels import head_of, topic_of
from privnb._reporting._release import CheckedRelease, unwrap_release
from privnb._threads import by_column

_IF_PRIVATE = "if private, list it in sensitive="
_ROW_NUMBERS, _VARIED_TEXT, _SERIAL_CODES = SHAPE_REASONS = (
    "numbers the rows",
    "text that seldom repeats",
    "looks like a key",
)
_ASKED_FOR = Vocabulary(
    "name names surname forename initials signature number no id identifier ssn address email mail "
    "phone telephone mobile notes comment comments remarks specify"
)
_LIFETIME = 120
_RARE_TEXT = "text whose values are mostly rare"
_NUMBER = r"[-+$€£]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_MEASUREMENT = re.compile(
    r"[-+$€£]?\d[\d,]*\.\d+([eE][-+]?\d+)?%?|[-+$€£]?\d{1,6}|\d{1,3}(,\d{3})+"
    rf"|[<>]=? ?{_NUMBER}|\d{{2,3}}/\d{{2,3}}"
    rf"|{_NUMBER} ?(?:%|[a-zA-Z]{{1,2}}|[a-z]+/[a-zA-Z]+)(?<![a-f])"
    rf"|[\[(]{_NUMBER}, ?{_NUMBER}[\])]"
)


def _is_ip_address(text: str) -> bool:
    if text.count(".") != 3 and text.count(":") < 2:
        return False
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


_PATTERNS: dict[str, Callable[[str], object]] = {
    "UUIDs": re.compile(UUID).fullmatch,
    "IP addresses": _is_ip_address,
    "device addresses": re.compile(r"[\da-f]{2}([:-][\da-f]{2}){5}", re.I).fullmatch,
    "street addresses": re.compile(
        r"(?i)\b\d+[a-z]?,? (?:[\w.'-]+ ){1,3}(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way"
        r"|boulevard|blvd|court|ct|close|place|terrace|apt|suite)\b|[路街巷]\d+[号號]"
        r"|(?:stra(?:ss|ß)e|str\.|weg|straat) \d|\d,? (?:rue|avenue) |^(?:calle|rua|via) .+ \d"
    ).search,
}


def _is_answer_or_measure(profile: Profile) -> bool:
    """Whether a column called ``email`` or ``ip`` plainly holds something else."""
    if not profile.is_whole:
        return True
    if len(distinct_texts(profile.column.iloc[:100])[1]) > 50:  # spares counting a million names
        return False
    answers = {text.lower() for text in profile.texts} or set(profile.numbers)
    return bool(answers) and answers <= {0, 1, "0", "1", "yes", "no", "y", "n", "true", "false"}


def _holds_measurements(profile: Profile) -> bool:
    """Whether its text is numbers. Keys have one length or two, and amounts have more."""
    whole = profile.mostly(re.compile(r"[1-9]\d*").fullmatch, 0.9)
    return (whole and len({*map(len, profile.texts)}) > 2) or profile.mostly(_MEASUREMENT.fullmatch)


def _plain_identifier(profile: Profile) -> str | None:
    """The reason, if the column's name or any of its cells says outright what it is."""
    if profile.column.dtype.kind == "b":
        return None
    if reads_as_direct_identifier(profile.name) and not _is_answer_or_measure(profile):
        return "a name, contact detail or ID"
    if found := identifiers_in(profile.column):
        return f"holds {' and '.join(found)}"
    for what, test in _PATTERNS.items():
        if profile.mostly(test, 0.3):
            return f"looks like {what}"
    if reason := key_by_name(profile):
        return reason
    if holds_free_text(profile):
        return "free text may name people"
    return "looks like people's names" if holds_names(profile) else None


def _identifier_by_shape(profile: Profile) -> str | None:
    """The reason, if a column that is nothing else has the shape of a key."""
    if counts_up(profile):
        return _ROW_NUMBERS
    if not profile.is_text or _holds_measurements(profile):
        return None
    if profile.distinct >= FEWEST_FOR_SHAPE and profile.distinct > 0.9 * profile.holders.sum():
        return _VARIED_TEXT
    if profile.people is not None and profile.rare_share(RARE) < 0.5:
        return None  # many people share each code, as they do a product's
    return _SERIAL_CODES if holds_serial_codes(profile) else None


def _holds_containers(profile: Profile) -> bool:
    some = profile.column.dropna().iloc[:100] if profile.is_text else ()
    return not all(isinstance(cell, Hashable) for cell in some)


def _identifier_by_label(profile: Profile) -> str | None:
    """The reason, if the label asks for an identifier and the values could be one.

    A question may mention a phone without asking for its number, and then its answers repeat.
    """
    if not (topic := topic_of(profile.label)):
        return None
    many = profile.distinct >= FEWEST_FOR_SHAPE
    varied = profile.variety > 0.5 or (many and profile.is_text)
    is_asked = not topic.isascii() or any(word in _ASKED_FOR for word in topic.split()[-1:])
    if not (many and labels_a_key(topic)) and not (varied and (is_asked or "name of" in topic)):
        return None
    about = profile.with_name(topic)
    if profile.is_text and not _holds_measurements(profile):
        found = bool(_plain_identifier(about)) and not known_to_others(profile, sensitive=False)
    else:
        long = len(profile.numbers) > 0 and profile.numbers.min() >= 10**5
        found = bool(key_by_name(about) or (long and _plain_identifier(about)))
    return "labelled as a name, contact detail, ID or note" if found else None


def _known_by_label(profile: Profile) -> str | None:
    if not (head := head_of(topic_of(profile.label))):
        return None
    about = profile.with_name(head)
    reason = known_to_others(about, sensitive=is_sensitive(about))
    return reason and reason.replace("named like", "labelled as")


def _guess_role(profile: Profile) -> tuple[str, str]:
    if reason := _plain_identifier(profile) or _identifier_by_label(profile):
        return "identifier", reason
    if _holds_containers(profile):
        return "quasi", "lists or dicts; turn them into text"
    sensitive = is_sensitive(profile)
    if reason := known_to_others(profile, sensitive=sensitive):
        return "quasi", reason
    if sensitive:
        return "sensitive", _IF_PRIVATE
    if reason := _identifier_by_shape(profile):
        return "identifier", reason
    if _is_constant(profile):
        return "other", "the same in every row"
    if reason := _known_by_label(profile):
        return "quasi", reason
    if profile.label in SENSITIVE_NAMES:
        return "sensitive", _IF_PRIVATE
    return "quasi", "others might know it"


def _is_constant(profile: Profile) -> bool:
    if (profile.numbers != profile.numbers[:1]).any():
        return False
    return profile.distinct <= 1 and profile.column.nunique(dropna=False) == 1


def roles(df: pd.DataFrame | CheckedRelease) -> pd.DataFrame:
    """Guess what each column is, and say why.

    An **identifier** names a person by itself. A **quasi**-identifier does so together with
    others. A **sensitive** column is what people would not want known; that guess is only advice,
    and such a column is treated as a quasi-identifier until you list it in ``sensitive=``.
    **Other** columns are constant. When unsure, the guess is quasi.

    The guess reads each column's name and values, and the variable label or question that
    `privnb.read` found for it. One e-mail address or phone, national or card number in any cell
    makes an identifier. Names and notes are told by lists of names and by how rare the values are,
    which can err, so read the result before you rely on it.

    Parameters
    ----------
    df
        A table, or a `Release` of one.

    Returns
    -------
    DataFrame
        ``"role"`` and ``"reason"``, by column.

    Examples
    --------
    >>> people = pd.DataFrame({"Name": ["Ana", "Bo"], "age": [34, 51], "income": [30, 45]})
    >>> people.priv.roles()["role"].to_dict()
    {'Name': 'identifier', 'age': 'quasi', 'income': 'sensitive'}
    """
    table = unwrap_release(df)
    check_frame(table)
    guesses = [_guess_role(Profile(name, column)) for name, column in table.items()]
    names = pd.Index(list(table.columns), name="column", tupleize_cols=False)
    return pd.DataFrame(guesses, index=names, columns=["role", "reason"])


def identifiers_among(
    frame: pd.DataFrame, names: Iterable[Hashable], people: np.ndarray | None = None
) -> dict[Hashable, str]:
    """The columns guessed to be identifiers, each with the reason.

    With ``people``, each row's person, a note that is repeated on a person's rows counts as rare.
    """
    profiles = (Profile(name, column_of(frame, name), people) for name in names)
    guesses = by_column(lambda each: (each.name, *_guess_role(each)), profiles, len(frame))
    return {name: reason for name, role, reason in guesses if role == "identifier"}


def _is_rare_text(profile: Profile, k: int, sensitive: bool) -> bool:
    """Whether it is mostly rare text. A tiny table's short list of plain labels does not count."""
    if not profile.is_text or _holds_measurements(profile):
        return False
    rare = int((profile.holders < k).sum())
    if sensitive:
        return rare >= FEWEST_FOR_SHAPE and profile.rare_share(k) > 0.5
    if rare >= FEWEST_FOR_SHAPE:
        return rare * 2 > profile.distinct or profile.rare_share(k) > 0.5
    each_their_own = profile.distinct > 0.8 * profile.holders.sum() and profile.rare_share(k) > 0.5
    enough_rows = len(profile.column) >= FEWEST_FOR_SHAPE
    return bool(each_their_own and enough_rows and not profile.mostly(is_stock_phrase))


def revealing_among(
    frame: pd.DataFrame, names: Iterable[Hashable], k: int, people: np.ndarray | None
) -> dict[Hashable, str]:
    """The columns that may not pass through a release untreated, each with the reason.

    They look like something that others know, or are text whose values are mostly held by fewer
    than k people. ``people`` has each row's person, or is None if each row is one.

    >>> visits = pd.DataFrame({"seen": ["2024-05-17", "2024-06-02"], "diagnosis": ["flu", "gout"]})
    >>> revealing_among(visits, visits.columns, 5, None)
    {'seen': 'holds dates'}
    """
    return {profile.name: reason for profile, reason in _find_revealing(frame, names, k, people)}


def _find_revealing(
    frame: pd.DataFrame, names: Iterable[Hashable], k: int, people: np.ndarray | None
) -> Iterator[tuple[Profile, str]]:
    before = None
    for name in names:
        profile = Profile(name, column_of(frame, name), people)
        sensitive = is_sensitive(profile)
        if reason := known_to_others(profile, sensitive=sensitive) or _known_by_label(profile):
            yield profile, reason
        elif _is_rare_text(profile, k, sensitive):
            yield profile, _RARE_TEXT
        elif before and not sensitive and are_coordinates(before, profile):
            yield before, "looks like coordinates"
            yield profile, "looks like coordinates"
        before = None if sensitive else profile


def _is_exact(profile: Profile, k: int) -> bool:
    """Whether its values are mostly rare. Ages and years are coarse, even in a small table."""
    numbers = profile.numbers
    if len(numbers) and profile.is_whole and np.ptp(numbers) <= _LIFETIME:
        return False
    each_their_own = profile.distinct >= max(k, 0.8 * profile.holders.sum())
    return (profile.distinct >= FEWEST_FOR_SHAPE or each_their_own) and profile.rare_share(k) > 0.5


def singling_out_among(
    frame: pd.DataFrame,
    names: Iterable[Hashable],
    k: int,
    people: np.ndarray | None,
    *,
    known: bool = True,
) -> dict[Hashable, str]:
    """Those of `revealing_among` whose values are mostly rare, so that each singles people out.

    Without ``known``, only rare text counts, and not what others may know.
    """
    return {
        profile.name: reason
        for profile, reason in _find_revealing(frame, names, k, people)
        if reason == _RARE_TEXT or (known and _is_exact(profile, k))
    }
