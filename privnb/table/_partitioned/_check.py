"""The last check of a partitioned release: its rows are counted again, by plain groupbys."""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from privnb._cluster import Pieces, by_homes
from privnb.table._check import Source, check_classes, group_numbers
from privnb.table._guarantee import Guarantee
from privnb.table._partitioned._source import Schema, joined, portable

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
    person: Hashable | None,
    guarantee: Guarantee,
    schema: Schema,
    ordered: Sequence[bool],
    table: pd.DataFrame,
    *inputs: pd.DataFrame,
) -> None:
    if not len(table):
        return
    sensitive = {
        each.columns[0]: Source(schema.restored(each.iloc[:, 0]), in_order, each[_COUNT].to_numpy())
        for each, in_order in zip(inputs, ordered, strict=True)
    }
    people = None if person is None else table[person]
    rows = table[_COUNT].to_numpy()
    check_classes(table, qi, guarantee, people=people, sensitive=sensitive, rows=rows)


def check_partitions(
    released: Pieces,
    qi: Sequence[Hashable],
    person: Hashable | None,
    sensitive: dict[Hashable, tuple[Pieces, bool]],
    guarantee: Guarantee,
    schema: Schema,
) -> int:
    """Raise ``CheckFailed`` unless the pieces together meet the guarantee; else count their rows.

    ``released`` holds the result of ``recounted`` for each partition. ``sensitive`` gives each such
    column of the input, and whether its distance is the ordered one.
    """
    keys = [*qi, *sensitive, *([] if person is None else [person])]
    groups, rows = np.sum(released.map(_counted).collect(), axis=0)
    if groups > _MOST_GROUPS:
        count = -(-int(groups) // _MOST_GROUPS)
        meta = pd.DataFrame(columns=pd.Index([*keys, _COUNT], tupleize_cols=False))
        tables = released.regrouped(meta, partial(by_homes, qi, count), count)
    else:
        tables = released.reduce(partial(recounted, keys))
    inputs = [
        column.map(partial(recounted, [name])).reduce(partial(recounted, [name]))
        for name, (column, _) in sensitive.items()
    ]
    ordered = [in_order for _, in_order in sensitive.values()]
    tables.map(partial(_check_piece, qi, person, guarantee, schema, ordered), *inputs).collect()
    return int(rows)
