"""What a recoding costs, from the keys alone: loss, shifted distributions, and rows left out."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from privnb._data._codes import Domain, totals
from privnb._data._sums import dot
from privnb.table._core._keys import CodedColumn, KeyCounts
from privnb.table._hierarchy._automatic import column_tree
from privnb.table._hierarchy._labels import lone_labels
from privnb.table._kanon._recoding import Recoding

_MOST_BANDS = 16


def sum_by_band(domain: Domain, rows: np.ndarray, **others: np.ndarray) -> pd.DataFrame:
    """Add up ``rows``, and other amounts by value, in named bands of numbers or dates."""
    bands, names = np.arange(domain.size), None
    if domain.is_ranged and domain.size > _MOST_BANDS:
        tree = column_tree(np.arange(domain.size), domain, 1, rows=rows)
        level = next(i for i, leaves in enumerate(tree.leaves) if len(leaves) <= _MOST_BANDS)
        bands, names = tree.nodes[level], list(tree.labels[level])
    labels = ["missing" if name is None else name for name in names or lone_labels(domain, bands)]
    sums = {name: np.bincount(bands, each) for name, each in {"rows": rows, **others}.items()}
    return pd.DataFrame(sums, pd.Index(labels, dtype=object, name="group"))


def hardest_hit_groups(by_band: Mapping[Hashable, pd.DataFrame], k: int) -> pd.DataFrame:
    """Rank the groups that lost rows, from each column's ``rows`` and ``kept`` by band.

    Groups under k rows come last, as they could not have been released by themselves.
    """
    groups = [
        (name, band, rows, rows - kept, 1 - kept / rows)
        for name, table in by_band.items()
        for band, rows, kept in table[["rows", "kept"]].itertuples()
        if kept < rows
    ]
    groups.sort(key=lambda group: (group[2] < k, -group[4], -group[3]))
    types = {"column": object, "group": object, "rows": int, "lost": int, "share": float}
    return pd.DataFrame(groups, columns=list(types), dtype=object).astype(types)


@dataclass(frozen=True, eq=False)
class Costs:
    """What a recoding of ``keys`` costs. ``measure`` is the name of the loss.

    If the keys have weights, ``weights`` is by key the one that each of its rows is released with.
    """

    keys: KeyCounts
    recoding: Recoding
    measure: str
    weights: np.ndarray | None = None

    @cached_property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.recoding.class_of_key >= 0)

    @cached_property
    def _class_rows(self) -> np.ndarray:
        return totals(self.recoding.class_of_key[self.kept], 0, self.keys.rows[self.kept])

    @property
    def rows_left_out(self) -> int:
        return int(self.keys.rows.sum() - self._class_rows.sum())

    @cached_property
    def released(self) -> tuple[KeyCounts, np.ndarray]:
        """The release's own keys, and the one that each key became, or -1."""
        kept, classes = self.keys.take(self.kept), self.recoding.class_of_key[self.kept]
        labelled = tuple(
            CodedColumn(column.codes[classes], column.released_domain(domain))
            for column, (_, domain) in zip(self.recoding.columns, kept.qi, strict=True)
        )
        became = np.full(len(self.keys), -1)
        released, became[self.kept] = replace(kept, qi=labelled).merge_equal()
        return released, became

    @cached_property
    def by_column(self) -> pd.Series:
        lost = [dot(column.penalties, self._class_rows) for column in self.recoding.columns]
        names = pd.Index([c.domain.name for c in self.keys.qi], name="column", tupleize_cols=False)
        shares = (np.array(lost) + self.rows_left_out) / self.keys.rows.sum()
        return pd.Series(shares, names, name="loss")

    @cached_property
    def loss(self) -> float:
        if self.measure != "discernibility":
            return float(self.by_column.mean())
        released = self.released[0]
        sizes = totals(*released.classes(), released.rows).tolist()
        return sum(size * size for size in sizes) + self.rows_left_out * int(self.keys.rows.sum())

    @cached_property
    def _by_band(self) -> dict[Hashable, pd.DataFrame]:
        """The input's rows, those kept, their mass, and that as the release would estimate it."""
        keys, kept, tables = self.keys, self.keys.take(self.kept), {}
        mass = kept.rows * (1.0 if self.weights is None else self.weights[self.kept])
        by_class = np.bincount(self.recoding.class_of_key[self.kept], mass)
        estimates = [column.estimate(by_class) for column in self.recoding.columns]
        estimates += [np.bincount(codes, mass, domain.size) for codes, domain in kept.sensitive]
        for column, estimate in zip((*keys.qi, *keys.sensitive), estimates, strict=True):
            tables[column.domain.name] = sum_by_band(
                column.domain,
                keys.rows_by_value(column),
                kept=kept.rows_by_value(column.take(self.kept)),
                mass=np.bincount(column.codes, keys.mass(), column.domain.size),
                estimate=estimate,
            )
        return tables

    @cached_property
    def distributions(self) -> dict[Hashable, pd.DataFrame]:
        return {
            name: table[["mass", "estimate"]]
            .pipe(lambda counts: counts / counts.sum())
            .set_axis(["before", "after"], axis=1)
            for name, table in self._by_band.items()
        }

    def shifts(self) -> list[float]:
        """How far each quasi-identifier's distribution moved, in total variation."""
        shares = list(self.distributions.values())[: len(self.keys.qi)]
        return [float((each["before"] - each["after"]).abs().sum()) / 2 for each in shares]

    def lost_rows(self, k: int) -> pd.DataFrame:
        return hardest_hit_groups(self._by_band if self.rows_left_out else {}, k)
