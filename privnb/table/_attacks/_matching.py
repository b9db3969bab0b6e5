"""Record linkage, the first step of the attacks: check the two tables, and find the candidates."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of, group, group_representatives
from privnb._reporting._notices import count_of, list_names
from privnb._reporting._release import CheckedRelease
from privnb.errors import InputError
from privnb.table._attacks._covers import read_column
from privnb.table._attacks._indexing import Pairs, batches
from privnb.table._attacks._inexact._links import InexactLinks, LinkageGaps, link_the_rest
from privnb.table._attacks._inexact._readings import ColumnReading
from privnb.table._attacks._join import covering_pairs
from privnb.table._attacks._read_back import (
    may_have_lost_words,
    restore_column,
    restore_names,
)
from privnb.table._core._roles import check_table
from privnb.table._hierarchy._given import as_hierarchy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Hierarchies = Mapping[Hashable, Any]

_MOST_PAIRS_KEPT = 2**23  # more are found again when they are needed
_BY_DISTANCE = (
    "The values look averaged or changed, so each was matched with the nearest rows, which are "
    "not always its own."
)
_BY_MASKING = (
    "Each was matched with the rows that a top or bottom code, a blank or a merged name explains."
)


def check_release(release: Any, name: str = "release") -> pd.DataFrame:
    return restore_names(check_table(release, name))


def require_columns(frame: pd.DataFrame, columns: Any, name: str) -> list[Hashable]:
    found = check_columns(frame, columns, name)
    if not found:
        raise InputError(f"{name} names no column. Give at least one.")
    return found


def check_linkage(
    release: Any, known: Any, on: Any, hierarchies: Any
) -> tuple[pd.DataFrame, pd.DataFrame, list[Hashable], Hierarchies]:
    release, known = check_release(release), check_table(known, "known")
    on = check_columns(known, require_columns(release, on, "on (in the release)"), "on (in known)")
    return release, known, on, check_hierarchies(hierarchies, release, known)


def check_hierarchies(hierarchies: Any, *frames: pd.DataFrame) -> Hierarchies:
    if hierarchies is None:
        return {}
    if not isinstance(hierarchies, Mapping):
        raise InputError(
            "hierarchies must map each column to its hierarchy. Pass those that made the release."
        )
    names = dict.fromkeys(name for frame in frames for name in frame.columns)
    if unknown := [name for name in hierarchies if name not in names]:
        raise InputError(
            f"hierarchies names {list_names(unknown)}, which no table here has. "
            f"Choose from {list_names(names, 20)}."
        )
    return {name: as_hierarchy(given, name) for name, given in hierarchies.items()}


class RecordLinker:
    """Links known rows, grouped into ``keys``, with the release's equivalence ``classes``.

    A key has the classes that cover it. Failing that, unless the linker is ``strict``, it has those
    that a masking rule explains, or the nearest. ``inexact`` marks the keys that were linked so.
    ``moved`` says that the release is known not to hold true values.
    """

    def __init__(
        self,
        release: pd.DataFrame,
        known: pd.DataFrame,
        on: Sequence[Hashable],
        hierarchies: Hierarchies,
        *,
        strict: bool = False,
        moved: bool = False,
    ) -> None:
        raw = {name: column_of(known, name) for name in on}
        sides = {
            name: (restore_column(column_of(release, name), raw[name]), raw[name]) for name in on
        }
        read = {name: read_column(*sides[name], hierarchies.get(name)) for name in on}
        self.on, self._columns = list(on), list(read.values())
        self.classes, self.class_count = group(column.labels for column in self._columns)
        self.keys, self.key_count = group(column.values for column in self._columns)
        rows = group_representatives(self.classes, self.class_count)
        known_rows = group_representatives(self.keys, self.key_count)
        self._grouped = [column.take(rows, known_rows) for column in self._columns]

        self.class_sizes, key_sizes = np.bincount(self.classes), np.bincount(self.keys)
        claims, self.covered = np.zeros_like(self.class_sizes), np.zeros(self.key_count, bool)
        self._exact: list[Pairs] | None = []
        for keys, classes in covering_pairs(self._grouped):
            np.add.at(claims, classes, key_sizes[keys])
            self.covered[keys] = True
            if self._exact is not None:
                self._exact.append((keys, classes))
                if sum(len(each[0]) for each in self._exact) > _MOST_PAIRS_KEPT:
                    self._exact = None
        # A class with more rows than there are known rows under it holds somebody else.
        self.unexplained = claims < self.class_sizes

        self._sides = sides
        self._links = InexactLinks.none(self.key_count)
        if not (strict or self.covered.all()) and self.unexplained.any():
            gaps = LinkageGaps(rows, known_rows, self.class_sizes, key_sizes, self.covered, claims)
            self._links = link_the_rest(list(self.readings.values()), gaps, moved)
        self.inexact = self._links.linked()
        self.by_distance = self._links.by_distance

        self.unreadable = [
            name
            for name, column in read.items()
            if column.cover.holds()[column.values].mean() < 0.5
            and not (self.by_distance and self.readings[name].has_line)
        ]
        self.notices = []
        if count := int(key_sizes[self.inexact].sum()):
            how = _BY_DISTANCE if self.by_distance else _BY_MASKING
            self.notices.append(
                f"For {count_of(count, 'known row')}, no released row fits exactly. {how}"
            )
        if blanked := [name for name in on if may_have_lost_words(*sides[name])]:
            self.notices.append(
                f"Known values of {list_names(blanked)} include a word that pandas reads as "
                "missing, and the release has blanks there. If it came from a file, read it with "
                "`privnb.read`, or those people may be matched wrongly."
            )
        if self.unreadable:
            self.notices.append(
                f"Most known values of {list_names(self.unreadable)} fit no released cell, so few "
                "matches do not mean safety. If the labels are your own, pass `hierarchies=`; "
                "check types and leading zeros; leave pseudonyms out of `on`."
            )

    @cached_property
    def readings(self) -> dict[Hashable, ColumnReading]:
        columns = zip(self.on, self._columns, strict=True)
        return {name: ColumnReading(*self._sides[name], exact) for name, exact in columns}

    def pairs(self) -> Iterator[Pairs]:
        """Pair each key with each of its classes, in chunks."""
        yield from covering_pairs(self._grouped) if self._exact is None else self._exact
        yield from self._links.pairs()

    def class_matrix(self, rows: np.ndarray, codes: np.ndarray, count: int) -> "csr_array":
        """Mark, in a sparse matrix of classes by ``count`` codes, those that ``rows`` have."""
        return _incidence(self.classes[rows], codes[rows], (self.class_count, count))

    def pair_matrix(self) -> "csr_array":
        """Gather all the pairs in a sparse matrix of keys by classes."""
        chunks = [np.empty((2, 0), dtype=np.intp), *map(np.array, self.pairs())]
        keys, classes = np.concatenate(chunks, axis=1)
        return _incidence(keys, classes, (self.key_count, self.class_count))

    def covers(self, rows: np.ndarray, known_rows: np.ndarray) -> np.ndarray:
        """For each i: is released row ``rows[i]`` a candidate for ``known_rows[i]``?"""
        found = np.logical_and.reduce([each.covers(rows, known_rows) for each in self._columns])
        return found | self._links.holds(self.keys[known_rows], self.classes[rows])


def is_moved(release: Any) -> bool:
    """Whether a `Release` says that its values are not its people's own."""
    return isinstance(release, CheckedRelease) and (
        release.method == "mdav" or getattr(release, "output", None) == "typed"
    )


