"""The seven classic attacks, as Wang et al. (NDSS 2018) compare them."""

import functools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb.trajectory._linkage._methods._features import hist_scorer, meeting_scorer, wyci_scorer
from privnb.trajectory._linkage._ranking import PairScorer
from privnb.trajectory._traces._grid import Grid
from privnb.trajectory._traces._points import Points
from privnb.trajectory._traces._records import Records
from privnb.trajectory._traces._shards import ShardedRelease, Shards


class Census(NamedTuple):
    """The whole release in counts: the points in each grid cell, and the slots in use."""

    points: pd.Series
    slots: np.ndarray


def _census(shard: Points) -> Census:
    return Census(pd.Series(np.bincount(shard.place), shard.cells), shard.slots)


def _merge_census(one: Census, other: Census) -> Census:
    points = pd.concat([one.points, other.points]).groupby(level=0).sum()
    return Census(points, np.union1d(one.slots, other.slots))


class Gridded:
    """Both sides on one grid: what every published attack starts from."""

    def __init__(self, known: Records, release: ShardedRelease, grid: Grid) -> None:
        self.release = release
        self.known = Points(known, grid)
        self.shards = release.records.map(functools.partial(Points, grid=grid)).keep()

    @cached_property
    def census(self) -> Census:
        census: Census = self.shards.map(_census).reduce(_merge_census)
        return census

    @property
    def crowds(self) -> np.ndarray:
        """Count the released points in each known grid cell. No score reads an empty one."""
        return np.asarray(self.census.points.reindex(self.known.cells, fill_value=1))


@dataclass(eq=False, repr=False)
class PointScorer(PairScorer):
    shard: Points
    known: Points

    def __post_init__(self) -> None:
        self.seats = self.shard.users


@dataclass(eq=False, repr=False)
class _Nflx(PointScorer):
    rarity: np.ndarray

    def pairs(self, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
        from privnb.trajectory._linkage._methods._published_kernels import nflx

        scores = np.zeros(len(users))
        known, shard = ((side.habits, *side.slots_by_habit) for side in (self.known, self.shard))
        nflx(scores, users, seats, known, shard, self.rarity)
        return scores


class _Msq(PointScorer):
    def pairs(self, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
        from privnb.trajectory._linkage._methods._published_kernels import msq

        scores = np.zeros(len(users))
        msq(scores, users, seats, self.known.timeline, self.shard.timeline)
        return scores


class _Hmm(PointScorer):
    def pairs(self, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
        from privnb.trajectory._linkage._methods._published_kernels import hmm

        scores, shard = np.zeros(len(users)), self.shard
        state, spare = np.empty((2, len(shard.cells)))
        sigma = shard.grid.cells.metres / 1000
        hmm(
            scores,
            users,
            seats,
            self.known.timeline,
            shard.habits,
            shard.chain,
            sigma,
            state,
            spare,
        )
        return scores


def classic_scorers(method: str, sides: Gridded) -> Shards:
    known = sides.known
    make: functools.partial
    match method:
        case "me":
            make = functools.partial(meeting_scorer, worth=np.ones(len(known.cells)))
        case "pois":
            chances = sides.release.users * len(sides.census.slots)
            make = functools.partial(meeting_scorer, worth=np.log(chances / sides.crowds))
        case "wyci":
            make = functools.partial(wyci_scorer, released_grid_cells=len(sides.census.points))
        case "nflx":
            make = functools.partial(_Nflx, rarity=1 / np.log1p(sides.crowds[known.visits[1]]))
        case _:
            make = functools.partial({"hist": hist_scorer, "msq": _Msq, "hmm": _Hmm}[method])
    return sides.shards.map(functools.partial(make, known=known)).keep()
