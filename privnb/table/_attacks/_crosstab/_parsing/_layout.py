"""Telling a table's labels from its body. A long table is a wide one with one column of counts."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from privnb._reporting._notices import count_of
from privnb.errors import InputError
from privnb.table._attacks._crosstab._parsing._entries import COUNT, SUM, TOTAL, PrintedTable
from privnb.table._attacks._crosstab._parsing._marks import (
    has_share,
    is_number,
    is_usual_mark,
    is_word,
    plain,
    range_of,
)
from privnb.table._attacks._crosstab._parsing._names import Unnamed
from privnb.table._attacks._crosstab._parsing._sheets import Sheet
from privnb.table._attacks._crosstab._parsing._totals import fill_labels, has_repeats, is_total

_MOST_LEVELS = 6
_COUNT = re.compile(r"counts?|n|no\.|freq|frequency|number|people|size")
_DERIVED = re.compile(
    r"(?!n ).*(?:\(%\)|%)|% .*|(?:.*[ _(])?(?:per ?cent\w*|pct|rate|mean|share)(?:[ _)].*)?"
)
_REMARK = re.compile(r"(?:foot)?notes?|comments?|(?:obs_)?(?:status|flags?)|symbol|annotation.*")


class NoTable(InputError):
    """These cells are not laid out as a table of numbers."""


def _holds_labels(cells: np.ndarray) -> bool:
    """Whether a row or a column has labels. One word, repeated, may be a mark."""
    distinct = {cell for cell in cells if cell is not None}
    if any(map(is_total, distinct)):
        return True
    if any(map(is_number, distinct)):
        return False
    ranges = {cell for cell in distinct if range_of(plain(cell))}
    return sum(map(is_word, distinct)) > 1 or len(ranges) > 2


def _is_subheader(cells: np.ndarray) -> bool:
    return all(cell is None or is_word(cell) for cell in cells) and _holds_labels(cells)


def _header_rows(sheet: Sheet, width: int) -> int | None:
    """How many rows it takes to tell the columns apart, or None if no number does."""
    cells = sheet.cells[:, width:]
    for height in range(sheet.header_rows, min(_MOST_LEVELS, len(cells) - 1) + 1):
        header = cells[:height].T
        if pd.notna(header).any(axis=1).all() and not has_repeats(fill_labels(header)):
            while height < len(cells) - 1 and _is_subheader(cells[height]):
                height += 1
            return height
    return None


def _continues_labels(sheet: Sheet, width: int, height: int) -> bool:
    """Whether the column after the first ``width`` has labels too."""
    head, column = sheet.cells[:height, width], sheet.cells[height:, width]
    if _holds_labels(column) or pd.isna(head).all() or plain(head[-1]).endswith(" code"):
        return True
    if any(is_total(cell) or _COUNT.fullmatch(plain(cell)) for cell in head):
        return False
    labels = [cell for cell in column if cell is not None]
    if len(set(labels)) == 1 and len(labels) == len(column) and is_word(labels[0]):
        return len(plain(labels[0])) > 1  # such as the one disease that the table is about
    looks_crossed = len(set(labels)) <= len(labels) / 2 and not any(map(is_usual_mark, labels))
    return looks_crossed and has_repeats(fill_labels(sheet.cells[height:, :width]))


def _totals_from_notes(sheet: Sheet) -> Sheet:
    """CDC WONDER says "Total" in a first column of notes, and leaves blank what is summed over."""
    notes, cells = sheet.cells[1:, 0], sheet.cells.copy()
    if plain(cells[0, 0]) != "notes" or set(notes) - {None, TOTAL}:
        return sheet
    cells[1:][pd.isna(cells[1:]) & pd.notna(notes)[:, None]] = TOTAL
    return replace(sheet, cells=cells).take(columns=slice(1, None))


def _labels_first(sheet: Sheet, by: Sequence[Hashable]) -> Sheet:
    """Move columns of labels to the left of the figures, and count those that ``by`` names."""
    if sheet.header_rows > 1:
        return sheet
    totalled = [any(map(is_total, column)) for column in sheet.cells[1:].T]
    if any(totalled) and not totalled[0] and is_total(sheet.cells[0, 0]):
        sheet = sheet.take(columns=np.argsort(np.logical_not(totalled), kind="stable"))
        totalled.sort(reverse=True)
    header = [plain(cell) for cell in sheet.cells[0]]
    named = [header.index(name) for name in dict.fromkeys(map(plain, by)) if name in header]
    measures = [p for p, name in enumerate(header) if name == SUM or _COUNT.fullmatch(name)]
    measures = [place for place in measures if place not in named]
    if named and len(named) == len(by) and measures:
        rest = [place for place in range(len(header)) if place not in named]
        if not has_repeats(fill_labels(sheet.cells[1:, sorted(named)])):
            return replace(sheet.take(columns=[*sorted(named), *rest]), label_columns=len(named))
    elif measures[:1] == [0]:
        return sheet.take(columns=np.argsort(np.isin(range(len(header)), measures), kind="stable"))
    end = measures[0] if measures else min(len(header) - 1, _MOST_LEVELS)
    known = [p + 1 for p in range(end) if p in named or (measures and totalled[p])]
    return replace(sheet, label_columns=max([sheet.label_columns, *known]))


def _measure_layout(sheet: Sheet) -> tuple[int, int]:
    """Count the rows and the columns that hold labels."""
    for width in range(sheet.label_columns, sheet.cells.shape[1]):
        height = _header_rows(sheet, width)
        is_last = width == sheet.cells.shape[1] - 1
        if height and (is_last or not _continues_labels(sheet, width, height)):
            return height, width
        if width > sheet.label_columns + _MOST_LEVELS:
            break
    raise NoTable(
        "No table was found. It needs a header that tells its columns apart, labels on the left, "
        "and numbers or marks beside them."
    )


def _names(corner: np.ndarray, sheet: Sheet, *, own_row: bool) -> tuple[list[Any], list[Any]]:
    """Name the levels of rows and of columns from the cells at the top left."""

    def last(cells: np.ndarray) -> Any:
        return next((cell for cell in cells[::-1] if cell is not None), None)

    down = list(corner[-1]) if own_row else [last(cells) for cells in corner.T]
    across = [last(cells) for cells in corner[:-1]] if own_row else [None] * len(corner)
    if not own_row and len(corner) > 1 and pd.notna(corner[-1]).all():
        across[:-1] = [last(cells) for cells in corner[:-1]]
    if isinstance(down[-1], str) and down[-1].count("\\") == 1:
        down[-1], across[-1] = (name.strip() for name in down[-1].split("\\"))
    across[: len(sheet.level_names)] = sheet.level_names
    return (
        [Unnamed("row") if name is None else name for name in down],
        [Unnamed("column") if name is None or name in down else name for name in across],
    )


def _with_sections(labels: np.ndarray, body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn headings between the rows into an outer level of labels. Also says which rows stay."""
    heading = pd.isna(body).all(axis=1) & pd.isna(labels[:, 1:]).all(axis=1)
    if not (heading[0] and heading.sum() > 1 and has_repeats(fill_labels(labels[~heading]))):
        return labels, np.ones(len(labels), bool)
    section = labels[heading, 0][np.cumsum(heading) - 1]
    return np.column_stack([section, labels])[~heading], ~heading


