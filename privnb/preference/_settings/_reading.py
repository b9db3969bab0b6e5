"""Reading a table of settings, long or wide, into one state for each user and attribute."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from privnb._checks import check_distinct_columns, check_frame, check_option
from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.preference._settings._levels import (
    ABSENT,
    ACCESSIBILITY,
    EMPTY,
    FLAGS,
    QUANTITIES,
    SHAPE,
    STATES,
    UNREADABLE,
    fold_text,
    read_codes,
    spellings,
    state_of,
)

MOST_ATTRIBUTES = 1000
READINGS = {
    "flags": "0 (or False) as 'only me' and 1 (or True) as 'everyone'",
    "levels": "audiences, from 1 ('only me') to 4 ('everyone')",
    "values": "the profile's own values, so a filled cell is shown to everyone",
}
_SPELLINGS = {"flags": FLAGS, "levels": ACCESSIBILITY, "values": {}}


@dataclass(frozen=True)
class ReadOptions:
    """How to read. A model gives its ``attributes``, and the reading it was ``fitted_on``."""

    cares_most: int = 1
    cells: str | None = None
    fitted_on: str | None = None
    attributes: Sequence[Hashable] | None = None
    quantities: Sequence[str] = QUANTITIES


class Layout(NamedTuple):
    """What the whole table turned out to hold. ``cells`` is None for the long form."""

    attributes: tuple[Hashable, ...]
    cells: str | None
    notices: tuple[str, ...]


class CodedRows(NamedTuple):
    """Coded settings: ``user`` and ``attribute`` are positions in ``users`` and ``attributes``."""

    users: pd.Index
    user: np.ndarray
    attributes: list[Hashable]
    attribute: np.ndarray
    state: np.ndarray
    blanks: Counter[str]


class Block(NamedTuple):
    """Some users, sorted, with all their settings: a row of ``states`` for each."""

    users: pd.Index
    states: np.ndarray

    def count_states(self) -> np.ndarray:
        """Count the users who have each attribute in each state."""
        return np.array([np.bincount(each + 1, minlength=STATES + 1)[1:] for each in self.states.T])

    def states_of(self, user: Hashable) -> np.ndarray | None:
        try:
            place = self.users.get_loc(user)
        except (KeyError, TypeError, ValueError, pd.errors.InvalidIndexError):
            return None
        return self.states[place] if isinstance(place, int | np.integer) else None


@dataclass(frozen=True)
class Population:
    """Every user in one block. A Dask table offers the same methods over many."""

    layout: Layout
    block: Block

    def reduce(self, each: Callable[[Block], Any], add: Callable, finish: Callable) -> Any:
        """Apply ``each`` to every block, ``add`` up the results, and ``finish`` their sum."""
        return finish(each(self.block))

    def by_user(self, each: Callable[[Block], pd.DataFrame]) -> Any:
        return each(self.block)

    def states_of(self, user: Hashable) -> np.ndarray | None:
        return self.block.states_of(user)


def _standard_names(columns: pd.Index) -> list[Hashable]:
    """Spell ``User`` as ``user``, and so on, or a long table would pass for a wide one."""
    names: list[Hashable] = list(columns)
    long = any(fold_text(name) in ("attribute", "accessibility") for name in names)
    for role in ("user", "attribute", *QUANTITIES) if long else ("user",):
        places = [place for place, name in enumerate(names) if fold_text(name) == role]
        if len(places) > 1:
            raise InputError(
                f"Columns {list_names(names[place] for place in places)} could each be {role!r}. "
                "Rename or drop all but one."
            )
        if places:
            names[places[0]] = role
    return names


def _with_standard_names(table: pd.DataFrame) -> pd.DataFrame:
    names = _standard_names(table.columns)
    return table if names == list(table.columns) else table.set_axis(names, axis=1)


def is_wide(columns: pd.Index, options: ReadOptions) -> bool:
    """Tell the form from the column names, and refuse what they alone show to be wrong."""
    check_distinct_columns(columns, "settings")
    names = _standard_names(columns)
    wide = "attribute" not in names and "accessibility" not in names
    if options.cells is not None:
        check_option(options.cells, "cells", READINGS)
        if not wide:
            raise InputError("cells= is for a table with one column per attribute. Leave it out.")
    missing = [name for name in ("user", "attribute", "accessibility") if name not in names]
    if missing and not wide:
        raise InputError(
            f"settings has no column {list_names(missing)}. A long table needs 'user', 'attribute' "
            "and 'accessibility': rename your columns, or call reset_index() if they are in the "
            "index. A wide table has one column per attribute, and neither of the last two."
        )
    if wide:
        fields = _fields(names)
        if not fields or len(set(map(str, fields))) < len(fields):
            raise InputError(
                "settings needs a column for each attribute, with names that differ as text."
            )
        _check_attributes(fields, options, wide=True)
    return wide


def _fields(columns: Iterable[Hashable]) -> list[Hashable]:
    return [name for name in columns if name != "user"]


def _check_width(count: int) -> None:
    if count > MOST_ATTRIBUTES:
        raise InputError(
            f"settings has more than {MOST_ATTRIBUTES:,} attributes, which is the limit. Check "
            "that 'attribute' holds the names of fields and not their values, or group them."
        )


def _check_attributes(
    found: Iterable[Hashable], options: ReadOptions, wide: bool
) -> tuple[Hashable, ...]:
    """List the attributes to score. Names match as text, which is how a file keeps them."""
    named = {str(label): label for label in found}
    _check_width(len(named))
    if options.attributes is None:
        return tuple(named[name] for name in sorted(named))
    known = {str(label): label for label in options.attributes}
    if unknown := [label for name, label in named.items() if name not in known]:
        cause = (
            f"The model was not fitted on column {list_names(unknown)}"
            if wide
            else f"Column 'attribute' holds {count_of(len(unknown), 'name')} that the model lacks"
        )
        raise InputError(
            f"{cause}. Keep only its attributes, {list_names(known, 12)}, or fit a new model."
        )
    return tuple(named.get(name, label) for name, label in known.items())


def find_misfits(table: pd.DataFrame) -> set[tuple[str, Hashable]]:
    """Pair each strict reading of a wide table with each column that rules it out."""
    return {
        (cells, name)
        for name, column in _with_standard_names(table).items()
        for cells in ("flags", "levels")
        if name != "user" and _is_unreadable(column, _SPELLINGS[cells])
    }


def _is_unreadable(column: pd.Series, known: Mapping[Any, int]) -> bool:
    # The first cells usually settle it, which spares reading a million different addresses.
    return any((read_codes(part, known) == UNREADABLE).any() for part in (column.head(99), column))


def choose_reading(
    misfits: set[tuple[str, Hashable]], columns: pd.Index, options: ReadOptions
) -> tuple[str, list[str]]:
    """Choose how to read a wide table, and tell of a guess."""
    against = {cells: [name for name in columns if (cells, name) in misfits] for cells in READINGS}
    # The model's own reading comes first: alone, a user with every level at 1 looks like flags.
    choices = [options.fitted_on, "flags", "levels"] if options.fitted_on else list(READINGS)
    choices = [options.cells] if options.cells else choices
    cells = next((choice for choice in choices if not against[choice]), None)
    if cells is None:
        raise InputError(
            f"Column {list_names(against[choices[0]])} has a level that is out of range: cells are "
            f"read as {READINGS[choices[0]]}. Correct it, or pass cells='values' to count every "
            "filled cell as shown."
        )
    if options.cells:
        return cells, []
    notice = f"Read one column per attribute, and the cells as {READINGS[cells]}"
    if cells == "values" and against["levels"]:
        notice += f" (not all of {list_names(against['levels'], 3)} is audiences)"
    others = " or ".join(f"cells={other!r}" for other in READINGS if other != cells)
    return cells, [f"{notice}. A blank is 'only me'. Override with {others}."]


def _factorize_labels(values: pd.Series | pd.Index, where: str) -> tuple[np.ndarray, pd.Index]:
    try:
        places, labels = values.factorize()
    except (TypeError, NotImplementedError):
        raise InputError(f"{where} must hold names or numbers, not lists. Convert it.") from None
    if (places < 0).any():
        raise InputError(f"{where} has blanks. Fill them in, or drop those rows.")
    if labels.dtype == "category":  # which would set its own order, and carry unused ones along
        labels = labels.astype(labels.categories.dtype)
    return places, labels


def read_users(values: pd.Series | pd.Index) -> tuple[np.ndarray, pd.Index]:
    """Return each row's position among the sorted, distinct users, and those users."""
    where = "The index" if isinstance(values, pd.Index) else "Column 'user'"
    places, users = _factorize_labels(values, where)
    names = list(values.names) if isinstance(values, pd.Index) else ["user"]
    users = users.set_names(["user"] if names == [None] else names)
    if users.is_monotonic_increasing:
        return places, users
    try:
        order = users.argsort()
    except TypeError:  # numbers among names
        order = np.argsort([str(user) for user in users], kind="stable")
    return order.argsort()[places], users[order]


