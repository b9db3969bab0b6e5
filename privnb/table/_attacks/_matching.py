"""Record linkage, the first step of the attacks: check the two tables, and find the candidates."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from privnb._checks import check_columns
from privnb._data._codes import column_of, encode, group, group_representatives
from privnb._reporting._notices import list_names
from privnb.errors import InputError
from privnb.table._attacks._covers import Cover, MatchingVariable, read_column
from privnb.table._attacks._indexing import Pairs
from privnb.table._attacks._join import covering_pairs
from privnb.table._attacks._read_back import (
    as_floats,
    may_have_lost_words,
    restore_column,
    restore_names,
)
from privnb.table._core._roles import check_table
from privnb.table._hierarchy._given import as_hierarchy

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Hierarchies = Mapping[Hashable, Any]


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


def _could_be_means(released: pd.Series, known: pd.Series) -> bool:
    """Look for finite floats, each shared by two rows or more, beside raw numbers."""
    if released.dtype.kind != "f" or known.dtype.kind not in "iuf":
        return False
    means = as_floats(released)
    return bool(np.isfinite(means).all() and np.unique(means, return_counts=True)[1].min() > 1)


def _shows_averaging(means: np.ndarray, raw: np.ndarray) -> bool:
    """Tell means from raw floats that repeat: they hold new values, or keep the raw total."""
    raw = raw[np.isfinite(raw)]
    absent = ~np.isin(raw, means)
    if not absent.any():
        return False
    if len(raw) == len(means) and np.isclose(raw.sum(), means.sum(), rtol=1e-12):
        return True
    return bool((means % 1).any() and (absent.mean() > 0.5 or not (raw % 1).any()))


def _nearest_centroids(
    release: pd.DataFrame, known: pd.DataFrame, names: Sequence[Hashable]
) -> MatchingVariable:
    """Read microaggregated columns as one, in which a known row has the nearest centroid."""
    from scipy.spatial import KDTree

    means, raw = (
        np.column_stack([as_floats(column_of(frame, name)) for name in names])
        for frame in (release, known)
    )
    labels, count = group(encode(column_of(release, name))[0] for name in names)
    scale = np.where(np.ptp(means, axis=0) > 0, means.std(axis=0), np.inf)
    complete = np.isfinite(raw).all(axis=1)
    values = np.full(len(raw), count)
    tree = KDTree(means[group_representatives(labels, count)] / scale)
    values[complete] = tree.query(raw[complete] / scale)[1]
    return MatchingVariable(labels, values, Cover.of_singles(count + 1, np.arange(count)))


class RecordLinker:
    """Links known rows, grouped into ``keys``, with the release's equivalence ``classes``."""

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
        sides = {
            name: (restore_column(column_of(release, name), raw[name]), raw[name]) for name in on
        }
        averaged = [name for name in on if means and _could_be_means(*sides[name])]
        if not any(_shows_averaging(*map(as_floats, sides[name])) for name in averaged):
            averaged = []
        read = {
            name: read_column(*sides[name], hierarchies.get(name))
            for name in on
            if name not in averaged
        }
        self._columns = list(read.values())
        if averaged:
            self._columns.append(_nearest_centroids(release, known, averaged))
        self.classes, self.class_count = group(column.labels for column in self._columns)
        self.keys, self.key_count = group(column.values for column in self._columns)

        self.unreadable = [name for name, column in read.items() if _is_mostly_uncovered(column)]
        self.notices = []
        if averaged:
            self.notices.append(
                f"The numbers in {list_names(averaged)} look like group means, so each known row "
                "was matched with the nearest group, which is not always its own."
            )
        if blanked := [name for name in on if may_have_lost_words(*sides[name])]:
            self.notices.append(
                f"Known values of {list_names(blanked)} include a word that pandas reads as "
                "missing, and the release has blanks there. If it came from a file, read it with "
                "`privnb.read`, or those people will be matched wrongly."
            )
        if self.unreadable:
            self.notices.append(
                f"Most known values of {list_names(self.unreadable)} fit no released cell, so few "
                "matches do not mean safety. If the labels are your own, pass `hierarchies=`; "
                "check types and leading zeros; leave out of `on` what has noise or pseudonyms."
            )

    def pairs(self) -> Iterator[Pairs]:
        """Pair each key with each class that covers it, in chunks."""
        rows, known = (
            group_representatives(self.classes, self.class_count),
            group_representatives(self.keys, self.key_count),
        )
        return covering_pairs(
            [MatchingVariable(c.labels[rows], c.values[known], c.cover) for c in self._columns]
        )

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
        return np.logical_and.reduce([each.covers(rows, known_rows) for each in self._columns])


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)


def _is_mostly_uncovered(column: MatchingVariable) -> bool:
    _, starts, stops = column.cover.runs()
    edges = column.cover.size + 1
    depth = np.cumsum(np.bincount(starts, minlength=edges) - np.bincount(stops, minlength=edges))
    return bool((depth[column.values] == 0).mean() > 0.5)
