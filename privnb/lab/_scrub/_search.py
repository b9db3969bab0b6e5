"""Finding a table's values in text.

Almost any text holds a 3 or an "F", so two things count: a value that points to someone on its
own, and several values of one row, on one line or at one position in a list for each column.
"""

import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from itertools import groupby

import pandas as pd

from privnb._reporting._progress import Progress
from privnb.lab._scrub._index import PhraseIndex
from privnb.lab._scrub._layouts import (
    CORRELATIONS,
    STATISTICS,
    fields_of,
    lists_and_lines,
    summary_lines,
    unwrapped_rows,
    with_blanks_shown,
    without_descriptions,
    without_index,
)
from privnb.lab._scrub._matches import MOST, RowMatcher, RunningEvidence
from privnb.lab._scrub._phrases import MISSING, with_points
from privnb.lab._scrub._spellings import Spellings

_ROWS_TRIED = 10
_MOST_GROUPINGS = 5

# Some rows shown column by column: each column's values in order, by the column's position.
Block = dict[int, list[str]]


class LeakFinder:
    """Says which columns of ``table`` a text holds values of."""

    def __init__(
        self, table: pd.DataFrame, identifiers: list[Hashable], spellings: Spellings | None = None
    ) -> None:
        self._names = list(table.columns)
        self._index = PhraseIndex(table, identifiers, spellings or {})

    def columns_in(self, text: str) -> list[Hashable]:
        # A comma between digits may part two values, or be a mark within one.
        readings = dict.fromkeys([text, with_points(text)] if self._index.has_commas else [text])
        found: set[int] = set()
        with Progress("Searching") as progress:
            for reading in readings:
                found |= _TextSearch(self._index, progress.advance).columns_in(reading)
        return [self._names[position] for position in sorted(found)]