def _long_rows(table: pd.DataFrame, options: ReadOptions) -> CodedRows:
    user, users = read_users(table["user"])
    attribute, attributes = _factorize_labels(table["attribute"], "Column 'attribute'")
    _check_width(len(attributes))
    codes, blanks = [], Counter[str]()
    for quantity, highest in zip(QUANTITIES, SHAPE, strict=True):
        code = np.full(len(table), EMPTY, np.int8)
        if quantity in options.quantities:
            known = spellings(quantity, options.cares_most)
            code = read_codes(table[quantity], known) if quantity in table.columns else code
            if (code == UNREADABLE).any():
                words = [word for word in known if not word.isdigit()]
                raise InputError(
                    f"Column {quantity!r} has a level that is out of range. Use whole numbers "
                    f"from 1 to {highest}, or the words {list_names(words)}."
                )
            blanks[quantity] = int((code == EMPTY).sum())
        codes.append(np.where(code == EMPTY, np.int8(highest), code))
    return CodedRows(
        users, user, list(attributes), attribute.astype(np.int16), state_of(*codes), blanks
    )


def _wide_rows(table: pd.DataFrame, cells: str) -> CodedRows:
    user, users = read_users(table["user"] if "user" in list(table.columns) else table.index)
    fields = _fields(table.columns)
    codes = np.concatenate(
        [read_codes(column, _SPELLINGS[cells]) for name, column in table.items() if name != "user"]
    )
    # Only a profile's own values can still be unreadable here, and those are on show.
    accessibility = np.where(codes == UNREADABLE, np.int8(SHAPE[1]), codes.clip(1))
    attribute = np.arange(len(fields), dtype=np.int16).repeat(len(table))
    state = state_of(SHAPE[0], accessibility, SHAPE[2])
    return CodedRows(users, np.tile(user, len(fields)), fields, attribute, state, Counter())


