"""Guessing what each column is, from its name and a sample of its values."""

import ipaddress
import re
from collections.abc import Callable, Hashable, Iterable

import numpy as np
import pandas as pd

from privnb._checks import check_frame
from privnb._data._codes import column_of
from privnb._data._column_names import Vocabulary, reads_as_direct_identifier, reads_as_key, words
from privnb._data._texts import distinct_texts
from privnb._data._values import value_text

_SAMPLE = 10_000
_INSPECTED = 200
_FEWEST_FOR_SHAPE = 20
_MANY_KEYS = 100
_MANY_PEOPLE = 12
_FREE_TEXT = "free text may name people"

_SENSITIVE = Vocabulary(
    "diagnosis diagnoses disease illness condition icd medication drug treatment hiv disability "
    "salary income wage wages earnings debt religion religious orientation party vote criminal "
    "conviction 疾病 诊断 收入 工资 宗教"
)
POSTAL_NAMES = Vocabulary("zip zipcode postal postalcode postcode plz 邮编 邮政编码")
_QUASI = {
    "an age or birth date": Vocabulary(
        "age birth birthdate birthday birthyear dateofbirth dob yob born 年龄 出生 生日"
    ),
    "a postal code": POSTAL_NAMES,
    "a coordinate": Vocabulary("lat latitude lon lng longitude coordinates geohash 经度 纬度"),
}
_TRAITS = Vocabulary(
    "sex gender race ethnicity nationality marital job occupation profession education city town "
    "county state region country height weight 性别 民族 职业 学历 城市"
)
_OF_A_PERSON = Vocabulary(
    "person patient user customer client student employee member subject respondent participant "
    "voter household userid personid patientid customerid pid uid subjid usubjid ptid"
)
# What an index is called once it has been saved.
_ROW_LABEL = re.compile(r"unnamed 0|index|level 0|row( ?(names?|id|no|num|number))?")
_PROSE = Vocabulary("note notes comment comments remarks description feedback message 备注")
_PART_OF_A_NAME = Vocabulary(
    "firstname lastname givenname familyname middlename surname forename fname lname street"
)

DATE_TEXT = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})\b.*"
)
_MEASUREMENT = re.compile(
    r"[-+$€£]?\d[\d,]*\.\d+([eE][-+]?\d+)?%?|[-+$€£]?\d{1,6}|\d{1,3}(,\d{3})+"
)
POSTAL_CODE = re.compile(r"\d{5}-\d{3,4}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d")


def _is_phone(text: str) -> bool:
    digits = re.sub(r"\D", "", text)
    if not 9 <= len(digits) <= 20 or DATE_TEXT.fullmatch(text) or POSTAL_CODE.fullmatch(text):
        return False
    if text == digits:
        return bool(re.fullmatch(r"0\d{9,10}|1[3-9]\d{9}", text))
    return bool(re.fullmatch(r"\+\d+|[+(]?\d+([ .()x-]{1,3}\d+){2,6}|\+?\d+[ -]\d{6,}", text))


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _has_check_digit(text: str) -> bool:
    """A card number (Luhn), a Chinese resident's number (ISO 7064) or an IBAN."""
    text = re.sub(r"[ -]", "", text).upper()
    if re.fullmatch(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", text, re.A):
        return int("".join(str(int(sign, 36)) for sign in text[4:] + text[:4])) % 97 == 1
    if not re.fullmatch(r"\d{8,18}[\dX]", text, re.A):
        return False
    digits = [10 if sign == "X" else int(sign) for sign in reversed(text)]
    if len(digits) == 18 and sum(digit << i for i, digit in enumerate(digits)) % 11 == 1:
        return True
    return sum(sum(divmod(digit << i % 2, 10)) for i, digit in enumerate(digits)) % 10 == 0


_PATTERNS: dict[str, Callable[[str], object]] = {
    "e-mail addresses": re.compile(r"[^@\s]+@[^@\s]+\.\w+").fullmatch,
    "UUIDs": re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.I).fullmatch,
    "IP addresses": _is_ip_address,
    "national or card numbers": lambda text: (
        re.fullmatch(r"\d{3}-\d\d-\d{4}", text) or _has_check_digit(text)
    ),
    "phone numbers": _is_phone,
}


def _mostly(test: Callable[[str], object], texts: list[str]) -> bool:
    return sum(bool(test(text)) for text in texts) * 2 > len(texts)


def _counts_up(column: pd.Series) -> bool:
    """Whether whole numbers fill their range, as row numbers do and measurements do not."""
    try:
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    except OverflowError:
        return False
    numbers = numbers[np.isfinite(numbers)]
    return bool(len(numbers) and 0.9 <= (np.ptp(numbers) + 1) / len(numbers) <= 1.1)


def _identifier_by_values(values: list[object], texts: list[str]) -> str | None:
    # A few long numbers can pass a check digit by chance.
    whole = [str(value) for value in values if type(value) is int]
    if len(whole) >= 10 and _mostly(_has_check_digit, whole):
        return "national or card numbers"
    return next((what for what, test in _PATTERNS.items() if _mostly(test, texts)), None)


