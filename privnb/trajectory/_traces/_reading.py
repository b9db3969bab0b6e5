"""Reading the release of a linkage attack into shards, from pandas or Dask."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from privnb._checks import check_distinct_columns
from privnb._dask._partitions import is_partitioned
from privnb.errors import CheckFailed, InputError
from privnb.trajectory._traces._columns import TraceColumns, check_guessed_user, find_columns
from privnb.trajectory._traces._records import Records, check_not_empty, id_order, read
from privnb.trajectory._traces._shards import Seating, ShardedRelease, Shards


def _summarise_shard(records: Records) -> tuple[pd.Index, int, Counter[str]]:
    return records.ids, len(records), records.tally


def _shuffle_users(ids: Sequence[pd.Index], rng: np.random.Generator) -> Seating:
    everyone = ids[0].append(list(ids[1:]))
    if everyone.inferred_type == "string":  # Dask changes the dtype of text; the result must not
        everyone = pd.Index(everyone.tolist())
    if len(ids) > 1 and everyone.has_duplicates:
        raise CheckFailed(
            "A user's records did not reach one partition. Give the user column the same dtype in "
            "every partition, with astype."
        )
    sizes = [len(each) for each in ids]
    order = rng.permutation(id_order(everyone))
    shard = np.repeat(np.arange(len(ids)), sizes)[order]
    ends = np.cumsum(sizes)
    codes = np.split(np.argsort(order), ends[:-1])
    return Seating(everyone[order], shard, order - (ends - sizes)[shard], codes)


def read_release(frame: Any, columns: TraceColumns, rng: np.random.Generator) -> ShardedRelease:
    if is_partitioned(frame):
        from privnb.trajectory._traces._dask import shards_by_user

        if frame.ndim != 2:
            raise InputError("release must be a DataFrame of records, not a Dask Series.")
        check_distinct_columns(frame.columns, "release")
        columns, guesses = find_columns(frame, columns, "release")
        shards: Shards = shards_by_user(frame, columns)
    else:
        records = frame if isinstance(frame, Records) else read(frame, columns, "release")
        shards, columns, guesses = Shards([records]), records.columns, dict(records.guesses)
    ids, rows, tallies = zip(*shards.map(_summarise_shard).collect(), strict=True)
    check_not_empty(sum(rows), "release")
    check_guessed_user(guesses, sum(map(len, ids)), sum(rows), "release")
    occupied = type(shards)(part for part, size in zip(shards.parts, rows, strict=True) if size)
    seating = _shuffle_users([each for each in ids if len(each)], rng)
    return ShardedRelease(occupied, seating, sum(rows), sum(tallies, Counter()), columns, guesses)