def _measures(header: np.ndarray, body: np.ndarray) -> tuple[np.ndarray, int | None]:
    """Say what each column measures, or "" if it does not add up, and which level says so."""
    for level, labels in enumerate(header.T):
        texts = [plain(label) for label in labels]
        counts = [text for text in dict.fromkeys(texts) if _COUNT.fullmatch(text)]
        totalled = any(is_total(text) and text != SUM for text in texts)
        others = {text for text in texts if text not in counts and text != SUM}
        if counts and not totalled and (counts != ["n"] or all(map(_DERIVED.fullmatch, others))):
            kinds = {COUNT if COUNT in counts else counts[0]: COUNT, SUM: SUM}
            return np.array([kinds.get(text, "") for text in texts]), level
    derived = [
        any(_DERIVED.fullmatch(plain(label)) for label in labels)
        or any(isinstance(cell, str) and cell.endswith("%") for cell in cells)
        for labels, cells in zip(header, body.T, strict=True)
    ]
    return np.where(np.array(derived) | _are_remarks(header, body), "", COUNT), None


def _are_remarks(header: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Find the columns of words, other than those that serve as marks among the numbers."""
    numeric = np.array([any(map(is_number, cells)) for cells in body.T])
    remarks = np.array([bool(_REMARK.fullmatch(plain(label))) for label in header[:, -1]])
    for place in np.flatnonzero(~numeric):
        words = {cell for cell in set(body[:, place]) if is_word(cell)}
        is_mark = not words or not numeric.any() or words <= set(body[:, numeric].ravel())
        remarks[place] |= _holds_labels(body[:, place]) or not is_mark
    return remarks


def printed_table(sheet: Sheet, by: Sequence[Hashable]) -> PrintedTable:
    """List a table's entries. Its dimensions have the names that it prints, or are `Unnamed`."""
    if min(sheet.cells.shape) < 2:
        raise NoTable("No table was found. It needs a header, labels and a column of numbers.")
    if sheet.cells.shape[1] == 2 and not is_word(sheet.cells[0, 1]) and sheet.rows[0]:
        cells = np.vstack([np.array([None, COUNT]), sheet.cells])  # it has no header
        sheet = replace(sheet, cells=cells, rows=np.append(0, sheet.rows))
    sheet = _labels_first(_totals_from_notes(sheet), by)
    height, width = _measure_layout(sheet)
    cells = sheet.cells
    # pandas names the levels of rows in a row of their own, under several levels of columns.
    own_row = bool(
        sheet.header_rows == 1 < height < len(cells) - 1
        and pd.isna(cells[height, width:]).all()
        and pd.notna(cells[:height, :width]).any(axis=1).all()
    )
    top = height + own_row
    down, across = _names(cells[:top, :width], sheet, own_row=own_row)
    side, kept = _with_sections(cells[top:, :width], cells[top:, width:])
    down = [Unnamed("row")] * (side.shape[1] - width) + down
    side, header = fill_labels(side), fill_labels(cells[:height, width:].T)
    body = cells[top:, width:][kept]
    kinds, level = _measures(header, body)
    counts = np.flatnonzero(kinds == COUNT)
    if not len(counts):
        raise NoTable("No column of counts was found. Percentages and rates do not add up.")
    levels = [each for each in range(height) if each != level]
    labels = {name: np.repeat(side[:, at], len(counts)) for at, name in enumerate(down)}
    for at in levels:
        categories = {label for label in header[counts, at] if not is_total(label)}
        if len(categories) > 1 or (len(counts) > 1 and at == levels[-1]) or across[at] in by:
            labels[across[at]] = np.tile(header[counts, at], len(side))
    values = {COUNT: body[:, counts].ravel()}
    sums = {tuple(header[place, levels]): place for place in np.flatnonzero(kinds == SUM)}
    if sums:
        beside = [sums.get(tuple(header[place, levels])) for place in counts]
        if None in beside:
            raise InputError("Some columns of counts have a sum and others none. Drop the sums.")
        values[SUM] = body[:, beside].ravel()
    rows = np.repeat(sheet.rows[top:][kept], len(counts))
    columns = np.tile(sheet.columns[width:][counts] * (len(counts) > 1), len(side))
    gaps = []
    if unused := sum(_has_figures(body[:, place]) for place in np.flatnonzero(kinds == "")):
        gaps.append(
            f"{count_of(unused, 'column')} of other figures could not be used. A percentage, rate "
            "or mean beside a hidden count gives it away, so hide those too."
        )
    if any(map(has_share, values[COUNT])):
        gaps.append("The percentages beside the counts were not used. They may give more away.")
    places = np.column_stack([rows, columns])
    return PrintedTable(labels, values, places, sheet.notes, tuple(gaps), name=sheet.name)


def _has_figures(cells: np.ndarray) -> bool:
    return any(is_number(plain(cell).rstrip("% ")) for cell in cells)
