"""How varied a sensitive column is inside each class: the measures behind l and t.

See Machanavajjhala et al. (2007), "l-diversity: privacy beyond k-anonymity", and Li, Li and
Venkatasubramanian (2007), "t-closeness: privacy beyond k-anonymity and l-diversity".
"""

from typing import NamedTuple

import numpy as np

from privnb._data._codes import distinct_counts, examples, group, totals
from privnb._data._people import NOBODY
from privnb.table._cells import Cells, Coded
from privnb.table._scales import is_scale


class Overall(NamedTuple):
    """A sensitive column's distribution in the whole input, which t is measured from."""

    shares: np.ndarray
    ordered: bool


def _held(cells: Cells, column: Coded, by_person: bool) -> np.ndarray:
    """The cells that have a value and, if people are counted, an id."""
    held = column.codes < len(column.domain.values)
    return np.flatnonzero(held & (cells.person != NOBODY) if by_person else held)


def views(cells: Cells) -> list[tuple[Coded, bool]]:
    """Each sensitive column by row, as a reader sees it; then, if there is a key, by person."""
    counted = (False,) if cells.person is None else (False, True)
    return [(column, by_person) for by_person in counted for column in cells.sensitive]


def spreads(cells: Cells, classes: np.ndarray, count: int) -> list["Spread"]:
    """One for each of the ``views``. A missing value is no value at all."""
    found = []
    for column, by_person in views(cells):
        held = _held(cells, column, by_person)
        owners, values = classes[held], column.codes[held]
        if cells.person is not None and by_person:
            once = examples(*group([owners, values, cells.person[held]]))
            people = distinct_counts(owners, count, cells.person[held])
            found.append(Spread(owners[once], count, values[once], np.ones(len(once)), people))
        else:
            found.append(Spread(owners, count, values, cells.rows[held]))
    return found


def overall_of(cells: Cells, distance: str) -> tuple[Overall, ...]:
    """One for each of the ``views``."""
    whole = spreads(cells, np.zeros(len(cells), dtype=np.intp), 1)
    return tuple(
        Overall(spread.pooled(len(domain.values)), is_scale(domain, distance))
        for spread, ((_, domain), _) in zip(whole, views(cells), strict=True)
    )


class Spread:
    """The rows that each class has of each sensitive value. Every method answers by class.

    With ``people``, the number in each class, a row is one person's having one value.

    >>> spread = Spread(np.array([0, 0, 1]), 2, np.array([0, 1, 1]), rows=np.array([2, 2, 4]))
    >>> spread.distinct().tolist(), spread.entropy_l().tolist()
    ([2, 1], [2.0, 1.0])
    >>> spread.distance(Overall(np.array([0.25, 0.75]), ordered=False)).tolist()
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
        example = examples(pairs, pair_count)
        self._count = count
        self._people = people
        self._classes = classes[example]
        self._values = values[example]
        self._rows = totals(pairs, pair_count, rows)
        self._sizes = self._by_class(self._rows)
        self._shares = self._rows / self._sizes[self._classes]

    def pooled(self, size: int) -> np.ndarray:
        """The share of each of the column's ``size`` values, over all classes."""
        return np.bincount(self._values, self._rows, size) / max(self._rows.sum(), 1)

    def _by_class(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self._classes, amounts, self._count).astype(float)

    def _starts(self) -> np.ndarray:
        distinct = self.distinct()
        return np.cumsum(distinct) - distinct

    def distinct(self) -> np.ndarray:
        return np.bincount(self._classes, minlength=self._count)

    def _falling(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's rows by value, the commonest first, and each value's place from 0."""
        falling = self._rows[np.lexsort((-self._rows, self._classes))]
        return falling, np.arange(len(falling)) - self._starts()[self._classes]

    def distinct_l(self) -> np.ndarray:
        """The fewest values whose holders add up to everyone: 1 if they all have HIV.

        Where each person has one value, that is the number of different values.
        """
        if self._people is None:
            return self.distinct()
        falling, _ = self._falling()
        before = (
            np.cumsum(falling) - falling - (np.cumsum(self._sizes) - self._sizes)[self._classes]
        )
        return self._by_class(before < self._people[self._classes]).astype(np.int64)

    def entropy_l(self) -> np.ndarray:
        entropy = -self._by_class(self._shares * np.log(self._shares))
        return np.minimum(np.exp(entropy), self.distinct_l())

    def recursive_c(self, l: int) -> np.ndarray:
        """What c must exceed: the commonest value's rows over those from the l-th commonest on."""
        falling, place = self._falling()
        commonest, tail = (self._by_class(falling * each) for each in (place == 0, place >= l - 1))
        return np.divide(
            commonest, tail, np.full(self._count, np.inf), where=self.distinct_l() >= l
        )

    def distance(self, overall: Overall) -> np.ndarray:
        """The earth mover's distance from the overall distribution."""
        if not overall.ordered:
            return self._by_class(np.maximum(self._shares - overall.shares[self._values], 0))
        # A class's cumulative share is level between its values, so each such stretch is summed
        # at once: the work does not grow with classes times values.
        width = len(overall.shares)
        cumulative = np.cumsum(overall.shares)
        area = np.concatenate([[0], np.cumsum(cumulative)])
        rows_before = np.cumsum(self._sizes) - self._sizes
        level = (np.cumsum(self._rows) - rows_before[self._classes]) / self._sizes[self._classes]
        low = self._values
        first = np.diff(self._classes, prepend=-1) > 0
        high = np.where(np.roll(first, -1), width, np.roll(low, -1))
        cross = np.clip(np.searchsorted(cumulative, level), low, high)
        gaps = level * (2 * cross - low - high) + area[low] + area[high] - 2 * area[cross]
        return np.maximum(self._by_class(gaps + area[low] * first), 0) / max(width - 1, 1)
