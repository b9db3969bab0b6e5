"""Mondrian where the cells are too many for one worker: the first cuts are made on a sample.

Those cuts divide the rows into blocks. Each block meets the guarantee as a whole, so a worker can
finish cutting it alone.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, homes
from privnb._data._codes import column_of, examples
from privnb.table._cells import Cells
from privnb.table._columns import Columns
from privnb.table._dask._counting import ROWS, Tally, cells_of, coded_beside, total_rows
from privnb.table._dask._source import Schema, joined
from privnb.table._hierarchy._rare_values._holders import Holders
from privnb.table._kanon._guarantee import Guarantee
from privnb.table._kanon._search import plan
from privnb.table._request import Request

_BLOCK = "privnb: block"
_FEWEST_BLOCK_ROWS = 250_000
_SAMPLE_ROWS = 50_000
_SAMPLE_ROWS_PER_BLOCK = 100


@dataclass(frozen=True)
class Router:
    """Gives any row a block. A decision tree learns the cuts, as Mondrian keeps only classes."""

    schema: Schema
    sample: Sequence[pd.Series]
    tree: Any = None
    merged: np.ndarray | None = None

    def ranks(self, frame: pd.DataFrame) -> np.ndarray:
        """Where each cell falls among the sample's values."""
        ranks = np.empty((len(frame), len(self.sample)), np.float32)
        for at, values in enumerate(self.sample):
            known, (codes, domain) = coded_beside(
                self.schema, values, column_of(frame, values.name)
            )
            ranks[:, at] = np.cumsum(np.bincount(known, minlength=domain.size))[codes]
        return ranks

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):
            return np.zeros(0, np.int64)
        blocks = self.tree.predict(self.ranks(frame))
        return blocks if self.merged is None else self.merged[blocks]


def _sampled(qi: Sequence[Hashable], rate: float, table: pd.DataFrame) -> pd.DataFrame:
    """Classes are drawn by their values, so the sample does not depend on the partitions."""
    classes = Tally(qi)(table)
    expected = classes[ROWS].to_numpy() * rate
    classes[ROWS] = np.maximum(np.rint(expected), 1).astype(np.int64)
    # Hashed once more, since the same numbers chose this piece.
    return classes[pd.util.hash_array(homes(classes, qi)) / 2.0**64 < expected]


def _classes(cells: Cells, columns: Columns, request: Request) -> np.ndarray:
    """No label of these classes is released, so no value need be hidden as rare."""
    holders = [Holders(cells, column, k=1) for column in cells.qi]
    return plan(cells, columns, request, holders=holders).recoding.class_of_cell


def _learn_cuts(
    columns: Columns, request: Request, schema: Schema, blocks: int, sample: pd.DataFrame
) -> Router:
    from sklearn.tree import DecisionTreeClassifier

    cells, cell_of_row = cells_of(sample, Tally(columns.qi), schema, {})
    coarse = Guarantee(max(total_rows(sample) // blocks, 1))
    only_qi = replace(columns, sensitive=[], person=None)
    block_of_cell = _classes(cells, only_qi, replace(request, guarantee=coarse))
    in_order = sample.take(examples(cell_of_row, len(cells)))
    router = Router(schema, [column_of(in_order, name).drop_duplicates() for name in columns.qi])
    tree = DecisionTreeClassifier(random_state=0).fit(router.ranks(in_order), block_of_cell)
    return replace(router, tree=tree)


def _count_blocks(tally: Tally, table: pd.DataFrame, router: Router) -> pd.DataFrame:
    return tally(table.assign(**{_BLOCK: router(table)}))


def _merge_blocks(
    columns: Columns, request: Request, tally: Tally, table: pd.DataFrame, router: Router
) -> Router:
    """Join each block that fails the guarantee with its neighbours: Mondrian on their numbers."""
    cells, cell_of_row = cells_of(table, tally, router.schema, {})
    plain = replace(request, hierarchies={}, loss="gcp")
    groups = _classes(cells, replace(columns, qi=[_BLOCK], person=None), plain)
    merged = np.zeros(router.tree.classes_.max() + 1, np.int64)
    merged[table[_BLOCK].to_numpy()] = groups[cell_of_row]
    return replace(router, merged=merged)


def _block_count(router: Router) -> int:
    return 1 if router.merged is None else int(router.merged.max()) + 1


def find_blocks(
    cells: Pieces, tally: Tally, columns: Columns, request: Request, schema: Schema
) -> tuple[Pieces, int]:
    """A single piece that holds the router, and the number of blocks."""
    rows = sum(cells.map(total_rows).collect())
    blocks = max(rows // _FEWEST_BLOCK_ROWS, 1)
    rate = min(max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_BLOCK * blocks) / rows, 1)
    sample = cells.map(partial(_sampled, columns.qi, rate)).reduce(joined)
    router = sample.map(partial(_learn_cuts, columns, request, schema, blocks)).keep()
    by_block = replace(tally, qi=[_BLOCK])
    table = cells.map(partial(_count_blocks, by_block), router).reduce(by_block)
    router = table.map(partial(_merge_blocks, columns, request, by_block), router).keep()
    return router, router.map(_block_count).collect()[0]
