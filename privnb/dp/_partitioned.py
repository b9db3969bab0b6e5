"""Totals over a Dask frame. Workers bound people and add up; only their sums reach the client.

A person's rows are first brought into one partition. One task then bounds them, and its result
enters a total once, however often it was tried, so a retry cannot let a person count twice.
"""

import functools
import hashlib
import itertools
import operator
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from privnb._cluster import Pieces
from privnb.dp._cells import Token, cells_of, floats_of, tokenize
from privnb.dp._contributions import RandomBytes
from privnb.dp._rows import Rows, Selection, Totals, read_rows

_HOME = "home"


def _fingerprint(token: Token) -> float:
    if token[0] == "number":
        return float(token[1]) if abs(token[1]) < 2**1023 else 0.0
    if token[0] == "text":
        with suppress(ValueError):
            return float(token[1])  # "7" must meet 7
    return 0.0 if token[0] == "void" else zlib.crc32(ascii(token).encode())


def _homes(people: pd.Series) -> np.ndarray:
    """A number that is the same for all of a person's rows, however each partition spells them.

    Dask's own hash would part ``1`` from ``1.0`` in a column of objects, and ``0.0`` from ``-0.0``.
    """
    if people.dtype.kind in "biuf":
        rough = floats_of(people)
    else:
        codes, tokens = tokenize(people, loose=True)
        rough = np.array([_fingerprint(token) for token in tokens], float)[codes]
    return pd.util.hash_array(np.where(np.abs(rough) < 2.0**1023, rough + 0.0, 0.0))


def _portable(column: pd.Series) -> pd.Series:
    """Without categories, which differ between partitions and may fail to be joined."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column.reset_index(drop=True)
    cells = pd.Series([*cells_of(column.dtype.categories.array), None], dtype=object)
    return cells.take(column.array.codes).reset_index(drop=True)


@np.errstate(all="ignore")
def _addressed(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame, whose first column names the person, with a home for each row."""
    columns = {str(at): _portable(column) for at, (_, column) in enumerate(frame.items())}
    return pd.DataFrame({**columns, _HOME: _homes(frame.iloc[:, 0])})


def _stream(secret: bytes, partition: int) -> RandomBytes:
    """Unguessable bytes that come out the same each time, so every pass keeps the same rows."""
    calls = itertools.count()
    return lambda size: hashlib.shake_256(secret + b"%d %d" % (partition, next(calls))).digest(size)


def _total_of_partition(
    function: Callable[[Rows], Any],
    selection: Selection,
    names: list[Any],
    secret: bytes,
    frame: pd.DataFrame,
    partition: int,
) -> Any:
    if selection.person is not None:
        frame = frame.drop(columns=_HOME).set_axis(pd.Index(names, tupleize_cols=False), axis=1)
    return function(read_rows(frame, selection, _stream(secret, partition)))


def _added(*totals: Any) -> Any:
    return functools.reduce(operator.add, totals)


def partitioned_totals(table: Any, selection: Selection) -> Totals:
    person = [] if selection.person is None else [selection.person]
    names = list(dict.fromkeys([*person, *selection.by, *selection.columns]))
    table = table[names or list(table.columns[:1])]  # a bare count still needs the rows
    if person:
        table = table.map_partitions(_addressed, meta=_addressed(table._meta))
        # By tasks, which move any object as it is, keep their order, and write no file of rows.
        table = table.shuffle(_HOME, ignore_index=True, shuffle_method="tasks")
    partitions, secret = Pieces(table.to_delayed()), secrets.token_bytes(32)

    def totals(function: Callable[[Rows], Any]) -> Any:
        job = functools.partial(_total_of_partition, function, selection, names, secret)
        return partitions.map(job, range(len(partitions))).reduce(_added).collect()[0]

    return totals
