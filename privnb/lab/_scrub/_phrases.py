"""One spelling for a value, whether it comes from a table or from what a notebook shows."""

import datetime
import html
import re
import unicodedata
from typing import Any
from urllib.parse import unquote

MISSING = "nan"
EVERYDAY = {MISSING, "false", "true"}

_MISSING_WORDS = {"na", "nat", "none", "null"}
_TELLING_DIGITS = 5
_TELLING_LETTERS = 3
_SHOWN_CHARACTERS = 45  # pandas cuts a cell short soon after this
_SHOWN_DECIMALS = 6

_WORD = re.compile(r"\d+\.\d+(?:e[+-]\d\d)?(?![^\W_])|[^\W_]+")
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_TIME_MARK = re.compile(r"(?<=\d)t(?=\d\d:)")
_COMMA_NUMBER = re.compile(
    r"(?<![\d,.])(?:\d+(?:\.\d{3})*,\d+|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?)(?![.,]?\d)"
)


def with_points(text: str) -> str:
    """Commas within numbers as points, so that each number stays in one piece.

    >>> with_points("22,4;1,250 but 1,2,3")
    '22.4;1.250 but 1,2,3'
    """
    return _COMMA_NUMBER.sub(lambda number: number[0].replace(",", "."), text)


def is_number(phrase: str) -> bool:
    return _NUMBER.fullmatch(phrase) is not None


def without_web_escapes(text: str) -> str:
    return html.unescape(unquote(text))


def words_of(text: str) -> list[str]:
    """Text without case or punctuation, and with decimals as pandas shows them.

    >>> words_of("O'Brien,77.20 2025-01-14T09:30")
    ['o', 'brien', '77.2', '2025', '01', '14', '09', '30']
    """
    text = _TIME_MARK.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return [_spelling(word) for word in _WORD.findall(text)]


def _spelling(word: str) -> str:
    if "." in word:
        return f"{float(word):.{_SHOWN_DECIMALS}f}".rstrip("0").rstrip(".")
    return MISSING if word in _MISSING_WORDS else word


def phrase_of(value: Any) -> str:
    """A value's words, as far as a printed table would show them."""
    if type(value) is int:
        return str(abs(value))
    if isinstance(value, float):
        value = f"{value:.{_SHOWN_DECIMALS}f}"
    elif isinstance(value, datetime.datetime):
        value = value.date() if value.time() == datetime.time() else f"{value:%Y-%m-%d %H:%M:%S}"
    text = without_web_escapes(str(value))
    shown = words_of(text[:_SHOWN_CHARACTERS])
    cut = len(text) > _SHOWN_CHARACTERS
    return " ".join((shown[:-1] or words_of(text)[:1]) if cut else shown)


def is_telling(phrase: str) -> bool:
    """Whether the phrase is unlikely to turn up by chance. Round numbers turn up everywhere."""
    if phrase in EVERYDAY:
        return False
    if is_number(phrase):
        digits = phrase.replace(".", "").lstrip("0") if "." in phrase else phrase.rstrip("0")
        return len(digits) >= _TELLING_DIGITS
    if phrase.replace(" ", "").isdecimal():
        return len(phrase.replace(" ", "")) >= _TELLING_DIGITS
    # One character of Chinese, Japanese or Korean says as much as two letters.
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in phrase[:2])
    return len(phrase) + wide >= _TELLING_LETTERS
