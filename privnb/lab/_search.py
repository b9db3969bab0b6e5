"""Finding a table's values in text.

Almost any text holds a 3 or an "F", so two things count: a value that points to someone on its
own, and several values of one row, on one line or at one position in a list for each column.
"""

import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

import numpy as np
import pandas as pd

from privnb._progress import Progress
from privnb.lab._layouts import lists_and_lines, unwrapped_rows, without_index
from privnb.lab._phrases import EVERYDAY, MISSING, is_telling, phrase_of, words_of

_FEW_ROWS = 5
_MANY_VALUES = 100
_ROW_EVIDENCE = 6  # in the units of _weight
_MOST = 0.75
_ROWS_TRIED = 10

# Some rows shown column by column: each column's values in order, by the column's position.
Block = dict[int, list[str]]


def _weight(value: str) -> int:
    """A telling value counts 2, a zero, a truth value or a blank nothing, and any other 1."""
    return (value != "0" and value not in EVERYDAY) + is_telling(value)


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """A code for each row and a phrase for each code. Missing values have the last one."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and records
        codes, values = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    phrases = [phrase_of(value) or MISSING for value in values]
    if (codes < 0).any():
        phrases.append(MISSING)
    return codes, phrases


class Finder:
    """Says which columns of ``table`` a text holds values of."""

    def __init__(self, table: pd.DataFrame, identifiers: list[Hashable]) -> None:
        self._names = list(table.columns)
        self._whole_row = max(len(self._names), 2)
        # CSV and XML show nothing for a missing value, so a few of those need not be seen.
        self._unseen = len(self._names) // 4
        self._blanks = table.isna().sum(axis=1).to_numpy(np.int16)
        self._levels: list[int] = []
        self._labels: dict[str, int] = {}
        self._ids: dict[str, int] = {}
        self._cells: list[np.ndarray] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._personal: dict[str, list[int]] = defaultdict(list)
        self._most_words: dict[str, int] = {}
        for position, label in enumerate(map(phrase_of, self._names)):
            if label and not label.isdecimal():  # a numbered column's name is any table's value
                self._labels[label] = position
                self._expect(label)
        with Progress("Indexing the data", total=len(self._names)) as progress:
            for name in self._names:
                self._add(table[name], name in identifiers)
                progress.advance()
        # A report gives the number of rows, which is also the last of a run of ids.
        self._personal.pop(str(len(table)), None)

    def _expect(self, phrase: str) -> None:
        first, *rest = phrase.split()
        self._most_words[first] = max(self._most_words.get(first, 0), 1 + len(rest))

    def _add(self, column: pd.Series, identifies: bool) -> None:
        position = len(self._cells)
        codes, phrases = _coded(column)
        ids = [self._ids.setdefault(phrase, len(self._ids)) for phrase in phrases]
        self._cells.append(np.array(ids, dtype=np.int32)[codes])
        self._levels.append(len(set(phrases) - {MISSING}))
        rows = np.bincount(self._cells[-1], minlength=len(self._ids))
        personal = identifies or len(phrases) >= _MANY_VALUES
        for phrase in set(phrases) - self._labels.keys():
            self._holders[phrase].append(position)
            self._expect(phrase)
            if (personal or rows[self._ids[phrase]] < _FEW_ROWS) and is_telling(phrase):
                self._personal[phrase].append(position)

    def columns_in(self, text: str) -> list[Hashable]:
        found: set[int] = set()
        row: set[int] = set()
        with Progress("Searching") as progress:
            for line in [*text.splitlines(), *unwrapped_rows(text)]:
                values = self._values_in(line)
                found.update(*(self._personal.get(value, ()) for value in values))
                row = row or self._row_on_line(Counter(values))
                progress.advance()
            for block in () if row else self._blocks(without_index(text)):
                if row := self._rows_in_block(block):
                    break
                progress.advance()
        return [self._names[position] for position in sorted(found | row)]

    def _phrases_in(self, text: str) -> Iterator[str]:
        """The table's values and column names in the text; the longest, where they overlap."""
        words = words_of(text)
        start = 0
        while start < len(words):
            longest = min(self._most_words.get(words[start], 0), len(words) - start)
            for length in range(longest, 0, -1):
                phrase = " ".join(words[start : start + length])
                if phrase in self._holders or phrase in self._labels:
                    yield phrase
                    start += length - 1
                    break
            start += 1

    def _values_in(self, text: str) -> list[str]:
        return [phrase for phrase in self._phrases_in(text) if phrase not in self._labels]

    def _row_on_line(self, values: Counter[str]) -> set[int]:
        """The columns of the row that the values come from, if enough of them come from one."""
        weights = {value: _weight(value) for value in values}
        most = sum(weights[value] * times for value, times in values.items())
        if not self._may_be_row(most, values.total()):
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
        best = self._best_row(matched, evidence, 0, shows_blanks=MISSING in values)
        if best is None:
            return set()
        shown = {self._ids[value] for value in values}
        return {column for column, cells in enumerate(self._cells) if cells[best] in shown}

    def _may_be_row(self, evidence: int, values: int) -> bool:
        whole = evidence > 0 and values + self._unseen >= self._whole_row
        return whole or evidence >= _ROW_EVIDENCE

    def _best_row(
        self, matched: np.ndarray, evidence: np.ndarray, least: int, shows_blanks: bool
    ) -> int | None:
        unseen = 0 if shows_blanks else np.minimum(self._blanks, self._unseen)
        whole = (matched + unseen >= self._whole_row) & (evidence > 0)
        enough = whole | (evidence >= _ROW_EVIDENCE)
        rows = np.flatnonzero(enough & (matched >= least))
        return int(rows[matched[rows].argmax()]) if len(rows) else None

    def _blocks(self, text: str) -> Iterator[Block]:
        yield from self._named_blocks(text)
        for pieces in (text.splitlines(), lists_and_lines(text)):
            for block in self._unnamed_blocks(pieces):
                # A few lone numbers, one under another, fit some row by chance.
                if min(map(len, block.values())) > 1 or len(block) >= _MOST * len(self._names):
                    yield block

    def _named_blocks(self, text: str) -> Iterator[Block]:
        """The values that follow each column's name, until the names start again."""
        block: Block = {}
        named = latest = None
        for line in text.splitlines():
            for phrase in self._phrases_in(line):
                if phrase in self._labels:
                    named = self._labels[phrase]
                elif named is not None and named in self._holders[phrase]:
                    if named != latest and named in block:
                        yield block
                        block = {}
                    block.setdefault(named, []).append(phrase)
                    latest = named
        if block:
            yield block

    def _unnamed_blocks(self, pieces: Iterable[str]) -> Iterator[Block]:
        """Runs of equally long lists, each taken for the next column that has its values."""
        block: Block = {}
        for values in filter(None, map(self._values_in, pieces)):
            held = Counter(column for value in values for column in self._holders[value])
            size = max(held.values())
            fitting = sorted(column for column in held if held[column] == size)
            free = [column for column in fitting if column not in block]
            latest = next(reversed(block), -1)
            if block and not (free and size == len(block[latest])):
                yield block
                block, free, latest = {}, fitting, -1
            column = next((column for column in free if column > latest), free[0])
            block[column] = [value for value in values if column in self._holders[value]]
        if block:
            yield block

    def _rows_in_block(self, block: Block) -> set[int]:
        """The block's columns, if half of its rows are the table's. Statistics seldom are."""
        if self._lists_levels(block):
            return set()
        tried = min(statistics.median_low(map(len, block.values())), _ROWS_TRIED)
        rows = [
            self._row_of({column: each[at] for column, each in block.items() if at < len(each)})
            for at in range(tried)
        ]
        return set().union(*rows) if 2 * sum(map(bool, rows)) >= tried else set()

    def _lists_levels(self, block: Block) -> bool:
        """Whether the lists give each column's different values, and so do not line up as rows."""
        complete = sum(
            len(values) == len(set(values)) >= max(self._levels[column], 2)
            for column, values in block.items()
        )
        ragged = len(set(map(len, block.values()))) > 1
        return complete == len(block) or (ragged and 2 * complete > len(block))

    def _row_of(self, record: dict[int, str]) -> set[int]:
        """The columns in which a row agrees with the record, if one agrees in most of them."""
        weights = {column: _weight(value) for column, value in record.items()}
        if not self._may_be_row(sum(weights.values()), len(record)):
            return set()
        agrees = {column: self._cells[column] == self._ids[record[column]] for column in record}
        matched = np.sum(list(agrees.values()), axis=0)
        evidence = np.sum([np.int8(weights[column]) * agrees[column] for column in record], axis=0)
        least = int(_MOST * len(record))
        best = self._best_row(matched, evidence, least, shows_blanks=MISSING in record.values())
        return set() if best is None else {column for column in record if agrees[column][best]}
