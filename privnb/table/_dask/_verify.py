"""The last check of a partitioned release: its rows are counted again, by plain groupbys."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, by_homes
from privnb.table._dask._source import PERSON, Schema, joined, people_in, portable
from privnb.table._kanon._guarantee import Guarantee
from privnb.table._verify import Source, check_classes, group_numbers

_COUNT = "privnb: count"
_MOST_GROUPS = 1_000_000


def recounted(keys: Sequence[Hashable], *frames: pd.DataFrame) -> pd.DataFrame:
    frame = joined(*frames)
    groups = group_numbers(frame, keys)
    first = np.flatnonzero(~pd.Series(groups).duplicated())
    table = portable(frame[list(keys)].take(first))
    counts = np.bincount(groups, frame.get(_COUNT))
    table[_COUNT] = counts[groups[first]].astype(np.int64)
    return table


def _counted(table: pd.DataFrame) -> tuple[int, int]:
    return len(table), int(table[_COUNT].sum())


def _check_piece(
    qi: Sequence[Hashable],
    guarantee: Guarantee,
    schema: Schema,
    ordered: Sequence[bool],
    table: pd.DataFrame,
    *inputs: pd.DataFrame,
) -> None:
    if not len(table):
        return
    sensitive = {}
    for each, in_order in zip(inputs, ordered, strict=True):
        values = schema.restored(each.iloc[:, 0])
        sensitive[values.name] = Source(values, each[_COUNT].to_numpy(), people_in(each)), in_order
    rows = table[_COUNT].to_numpy()
    check_classes(table, qi, guarantee, people=people_in(table), sensitive=sensitive, rows=rows)


def check_partitions(
    released: Pieces,
    qi: Sequence[Hashable],
    by_person: bool,
    sensitive: dict[Hashable, tuple[Pieces, bool]],
    guarantee: Guarantee,
    schema: Schema,
) -> int:
    """Raise ``CheckFailed`` unless the pieces together meet the guarantee; else count their rows.

    ``released`` holds the result of ``recounted`` for each partition. ``sensitive`` gives each such
    column of the input, with its people, and whether its distance is the ordered one.
    """
    person = [PERSON] * by_person
    keys = [*qi, *sensitive, *person]
    groups, rows = np.sum(released.map(_counted).collect(), axis=0)
    if groups > _MOST_GROUPS:
        count = -(-int(groups) // _MOST_GROUPS)
        meta = pd.DataFrame(columns=pd.Index([*keys, _COUNT], tupleize_cols=False))
        tables = released.regrouped(meta, partial(by_homes, qi, count), count)
    else:
        tables = released.reduce(partial(recounted, keys))
    inputs = [
        column.map(partial(recounted, [name, *person])).reduce(partial(recounted, [name, *person]))
        for name, (column, _) in sensitive.items()
    ]
    ordered = [in_order for _, in_order in sensitive.values()]
    tables.map(partial(_check_piece, qi, guarantee, schema, ordered), *inputs).collect()
    return int(rows)
