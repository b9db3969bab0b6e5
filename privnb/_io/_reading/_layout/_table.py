"""Find the table in a grid: its header and its rows, without what people put around them."""

import re

import numpy as np

from privnb._io._reading._files import EMPTY, NoRowsError
from privnb._io._reading._layout._grid import Body, Row, TextGrid, filled_cells, is_label, is_value
from privnb._io._reading._layout._header import (
    column_names,
    is_record,
    notice_header_like_data,
    search_header,
)
from privnb._io._reading._layout._surveys import Header, survey_header
from privnb._io._reading._values._cells import Cells, is_equal, is_filled
from privnb._reporting._notices import count_of
from privnb.errors import InputError

_SAMPLED_ROWS = 60
_MOST_FOOTNOTES = 30
_LONGEST_NAME = 3  # words; a column with more may hold comments that read like notes
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|合计|总计):?", re.I)
_NOTE = re.compile(
    r"((data )?sources?|(foot)?notes?|quelle|fuente|fonte|nb|n\.b\.|注|资料来源|来源|出典|источник)"
    r" ?[:\uff1a]|[*†]+ ?[^\W\d]|©|\(\d+ rows?( affected)?\)|```$",
    re.IGNORECASE,
)


def find_table(
    grid: TextGrid, header: int | bool | None, notices: list[str]
) -> tuple[dict[str, Cells], dict[str, str]]:
    """Return the columns by name, and the question that each answers if it is a survey's."""
    places = np.flatnonzero(grid.fullness)
    if not len(places):
        raise NoRowsError(EMPTY)
    as_saved = _is_as_saved(grid)
    top, found = _find_header(grid, places, header, as_saved, notices)
    places = places[places >= top][found.depth :]
    if found.depth:
        places = _drop_repeated_headers(grid, places, top, found, as_saved, notices)
    places = _drop_footnotes(grid, places, as_saved, notices)
    records = places
    if grid.blank_records[top:].any():
        records = np.union1d(places, top + np.flatnonzero(grid.blank_records[top:]))
    if not len(records):
        raise NoRowsError(
            "It has a header and no rows of data. Check the export, or header=.",
            dict.fromkeys(filter(None, found.names)),
        )

    cells = [_take(column, records) for column in grid.columns]
    used = [at for at, each in enumerate(cells) if found.names[at] or each.null_count < len(each)]
    if len(places):
        named = max(at for at, name in enumerate(found.names) if name) + 1
        _check_row_lengths(grid, places, top, named, notices)
        _notice_odd_ends(grid, places, notices)
    if header is None and found.depth == 1:
        notice_header_like_data(found.names, top, notices)
    names = column_names({place: found.names[place] for place in used}, notices)
    labels = {names[at]: text for at, text in enumerate(found.questions) if text and at in names}
    return {names[place]: cells[place] for place in used}, labels


def _is_as_saved(grid: TextGrid) -> bool:
    """Whether `save` could have written this: a full first row, no gaps, and rows of one length."""
    width = len(grid.columns)
    written = (grid.fullness > 0) | grid.blank_records
    has_gap = (written[1:] > written[:-1])[:_SAMPLED_ROWS].any()
    even = (grid.lengths == width).all()
    return bool(grid.like_release and grid.fullness[0] == width and even and not has_gap)


def _find_header(
    grid: TextGrid,
    places: np.ndarray,
    header: int | bool | None,
    as_saved: bool,
    notices: list[str],
) -> tuple[int, Header]:
    """The row at which the table starts, and its header, of depth 0 if it has none."""
    if header is False:
        return 0, _numbered_columns(grid)
    rows = grid.rows(places[:_SAMPLED_ROWS])
    if header is None or header is True:
        position = 0 if as_saved or grid.spaced else search_header(grid, places, rows)
        if position:
            notices.append(
                f"Skipped {count_of(position, 'row')} above the header, which is row "
                f"{places[position] + 1}. If that is wrong, pass header=."
            )
        top, rows = int(places[position]), rows[position:]
    elif header - 1 in places:
        top = header - 1
        rows = grid.rows(places[places >= top][:_SAMPLED_ROWS])
    else:
        raise InputError(f"Row {header} is empty or past the end. Correct header=.")
    if header is None and not as_saved and is_record(grid, rows):
        notices.append(
            f"Row {top + 1} holds values like those below it, so it was read as data, and the "
            "columns were numbered. If it is the header, pass header=True."
        )
        return top, _numbered_columns(grid)
    # A row's number says that this one row is the header.
    survey = survey_header(rows[0], rows[1:], as_saved) if type(header) is not int else None
    if survey is None:
        return top, Header(_with_row_names(grid, top, rows))
    notices.append(
        f"The header is a survey's, and takes {survey.depth} rows. If they hold answers, pass "
        f"header={top + 1}."
    )
    return top, survey


def _numbered_columns(grid: TextGrid) -> Header:
    names = [
        f"column {place + 1}" if cells.null_count < len(cells) else ""
        for place, cells in enumerate(grid.columns)
    ]
    return Header(names, depth=0)


