"""What a recoding costs, from the cells alone: loss, shifted distributions, and rows left out."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, totals
from privnb.table._cells import Cells, Coded
from privnb.table._hierarchy._automatic import column_tree
from privnb.table._kanon._recoding import Recoding, lone_labels

_MOST_BANDS = 16


def _bands(domain: Domain, rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each value's band, and the bands' names. Only numbers and dates are banded."""
    bands, names = np.arange(domain.size), None
    if domain.is_ranged and domain.size > _MOST_BANDS:
        tree = column_tree(np.arange(domain.size), domain, 1, rows=rows)
        level = next(i for i, leaves in enumerate(tree.leaves) if len(leaves) <= _MOST_BANDS)
        bands, names = tree.nodes[level], list(tree.labels[level])
    return bands, ["missing" if n is None else n for n in names or lone_labels(domain, bands)]


@dataclass(frozen=True, eq=False)
class Costs:
    """``measure`` is the name of the loss."""

    cells: Cells
    recoding: Recoding
    measure: str

    @cached_property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.recoding.class_of_cell >= 0)

    @cached_property
    def _class_rows(self) -> np.ndarray:
        return totals(self.recoding.class_of_cell[self.kept], 0, self.cells.rows[self.kept])

    @property
    def rows_left_out(self) -> int:
        return int(self.cells.rows.sum() - self._class_rows.sum())

    @cached_property
    def released(self) -> tuple[Cells, np.ndarray]:
        """The release's own cells, and the one that each kept cell became."""
        kept, classes = self.cells.take(self.kept), self.recoding.class_of_cell[self.kept]
        labelled = tuple(
            Coded(
                column.codes[classes],
                domain
                if column.labels is None
                else Domain(domain.name, "category", pd.RangeIndex(len(column.labels)), False),
            )
            for column, (_, domain) in zip(self.recoding.columns, kept.qi, strict=True)
        )
        return replace(kept, qi=labelled).merged()

    @cached_property
    def by_column(self) -> pd.Series:
        lost = [column.penalties @ self._class_rows for column in self.recoding.columns]
        names = pd.Index([c.domain.name for c in self.cells.qi], name="column", tupleize_cols=False)
        shares = (np.array(lost) + self.rows_left_out) / self.cells.rows.sum()
        return pd.Series(shares, names, name="loss")

    @cached_property
    def loss(self) -> float:
        if self.measure != "discernibility":
            return float(self.by_column.mean())
        released = self.released[0]
        sizes = totals(*released.classes(), released.rows).tolist()
        return sum(size * size for size in sizes) + self.rows_left_out * int(self.cells.rows.sum())

    @cached_property
    def _by_band(self) -> dict[Hashable, pd.DataFrame]:
        """Rows in the input, rows kept, and rows as they would be estimated from the release."""
        kept, tables = self.cells.take(self.kept), {}
        estimates = [column.estimate(self._class_rows) for column in self.recoding.columns]
        estimates += [kept.rows_by_value(column) for column in kept.sensitive]
        for column, estimate in zip(
            (*self.cells.qi, *self.cells.sensitive), estimates, strict=True
        ):
            rows = self.cells.rows_by_value(column)
            bands, names = _bands(column.domain, rows)
            tables[column.domain.name] = pd.DataFrame(
                {
                    "rows": totals(bands, len(names), rows),
                    "kept": totals(bands[column.codes[self.kept]], len(names), kept.rows),
                    "estimate": np.bincount(bands, estimate),
                },
                pd.Index(names, dtype=object, name="group"),
            )
        return tables

    def distributions(self) -> dict[Hashable, pd.DataFrame]:
        return {
            name: table[["rows", "estimate"]]
            .pipe(lambda counts: counts / counts.sum())
            .set_axis(["before", "after"], axis=1)
            for name, table in self._by_band.items()
        }

    def lost_rows(self, k: int) -> pd.DataFrame:
        """Groups under k rows come last, as they could not have been released by themselves."""
        groups = [
            (name, band, rows, rows - kept, 1 - kept / rows)
            for name, table in (self._by_band.items() if self.rows_left_out else ())
            for band, rows, kept, _ in table.itertuples()
            if kept < rows
        ]
        groups.sort(key=lambda group: (group[2] < k, -group[4], -group[3]))
        types = {"column": object, "group": object, "rows": int, "lost": int, "share": float}
        return pd.DataFrame(groups, columns=list(types), dtype=object).astype(types)
