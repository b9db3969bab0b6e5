"""A release as shards of whole users, so that one algorithm serves pandas and Dask.

A pandas table is one shard. Scores are computed shard by shard, and only ids, counts and scores
come back. Whatever is added across shards is a whole number, so the sum has no rounding and no
result depends on how the users were divided.
"""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from privnb.trajectory._traces._columns import TraceColumns

add_by_label = functools.partial(pd.Series.add, fill_value=0)


class Shards:
    """Values that stay where they are. These are in this process; ``DaskShards`` are on workers."""

    # Long work is cut into steps, to show progress: at most so many, of at least so many users.
    most_steps, shortest_step = 50, 10

    def __init__(self, parts: Iterable[Any]) -> None:
        self.parts = list(parts)

    def map(self, function: Callable[..., Any], *each: Sequence[Any], **shared: Any) -> "Shards":
        """Call ``function`` on every shard, with its own item of ``each`` and all of ``shared``."""
        return Shards(map(functools.partial(function, **shared), self.parts, *each))

    def keep(self) -> "Shards":
        """Hold the values for several later steps."""
        return self

    def collect(self) -> list[Any]:
        return self.parts

    def reduce(self, combine: Callable[[Any, Any], Any] = operator.add) -> Any:
        """Add up the values, or merge them with another associative function."""
        return functools.reduce(combine, self.parts)


@dataclass(frozen=True, eq=False, repr=False)
class Seating:
    """The released users in shuffled order. A user's position in ``ids`` is their *code*.

    Ties go to the lower code. ``shard`` and ``seat`` say where each code is, and ``codes`` the
    reverse.
    """

    ids: pd.Index
    shard: np.ndarray
    seat: np.ndarray
    codes: list[np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class ShardedRelease:
    records: Shards
    seating: Seating
    rows: int
    tally: Counter[str]
    columns: TraceColumns
    guesses: Mapping[str, Hashable]

    @property
    def users(self) -> int:
        return len(self.seating.ids)

    def per_pair(
        self, shards: Shards, function: Callable[..., Any], user: np.ndarray, code: np.ndarray
    ) -> np.ndarray:
        """Call ``function(shard, users, seats)`` on pairs of known and released users, in order."""
        home = self.seating.shard[code]
        order = np.argsort(home, kind="stable")
        rows = np.split(order, np.searchsorted(home[order], range(1, len(shards.parts))))
        users, seats = [user[r] for r in rows], [self.seating.seat[code[r]] for r in rows]
        found = np.concatenate(shards.map(function, users, seats).collect())
        return found[np.argsort(order, kind="stable")]
