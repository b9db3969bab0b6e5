"""Finding a table's values in text.

Almost any text holds a 3 or an "F", so two things count: a value that points to someone on its
own, and several values of one row side by side.
"""

import datetime
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from privnb._progress import Progress

_FEW_ROWS = 5
_MANY_VALUES = 100
_TELLING_DIGITS = 5
_TELLING_LETTERS = 3
_SHOWN_CHARACTERS = 45  # pandas cuts a cell short soon after this
_SHOWN_DECIMALS = 6
_ROW_EVIDENCE = 6  # a telling value counts 2, a zero nothing, and any other 1
_SHARE_OF_RUN = 0.75
_EVERYDAY = {"", "false", "nan", "nat", "none", "null", "true"}

_WORD = re.compile(r"\d+\.\d+(?:e[+-]\d\d)?(?![^\W_])|[^\W_]+")
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_TIME_MARK = re.compile(r"(?<=\d)t(?=\d\d:)")


def _words(text: str) -> list[str]:
    """Text without case or punctuation, and with decimals as pandas shows them.

    >>> _words("O'Brien,77.20 2025-01-14T09:30")
    ['o', 'brien', '77.2', '2025', '01', '14', '09', '30']
    """
    text = _TIME_MARK.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return [
        f"{float(word):.{_SHOWN_DECIMALS}f}".rstrip("0").rstrip(".") if "." in word else word
        for word in _WORD.findall(text)
    ]


def _phrase(value: Any) -> str:
    """A value's words, as far as a printed table would show them."""
    if isinstance(value, float):
        value = f"{value:.{_SHOWN_DECIMALS}f}"
    elif isinstance(value, datetime.datetime):
        value = value.date() if value.time() == datetime.time() else f"{value:%Y-%m-%d %H:%M:%S}"
    text = str(value)
    shown = _words(text[:_SHOWN_CHARACTERS])
    cut = len(text) > _SHOWN_CHARACTERS
    return " ".join((shown[:-1] or _words(text)[:1]) if cut else shown)


def _is_telling(phrase: str) -> bool:
    """Whether the phrase is unlikely to turn up by chance. Round numbers turn up everywhere."""
    if _NUMBER.fullmatch(phrase):
        digits = phrase.replace(".", "").lstrip("0") if "." in phrase else phrase.rstrip("0")
        return len(digits) >= _TELLING_DIGITS
    if phrase.replace(" ", "").isdecimal():
        return len(phrase.replace(" ", "")) >= _TELLING_DIGITS
    # One character of Chinese, Japanese or Korean says as much as two letters.
    wide = sum(unicodedata.east_asian_width(character) == "W" for character in phrase[:2])
    return len(phrase) + wide >= _TELLING_LETTERS


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each row and a phrase for each code. Missing values have the last, empty one."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and records
        codes, values = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    phrases = [*map(_phrase, values), ""]
    return codes % len(phrases), phrases


class Finder:
    """Says which columns of ``table`` a text holds values of."""

    def __init__(self, table: pd.DataFrame, identifiers: list[Hashable]) -> None:
        self._names = list(table.columns)
        self._labels = {_phrase(name) for name in self._names}
        self._ids: dict[str, int] = {}
        self._cells: list[np.ndarray] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._personal: dict[str, list[int]] = defaultdict(list)
        self._most_words: dict[str, int] = {}
        with Progress("Indexing the data", total=len(self._names)) as progress:
            for name in self._names:
                self._add(table[name], name in identifiers)
                progress.advance()
        # A report gives the number of rows, which is also the last of a run of ids.
        self._personal.pop(str(len(table)), None)

    def _add(self, column: pd.Series, identifies: bool) -> None:
        position = len(self._cells)
        codes, phrases = _coded(column)
        ids = np.array([self._ids.setdefault(phrase, len(self._ids)) for phrase in phrases])
        self._cells.append(ids.astype(np.int32)[codes])
        rows = np.bincount(self._cells[-1], minlength=len(self._ids))
        personal = identifies or len(phrases) > _MANY_VALUES
        for phrase in set(phrases) - _EVERYDAY - self._labels:
            self._holders[phrase].append(position)
            first, *rest = phrase.split()
            self._most_words[first] = max(self._most_words.get(first, 0), 1 + len(rest))
            if (personal or rows[self._ids[phrase]] < _FEW_ROWS) and _is_telling(phrase):
                self._personal[phrase].append(position)

    def columns_in(self, text: str) -> list[Hashable]:
        found: set[int] = set()
        row: set[int] = set()
        with Progress("Searching") as progress:
            for values, share in self._records(text):
                found.update(*(self._personal.get(value, ()) for value in values))
                row = row or self._columns_of_a_row(Counter(values), share)
                progress.advance()
        return [self._names[position] for position in sorted(found | row)]

    def _records(self, text: str) -> Iterator[tuple[list[str], float]]:
        """The values on each line, and on each run of lines that start with a column's name.

        With them comes the share that one row must explain. A line may hold many rows, but a
        run is either one row on its side or a statistic for each column.
        """
        run: list[str] = []
        for line in text.splitlines():
            words = _words(line)
            values = list(self._values_in(words))
            yield values, 0
            if any(" ".join(words[:end]) in self._labels for end in range(1, len(words[:12]) + 1)):
                run += values
            else:
                yield run, _SHARE_OF_RUN
                run = []
        yield run, _SHARE_OF_RUN

    def _values_in(self, words: list[str]) -> Iterator[str]:
        """The table's values among the words, taking the longest where they overlap."""
        start = 0
        while start < len(words):
            longest = min(self._most_words.get(words[start], 0), len(words) - start)
            for length in range(longest, 0, -1):
                phrase = " ".join(words[start : start + length])
                if phrase in self._holders:
                    yield phrase
                    start += length - 1
                    break
            start += 1

    def _columns_of_a_row(self, values: Counter[str], share: float) -> set[int]:
        """The columns of the row that the values come from, if enough of them come from one."""
        weights = {value: (value != "0") + _is_telling(value) for value in values}
        whole = max(len(self._names), 2)
        most = sum(weights[value] * times for value, times in values.items())
        if most < _ROW_EVIDENCE and values.total() < whole:
            return set()
        matched = np.zeros(len(self._cells[0]), dtype=np.int16)
        evidence = np.zeros_like(matched)
        for value, times in values.items():
            held = np.zeros_like(matched)
            for column in self._holders[value]:
                held += self._cells[column] == self._ids[value]
            if times < len(self._holders[value]):  # one word stands for one cell
                held = held.clip(0, times)
            matched += held
            evidence += weights[value] * held
        enough = (evidence >= _ROW_EVIDENCE) | (matched >= whole)
        rows = np.flatnonzero(enough & (matched >= int(share * values.total())))
        if not len(rows):
            return set()
        best = rows[matched[rows].argmax()]
        shown = {self._ids[value] for value in values}
        return {column for column, cells in enumerate(self._cells) if cells[best] in shown}
