"""The last check of a partitioned release: its rows are counted again, by plain groupbys."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces, partition_of
from privnb.table._core._guarantee import Guarantee
from privnb.table._core._roles import ColumnRoles
from privnb.table._dask._source import (
    PERSON,
    concat_pieces,
    partitions,
    people_in,
    portable,
    restore_type,
)
from privnb.table._verify import InputColumn, check_classes, group_numbers

_COUNT = "privnb: count"
_MOST_GROUPS = 1_000_000


def recount_rows(names: Sequence[Hashable], *frames: pd.DataFrame) -> pd.DataFrame:
    frame = concat_pieces(*frames)
    groups = group_numbers(frame, names)
    first = np.flatnonzero(~pd.Series(groups).duplicated())
    table = portable(frame[list(names)].take(first))
    counts = np.bincount(groups, frame.get(_COUNT))
    table[_COUNT] = counts[groups[first]].astype(np.int64)
    return table


def _groups_and_rows(table: pd.DataFrame) -> tuple[int, int]:
    return len(table), int(table[_COUNT].sum())


def _input_column(types: pd.DataFrame, ordered: bool, counts: pd.DataFrame) -> InputColumn:
    values = restore_type(types, counts.iloc[:, 0])
    return InputColumn(values, counts[_COUNT].to_numpy(), people_in(counts), ordered)


def _check_piece(
    roles: ColumnRoles, guarantee: Guarantee, table: pd.DataFrame, *inputs: InputColumn
) -> None:
    if len(table):
        sensitive, rows = dict(zip(roles.sensitive, inputs, strict=True)), table[_COUNT].to_numpy()
        check_classes(table, roles.qi, guarantee, people_in(table), sensitive, rows)


def check_partitions(
    frame: Any, released: Pieces, roles: ColumnRoles, guarantee: Guarantee, ordered: Sequence[bool]
) -> int:
    """Raise ``CheckFailed`` unless the pieces together meet the guarantee; else count their rows.

    ``released`` holds the ``recount_rows`` of each partition of the release of ``frame``.
    ``ordered`` says, by sensitive column, whether its distance is the ordered one.
    """
    person = [] if roles.person is None else [PERSON]
    names = [*roles.qi, *roles.sensitive, *person]
    groups, rows = np.sum(released.map(_groups_and_rows).collect(), axis=0)
    if groups > _MOST_GROUPS:
        count = -(-int(groups) // _MOST_GROUPS)
        meta = pd.DataFrame(columns=pd.Index([*names, _COUNT], tupleize_cols=False))
        tables = released.repartition(meta, partial(partition_of, roles.qi, count), count)
    else:
        tables = released.reduce(partial(recount_rows, names))
    inputs = []
    for name, in_order in zip(roles.sensitive, ordered, strict=True):
        recount = partial(recount_rows, [name, *person])
        counts = partitions(frame, [name], roles.person).map(recount).reduce(recount)
        inputs.append(counts.map(partial(_input_column, frame._meta, in_order)))
    tables.map(partial(_check_piece, roles, guarantee), *inputs).collect()
    return int(rows)
