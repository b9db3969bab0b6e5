"""Which labels stand for totals, and what a blank label stands for."""

import re
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.table._attacks._crosstab._parsing._entries import TOTAL, PrintedTable
from privnb.table._attacks._crosstab._parsing._marks import decimal_mark, number_in, plain

_TOTAL = re.compile(
    r"(?:(?:grand|sub|row|col|column|overall)[ _-]?)?totals?|total \(all\)|all|overall|sum|"
    r"totale|totaal|totalt|total g[eé]n[eé]ral|gesamt|insgesamt|summe|合計|合计|总计"
)
_PERHAPS_TOTAL = re.compile(
    r"(?:all|both|any)\b(?!.*other).*|.*\b(?:sub)?totals?\b.*|persons|everyone|combined|ensemble"
)


def _bare(label: Any) -> str:
    return re.sub(r" ?(?:\(n ?=.*\)|\[.*\])$", "", plain(label)).strip("()*†:._ ")


def is_total(label: Any) -> bool:
    return isinstance(label, str) and bool(_TOTAL.fullmatch(_bare(label)))


def has_repeats(labels: np.ndarray) -> bool:
    """Whether two rows of labels are the same."""
    return len(set(map(tuple, labels))) < len(labels)


def fill_labels(printed: np.ndarray) -> np.ndarray:
    """Complete the labels along one side of a table, which have a column for each level.

    An outer label is often printed once for its group, and a total has no inner label.
    """
    labels = printed.copy()
    blank = pd.isna(printed)
    for level in range(labels.shape[1] - 1):
        column = labels[:, level]
        if not blank[0, level] and (
            has_repeats(printed) or not has_repeats(labels[~blank[:, level], : level + 1])
        ):
            for row in np.flatnonzero(
                blank[:, level] & ~blank[:, level + 1 :].all(axis=1)
            ).tolist():
                if tuple(labels[row, :level]) == tuple(labels[row - 1, :level]):
                    column[row] = column[row - 1]
        groups = {plain(label): label for label in column if label is not None}
        for row in np.flatnonzero(blank[:, level + 1 :].all(axis=1)).tolist():
            group = re.sub(r"^(?:sub)?total:? | (?:sub)?total$", "", plain(column[row]))
            if group != plain(column[row]) and group in groups:  # a spreadsheet's "North Total"
                column[row], labels[row, level + 1 :] = groups[group], TOTAL
            elif is_total(column[row]) and _stands_alone(column, row):
                labels[row, level + 1 :] = TOTAL
    if len(labels) > 1 and is_total(labels[-1, -1]):  # which may only seem to be the last group's
        subtotals = any(map(is_total, labels[:-1, -1]))
        only_headings = len(set(labels[:, 0])) > 1 and not has_repeats(labels[:, -1:])
        unlabelled = blank[-1, :-1].all() and (not subtotals or has_repeats(labels))
        if unlabelled or (only_headings and not subtotals):
            labels[-1, :-1] = TOTAL
    return labels


def _stands_alone(column: np.ndarray, row: int) -> bool:
    """Whether the row is alone under its label, and so is no blank category among others."""
    return not any(0 <= at < len(column) and column[at] == column[row] for at in (row - 1, row + 1))


def _evidence(numbers: np.ndarray, lines: np.ndarray, chosen: np.ndarray) -> int | None:
    """Count the lines in which the chosen entry is the sum of the others; None if it cannot be."""
    if np.isnan(numbers[chosen]).all():
        return None
    parts = np.where(chosen, 0, numbers)
    rest = numbers[chosen] - np.bincount(lines, np.nan_to_num(parts))[lines[chosen]]
    is_whole = np.bincount(lines, np.isnan(parts))[lines[chosen]] == 0
    several = np.bincount(lines, parts > 0)[lines[chosen]] > 1
    if (rest < -1e-6).any() or (is_whole & (rest > 1e-6)).any():
        return None
    return int((is_whole & several & ~np.isnan(rest)).sum())


def _name_totals(column: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Relabel each spelling of a total, unless its line has a total already."""
    column = column.copy()
    spellings = [label for label in dict.fromkeys(column) if is_total(label) and label != TOTAL]
    for label in sorted(spellings, key=lambda label: "total" not in plain(label)):
        if not np.isin(lines[column == label], lines[column == TOTAL]).any():
            column[column == label] = TOTAL
    return column


def _find_total(
    name: Hashable, column: np.ndarray, lines: np.ndarray, table: PrintedTable
) -> PrintedTable:
    """Look for a total under another name, such as a country's, by its numbers."""
    cells = next(iter(table.cells.values()))
    decimal = decimal_mark(cells)
    numbers = np.array([number_in(cell, decimal) for cell in cells], float)
    categories = list(dict.fromkeys(column))
    likely = [c for c in categories if c is None or _PERHAPS_TOTAL.fullmatch(_bare(c))]
    doubt = any(likely)
    for label in [*likely, *(categories[:1] + categories[-1:]) * (len(categories) > 2)]:
        chosen = np.array([each == label for each in column])
        if (evidence := _evidence(numbers, lines, chosen)) is None:
            continue
        if (label is not None and label in likely) or (evidence and lines.max() > 0):
            guess = f"One category of {list_names([name])} was read as its total, as it adds up."
            labels = {**table.labels, name: np.where(chosen, TOTAL, column)}
            return replace(table, labels=labels, guesses=(*table.guesses, guess))
        doubt = True
    if not doubt:
        return table
    gap = f'A category of {list_names([name])} may be a total. If so, label it "Total".'
    return replace(table, gaps=(*table.gaps, gap))


def lines_along(table: PrintedTable, name: Hashable) -> np.ndarray:
    """Number the entries, alike where they differ in this dimension alone."""
    lines = np.zeros(len(table.places), int)
    for other, column in table.labels.items():
        if other != name:
            codes = pd.factorize(column, use_na_sentinel=False)[0]
            lines = pd.factorize(lines * len(column) + codes)[0]
    return lines


def with_totals(table: PrintedTable) -> PrintedTable:
    """Give every total the one label ``TOTAL``."""
    for name in table.labels:
        lines = lines_along(table, name)
        column = _name_totals(table.labels[name], lines)
        table = replace(table, labels={**table.labels, name: column})
        if not (column == TOTAL).any() and len(set(column)) > 1:
            table = _find_total(name, column, lines, table)
    return table
