"""Categories that do not just add up to their total: subtotals, and one breakdown after another.

Either is accepted only if the numbers shown bear it out.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from privnb._reporting._notices import list_names
from privnb.table._attacks._crosstab._parsing._entries import COUNT, TOTAL, PrintedTable
from privnb.table._attacks._crosstab._parsing._marks import decimal_mark, number_in
from privnb.table._attacks._crosstab._parsing._totals import lines_along


def _exceeds(parts: np.ndarray, total: np.ndarray) -> bool:
    return bool((np.nansum(parts, axis=0) > total).any())


def _adds_up(parts: np.ndarray, total: np.ndarray) -> bool:
    """Whether some line shows that the rows of ``parts`` make ``total``, and none denies it."""
    rest = (total - parts.sum(axis=0))[total > 0]
    return (rest == 0).any() and not (rest > 0).any() and not _exceeds(parts, total)


def _parents(grid: np.ndarray, order: list[int], total: np.ndarray, fewest: int) -> dict[int, int]:
    """Give each row its subtotal, if subtotals follow their parts in this order."""
    parent_of: dict[int, int] = {}
    loose: list[int] = []
    for row in order:
        for count in range(fewest, len(loose) + 1) if (grid[row] > 0).any() else ():
            parts = loose[-count:]
            if _exceeds(grid[parts], grid[row]):
                break
            if _adds_up(grid[parts], grid[row]):
                parent_of |= dict.fromkeys(parts, row)
                del loose[-count:]
                break
        loose.append(row)
    return parent_of if _adds_up(grid[loose], total) else {}


def _breakdowns(grid: np.ndarray, rows: list[int], total: np.ndarray) -> list[list[int]]:
    """Cut the rows into runs that each make the total."""
    runs: list[list[int]] = [[]]
    for row in rows:
        if _exceeds(grid[[*runs[-1], row]], total):
            if not _adds_up(grid[runs[-1]], total):
                return []
            runs.append([])
        runs[-1].append(row)
    return runs if len(runs) > 1 and not _exceeds(grid[runs[-1]], total) else []


def _part(table: PrintedTable, kept: np.ndarray, old: Hashable, new: Hashable) -> PrintedTable:
    labels = {new if name == old else name: each[kept] for name, each in table.labels.items()}
    cells = {name: each[kept] for name, each in table.cells.items()}
    return replace(table, labels=labels, cells=cells, places=table.places[kept])


def _with_levels(
    table: PrintedTable, name: Hashable, codes: np.ndarray, labels: list, parent_of: dict[int, int]
) -> PrintedTable:
    """Give each level of subtotals a column of its own."""
    paths = [[row] for row in range(len(labels))]
    for path in paths:
        while path[0] in parent_of:
            path.insert(0, parent_of[path[0]])
    depth, parents = max(map(len, paths)), set(parent_of.values())
    levels = np.full((len(paths), depth), TOTAL, object)
    for row, path in enumerate(paths):
        levels[row, : len(path)] = [labels[each] for each in path]
        if row not in parents:
            levels[row, len(path) :] = labels[row]
    names = [*(f"{name} level {n}" for n in range(1, depth)), name]
    columns = dict(zip(names, levels[codes].T, strict=True))
    return replace(table, labels=columns | table.labels | columns)


def _untangle(table: PrintedTable, name: Hashable, numbers: np.ndarray) -> list[PrintedTable]:
    """The table with this dimension put right, or nothing if it needs no change or none fits."""
    codes, found = pd.factorize(table.labels[name], use_na_sentinel=False)
    labels, lines = list(found), lines_along(table, name)
    if len(labels) < 4 or len(numbers) != len(labels) * (lines.max() + 1):
        return []
    grid = np.full((len(labels), lines.max() + 1), np.nan)
    grid[codes, lines] = numbers
    is_heading = np.bincount(codes, pd.notna(table.cells[COUNT])) == 0
    top = labels.index(TOTAL) if TOTAL in labels else int(np.nansum(grid, axis=1).argmax())
    rows = [row for row in range(len(labels)) if row != top and not is_heading[row]]
    is_inside = TOTAL not in labels and 0 < top < len(labels) - 1
    if is_inside or not _exceeds(grid[rows], grid[top]):
        return []
    labels[top] = TOTAL
    runs = _breakdowns(grid, rows, grid[top])
    headings = np.flatnonzero(is_heading)
    if len(headings) > 1 and grid.shape[1] > 1 and not runs:
        sections = np.split(rows, np.searchsorted(rows, headings))
        runs = [run.tolist() for run in sections if len(run)]
        runs *= not any(_exceeds(grid[run], grid[top]) for run in runs)
    if len(runs) > 1 and (TOTAL in list(found) or all(_adds_up(grid[r], grid[top]) for r in runs)):
        guess = f"{list_names([name])} was read as {len(runs)} breakdowns of the same total."
        relabelled = {**table.labels, name: np.where(codes == top, TOTAL, table.labels[name])}
        table = replace(table, labels=relabelled, guesses=(*table.guesses, guess))
        return [
            _part(table, np.isin(codes, [*run, top]), name, f"{name} ({n})" if n > 1 else name)
            for n, run in enumerate(runs, 1)
        ]
    # Two equal rows are more often twins than a subtotal and its only part.
    tries = (_parents(grid, order, grid[top], n) for n in (2, 1) for order in (rows[::-1], rows))
    if parent_of := next(filter(None, tries), None):
        guess = f"Some categories of {list_names([name])} were read as subtotals, as they add up."
        table = _with_levels(table, name, codes, labels, parent_of)
        table = replace(table, guesses=(*table.guesses, guess))
        return [_part(table, ~is_heading[codes], name, name)]
    return []


def with_subtotals(table: PrintedTable) -> list[PrintedTable]:
    """The table, or the several that it holds, with categories that add up to their total."""
    if COUNT not in table.cells:
        return [table]
    decimal = decimal_mark(table.cells[COUNT])
    numbers = np.array([number_in(cell, decimal) for cell in table.cells[COUNT]], float)
    for name in table.labels if not (numbers % 1 > 0).any() and not (numbers < 0).any() else ():
        if parts := _untangle(table, name, numbers):
            return [each for part in parts for each in with_subtotals(part)]
    return [table]
