"""Shards on Dask's workers. Only a Dask release loads this module."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from privnb._dask._cluster import Pieces
from privnb._data._people import person_hashes
from privnb.trajectory._traces._columns import TraceColumns
from privnb.trajectory._traces._records import Records, parse
from privnb.trajectory._traces._shards import Shards


def _merge(combine: Callable[[Any, Any], Any], *values: Any) -> Any:
    return functools.reduce(combine, values)


class DaskShards(Shards):
    most_steps, shortest_step = 10, 500  # each step is a round trip to the scheduler

    def map(self, function: Callable[..., Any], *each: Sequence[Any], **shared: Any) -> Shards:
        call = functools.partial(function, **shared)
        return DaskShards(Pieces(self.parts).map(call, *each).parts)

    def keep(self) -> Shards:
        return DaskShards(Pieces(self.parts).keep().parts)

    def collect(self) -> list[Any]:
        return Pieces(self.parts).collect()

    def reduce(self, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
        return Pieces(self.parts).reduce(functools.partial(_merge, combine)).collect()[0]


def _add_person_hash(partition: pd.DataFrame, columns: TraceColumns) -> pd.DataFrame:
    """Add the shuffle's key. Dask's shuffle is safest with plain names and a plain index."""
    named = zip(TraceColumns._fields, columns, strict=True)
    plain = pd.DataFrame({name: partition[each].reset_index(drop=True) for name, each in named})
    # Every spelling of an id must reach the same shard.
    return plain.assign(person=person_hashes(plain["user"]))


def _parse_shuffled(partition: pd.DataFrame, columns: TraceColumns) -> Records:
    names = pd.Index(columns, tupleize_cols=False)
    return parse(partition.drop(columns="person").set_axis(names, axis=1), columns, "release")


def shards_by_user(frame: Any, columns: TraceColumns) -> Shards:
    """Bring each user's records into one partition, and read the partitions where they are."""
    chosen = frame[list(columns)]
    add_hash = functools.partial(_add_person_hash, columns=columns)
    plain = chosen.map_partitions(add_hash, meta=add_hash(chosen._meta))
    shuffled = plain.shuffle("person", ignore_index=True)
    return DaskShards(shuffled.to_delayed()).map(_parse_shuffled, columns=columns).keep()
