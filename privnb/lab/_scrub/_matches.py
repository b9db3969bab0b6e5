"""Matching shown values to a row, and weighing the match against chance.

Words do not line up with a row by accident, but short numbers do: nearly every row of a long
survey holds a 1, a 2 and a 3 somewhere. Such a match is worth its bits: the surprise of its values,
less that of finding them in any of the rows and in any of the ways that were tried.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from privnb.lab._scrub._index import PhraseIndex
from privnb.lab._scrub._phrases import MISSING, is_number

MOST = 0.75

_ROW_EVIDENCE = 6  # in the units of PhraseIndex.weight
_LEADING_NUMBERS = 2  # such as the row's own number
_BEYOND_CHANCE = 10  # bits: once in a thousand


@dataclass(frozen=True)
class Match:
    """``is_plain`` if it is a whole row, or rests on words, and so needs no bits."""

    columns: set[int]
    bits: float
    is_plain: bool


class RunningEvidence:
    """Adds up the matches of neighbouring rows, which may each be too weak alone."""

    def __init__(self) -> None:
        self._bits = 0.0
        self._tries = 0

    def is_beyond_chance(self, match: Match | None) -> bool:
        self._tries += 1
        # The best of many rows earns a bit or so by luck.
        self._bits = max(self._bits + match.bits - 1, 0) if match else self._bits / 2
        return match is not None and self._bits >= _BEYOND_CHANCE + math.log2(self._tries)


class RowMatcher:
    def __init__(self, index: PhraseIndex) -> None:
        self._index = index
        self._whole_row = max(index.width, 2)
        # CSV and XML show nothing for a missing value, so a few of those need not be seen.
        self._unseen = index.width // 4
        self._any_row = math.log2(max(index.rows, 1))

    def may_be_row(self, values: list[str]) -> bool:
        evidence = sum(map(self._index.weight, values))
        whole = evidence > 0 and len(values) + self._unseen >= self._whole_row
        return whole or evidence >= _ROW_EVIDENCE

    def _is_word(self, value: str) -> bool:
        """Whether it is a word, or a long number, which is as good as one."""
        return not is_number(value) or self._index.weight(value) > 1

    def _whole_rows(self, matched: np.ndarray, shows_blanks: bool) -> np.ndarray:
        unseen = 0 if shows_blanks else np.minimum(self._index.blanks, self._unseen)
        return np.asarray(matched + unseen >= self._whole_row)

    def in_any_order(self, values: list[str]) -> Match | None:
        index, counts = self._index, Counter(values)
        matched = np.zeros(index.rows, dtype=np.int16)
        evidence = np.zeros_like(matched)
        held = {value: index.times_held(value, times) for value, times in counts.items()}
        for value, times in held.items():
            matched += times
            for _ in range(index.weight(value)):
                evidence += times
        whole = self._whole_rows(matched, MISSING in counts) & (evidence > 0)
        rows = np.flatnonzero(whole | (evidence >= _ROW_EVIDENCE))
        if not len(rows):
            return None
        words, numbers = np.zeros((2, len(rows)), dtype=np.int16)
        for value, times in held.items():
            if self._is_word(value):
                words += index.weight(value) * times[rows]
            elif index.bits(times) > 1:  # a number that most rows have says nothing
                numbers += index.weight(value) * times[rows]
        plain = (whole[rows] & (words > 0)) | ((words + numbers >= _ROW_EVIDENCE) & (words > 1))
        is_plain = bool(plain.any())
        rows = rows[plain] if is_plain else rows
        best = int(rows[matched[rows].argmax()])
        bits = sum(index.bits(times >= times[best]) for times in held.values())
        bits -= self._any_row + math.log2(math.comb(len(values), int(matched[best])))
        return Match(index.columns_holding(best, set(counts)), bits, is_plain)

    def in_order(self, values: list[str]) -> Match | None:
        """The likeliest run of values that one row has in neighbouring columns."""
        index = self._index
        shortest = min(self._whole_row, _ROW_EVIDENCE)
        last = len(values) - shortest
        starts = [
            (start, column)
            for start in range(last + 1)
            for column in range(index.width - shortest + 1 if start <= _LEADING_NUMBERS else 1)
        ]
        best = None
        for start, first in starts:
            rows, bits, length = -1, 0.0, 0
            for column, value in enumerate(values[start : start + index.width - first], first):
                holding, surprise = index.row_set(column, value)
                if not (rows := rows & holding):
                    break
                bits += surprise
                length += 1
            if length < shortest or not any(map(index.weight, values[start : start + length])):
                continue
            bits -= self._any_row + math.log2(len(starts))
            # Some stretch of a long list of digits is a whole row of a narrow table.
            whole = length == index.width >= len(values) - _LEADING_NUMBERS
            if best is None or (whole, bits) > (best.is_plain, best.bits):
                best = Match(set(range(first, first + length)), bits, whole)
        return best

    def by_column(self, record: dict[int, str]) -> Match | None:
        """The row that agrees with the record in most of its columns."""
        index = self._index
        if not self.may_be_row(list(record.values())):
            return None
        agrees = {column: index.holds(column, value) for column, value in record.items()}
        matched = np.zeros(index.rows, dtype=np.int16)
        evidence = np.zeros_like(matched)
        for column, value in record.items():
            matched += agrees[column]
            evidence += np.int16(index.weight(value)) * agrees[column]
        whole = self._whole_rows(matched, MISSING in record.values()) & (evidence > 0)
        enough = (whole | (evidence >= _ROW_EVIDENCE)) & (matched >= int(MOST * len(record)))
        rows = np.flatnonzero(enough)
        if not len(rows):
            return None
        best = int(rows[matched[rows].argmax()])
        columns = {column for column in record if agrees[column][best]}
        bits = sum(index.bits(agrees[column]) for column in columns)
        bits -= self._any_row + math.log2(math.comb(len(record), len(columns)))
        shown = [record[column] for column in columns]
        words = sum(index.weight(v) for v in shown if self._is_word(v))
        return Match(columns, bits, bool(whole[best]) or words > 1)
