"""How varied a sensitive column is in each equivalence class: the measures behind l and t.

See Machanavajjhala et al. (2007), "l-diversity: privacy beyond k-anonymity", and Li, Li and
Venkatasubramanian (2007), "t-closeness: privacy beyond k-anonymity and l-diversity".
"""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from privnb._data._codes import Domain, distinct_counts, group, group_representatives, totals
from privnb._data._column_names import terms
from privnb._data._people import NOBODY
from privnb.table._core._keys import CodedColumn, KeyCounts

DISTANCES = ("auto", "equal", "ordered")

_DEGREES = terms(
    "none no not at all very quite fairly somewhat slightly strongly extremely neither nor or to "
    "and than under over above below less more low lower lowest mid middle medium high higher "
    "highest top bottom small large minimal mild moderate moderately severe critical poor bad fair "
    "average good excellent never rarely seldom sometimes often usually always agree disagree "
    "neutral satisfied dissatisfied stage grade level i ii iii iv v k"
)


class Overall(NamedTuple):
    """A sensitive column's distribution in the whole input, which t is measured from."""

    shares: np.ndarray
    ordered: bool
    varied: bool = True  # whether l=2 could be met


def _is_scale(domain: Domain, distance: str) -> bool:
    """Whether the values' order counts, so that t may take near values as alike.

    ``pandas.read_stata`` marks every labelled column as ordered, diagnoses and religions too. So
    unless the user vouches for it, the order of text counts only if the words are degrees.
    """
    if distance == "equal" or domain.kind == "category":
        return False
    if distance == "ordered" or domain.kind != "ordered":
        return True
    texts = " ".join(value for value in domain.values if isinstance(value, str))
    return _DEGREES.issuperset(re.findall(r"[^\W\d_]+", texts.lower()))


def views(keys: KeyCounts) -> list[tuple[CodedColumn, bool]]:
    """Each sensitive column by row, as a reader sees it; then, if people are counted, by person."""
    counted = (False,) if keys.person is None else (False, True)
    return [(column, by_person) for by_person in counted for column in keys.sensitive]


def count_sensitive(keys: KeyCounts, classes: np.ndarray, count: int) -> list["SensitiveCounts"]:
    """Count each class's values, in each of the ``views``. A missing value is no value at all."""
    found = []
    for column, by_person in views(keys):
        known = column.codes < len(column.domain.values)
        held = np.flatnonzero(known & (keys.person != NOBODY) if by_person else known)
        owners, values = classes[held], column.codes[held]
        rows, people = keys.rows[held], None
        if keys.person is not None and by_person:
            people = distinct_counts(owners, count, keys.person[held])
            once = group_representatives(*group([owners, values, keys.person[held]]))
            owners, values, rows = owners[once], values[once], np.ones(len(once))
        found.append(SensitiveCounts(owners, count, values, rows, people))
    return found


def overall_distributions(keys: KeyCounts, distance: str) -> list[Overall]:
    """Find the whole table's distribution, in each of the ``views``."""
    wholes = count_sensitive(keys, *keys.one_class())
    return [
        Overall(one.shares(len(domain.values)), _is_scale(domain, distance), one.distinct_l[0] > 1)
        for one, ((_, domain), _) in zip(wholes, views(keys), strict=True)
    ]


class SensitiveCounts:
    """The rows that each class has of each sensitive value. Every method answers by class.

    With ``people``, the number in each class, a row is one person's having one value.

    >>> counts = SensitiveCounts(np.array([0, 0, 1]), 2, np.array([0, 1, 1]), np.array([2, 2, 4]))
    >>> counts.distinct().tolist(), counts.entropy_l().tolist()
    ([2, 1], [2.0, 1.0])
    >>> counts.distance(Overall(np.array([0.25, 0.75]), ordered=False)).tolist()
    [0.25, 0.25]
    """

    def __init__(
        self,
        classes: np.ndarray,
        count: int,
        values: np.ndarray,
        rows: np.ndarray,
        people: np.ndarray | None = None,
    ) -> None:
        pairs, pair_count = group([classes, values])
        example = group_representatives(pairs, pair_count)
        self._count = count
        self._people = people
        self._classes = classes[example].astype(np.int64)
        self._values = values[example]
        self._rows = totals(pairs, pair_count, rows)
        self._sizes = self._by_class(self._rows)
        self._shares = self._rows / self._sizes[self._classes]

    def shares(self, size: int) -> np.ndarray:
        """The share of each of the column's ``size`` values, over all classes."""
        return np.bincount(self._values, self._rows, size) / max(self._rows.sum(), 1)

    def _by_class(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self._classes, amounts, self._count).astype(float)

    def _earlier(self, by_class: np.ndarray) -> np.ndarray:
        """For each class and value, the sum of an amount over the classes before its own."""
        return (np.cumsum(by_class) - by_class)[self._classes]

    def distinct(self) -> np.ndarray:
        return np.bincount(self._classes, minlength=self._count)

    def _falling(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's rows by value, the commonest first, and each value's place from 0."""
        offsets = self._classes * (self._rows.max(initial=0) + 1)  # far quicker than a lexsort
        falling = offsets - np.sort(offsets - self._rows)
        return falling, np.arange(len(falling)) - self._earlier(self.distinct())

    @cached_property
    def distinct_l(self) -> np.ndarray:
        """The fewest values whose holders add up to everyone: 1 if they all have HIV.

        Where each person has one value, that is the number of different values.
        """
        if self._people is None:
            return self.distinct()
        falling, _ = self._falling()
        before = np.cumsum(falling) - falling - self._earlier(self._sizes)
        return self._by_class(before < self._people[self._classes]).astype(np.int64)

    def entropy_l(self) -> np.ndarray:
        entropy = -self._by_class(self._shares * np.log(self._shares))
        return np.minimum(np.exp(entropy), self.distinct_l)

    def recursive_c(self, l: int) -> np.ndarray:
        """What c must exceed: the commonest value's rows over those from the l-th commonest on."""
        falling, place = self._falling()
        commonest, tail = (self._by_class(falling * each) for each in (place == 0, place >= l - 1))
        return np.divide(commonest, tail, np.full(self._count, np.inf), where=self.distinct_l >= l)

    def distance(self, overall: Overall) -> np.ndarray:
        """The earth mover's distance from the overall distribution."""
        if not overall.ordered:
            return self._by_class(np.maximum(self._shares - overall.shares[self._values], 0))
        # A class's cumulative share is level between its values, so each such stretch is summed
        # at once: the work does not grow with classes times values.
        width = len(overall.shares)
        cumulative = np.cumsum(overall.shares)
        area = np.concatenate([[0], np.cumsum(cumulative)])
        level = (np.cumsum(self._rows) - self._earlier(self._sizes)) / self._sizes[self._classes]
        low = self._values
        first = np.diff(self._classes, prepend=-1) > 0
        high = np.where(np.roll(first, -1), width, np.roll(low, -1))
        cross = np.clip(np.searchsorted(cumulative, level), low, high)
        gaps = level * (2 * cross - low - high) + area[low] + area[high] - 2 * area[cross]
        return np.maximum(self._by_class(gaps + area[low] * first), 0) / max(width - 1, 1)