def marker_of(
    release: pd.DataFrame, known: pd.DataFrame, names: Sequence[Hashable], hierarchies: Hierarchies
) -> RecordLinker | None:
    """Link by those ``names`` that the release left as they were, to tell right guesses by."""
    intact = []
    for name in names:
        if name not in list(known.columns) or name not in list(release.columns):
            continue
        with suppress(InputError):  # lists mark nothing
            alone = RecordLinker(release, known, [name], hierarchies, strict=True)
            is_part = len(known) < len(release) and alone.covered.all()
            if alone.class_count > 1 and (is_part or not alone.unexplained.any()):
                intact.append(name)
    return RecordLinker(release, known, intact, hierarchies, strict=True) if intact else None


def candidate_fits(linker: RecordLinker, marker: RecordLinker) -> np.ndarray:
    """For each known row: is any of its candidates also a candidate of the ``marker``?"""
    marks = linker.class_matrix(np.arange(len(linker.classes)), marker.classes, marker.class_count)
    pairs, own, fits = linker.pair_matrix(), marker.pair_matrix(), []
    if (np.diff(own.indptr) <= 1).all():  # as with raw values: look up the one mark, in each class
        wanted = own @ (np.arange(marker.class_count) + 1) - 1
        for part in batches(np.diff(pairs.indptr)[linker.keys]):
            places, classes = pairs[linker.keys[part]].nonzero()
            mark = wanted[marker.keys[part]]
            hit = marks[classes, mark[places].clip(0)] if len(places) else np.zeros(0, bool)
            fits.append((np.bincount(places[hit], minlength=len(mark)) > 0) & (mark >= 0))
        return np.concatenate(fits)
    for part in batches((pairs @ np.diff(marks.indptr))[linker.keys]):
        both = (pairs[linker.keys[part]] @ marks).multiply(own[marker.keys[part]])
        fits.append(both.sum(axis=1) > 0)
    return np.concatenate(fits)


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)
