"""How varied a sensitive column is inside each class: the measures behind l and t.

See Machanavajjhala et al. (2007), "l-diversity: privacy beyond k-anonymity", and Li, Li and
Venkatasubramanian (2007), "t-closeness: privacy beyond k-anonymity and l-diversity".
"""

from typing import NamedTuple

import numpy as np

from privnb._data._codes import examples, group, totals
from privnb.table._cells import Cells

DISTANCES = ("auto", "equal")


class Overall(NamedTuple):
    """A sensitive column's distribution in the whole input, which t is measured from."""

    shares: np.ndarray
    ordered: bool


def overall_of(cells: Cells, distance: str) -> tuple[Overall, ...]:
    """A missing value has no place in an order, so it calls for the stricter equal distance."""
    return tuple(
        Overall(
            cells.rows_by_value(column) / cells.rows.sum(),
            distance == "auto"
            and column.domain.kind != "category"
            and not column.domain.has_missing,
        )
        for column in cells.sensitive
    )


class Spread:
    """The rows that each class has of each sensitive value. Every method answers by class.

    >>> spread = Spread(np.array([0, 0, 1]), 2, np.array([0, 1, 1]), rows=np.array([2, 2, 4]))
    >>> spread.distinct().tolist(), spread.entropy_l().tolist()
    ([2, 1], [2.0, 1.0])
    >>> spread.distance(Overall(np.array([0.25, 0.75]), ordered=False)).tolist()
    [0.25, 0.25]
    """

    def __init__(
        self, classes: np.ndarray, count: int, values: np.ndarray, rows: np.ndarray
    ) -> None:
        pairs, pair_count = group([classes, values])
        example = examples(pairs, pair_count)
        self._count = count
        self._classes = classes[example]
        self._values = values[example]
        self._rows = totals(pairs, pair_count, rows)
        self._sizes = self._by_class(self._rows)
        self._shares = self._rows / self._sizes[self._classes]

    def _by_class(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self._classes, amounts, self._count)

    def _starts(self) -> np.ndarray:
        distinct = self.distinct()
        return np.cumsum(distinct) - distinct

    def distinct(self) -> np.ndarray:
        return np.bincount(self._classes, minlength=self._count)

    def entropy_l(self) -> np.ndarray:
        return np.exp(-self._by_class(self._shares * np.log(self._shares)))

    def recursive_c(self, l: int) -> np.ndarray:
        """What c must exceed: the commonest value's rows over those from the l-th commonest on."""
        falling = self._rows[np.lexsort((-self._rows, self._classes))]
        starts = self._starts()
        place = np.arange(len(falling)) - starts[self._classes]
        with np.errstate(divide="ignore"):
            return falling[starts] / self._by_class(falling * (place >= l - 1))

    def distance(self, overall: Overall) -> np.ndarray:
        """The earth mover's distance from the overall distribution."""
        if not overall.ordered:
            return self._by_class(np.maximum(self._shares - overall.shares[self._values], 0))
        # A class's cumulative share is level between its values, so each such stretch is summed
        # at once: the work does not grow with classes times values.
        width = len(overall.shares)
        cumulative = np.cumsum(overall.shares)
        area = np.concatenate([[0], np.cumsum(cumulative)])
        starts = self._starts()
        rows_before = np.cumsum(self._sizes) - self._sizes
        level = (np.cumsum(self._rows) - rows_before[self._classes]) / self._sizes[self._classes]
        low = self._values
        high = np.append(low[1:], width)
        high[starts[1:] - 1] = width
        cross = np.clip(np.searchsorted(cumulative, level), low, high)
        gaps = level * (2 * cross - low - high) + area[low] + area[high] - 2 * area[cross]
        return np.maximum(self._by_class(gaps) + area[low[starts]], 0) / max(width - 1, 1)


def spreads(cells: Cells, classes: np.ndarray, count: int) -> list[Spread]:
    return [Spread(classes, count, column.codes, cells.rows) for column in cells.sensitive]
