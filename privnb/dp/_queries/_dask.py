"""Totals over a Dask frame. Workers bound people and add up; only their sums reach the client.

A person's rows are first brought into one partition. One task then bounds them, and its result
enters a total once, however often it was tried, so a retry cannot let a person count twice.
"""

import functools
import hashlib
import itertools
import operator
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from privnb._dask._cluster import Pieces
from privnb._data._people import cells_of, owner_hashes, person_column
from privnb.dp._core._contributions import RandomBytes
from privnb.dp._queries._rows import Aggregator, GroupedRows, Selection, View, read_rows

_DESTINATION, _OWNER = "destination", "owner"


def _decode_categories(column: pd.Series) -> pd.Series:
    """Decode categories, which differ between partitions and may fail to be joined."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.reset_index(drop=True)
    cells = pd.Series([*cells_of(column.dtype.categories.array), None], dtype=object)
    return cells.take(column.array.codes).reset_index(drop=True)


@np.errstate(all="ignore")
def _address_rows(frame: pd.DataFrame, selection: Selection, names: list[Any]) -> pd.DataFrame:
    """Return the columns ``names``, each row's person as a number, and the key to shuffle it by.

    Each partition may type the ids in its own way, and joining two could round them.
    """
    owners = owner_hashes(person_column(frame, selection.unit.person))
    columns = {str(at): _decode_categories(frame[name]) for at, name in enumerate(names)}
    # Rows with blank ids need not meet where each is a person, and they may be many.
    guessed = selection.unit.guessed
    destinations = np.where(owners == 0, np.arange(len(frame)), owners) if guessed else owners
    return pd.DataFrame({**columns, _OWNER: owners, _DESTINATION: destinations})


def _repeatable_bytes(secret: bytes, view: View, partition: int) -> RandomBytes:
    """Unguessable bytes that come out the same each time, so every pass keeps the same rows."""
    calls, seed = itertools.count(), secret + ascii((view, partition)).encode()
    return lambda size: hashlib.shake_256(seed + b"%d" % next(calls)).digest(size)


def _read_partition(frame: pd.DataFrame, selection: Selection, names: list[Any]) -> GroupedRows:
    if selection.unit.person is None:
        return read_rows(frame, None, selection)
    owners = frame[_OWNER].to_numpy(np.int64)
    ids = pd.Series(pd.arrays.IntegerArray(owners, mask=owners == 0))
    labels = pd.Index(names, tupleize_cols=False)
    frame = frame.drop(columns=[_OWNER, _DESTINATION]).set_axis(labels, axis=1)
    return read_rows(frame, ids, selection)


def _add_totals(*totals: Any) -> Any:
    return functools.reduce(operator.add, totals)


def aggregator_on_dask(table: Any, selection: Selection) -> Aggregator:
    names = list(dict.fromkeys([*selection.by, *selection.columns]))
    needed = [name for name in table.columns if name in (*names, selection.unit.person)]
    table = table[needed or list(table.columns[:1])]  # a bare count still needs the rows
    if selection.unit.person is not None:
        address = functools.partial(_address_rows, selection=selection, names=names)
        table = table.map_partitions(address, meta=address(table._meta))
        # By tasks, which move any object as it is, keep their order, and write no file of rows.
        table = table.shuffle(_DESTINATION, ignore_index=True, shuffle_method="tasks")
    partitions, secret = Pieces(table.to_delayed()), secrets.token_bytes(32)

    def aggregate(function: Callable[[GroupedRows], Any], view: View) -> Any:
        def job(frame: pd.DataFrame, partition: int) -> Any:
            rows = _read_partition(frame, selection, names)
            return function(view(rows, _repeatable_bytes(secret, view, partition)))

        return partitions.map(job, range(len(partitions))).reduce(_add_totals).collect()[0]

    return aggregate
