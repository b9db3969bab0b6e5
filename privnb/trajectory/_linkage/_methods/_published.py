"""The seven classic attacks, as Wang et al. (NDSS 2018) compare them."""

import operator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from privnb._data._slices import slices_by_work
from privnb.trajectory._linkage._methods._features import hist_scorer, meeting_scorer, wyci_scorer
from privnb.trajectory._linkage._ranking import PairScorer
from privnb.trajectory._traces._arrays import pair_slices
from privnb.trajectory._traces._grid import Grid
from privnb.trajectory._traces._points import LONGEST_GAP, Points
from privnb.trajectory._traces._records import Records
from privnb.trajectory._traces._shards import ShardedRelease, Shards, add_by_label


def _count_points(shard: Points) -> pd.Series:
    return pd.Series(np.bincount(shard.place), shard.cells)


class Gridded:
    """Both sides on one grid: what every published attack starts from."""

    def __init__(self, known: Records, release: ShardedRelease, grid: Grid) -> None:
        self.release = release
        self.known = Points(known, grid)
        self.shards = release.records.map(Points, grid=grid).keep()

    @cached_property
    def census(self) -> pd.Series:
        """The number of released points in each grid cell that has any."""
        return self.shards.map(_count_points).reduce(add_by_label)

    @cached_property
    def slots(self) -> np.ndarray:
        """The slots that have a released point."""
        return self.shards.map(operator.attrgetter("slots")).reduce(np.union1d)

    @property
    def crowds(self) -> np.ndarray:
        """Count the released points in each known grid cell. No score reads an empty one."""
        return np.asarray(self.census.reindex(self.known.cells, fill_value=1))


def _score_pairs(
    shard: Points, users: np.ndarray, seats: np.ndarray, method: str, known: Points, rarity: Any
) -> np.ndarray:
    from privnb.trajectory._linkage._methods._published_kernels import hmm, msq, nflx

    scores = np.zeros(len(users))
    if method == "nflx":
        mine, theirs = ((side.habits, *side.slots_by_habit) for side in (known, shard))
        for pairs in slices_by_work(2 * (known.sizes[users] + shard.sizes[seats])):
            nflx(scores[pairs], users[pairs], seats[pairs], mine, theirs, rarity)
    elif method == "msq":
        sums, steps = np.zeros((len(users), 2)), (shard.fullest_slot[seats], shard.sizes[seats])
        for pairs, spans in pair_slices(known.start, users, *steps):
            msq(sums[pairs], spans, seats[pairs], known.timeline, shard.timeline)
        scores = np.divide(sums[:, 0], sums[:, 1], out=scores - np.inf, where=sums[:, 1] > 0)
    else:
        sigma, scratch = shard.grid.cells.metres / 1000, np.empty((2, len(shard.cells)))
        given = known.timeline, shard.habits, shard.chain, sigma, scratch[0], scratch[1]
        for pairs, spans in pair_slices(known.start, users, LONGEST_GAP * shard.chain_sizes[seats]):
            hmm(scores[pairs], spans, seats[pairs], known.start[users[pairs]], *given)
    return scores


def classic_scorers(method: str, sides: Gridded) -> Shards:
    known, shards = sides.known, sides.shards
    if method == "me":
        return shards.map(meeting_scorer, known=known, worth=np.ones(len(known.cells)))
    if method == "pois":
        chances = sides.release.users * len(sides.slots)
        return shards.map(meeting_scorer, known=known, worth=np.log(chances / sides.crowds))
    if method == "hist":
        return shards.map(hist_scorer, known=known)
    if method == "wyci":
        return shards.map(wyci_scorer, known=known, released_grid_cells=len(sides.census))
    rarity = 1 / np.log1p(sides.crowds[known.visits[1]]) if method == "nflx" else None
    return shards.map(PairScorer, score=_score_pairs, method=method, known=known, rarity=rarity)
