"""The printed entries of one or more tables, each with its categories and its place."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._values import canonical_text, is_missing
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._attacks._crosstab._parsing._marks import decimal_mark, number_in, plain

TOTAL = "Total"
COUNT, SUM = "count", "sum"


@dataclass(frozen=True)
class PrintedTable:
    """One table in long form. Totals are labelled ``TOTAL``, and a blank label is None."""

    labels: dict[Hashable, np.ndarray]
    cells: dict[str, np.ndarray]  # as printed, under COUNT and perhaps SUM
    places: np.ndarray  # each entry's row and column from 1; column 0 in a long table
    notes: tuple[str, ...] = ()  # titles and footnotes
    gaps: tuple[str, ...] = ()  # notices of what was printed but could not be used
    guesses: tuple[str, ...] = ()
    name: str = ""


@dataclass(frozen=True)
class Measure:
    """For each entry, the number shown, or NaN and the mark. Both are missing if not printed."""

    numbers: np.ndarray
    marks: np.ndarray

    @property
    def hidden(self) -> np.ndarray:
        return pd.notna(self.marks)


@dataclass(frozen=True)
class Entries:
    """Several tables over all their dimensions, with code -1 for a total."""

    tables: Sequence[PrintedTable]
    categories: dict[Hashable, list[Any]]
    codes: np.ndarray
    measures: dict[str, Measure]
    table_of: np.ndarray
    places: np.ndarray

    def where(self, entry: int) -> str:
        """Give a position, since a label may be a rare value."""
        (row, column), number = self.places[entry], self.table_of[entry]
        table = self.tables[number].name or (f"table {number + 1}" if len(self.tables) > 1 else "")
        return f"row {row}" + (f", column {column}" if column else "") + (table and f" of {table}")

    def labels(self, codes: np.ndarray) -> pd.DataFrame:
        columns = {}
        for (name, categories), column in zip(self.categories.items(), codes.T, strict=True):
            columns[name] = pd.Series([*categories, TOTAL], dtype=object).to_numpy()[column]
        return pd.DataFrame(columns, dtype=object)


def _measure(tables: Sequence[PrintedTable], name: str) -> Measure:
    numbers: list[float | None] = []
    marks: list[str | None] = []
    for table in tables:
        if name not in table.cells:
            numbers += [None] * len(table.places)
            marks += [None] * len(table.places)
            continue
        cells = table.cells[name]
        decimal = decimal_mark(cells)
        shown = [number_in(cell, decimal) for cell in cells]
        numbers += shown
        marks += [plain(cell) if n is None else None for cell, n in zip(cells, shown, strict=True)]
    return Measure(np.array(numbers, float), np.array(marks, object))


def _mark_codes(counts: Measure) -> None:
    """Read -1 or -999 as a mark. That is for a table of whole numbers with no other mark."""
    negative = counts.numbers < 0
    codes = {f"{number:g}" for number in counts.numbers[negative]}
    is_whole = not (counts.numbers % 1 > 0).any()
    if is_whole and len(codes) < 3 and not counts.hidden.any():
        counts.marks[negative] = [f"{number:g}" for number in counts.numbers[negative]]
        counts.numbers[negative] = np.nan


def _encode(labels: np.ndarray, *, exact: bool) -> tuple[np.ndarray, list[Any]]:
    code_of: dict[Any, int] = {}
    categories: list[Any] = []
    codes = np.full(len(labels), -1)
    for place, label in enumerate(labels):
        if isinstance(label, str) and label == TOTAL:
            continue
        key = None if is_missing(label) else repr(label) if exact else canonical_text(label)
        if key not in code_of:
            code_of[key] = len(categories)
            categories.append(label)
        codes[place] = code_of[key]
    return codes, categories


def join_tables(tables: Sequence[PrintedTable]) -> Entries:
    """Match categories across the tables. A table is a total over each dimension that it lacks."""
    names = list(dict.fromkeys(name for table in tables for name in table.labels))
    table_of = np.repeat(np.arange(len(tables)), [len(table.places) for table in tables])
    labels = [
        np.concatenate([t.labels.get(name, np.full(len(t.places), TOTAL, object)) for t in tables])
        for name in names
    ]
    for exact in (False, True):  # spellings are one category, unless a table lists both
        coded = [_encode(column, exact=exact) for column in labels]
        codes = np.column_stack([column for column, _ in coded])
        repeated = pd.DataFrame(np.column_stack([codes, table_of])).duplicated().to_numpy()
        if not repeated.any():
            break
    printed = {name for table in tables for name in table.cells}
    measures = {name: _measure(tables, name) for name in (COUNT, SUM) if name in printed}
    if COUNT in measures:
        _mark_codes(measures[COUNT])
    if len(measures) > 1:
        sums = measures[SUM]
        empty = sums.hidden & (measures[COUNT].numbers == 0)
        sums.numbers[empty], sums.marks[empty] = 0, None
    entries = Entries(
        tables,
        {name: categories for name, (_, categories) in zip(names, coded, strict=True)},
        codes,
        measures,
        table_of,
        np.concatenate([table.places for table in tables]),
    )
    if repeated.any():
        raise InputError(
            f"The labels of {entries.where(int(repeated.argmax()))} repeat earlier ones in "
            f"{list_names(names)}. Name every column of labels in `by`, and give groups with "
            "subtotals a column of their own. A category named like a total needs another name. "
            "To protect rows of data, use `df.priv.crosstab(by)`."
        )
    return entries
