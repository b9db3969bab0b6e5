"""Which rows and columns of a table hold each phrase, in any of its spellings."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from privnb._reporting._progress import Progress
from privnb.lab._scrub._phrases import (
    EVERYDAY,
    MISSING,
    is_telling,
    phrase_of,
    with_points,
    words_of,
)
from privnb.lab._scrub._spellings import Spellings, pandas_spellings

_FEW_ROWS = 5
_MANY_VALUES = 100
_LONG_SPELLING = 4
_CACHED_BYTES = 10**8
_NO_PHRASE = -1


def _factorize_phrases(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each row, -1 if it is blank, and a phrase for each code."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and records
        codes, values = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    return codes, [phrase_of(value) or MISSING for value in values.tolist()]


class PhraseIndex:
    """An inverted index from phrases to rows and columns. Columns are known by their position."""

    def __init__(
        self, table: pd.DataFrame, identifiers: list[Hashable], spellings: Spellings
    ) -> None:
        self.rows, self.width = table.shape
        self.blanks = table.isna().sum(axis=1).to_numpy(np.int16)
        self.levels: list[int] = []
        self.labels: dict[str, int] = {}
        self.holders: dict[str, list[int]] = defaultdict(list)
        self.personal: dict[str, list[int]] = defaultdict(list)
        self.has_commas = False
        self._ids: dict[str, int] = {}
        self._cells: list[list[np.ndarray]] = []  # for each column, an array for each spelling
        self._most_words: dict[str, int] = {}
        self._shortened: set[str] = set()
        cached = _CACHED_BYTES // (2 * self.rows + 200)
        self.times_held = lru_cache(cached)(self._times_held)
        self.row_set = lru_cache(8 * cached)(self._row_set)
        for position, label in enumerate(map(phrase_of, table.columns)):
            if label and not label.isdecimal():  # a numbered column's name is any table's value
                self.labels[label] = position
                self._expect(label)
        with Progress("Indexing the data", total=self.width) as progress:
            for name, column in table.items():
                others = [*spellings.get(name, ()), *pandas_spellings(column)]
                self._add(column, others, name in identifiers)
                progress.advance()
        # A report gives the number of rows, which is also the last of a run of ids.
        self.personal.pop(str(len(table)), None)

    def _expect(self, phrase: str) -> None:
        first, *rest = phrase.split()
        self._most_words[first] = max(self._most_words.get(first, 0), 1 + len(rest))

    def _store(self, codes: np.ndarray, phrases: list[str]) -> np.ndarray:
        position = len(self._cells) - 1
        ids = [self._ids.setdefault(phrase, len(self._ids)) for phrase in phrases]
        cells: np.ndarray = np.array([*ids, _NO_PHRASE], dtype=np.int32)[codes]
        self._cells[position].append(cells)
        for phrase in set(phrases) - self.labels.keys():
            if position not in self.holders[phrase]:
                self.holders[phrase].append(position)
                self._expect(phrase)
        return cells

    def _add(self, column: pd.Series, others: list[pd.Series], identifies: bool) -> None:
        position = len(self._cells)
        self._cells.append([])
        codes, phrases = _factorize_phrases(column)
        if (codes < 0).any():
            codes = np.where(codes < 0, len(phrases), codes)
            phrases.append(MISSING)
        cells = self._store(codes, phrases)
        self.levels.append(len(set(phrases) - {MISSING}))
        telling = np.array([is_telling(phrase) for phrase in phrases], dtype=bool)[codes]
        rare = np.bincount(cells)[cells] < _FEW_ROWS
        personal = telling & (rare | identifies | (len(phrases) >= _MANY_VALUES))
        for phrase in {phrases[code] for code in pd.unique(codes[personal])} - self.labels.keys():
            self.personal[phrase].append(position)
        for other in others:
            if other.isna().all():
                continue
            if column.dtype.kind in "iuf" and isinstance(other.dtype, pd.StringDtype):
                self.has_commas |= bool(other.str.contains(",", regex=False).any())
                other = other.map(with_points, na_action="ignore")
            self._add_spelling(other, telling, personal)

    def _add_spelling(self, other: pd.Series, telling: np.ndarray, personal: np.ndarray) -> None:
        """Add a spelling, which tells as much as the value does, unless it is too short to."""
        codes, phrases = _factorize_phrases(other)
        self._store(codes, phrases)
        for code in pd.unique(codes[telling & (codes >= 0)]):
            if len(phrases[code]) == _LONG_SPELLING:  # such as 2139 for 02139
                self._shortened.add(phrases[code])
        for code in pd.unique(codes[personal & (codes >= 0)]):
            if is_telling(phrases[code]):
                self.personal[phrases[code]].append(len(self._cells) - 1)

    def weight(self, value: str) -> int:
        """A telling value counts 2, a zero, a truth value or a blank nothing, and any other 1."""
        if value == "0" or value in EVERYDAY:
            return 0
        return 1 + (value in self._shortened or is_telling(value))

    def phrases_in(self, text: str) -> Iterator[str]:
        """The table's values and column names in the text; the longest, where they overlap."""
        words = words_of(text)
        start = 0
        while start < len(words):
            longest = min(self._most_words.get(words[start], 0), len(words) - start)
            for length in range(longest, 0, -1):
                phrase = " ".join(words[start : start + length])
                if phrase in self.holders or phrase in self.labels:
                    yield phrase
                    start += length - 1
                    break
            start += 1

    def holds(self, column: int, value: str) -> np.ndarray:
        """For each row, whether it has the value in that column."""
        first, *others = self._cells[column]
        held: np.ndarray = first == self._ids[value]
        for cells in others:
            held |= cells == self._ids[value]
        return held

    def columns_holding(self, row: int, values: set[str]) -> set[int]:
        ids = {self._ids[value] for value in values}
        return {
            column
            for column, spellings in enumerate(self._cells)
            if any(cells[row] in ids for cells in spellings)
        }

    def _times_held(self, value: str, most: int) -> np.ndarray:
        """For each row, how many of its cells hold the value. One word stands for one cell."""
        held = np.zeros(self.rows, dtype=np.int16)
        for column in self.holders[value]:
            held += self.holds(column, value)
        return held.clip(0, min(most, self.width))

    def _row_set(self, column: int, value: str) -> tuple[int, float]:
        """The rows with the value in that column, one to a binary digit, and its bits."""
        if column not in self.holders[value]:
            return 0, 0.0
        held = self.holds(column, value)
        return int.from_bytes(np.packbits(held).tobytes()), self.bits(held)

    def bits(self, held: np.ndarray) -> float:
        """How surprising it is that a given row is among these."""
        return math.log2(self.rows / max(np.count_nonzero(held), 1))
