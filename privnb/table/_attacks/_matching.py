"""A release beside what an attacker knows: the first step of every attack that links rows."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns, check_frame
from privnb._data._codes import column_of, encode, examples, group
from privnb._reporting._notices import listed
from privnb._reporting._report import Report
from privnb.errors import InputError
from privnb.table._attacks._covers import Column, Cover, read_column
from privnb.table._attacks._join import covering_pairs
from privnb.table._attacks._read_back import may_have_lost_words, restored, with_names_restored
from privnb.table._hierarchy._given import as_hierarchy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Hierarchies = Mapping[Hashable, Any]


def rows_of(release: Any, name: str = "release") -> pd.DataFrame:
    """The rows of a release, given as a DataFrame or as the report that holds them."""
    rows = getattr(release, "data", release) if isinstance(release, Report) else release
    check_frame(rows, name)
    return with_names_restored(rows)


def needed_columns(frame: pd.DataFrame, columns: Any, name: str) -> list[Hashable]:
    found = check_columns(frame, columns, name)
    if not found:
        raise InputError(f"{name} names no column. Give at least one.")
    return found


def linking_columns(release: pd.DataFrame, known: Any, on: Any) -> list[Hashable]:
    check_frame(known, "known")
    on = needed_columns(release, on, "on (in the release)")
    return check_columns(known, on, "on (in known)")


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
            f"hierarchies names {listed(unknown)}, which no table here has. "
            f"Choose from {listed(names, 20)}."
        )
    return {name: as_hierarchy(given, name) for name, given in hierarchies.items()}


def _as_floats(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)


def _could_be_means(released: pd.Series, known: pd.Series) -> bool:
    """Finite floats, each of them shared by two rows or more, beside raw numbers."""
    if released.dtype.kind != "f" or known.dtype.kind not in "iuf":
        return False
    means = _as_floats(released)
    return bool(np.isfinite(means).all() and np.unique(means, return_counts=True)[1].min() > 1)


def _shows_averaging(means: np.ndarray, raw: np.ndarray) -> bool:
    """Raw floats can repeat too. Means also hold new values, or keep the total of the raw ones."""
    raw = raw[np.isfinite(raw)]
    absent = ~np.isin(raw, means)
    if not absent.any():
        return False
    if len(raw) == len(means) and np.isclose(raw.sum(), means.sum(), rtol=1e-12):
        return True
    return bool((means % 1).any() and (absent.mean() > 0.5 or not (raw % 1).any()))


def _averaged(sides: Mapping[Hashable, tuple[pd.Series, pd.Series]]) -> list[Hashable]:
    possible = [name for name in sides if _could_be_means(*sides[name])]
    shown = any(_shows_averaging(*map(_as_floats, sides[name])) for name in possible)
    return possible if shown else []


def _nearest(release: pd.DataFrame, known: pd.DataFrame, names: Sequence[Hashable]) -> Column:
    """Several columns of means as one, in which a known row has the value of the nearest."""
    from scipy.spatial import KDTree

    means, raw = (
        np.column_stack([_as_floats(column_of(frame, name)) for name in names])
        for frame in (release, known)
    )
    labels, count = group(encode(column_of(release, name))[0] for name in names)
    scale = np.where(np.ptp(means, axis=0) > 0, means.std(axis=0), np.inf)
    complete = np.isfinite(raw).all(axis=1)
    values = np.full(len(raw), count)
    tree = KDTree(means[examples(labels, count)] / scale)
    values[complete] = tree.query(raw[complete] / scale)[1]
    return Column(labels, values, Cover.of_singles(count + 1, np.arange(count)))


class Matching:
    """Released rows fall into ``classes`` and known rows into ``cells``, by the columns ``on``."""

    def __init__(
        self,
        release: pd.DataFrame,
        known: pd.DataFrame,
        on: Sequence[Hashable],
        hierarchies: Hierarchies,
        *,
        means: bool = True,
    ) -> None:
        raw = {name: column_of(known, name) for name in on}
        sides = {name: (restored(column_of(release, name), raw[name]), raw[name]) for name in on}
        averaged = _averaged(sides) if means else []
        read = {
            name: read_column(*sides[name], hierarchies.get(name))
            for name in on
            if name not in averaged
        }
        self._columns = [
            *read.values(),
            *([_nearest(release, known, averaged)] if averaged else []),
        ]
        self.classes, self.class_count = group(column.labels for column in self._columns)
        self.cells, self.cell_count = group(column.values for column in self._columns)
        self.sizes = np.bincount(self.classes)

        self.unreadable = [name for name, column in read.items() if _mostly_unread(column)]
        self.notices = []
        if averaged:
            self.notices.append(
                f"The numbers in {listed(averaged)} look like group means, so each known row was "
                "matched with the nearest group, which is not always its own."
            )
        if blanked := [name for name in on if may_have_lost_words(*sides[name])]:
            self.notices.append(
                f"Known values of {listed(blanked)} include a word that pandas reads as missing, "
                "and the release has blanks there. If it came from a file, read it with "
                "`privnb.read`, or those people will be matched wrongly."
            )
        if self.unreadable:
            self.notices.append(
                f"Most known values of {listed(self.unreadable)} fit no released cell, so few "
                "matches do not mean safety. If the labels are your own, pass `hierarchies=`; "
                "check types and leading zeros; leave out of `on` what has noise or pseudonyms."
            )

    def pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each cell with each class that covers it, in chunks."""
        rows = examples(self.classes, self.class_count)
        known_rows = examples(self.cells, self.cell_count)
        return covering_pairs(
            [
                Column(each.labels[rows], each.values[known_rows], each.cover)
                for each in self._columns
            ]
        )

    def table(self) -> "csr_array":
        """All the pairs, as a sparse table of cells by classes."""
        chunks = [np.empty((2, 0), dtype=np.intp), *map(np.array, self.pairs())]
        cells, classes = np.concatenate(chunks, axis=1)
        return incidence(cells, classes, (self.cell_count, self.class_count))

    def covers(self, rows: np.ndarray, known_rows: np.ndarray) -> np.ndarray:
        """For each i: is released row ``rows[i]`` a candidate for ``known_rows[i]``?"""
        held = [
            each.cover.holds(each.labels[rows], each.values[known_rows]) for each in self._columns
        ]
        return np.logical_and.reduce(held)


def incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> "csr_array":
    """A sparse table that is true at the given places."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)


def _mostly_unread(column: Column) -> bool:
    _, starts, stops = column.cover.runs()
    edges = column.cover.size + 1
    depth = np.cumsum(np.bincount(starts, minlength=edges) - np.bincount(stops, minlength=edges))
    return bool((depth[column.values] == 0).mean() > 0.5)
