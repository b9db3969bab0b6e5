"""The cells of one or several tables, and the lines along which they add up."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Columns = tuple[int, ...]  # places in the list of all the tables' columns


def ring_of(tables: Sequence[Columns]) -> Columns:
    """The columns by which tables are joined in a ring, if any.

    Tables with no ring come from some data whenever their shared margins agree. In a ring, they
    say more together than that (Graham's reduction; Dobra and Fienberg, 2000).

    >>> ring_of([(0, 1), (0, 2)]), ring_of([(0, 1), (0, 2), (1, 2, 3)])
    ((), (0, 1, 2))
    """
    left = {frozenset(table) for table in tables}
    while True:
        uses = Counter(column for table in left for column in table)
        shared = {frozenset(column for column in table if uses[column] > 1) for table in left}
        reduced = {table for table in shared if not any(table < other for other in shared)}
        if reduced == left:
            return tuple(sorted(uses))
        left = reduced


@dataclass(frozen=True, eq=False)
class Layout:
    """Cells are numbered from 0: the published ones, then the joint cells beneath a ring.

    ``sizes`` counts each column's labels, and that number is also the code of its total.
    ``codes`` has a row for each published cell. ``grids`` hold each table's cells, totals last.
    """

    sizes: tuple[int, ...]
    tables: tuple[Columns, ...]
    codes: np.ndarray
    grids: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, sizes: Sequence[int], tables: Sequence[Columns]) -> "Layout":
        cells: dict[tuple[int, ...], int] = {}
        grids = []
        for table in tables:
            shape, found = [sizes[column] + 1 for column in table], []
            for place in product(*map(range, shape)):
                own = dict(zip(table, place, strict=True))
                codes = tuple(own.get(column, size) for column, size in enumerate(sizes))
                found.append(cells.setdefault(codes, len(cells)))
            grids.append(np.reshape(found, shape))
        return cls(tuple(sizes), tuple(tables), np.array(list(cells)), tuple(grids))

    @property
    def published(self) -> int:
        return len(self.codes)

    @property
    def grand_total(self) -> int:
        return int(self.grids[0].flat[-1])

    @cached_property
    def ring(self) -> Columns:
        return ring_of(self.tables)

    @cached_property
    def joint(self) -> np.ndarray:
        shape = [self.sizes[column] for column in self.ring] or [0]
        return self.published + np.arange(math.prod(shape)).reshape(shape)

    def __len__(self) -> int:
        return self.published + self.joint.size

    @cached_property
    def groupings(self) -> dict[Columns, np.ndarray]:
        """For each set of columns by which people are counted, its cells by their codes."""
        found: dict[Columns, np.ndarray] = {}
        for table, grid in zip(self.tables, self.grids, strict=True):
            for kept in product([True, False], repeat=len(table)):
                cells = grid[tuple(slice(-1) if keep else -1 for keep in kept)]
                columns = [column for column, keep in zip(table, kept, strict=True) if keep]
                found[tuple(sorted(columns))] = np.transpose(cells, np.argsort(columns).tolist())
        return found | ({self.ring: self.joint} if self.ring else {})

    def in_print(self, tables: Sequence[Columns], labels: Sequence[Sequence[int]]) -> np.ndarray:
        """The published cells, with the ``tables`` and each column's ``labels`` in this order."""
        cells = {tuple(codes): cell for cell, codes in enumerate(self.codes.tolist())}
        printed = Layout.of(self.sizes, tables).codes
        codes = [np.append(own, len(own))[at] for own, at in zip(labels, printed.T, strict=True)]
        return np.array([cells[each] for each in zip(*codes, strict=True)])

    def inner_beneath(self, filled: np.ndarray) -> np.ndarray:
        """How many ``filled`` inner cells each cell covers, in the table where it covers most."""
        most = np.zeros(len(self), np.int64)
        for grid in self.grids:
            covered = filled[grid[(slice(-1),) * grid.ndim]].astype(np.int64)
            for axis in range(grid.ndim):
                covered = np.concatenate([covered, covered.sum(axis, keepdims=True)], axis)
            most[grid] = np.maximum(most[grid], covered)
        return most

    def _bundles(self) -> Iterator[tuple[Columns, Columns, np.ndarray, np.ndarray]]:
        """Pairs of groupings of which one splits the other, with a row of parts for each total."""
        pairs = [
            (tuple(column for column in fine if column != gone), fine)
            for fine in self.groupings
            for gone in fine
            if fine != self.ring
        ]
        if self.ring:
            shared = (tuple(c for c in self.ring if c in table) for table in self.tables)
            pairs += [(coarse, self.ring) for coarse in dict.fromkeys(shared)]
        for coarse, fine in pairs:
            totals = self.groupings[coarse].ravel()
            first = [fine.index(column) for column in coarse]
            parts = np.moveaxis(self.groupings[fine], first, range(len(first)))
            yield coarse, fine, totals, parts.reshape(len(totals), -1)

    @cached_property
    def lines(self) -> "csr_array":
        """A row for each total and way to split it: 1 for each part, and -1 for the total."""
        from scipy.sparse import csr_array, vstack

        blocks = []
        for _, _, totals, parts in self._bundles():
            cells = np.column_stack([parts, totals])
            signs = np.tile([*[1.0] * parts.shape[1], -1.0], len(cells))
            starts = np.arange(0, cells.size + 1, cells.shape[1])
            blocks.append(csr_array((signs, cells.ravel(), starts), (len(cells), len(self))))
        return vstack(blocks, format="csr")

    def nested_lines(self) -> np.ndarray:
        """Pairs of lines that are split alike, where the second's total includes the first's."""
        numbers, start = {}, 0
        for coarse, fine, totals, _ in self._bundles():
            numbers[coarse, fine] = start + np.arange(len(totals))
            start += len(totals)
        pairs = [np.zeros((0, 2), np.intp)]
        for (coarse, fine), lines in numbers.items():
            for axis, gone in enumerate(coarse):
                key = tuple(c for c in coarse if c != gone), tuple(c for c in fine if c != gone)
                if key in numbers:
                    narrow = np.moveaxis(lines.reshape(self.groupings[coarse].shape), axis, -1)
                    wide = np.repeat(numbers[key], self.sizes[gone])
                    pairs.append(np.column_stack([narrow.ravel(), wide]))
        return np.concatenate(pairs)
