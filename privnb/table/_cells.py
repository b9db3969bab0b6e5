"""A table reduced to its distinct cells and their counts, which is all that the engines read."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._data._codes import (
    Domain,
    column_of,
    examples,
    group,
    totals,
)
from privnb._data._people import NOBODY, crowd_sizes
from privnb._data._secrets import encode_secret
from privnb.table._quasi import encode_quasi


class Coded(NamedTuple):
    """One column of a table of cells."""

    codes: np.ndarray
    domain: Domain

    def take(self, positions: np.ndarray) -> "Coded":
        return Coded(self.codes[positions], self.domain)


@dataclass(frozen=True, eq=False)
class Cells:
    """Distinct combinations of quasi-identifiers, sensitive values and person, with their rows.

    They are sorted by value, so nothing computed from them depends on the order of the rows.
    Counts of different people or values do not add up, which is why both are part of a cell.
    ``person`` is ``NOBODY`` where the id is blank. ``weights`` holds the sum of each cell's
    sampling weights.
    """

    qi: tuple[Coded, ...]
    sensitive: tuple[Coded, ...]
    person: np.ndarray | None
    rows: np.ndarray
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray) -> "Cells":
        return Cells(
            tuple(column.take(positions) for column in self.qi),
            tuple(column.take(positions) for column in self.sensitive),
            None if self.person is None else self.person[positions],
            self.rows[positions],
            None if self.weights is None else self.weights[positions],
        )

    def merged(self, alike: Iterable[np.ndarray] | None = None) -> tuple["Cells", np.ndarray]:
        """Add up equal cells. Also gives where each cell went.

        Codes that are ``alike`` take the place of the quasi-identifiers, of which one is kept.
        """
        keys = [column.codes for column in self.sensitive]
        keys += [] if self.person is None else [self.person + 1]
        into, count = group(chain(alike or (column.codes for column in self.qi), keys))
        weights = None if self.weights is None else np.bincount(into, self.weights, count)
        distinct = self.take(examples(into, count))
        return replace(distinct, rows=totals(into, count, self.rows), weights=weights), into

    def classes(self) -> tuple[np.ndarray, int]:
        """Each cell's class, and the number of classes."""
        return group(column.codes for column in self.qi)

    def sizes(self, classes: np.ndarray, count: int) -> np.ndarray:
        """The people who count towards k in each class. Without a key, each row is one."""
        if self.person is None:
            return totals(classes, count, self.rows)
        return crowd_sizes(classes, count, self.person)

    def people(self, among: np.ndarray | slice = slice(None)) -> int:
        """How many people have a row in the chosen cells. A row with a blank id counts as one."""
        if self.person is None:
            return int(self.rows[among].sum())
        people = self.person[among]
        blank = people == NOBODY
        return int(np.count_nonzero(np.bincount(people[~blank])) + self.rows[among][blank].sum())

    def rows_by_value(self, column: Coded) -> np.ndarray:
        return totals(column.codes, column.domain.size, self.rows)


def count_cells(
    frame: pd.DataFrame,
    qi: Sequence[Hashable],
    sensitive: Sequence[Hashable] = (),
    people: np.ndarray | None = None,
    *,
    weights: np.ndarray | None = None,
) -> tuple[Cells, np.ndarray]:
    """The frame's cells, and the cell of each of its rows.

    >>> cells, cell_of_row = count_cells(pd.DataFrame({"age": [41, 30, 41]}), ["age"])
    >>> cells.rows.tolist(), cell_of_row.tolist()
    ([1, 2], [1, 0, 1])
    """
    return Cells(
        tuple(Coded(*encode_quasi(column_of(frame, name))) for name in qi),
        tuple(Coded(*encode_secret(column_of(frame, name))) for name in sensitive),
        people,
        np.ones(len(frame), dtype=np.int64),
        weights,
    ).merged()
