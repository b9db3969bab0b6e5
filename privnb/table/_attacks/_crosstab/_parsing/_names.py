"""Giving each dimension one name in all the tables that have it."""

import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from privnb._data._values import canonical_text
from privnb._reporting._notices import count_of, list_names
from privnb.errors import InputError
from privnb.table._attacks._crosstab._parsing._entries import COUNT, SUM, TOTAL, PrintedTable
from privnb.table._attacks._crosstab._parsing._marks import number_in, plain


@dataclass(frozen=True, eq=False)
class Unnamed:
    """A dimension that the table does not name."""

    side: str

    def __repr__(self) -> str:
        return f"the {self.side}s"


def _renamed(table: PrintedTable, names: dict[Hashable, Hashable]) -> PrintedTable:
    labels = {names.get(name, name): column for name, column in table.labels.items()}
    if len(labels) < len(table.labels):
        raise InputError("Two of a table's columns of labels have the same name. Rename one.")
    return replace(table, labels=labels)


def with_title(table: PrintedTable) -> PrintedTable:
    """Read a title as `crosstab` saves it, "Sum of pay by town, sex", for what the header omits."""
    *down, last = table.labels
    names = "".join(f"{re.escape(str(name))}(?:, | and )" for name in down)
    for note in table.notes:
        found = re.fullmatch(rf"(?:People|Sum of .*) by {names}(.+)", note)
        if found and isinstance(last, Unnamed) and found[1] not in down:
            table = _renamed(table, {last: found[1]})
        if re.match(r"Sum of .* by ", note) and SUM not in table.cells:
            table = replace(table, cells={SUM: table.cells[COUNT]})
    return table


def _without_echoes(table: PrintedTable, by: Sequence[Hashable]) -> PrintedTable:
    """Drop labels that only repeat others, as a code beside a name does, or that never vary."""
    labels = dict(table.labels)
    for name in sorted(labels, key=lambda name: TOTAL in labels[name]):
        own = labels[name]
        echoes = len(set(own)) == 1 or any(
            len(set(own)) <= len(set(other)) == len(set(zip(own, other, strict=True)))
            and len(set(own) - {None}) >= len(set(other)) - 1
            for other in labels.values()
            if other is not own
        )
        if echoes and name not in by and len(labels) > 1:
            del labels[name]
    return replace(table, labels=labels)


def apply_names(table: PrintedTable, by: Sequence[Hashable], *, whole: bool) -> PrintedTable:
    """Use the spellings in ``by``, and its other names in order if it is for this table alone."""
    spelt = {plain(name): name for name in by}
    table = _renamed(table, {n: spelt.get(plain(n), n) for n in table.labels if n not in by})
    lean = _without_echoes(table, by)
    if not whole or len(lean.labels) >= len(by):
        table = lean
    if not whole:
        return table
    free = [name for name in table.labels if name not in by]
    missing = [name for name in by if name not in table.labels]
    if len(missing) > len(free):
        raise InputError(
            f"by names {list_names(missing)}, but the table is broken down in only "
            f"{count_of(len(table.labels), 'way')}. List its columns of labels, then what runs "
            "across the top, or leave `by` out."
        )
    table = _renamed(table, dict(zip(free, missing, strict=False)))
    return replace(table, labels={name: table.labels[name] for name in by} | table.labels)


def _margin(table: PrintedTable, name: Hashable) -> dict[str | None, float | None]:
    """Each category of a dimension, with its total if that is shown."""
    own = table.labels[name]
    totals = np.all([own != TOTAL, *(c == TOTAL for c in table.labels.values() if c is not own)], 0)
    margin: dict[str | None, float | None] = {canonical_text(c): None for c in set(own) - {TOTAL}}
    shown = (
        zip(own[totals], table.cells[COUNT][totals], strict=True) if COUNT in table.cells else ()
    )
    return margin | {canonical_text(label): number_in(cell) for label, cell in shown}


def _look_alike(one: dict[str | None, float | None], other: dict[str | None, float | None]) -> bool:
    shared = one.keys() & other.keys()
    agree = all(one[c] is None or other[c] is None or one[c] == other[c] for c in shared)
    return agree and 2 * len(shared) > max(len(one), len(other))


def match_names(tables: Sequence[PrintedTable], by: Sequence[Hashable]) -> list[PrintedTable]:
    """Name each unnamed dimension as one like it in another table, or else from ``by``."""
    spelt: dict[str, Hashable] = {}
    known: dict[Hashable, dict[str | None, float | None]] = {}
    tables = list(tables)
    for at, table in enumerate(tables):
        named = [name for name in table.labels if not isinstance(name, Unnamed)]
        if len(set(map(plain, named))) == len(named):
            tables[at] = _renamed(table, {n: spelt.setdefault(plain(n), n) for n in named})
        for name in tables[at].labels if len(tables) > 1 else ():
            if not isinstance(name, Unnamed):
                known.setdefault(name, _margin(tables[at], name))
    for at, table in enumerate(tables):
        for name in [name for name in table.labels if isinstance(name, Unnamed)]:
            margin = _margin(table, name)
            alike = (other for other in known if _look_alike(margin, known[other]))
            numbered = (f"{name.side} {n}" for n in itertools.count(2))
            unused = (n for n in itertools.chain(by, [name.side], numbered) if n not in known)
            new = next(n for n in itertools.chain(alike, unused) if n not in table.labels)
            known.setdefault(new, margin)
            tables[at] = table = _renamed(table, {name: new})
    for one, other in itertools.combinations(known, 2):
        together = any({one, other} <= table.labels.keys() for table in tables)
        if not together and _look_alike(known[one], known[other]):
            gap = (
                f"{list_names([one, other])} have the same categories, but were taken to differ. "
                "If they are one, give them one name."
            )
            tables[0] = replace(tables[0], gaps=(*tables[0].gaps, gap))
    return tables