def _with_row_names(grid: TextGrid, top: int, rows: list[Row]) -> Row:
    """Return the names, with a blank first if R's write.table put row numbers under none."""
    names, width = rows[0], len(grid.columns)
    numbered = [row[0] for row in rows[1:]] == [str(n) for n in range(1, len(rows))]
    one_short = grid.lengths[top] == width - 1 and all(row[-1] for row in rows[1:])
    return ["", *names[:-1]] if grid.spaced and numbered and one_short else names


def _take(cells: Cells, places: np.ndarray) -> Cells:
    unbroken = places[-1] - places[0] + 1 == len(places)
    return cells.slice(places[0], len(places)) if unbroken else cells.take(places)


def _drop_repeated_headers(
    grid: TextGrid, places: np.ndarray, top: int, header: Header, as_saved: bool, notices: list[str]
) -> np.ndarray:
    """Drop the headers of joined exports. In a single column, the same word may be a value."""
    (names,) = grid.rows([top])
    if len(filled_cells(names)) < 2 or any(map(is_value, names)) or not len(places):
        return places
    first = next(place for place, name in enumerate(names) if name)
    suspects = np.flatnonzero(is_equal(_take(grid.columns[first], places), names[first]))
    if not len(suspects):
        return places
    starts = suspects[[row == names for row in grid.rows(places[suspects])]]
    repeats = (starts[:, None] + np.arange(header.depth)).ravel()
    others = np.delete(places, repeats[repeats < len(places)])
    if not len(starts) or (
        as_saved and not Body(grid.rows(others[:_SAMPLED_ROWS])).contrast(names)
    ):
        return places
    notices.append(
        f"Skipped {count_of(len(places) - len(others), 'row')} that repeated the header."
    )
    return others


def _drop_footnotes(
    grid: TextGrid, places: np.ndarray, as_saved: bool, notices: list[str]
) -> np.ndarray:
    """Drop the last rows if they are nearly empty, and read as notes and not as records."""
    full = np.flatnonzero(grid.fullness[places] > max(1, len(grid.columns) // 3))
    if not len(full) or not 0 < len(places) - full[-1] - 1 <= _MOST_FOOTNOTES:
        return places
    end = int(full[-1]) + 1
    body = Body(grid.rows(places[:end][-_SAMPLED_ROWS:]))
    spacing = np.diff(places[:end]).max(initial=1)
    rows = grid.rows(places[end:])
    for at, row in enumerate(rows, end):
        if not all(_reads_as_note(each, body) for each in rows[at - end :]):
            continue
        between = slice(places[at - 1] + 1, places[at])
        set_apart = places[at] - places[at - 1] > spacing and not grid.blank_records[between].any()
        if set_apart or (_NOTE.match(filled_cells(row)[0]) and not as_saved):
            notices.append(
                f"Skipped {count_of(len(places) - at, 'row')} of notes below the table, from row "
                f"{places[at] + 1:,} on."
            )
            return places[:at]
    return places


def _reads_as_note(row: Row, body: Body) -> bool:
    text = filled_cells(row)[0]
    place = row.index(text)
    longest = max((len(cell.split()) for cell in body.column(place)), default=0)
    if any(map(_NOTE.match, body.column(place))):
        return False
    if _NOTE.match(text) or ": " in text:
        return longest <= _LONGEST_NAME or len(text.split()) > longest + 1
    is_wordy = len(text.split()) > (1 if body.holds_values(place) else longest + 1)
    return is_label(text) and is_wordy


def _check_row_lengths(
    grid: TextGrid, places: np.ndarray, top: int, named: int, notices: list[str]
) -> None:
    beyond = np.zeros(len(places), bool)
    for cells in grid.columns[named:]:
        beyond |= is_filled(cells)[places]
    if beyond.any():
        raise InputError(
            f"Row {places[beyond.argmax()] + 1:,} has more cells than the header in row {top + 1}, "
            f"which names {count_of(named, 'column')}. Quote any cell that holds the separator, "
            "name every column, or pass sep= or header=."
        )
    written = grid.lengths[places]
    uneven = (written < named) | (written > max(grid.lengths[top], np.bincount(written).argmax()))
    if uneven.any():
        notices.append(
            f"The number of cells differs from the header's in {count_of(int(uneven.sum()), 'row')}"
            f", first in row {places[uneven.argmax()] + 1:,}. Absent cells were taken as missing; "
            "check that the others are in the right columns."
        )


def _notice_odd_ends(grid: TextGrid, places: np.ndarray, notices: list[str]) -> None:
    usual = np.median(grid.fullness[places])
    ends = places[[0, -1]]
    for which, place, row in zip(("first", "last"), ends, grid.rows(ends), strict=True):
        cells = filled_cells(row)
        if len(cells) <= usual / 2 or (which == "last" and _TOTAL.fullmatch(cells[0])):
            notices.append(
                f"The {which} row of data, row {place + 1:,}, may hold units, totals or a note. It "
                "was kept; if it is no record, delete it from the file."
            )
