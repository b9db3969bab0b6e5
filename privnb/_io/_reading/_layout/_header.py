"""Which row of a grid names the columns, and what they are called."""

import re
from collections import Counter

import numpy as np

from privnb._io._reading._layout._grid import (
    Body,
    Row,
    TextGrid,
    all_labels,
    filled_cells,
    is_label,
    is_value,
)
from privnb._io._reading._layout._surveys import survey_header
from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError

_HEADER_WITHIN = 30
_HEADER_FULLNESS = 0.8
_ANSWER_NOT_NAME = re.compile(r"(?i)unknown|refused|declined|missing|withheld|don'?t know|not \w+")
_YEAR = re.compile(r"(19|20)\d\d")
_YEAR_OR_POSITION = re.compile(r"(19|20)\d\d|\d\d?")


def search_header(grid: TextGrid, places: np.ndarray, rows: list[Row]) -> int:
    """The header's position in ``rows``, which are the grid's filled rows from ``places[0]`` on."""
    fullness = grid.fullness[places[:_HEADER_WITHIN]]
    # One row with a stray separator must not set the standard for the header.
    usual_length = np.bincount(grid.lengths[places[len(places) // 2 :]][::-1])
    standard = min(fullness.max(), np.flatnonzero(usual_length == usual_length.max())[-1])
    is_full = fullness >= _HEADER_FULLNESS * standard
    # pandas and R leave the name of the index column empty.
    starts_blank = np.array([not row[0] for row in rows[: len(fullness)]])
    has_index = starts_blank & ~starts_blank[-1]
    first = int(np.argmax(is_full | (has_index & (fullness == standard - 1))))
    if first and places[first - 1] == places[first] - 1 and _heads_from_above(rows, first):
        return first - 1
    if first and _is_among_records(rows, first, fullness):
        # A note in the margin made a record the fullest row. As the header, it would be released.
        is_full = fullness >= max(2, np.median(fullness) / 2)
        first = int(np.argmax(is_full))
    for later in np.flatnonzero(is_full[first + 1 :]) + first + 1:
        is_as_wide = 2 * fullness[later] > fullness[first]
        if is_as_wide and _follows_preamble(places, rows, first, int(later)):
            return int(later)
    return first


def _is_among_records(rows: list[Row], at: int, fullness: np.ndarray) -> bool:
    row, below = rows[at], Body(rows[at + 1 :] or rows[:at])
    echoes = Body(rows[:at] + rows[at + 1 :]).echoes(row)
    tops_values = any(is_value(cell) and below.holds_values(p) for p, cell in enumerate(row))
    follows_its_like = (fullness[:at] >= max(2, np.median(fullness))).sum() > 1
    like_a_record = echoes or (tops_values and not _is_series(row)) or follows_its_like
    return below.contrast(row) <= echoes and bool(like_a_record)


def _heads_from_above(rows: list[Row], first: int) -> bool:
    """Whether the header is the row above the first full one, and leaves some names out."""
    above, row, body = rows[first - 1], rows[first], Body(rows[first + 1 :])
    if survey_header(above, rows[first:], like_release=False):
        return True
    reaches_the_end = len(filled_cells(above)) > 1 and bool(above[-1])
    return reaches_the_end and all_labels(above) and body.admits(row) and not _is_series(row)


def _follows_preamble(places: np.ndarray, rows: list[Row], first: int, later: int) -> bool:
    """Whether a later row is the header, below such full rows as "Site, North, Year, 2024".

    A mistake would lose records, so no one sign is enough.
    """
    names, above, body = rows[later], rows[first:later], Body(rows[later + 1 :])
    set_apart = later + 1 < len(places) and (
        places[later] - places[later - 1] > places[later + 1] - places[later]
    )
    if not (set_apart or later - first <= 3) or not body.rows or not all_labels(names):
        return False
    if any(map(body.admits, above[1:])) or any(map(_ANSWER_NOT_NAME.fullmatch, names)):
        return False
    if all(cell.endswith(":") for cell in filled_cells(above[0])):
        return False  # names, as on a form
    if names in above or len(set(filled_cells(names))) < len(filled_cells(names)):
        return False
    if any(name in body.column(place) for place, name in enumerate(names)):
        return False
    if survey_header(rows[first], rows[first + 1 :], like_release=False):
        return False
    if len(above) > 3 and all_labels(above[0]) and not any(c.endswith(":") for c in above[0]):
        return False  # a table of its own
    contrast = body.contrast(names)
    holds_facts = any(cell.endswith(":") or is_value(cell) for row in above for cell in row)
    if not set_apart:
        one_fact = any(cell.endswith(":") or is_value(cell) for cell in above[0])
        return one_fact and not _is_series(above[0]) and contrast + bool(first) >= 2
    if contrast:
        is_titled_column = len(names) == 1 and " " in above[0][0]
        return holds_facts or first > 0 or contrast > 1 or is_titled_column
    return holds_facts and not _is_series(above[0]) and not all_labels(above[0])


def _is_series(names: Row) -> bool:
    """Whether the names that are numbers count up, as a wide table's years do."""
    values = [name for name in names if is_value(name)]
    pattern = _YEAR_OR_POSITION if len(values) > 2 else _YEAR
    numbered = len(values) > 1 and all(map(pattern.fullmatch, values))
    return numbered and values == sorted(set(values), key=int)


def is_record(grid: TextGrid, rows: list[Row]) -> bool:
    """Whether the would-be header is like the rows below it. A release would show it whole."""
    names, body = rows[0], Body(rows[1:])
    values = [name for name in names if is_value(name)]
    if grid.spaced:
        if values:
            return is_value(names[0]) or not _is_series(names)
        return any(cell in filled_cells(names) for row in body.rows if row != names for cell in row)
    positions = values == [str(place) for place in range(len(values))]  # as pandas names columns
    if len(names) < 2 or (values and positions) or _is_series(names):
        return False
    # A column of ticks may hold its own name, or nothing.
    words = [
        name if is_label(name) and {row[at] for row in body.rows} != {name, ""} else ""
        for at, name in enumerate(names)
    ]
    echoes = body.echoes(words)
    if not values:
        return echoes >= max(2, len(names) / 2) and not body.contrast(names)
    if echoes:
        return True
    years_as_names = len(values) < len(names) and all(map(_YEAR.fullmatch, values))
    return not years_as_names and body.admits(names) and _alike_in_form(names, body.rows)


def _alike_in_form(names: Row, rows: list[Row]) -> bool:
    """Whether each value is written like those below it, as a date over measurements is not."""

    def form(cell: str) -> str:
        return "@" if "@" in cell else re.sub(r"\d+", "1", cell.lstrip("-"))

    values = {at: name for at, name in enumerate(names) if is_value(name)}
    return all(form(name) in {form(row[at]) for row in rows} for at, name in values.items())


def notice_header_like_data(names: Row, row: int, notices: list[str]) -> None:
    values = [name for name in names if is_value(name)]
    if not values or _is_series(names):
        return
    if len(set(values)) < len(values) and not all(map(_YEAR.fullmatch, values)):
        raise InputError(
            f"Row {row + 1} looks like data, and not like names for the columns. Pass "
            "header=False if the file has no header, or header=True if this is it."
        )
    notices.append(
        f"The header in row {row + 1} looks like data, and reports show column names. If the "
        "file has no header, pass header=False; if this is the header, pass header=True."
    )


def column_names(written: dict[int, str], notices: list[str]) -> dict[int, str]:
    """A name of its own for each place. Repeats are numbered, as pandas numbers them.

    >>> list(column_names(dict(enumerate(["a", "a", "a.1", ""])), []).values())
    ['a', 'a.2', 'a.1', 'column 4']
    """
    names: dict[int, str] = {}
    taken, repeats = set(written.values()), Counter[str]()
    for place, text in written.items():
        name = stem = text or f"column {place + 1}"
        if stem in repeats or (not text and stem in taken):
            while name in taken:
                repeats[stem] += 1
                name = f"{stem}.{repeats[stem]}"
        repeats[stem] += 0
        taken.add(name)
        names[place] = name
    if blank := [names[place] for place, text in written.items() if not text]:
        notices.append(f"Columns with no name were called {list_names(blank)}.")
    # Positions, not names: in a file with no header, the names would be someone's cells.
    if twins := [place + 1 for place, text in written.items() if text and names[place] != text]:
        notices.append(
            f"Numbered {count_of(len(twins), 'repeated column name')} with .1, .2 and so on, at "
            f"position {list_names(twins)}."
        )
    return names