def read_rows(table: pd.DataFrame, cells: str | None, options: ReadOptions) -> CodedRows:
    table = _with_standard_names(table)
    return _wide_rows(table, cells) if cells else _long_rows(table, options)


def make_layout(
    found: Iterable[Hashable],
    blanks: Counter[str],
    cells: str | None,
    notices: list[str],
    options: ReadOptions,
) -> Layout:
    gaps = [f"{name!r} in {count_of(blanks[name], 'row')}" for name in QUANTITIES if blanks[name]]
    if gaps:
        notices.append(
            f"No level was given for {', '.join(gaps)}, so the most exposed level was used. "
            "Fill them in for a closer score."
        )
    attributes = _check_attributes(found, options, wide=bool(cells))
    if len(set(map(fold_text, attributes))) < len(attributes):
        notices.append(
            "Some attributes differ only in case or spacing. Each spelling counted as an "
            "attribute of its own, which moves every score, so spell them alike."
        )
    return Layout(attributes, cells, tuple(notices))


def attribute_positions(rows: CodedRows, layout: Layout) -> np.ndarray:
    place = {str(label): position for position, label in enumerate(layout.attributes)}
    return np.array([place[str(label)] for label in rows.attributes], np.int16)[rows.attribute]


def pivot(
    users: pd.Index, user: np.ndarray, attribute: np.ndarray, state: np.ndarray, layout: Layout
) -> Block:
    states = np.full((len(layout.attributes), len(users)), ABSENT, np.int8).T
    states[user, attribute] = state
    if np.count_nonzero(states != ABSENT) < len(state):
        raise InputError(
            "settings has two rows for one user. Give each user one row, named in a 'user' "
            "column or by the index; reset_index(drop=True) makes every row a user."
            if layout.cells
            else "settings has two rows for one 'user' and 'attribute'. Keep one of each, as "
            "with drop_duplicates(['user', 'attribute'], keep='last')."
        )
    return Block(users, states)


def read_settings(settings: Any, options: ReadOptions) -> Population:
    check_frame(settings, "settings")
    cells, notices = None, list[str]()
    if is_wide(settings.columns, options):
        cells, notices = choose_reading(find_misfits(settings), settings.columns, options)
    rows = read_rows(settings, cells, options)
    layout = make_layout(rows.attributes, rows.blanks, cells, notices, options)
    block = pivot(rows.users, rows.user, attribute_positions(rows, layout), rows.state, layout)
    return Population(layout, block)