class _TextSearch:
    """One text's search. Each piece of it is split into phrases once."""

    def __init__(self, index: PhraseIndex, advance: Callable[[], object]) -> None:
        self._index = index
        self._matcher = RowMatcher(index)
        self._advance = advance
        self._phrases_in = cache(lambda text: list(index.phrases_in(text)))

    def _values_in(self, text: str) -> list[str]:
        return [phrase for phrase in self._phrases_in(text) if phrase not in self._index.labels]

    def _columns_named(self, text: str) -> list[int]:
        labels = self._index.labels
        return [labels[phrase] for phrase in self._phrases_in(text) if phrase in labels]

    def columns_in(self, text: str) -> set[int]:
        found: set[int] = set()
        for line in [*text.splitlines(), *unwrapped_rows(text)]:
            found.update(*(self._index.personal.get(value, ()) for value in self._values_in(line)))
            self._advance()
        text = self._without_correlations(without_descriptions(text))
        if columns := self._row_on_a_line(text):
            return found | columns
        for block, is_named in self._blocks(text):
            if columns := self._rows_in_block(block, is_named):
                return found | columns
            self._advance()
        return found

    def _row_on_a_line(self, text: str) -> set[int]:
        lines = text.splitlines()
        bodies = (body for header, body in summary_lines(lines) if self._heads_summary(header))
        summaries = {line for body in bodies for line in body}
        lines += unwrapped_rows(text)
        for matcher, pieces in (
            (self._matcher.in_any_order, lines),
            (self._matcher.in_order, map(with_blanks_shown, [*lines, *lists_and_lines(text)])),
        ):
            evidence = RunningEvidence()
            for line, values in self._possible_rows(pieces):
                match = matcher(values)
                plain = match and match.is_plain and line not in summaries
                if (evidence.is_beyond_chance(match) or plain) and match:
                    return match.columns
        return set()

    def _possible_rows(self, lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
        """Each line with enough values, once: a table's text and its HTML are one piece of luck."""
        seen = set()
        for line in lines:
            values = self._values_in(line)
            if (key := tuple(values)) not in seen and self._matcher.may_be_row(values):
                seen.add(key)
                self._advance()
                yield line, values

    def _heads_summary(self, header: str) -> bool:
        """Whether it names some columns as groups, and has statistics where others would be."""
        named = set(self._columns_named(header))
        has_statistics = (STATISTICS & set(header.split())) - self._index.labels.keys()
        return bool(has_statistics) and 0 < len(named) < self._index.width - 1

    def _blocks(self, text: str) -> Iterator[tuple[Block, bool]]:
        """Each block, and whether the text names its columns."""
        yield from ((block, True) for block in self._headed_blocks(text))
        yield from ((block, True) for block in self._run_on_blocks(text))
        text = without_index(text)
        yield from ((block, True) for block in self._named_blocks(text))
        for pieces in (text.splitlines(), lists_and_lines(text)):
            for block in self._unnamed_blocks(pieces):
                # A few lone numbers, one under another, fit some row by chance.
                if min(map(len, block.values())) > 1 or len(block) >= MOST * self._index.width:
                    yield block, False

    def _is_header(self, line: str) -> bool:
        return len(self._columns_named(line)) > 2 and not self._values_in(line)

    def _without_correlations(self, text: str) -> str:
        """Drop tables of columns against columns, whose diagonal reads as a row of ones."""
        kept, header = [], []
        for line in text.splitlines():
            named = self._columns_named(line)
            if self._is_header(line):
                header = named
            if not (header and len(named) == 1 and CORRELATIONS.search(line)):
                kept.append(line)
                header = header if named or not line.strip() else []
        return "\n".join(kept)

    def _headed_blocks(self, text: str) -> Iterator[Block]:
        """The cells under a line of names, which may be any of the columns in any order."""
        block: Block = {}
        header: list[int | None] = []
        for line in filter(str.strip, text.splitlines()):
            if self._is_header(line):
                if block:
                    yield block
                block, header = {}, []
                if self._heads_summary(line) and len(self._columns_named(line)) <= _MOST_GROUPINGS:
                    continue
                for name in fields_of(line):
                    if (named := self._columns_named(name)) or header:  # else it heads the index
                        header += named or [None]
            elif header and max(map(len, block.values()), default=0) < _ROWS_TRIED:
                record = self._record_under(header, line)
                if not block or record.keys() == block.keys():
                    for column, value in record.items():
                        block.setdefault(column, []).append(value)
        if block:
            yield block

    def _record_under(self, header: list[int | None], line: str) -> dict[int, str]:
        cells = fields_of(line)
        if len(cells) < len(header):  # tight columns are one space apart
            cells = line.split()
        if len(cells) < len(header):
            return {}
        return {
            column: values[0]
            for column, cell in zip(header, cells[-len(header) :], strict=True)
            if column is not None and len(values := self._values_in(cell or MISSING)) == 1
        }

    def _run_on_blocks(self, text: str) -> Iterator[Block]:
        """Names and then row after row, all on one line, as in the bytes of a CSV file."""
        labels = self._index.labels
        for line in text.splitlines():
            header: list[int] = []
            phrases = self._phrases_in(with_blanks_shown(line))
            for are_names, run in groupby(phrases, labels.__contains__):
                if are_names:
                    header = [labels[name] for name in run]
                elif len(header) > 2:
                    values = list(run)
                    for step in (len(header), len(header) + 1):  # without and with an index
                        if len(values) >= 2 * step:
                            columns = enumerate(header, step - len(header))
                            yield {column: values[at::step] for at, column in columns}

    def _named_blocks(self, text: str) -> Iterator[Block]:
        """The values that follow each column's name, until the names start again."""
        block: Block = {}
        named = latest = None
        for line in text.splitlines():
            for phrase in self._phrases_in(line):
                if phrase in self._index.labels:
                    named = self._index.labels[phrase]
                elif named is not None and named in self._index.holders[phrase]:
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
            held = Counter(column for value in values for column in self._index.holders[value])
            size = max(held.values())
            fitting = sorted(column for column in held if held[column] == size)
            free = [column for column in fitting if column not in block]
            latest = next(reversed(block), -1)
            if block and not (free and size == len(block[latest])):
                yield block
                block, free, latest = {}, fitting, -1
            column = next((column for column in free if column > latest), free[0])
            block[column] = [value for value in values if column in self._index.holders[value]]
        if block:
            yield block

    def _rows_in_block(self, block: Block, is_named: bool) -> set[int]:
        """The block's columns, if half of its rows are the table's. Statistics seldom are."""
        if self._lists_levels(block):
            return set()
        tried = min(statistics.median_low(map(len, block.values())), _ROWS_TRIED)
        records = (
            {column: each[at] for column, each in block.items() if at < len(each)}
            for at in range(tried)
        )
        matches = [match for match in map(self._matcher.by_column, records) if match]
        if 2 * len(matches) < tried:
            return set()
        evidence = RunningEvidence()
        # Under the columns' own names, exact rows count even where chance could supply them.
        exact = is_named and 2 * sum(len(match.columns) == len(block) for match in matches) >= tried
        if exact or any(match.is_plain or evidence.is_beyond_chance(match) for match in matches):
            return set().union(*(match.columns for match in matches))
        return set()

    def _lists_levels(self, block: Block) -> bool:
        """Whether the lists give each column's different values, and so do not line up as rows."""
        complete = sum(
            len(values) == len(set(values)) >= max(self._index.levels[column], 2)
            for column, values in block.items()
        )
        ragged = len(set(map(len, block.values()))) > 1
        return complete == len(block) or (ragged and 2 * complete > len(block))