def _is_bare_key(name: Hashable, values: list[object], variety: float) -> bool:
    """A panel's ``subject`` or a saved index: only the values show that such a name is a key's."""
    if any(isinstance(value, float) and not value.is_integer() for value in values):
        return False
    found = words(name)
    if _ROW_LABEL.fullmatch(" ".join(found)):
        return variety == 1 and len(values) > 1
    whose = len(found) == 1 and (name in _OF_A_PERSON or found[0] in ("individual", "nr"))
    return whose and len(values) > _MANY_PEOPLE


def _guess(name: Hashable, column: pd.Series) -> tuple[str, str]:
    step = -(-len(column) // _SAMPLE)
    # Evenly spaced rows would fall in step with a table that repeats.
    chosen = np.random.default_rng(0).integers(step, size=len(column) // step)
    sample = column.iloc[chosen + step * np.arange(len(chosen))].dropna()
    try:
        distinct = sample.drop_duplicates()
    except (TypeError, NotImplementedError):
        distinct = sample
    values = distinct.iloc[:: len(distinct) // _INSPECTED + 1].tolist()
    if not all(isinstance(value, Hashable) for value in values):
        return "quasi", "lists or dicts; turn them into text"
    texts = [value.strip() for value in values if isinstance(value, str)]
    variety = len(distinct) / max(len(sample), 1)
    yes_or_no = column.dtype.kind == "b"

    if what := _identifier_by_values(values, texts):
        return "identifier", f"looks like {what}"
    if reads_as_direct_identifier(name) and not yes_or_no:
        return "identifier", "a name, contact detail or ID"
    many = variety > 0.5 or len(distinct) > _MANY_KEYS or name in _OF_A_PERSON
    if reads_as_key(name) and (many or str(name).lower() == "id") and not yes_or_no:
        return "identifier", "named like an ID"
    if _is_bare_key(name, values, variety):
        return "identifier", "labels people or rows"
    least_words = 3 if name in _PROSE else 8
    if variety > 0.5 and _mostly(lambda text: len(text.split()) >= least_words, texts):
        return "identifier", _FREE_TEXT
    for what, vocabulary in _QUASI.items():
        if name in vocabulary:
            return "quasi", f"named like {what}"
    if name in _SENSITIVE:
        return "sensitive", "if private, list it in sensitive="
    if name in _TRAITS:
        return "quasi", "a trait that others may know"
    if column.dtype.kind == "M" or _mostly(DATE_TEXT.fullmatch, texts):
        return "quasi", "holds dates"
    if _mostly(POSTAL_CODE.fullmatch, texts):
        return "quasi", "looks like postal codes"
    if variety > 0.9 and len(sample) >= _FEWEST_FOR_SHAPE:
        if len(texts) * 2 > len(values) and not _mostly(_MEASUREMENT.fullmatch, texts):
            return "identifier", "text that seldom repeats"
        if all(value_text(value).isdecimal() for value in values) and _counts_up(column):
            return "identifier", "numbers the rows"
    if len(distinct) <= 1 and column.nunique(dropna=False) == 1:
        return "other", "the same in every row"
    return "quasi", "others might know it"


def roles(df: pd.DataFrame) -> pd.DataFrame:
    """Guess what each column is, and say why.

    An **identifier** names a person by itself. A **quasi**-identifier does so together with
    others. A **sensitive** column is what people would not want known; that guess is only advice,
    and such a column is treated as a quasi-identifier until you list it in ``sensitive=``.
    **Other** columns are constant. When unsure, the guess is quasi.

    The guess reads each name and up to 10,000 values. It does not find a name inside a column
    that is mostly something else, so read the result before you rely on it.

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
    check_frame(df)
    guesses = [_guess(name, column) for name, column in df.items()]
    names = pd.Index(list(df.columns), name="column", tupleize_cols=False)
    return pd.DataFrame(guesses, index=names, columns=["role", "reason"])


def identifiers_among(frame: pd.DataFrame, names: Iterable[Hashable]) -> dict[Hashable, str]:
    """The columns guessed to be identifiers, each with the reason."""
    guesses = {name: _guess(name, column_of(frame, name)) for name in names}
    return {name: reason for name, (role, reason) in guesses.items() if role == "identifier"}


def repeating(frame: pd.DataFrame, identifiers: dict[Hashable, str]) -> list[Hashable]:
    """The identifiers whose repeats suggest that a person has several rows."""
    return [
        name
        for name, reason in identifiers.items()
        if reason != _FREE_TEXT
        and name not in _PART_OF_A_NAME
        and column_of(frame, name).dropna().duplicated().any()
    ]


def revealing_among(
    frame: pd.DataFrame, names: Iterable[Hashable], k: int, people: np.ndarray | None
) -> dict[Hashable, str]:
    """The columns that may not pass through a release untreated, each with the reason."""
    found = {}
    for name in names:
        column = column_of(frame, name)
        role, reason = _guess(name, column)
        if role == "quasi" and reason != "others might know it":
            found[name] = reason
        elif role == "quasi" and column.dtype.kind in "OU" and len(column) >= _FEWEST_FOR_SHAPE:
            codes = distinct_texts(column)[0]
            rows = np.bincount(codes[codes >= 0])
            if rows[rows < k].sum() * 2 > rows.sum():
                found[name] = "text whose values are mostly rare"
    return found
