"""Mondrian where the keys are too many for one worker: the first cuts are made on a sample.

Those cuts divide the rows into blocks. Each block meets the guarantee as a whole, so a worker can
finish cutting it alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, hash_rows
from privnb._data._codes import column_of, group_representatives
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._keys import KeyCounts
from privnb.table._core._roles import ColumnRoles
from privnb.table._dask._counting import ROWS, KeyCounter, total_rows
from privnb.table._dask._labelling import Labeller
from privnb.table._dask._source import concat_pieces
from privnb.table._hierarchy._rare_values._holders import ValueHolders
from privnb.table._kanon._request import KanonRequest
from privnb.table._kanon._search import plan_release

_BLOCK = "privnb: block"
_FEWEST_BLOCK_ROWS = 250_000
_SAMPLE_ROWS = 50_000
_SAMPLE_ROWS_PER_BLOCK = 100


@dataclass(frozen=True)
class Router:
    """Gives any row a block. A decision tree learns the cuts, as Mondrian keeps only classes."""

    counter: KeyCounter
    sample: Sequence[pd.Series]
    tree: Any = None
    merged: np.ndarray | None = None

    def ranks(self, frame: pd.DataFrame) -> np.ndarray:
        """Where each cell falls among the sample's values."""
        ranks = np.empty((len(frame), len(self.sample)), np.float32)
        for at, values in enumerate(self.sample):
            column = column_of(frame, values.name)
            known, (codes, domain) = self.counter.encode_beside(values, column)
            ranks[:, at] = np.cumsum(np.bincount(known, minlength=domain.size))[codes]
        return ranks

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):
            return np.zeros(0, np.int64)
        blocks = self.tree.predict(self.ranks(frame))
        return blocks if self.merged is None else self.merged[blocks]


def _sample_classes(counter: KeyCounter, rate: float, table: pd.DataFrame) -> pd.DataFrame:
    """Classes are drawn by their values, so the sample does not depend on the partitions."""
    classes = counter(table)
    expected = classes[ROWS].to_numpy() * rate
    classes[ROWS] = np.maximum(np.rint(expected), 1).astype(np.int64)
    # Hashed once more, since the same numbers chose this piece.
    return classes[pd.util.hash_array(hash_rows(classes, counter.qi)) / 2.0**64 < expected]


def _classes(keys: KeyCounts, roles: ColumnRoles, request: KanonRequest) -> np.ndarray:
    """No label of these classes is released, so no value need be hidden as rare."""
    holders = [ValueHolders(keys, column, k=1) for column in keys.qi]
    request = replace(request, output="labels")
    return plan_release(keys, roles, request, holders=holders).recoding.class_of_key


def _learn_cuts(labeller: Labeller, blocks: int, sample: pd.DataFrame) -> Router:
    from sklearn.tree import DecisionTreeClassifier

    counter = KeyCounter(labeller.counter.types, labeller.roles.qi)
    keys, key_of_row = counter.keys_of(sample, {})
    coarse = Guarantee(max(total_rows(sample) // blocks, 1))
    only_qi = replace(labeller.roles, sensitive=[], person=None)
    block_of_key = _classes(keys, only_qi, replace(labeller.request, guarantee=coarse))
    in_order = sample.take(group_representatives(key_of_row, len(keys)))
    router = Router(counter, [column_of(in_order, name).drop_duplicates() for name in counter.qi])
    tree = DecisionTreeClassifier(random_state=0).fit(router.ranks(in_order), block_of_key)
    return replace(router, tree=tree)


def _count_blocks(counter: KeyCounter, table: pd.DataFrame, router: Router) -> pd.DataFrame:
    return counter(table.assign(**{_BLOCK: router(table)}))


def _merge_blocks(labeller: Labeller, table: pd.DataFrame, router: Router) -> Router:
    """Join each block that fails the guarantee with its neighbours: Mondrian on their numbers."""
    keys, key_of_row = replace(labeller.counter, qi=[_BLOCK]).keys_of(table, {})
    plain = replace(labeller.request, hierarchies={}, loss="gcp")
    groups = _classes(keys, replace(labeller.roles, qi=[_BLOCK], person=None), plain)
    merged = np.zeros(router.tree.classes_.max() + 1, np.int64)
    merged[table[_BLOCK].to_numpy()] = groups[key_of_row]
    return replace(router, merged=merged)


def _block_count(router: Router) -> int:
    return 1 if router.merged is None else int(router.merged.max()) + 1


def find_blocks(keys: Pieces, labeller: Labeller) -> tuple[Pieces, int]:
    """A single piece that holds the router, and the number of blocks."""
    rows = sum(keys.map(total_rows).collect())
    blocks = max(rows // _FEWEST_BLOCK_ROWS, 1)
    rate = min(max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_BLOCK * blocks) / rows, 1)
    by_class = KeyCounter(labeller.counter.types, labeller.roles.qi)
    sample = keys.map(partial(_sample_classes, by_class, rate)).reduce(concat_pieces)
    router = sample.map(partial(_learn_cuts, labeller, blocks)).keep()
    by_block = replace(labeller.counter, qi=[_BLOCK])
    table = keys.map(partial(_count_blocks, by_block), router).reduce(by_block)
    router = table.map(partial(_merge_blocks, labeller), router).keep()
    return router, router.map(_block_count).collect()[0]
