"""Scores that are sums over shared features: four of the classics, and the shortlist.

The release is indexed by feature, and only by the features that some known user has.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from privnb._data._slices import slices_by_work, sums_between
from privnb.trajectory._linkage._ranking import Scorer, best_of_all
from privnb.trajectory._traces._arrays import count_rows, offsets
from privnb.trajectory._traces._grid import Cells
from privnb.trajectory._traces._points import Points
from privnb.trajectory._traces._records import Records
from privnb.trajectory._traces._shards import ShardedRelease

_WYCI_PRIOR = 0.1
_SHORTLIST_METRES = (250, 1_000, 4_000, 32_000)
_DAY = 86_400
_MOST_HOLDERS = 5_000  # a commoner feature says little, and dropping it bounds the work
_UNIT = 2.0**26  # shares are added across shards as whole multiples of its inverse

Lists = tuple[np.ndarray, np.ndarray, np.ndarray]  # where each list starts, members, values


def _lists(owner: np.ndarray, owners: int, member: np.ndarray, value: np.ndarray) -> Lists:
    return offsets(owner, owners), member, value.astype(float, copy=False)


@dataclass(eq=False, repr=False)
class FeatureScorer(Scorer):
    """The score starts from the product of ``user_base`` and ``seat_base``, or from 0."""

    seats: int
    known: Lists
    holders: Lists
    user_base: np.ndarray | None = None
    seat_base: np.ndarray | None = None
    entropy: bool = False

    @cached_property
    def _steps(self) -> np.ndarray:
        start, feature, _ = self.known
        return sums_between(np.diff(self.holders[0])[feature], start) * (8 if self.entropy else 1)

    def rows(self, users: np.ndarray) -> np.ndarray:
        from privnb.trajectory._linkage._ranking_kernels import add_shared_features

        if self.user_base is None:
            scores = np.zeros((len(users), self.seats))
        else:
            scores = self.user_base[users, None] * self.seat_base
        for some in slices_by_work(self._steps[users]):
            add_shared_features(scores[some], users[some], self.known, self.holders, self.entropy)
        return scores


def _positions(among: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.asarray(pd.Index(among).get_indexer(values))


def meeting_scorer(shard: Points, known: Points, worth: np.ndarray) -> Scorer:
    """``me`` and ``pois``: a shared point earns the ``worth`` of its grid cell."""
    grid_cells = len(known.cells)
    feature, features = pd.factorize(known.moment * grid_cells + known.place)
    moment = _positions(known.slots, shard.slots)[shard.moment]
    place = _positions(known.cells, shard.cells)[shard.place]
    held = _positions(features, np.where(place < 0, -1, moment * grid_cells + place))
    held, seat, ones = count_rows(held[held >= 0], shard.user[held >= 0])
    return FeatureScorer(
        shard.users,
        (known.start, feature, worth[known.place]),
        _lists(held, len(features), seat, ones),
    )


def _visitors(shard: Points, known: Points) -> tuple[np.ndarray, ...]:
    """For each known grid cell, who visits it and with how many points."""
    place = _positions(known.cells, shard.cells)[shard.place]
    return count_rows(place[place >= 0], shard.user[place >= 0])


def hist_scorer(shard: Points, known: Points) -> Scorer:
    user, known_place, known_points = known.visits
    place, seat, points = _visitors(shard, known)
    # Equal shares are put side by side, so that the kernel takes their logarithms once.
    place, points, size, seat, _ = count_rows(place, points, shard.sizes[seat], seat)
    return FeatureScorer(
        shard.users,
        _lists(user, known.users, known_place, known_points / known.sizes[user]),
        _lists(place, len(known.cells), seat, points / size),
        user_base=np.full(known.users, -2 * math.log(2)),
        seat_base=np.ones(shard.users),
        entropy=True,
    )


def wyci_scorer(shard: Points, known: Points, released_grid_cells: int) -> Scorer:
    user, known_place, known_points = known.visits
    place, seat, points = _visitors(shard, known)
    return FeatureScorer(
        shard.users,
        _lists(user, known.users, known_place, known_points),
        _lists(place, len(known.cells), seat, np.log1p(points / _WYCI_PRIOR)),
        user_base=known.sizes.astype(float),
        seat_base=np.log(_WYCI_PRIOR / (shard.sizes + _WYCI_PRIOR * released_grid_cells)),
    )


class _GridFeatures(NamedTuple):
    """The known grid cells of one size, and the known pairs of one of them and a 48-hour block."""

    size: Cells
    grid_cells: np.ndarray
    stays: np.ndarray


def _known_features(known: Records) -> tuple[list[_GridFeatures], Lists]:
    grids, features, total = [], [], 0
    blocks = [((known.seconds + lag) // (2 * _DAY)).astype(np.int64) for lag in (-_DAY, _DAY)]
    for metres in _SHORTLIST_METRES:
        place, grid_cells = pd.factorize(Cells(metres).of(known.lat, known.lon))
        timed = blocks if metres > _SHORTLIST_METRES[0] else []
        keys = np.array([block * len(grid_cells) + place for block in timed], dtype=np.int64)
        stay, stays = pd.factorize(keys.ravel())
        grids.append(_GridFeatures(Cells(metres), grid_cells, stays))
        features += [total + place, total + len(grid_cells) + stay]
        total += len(grid_cells) + len(stays)
    every = np.concatenate(features)
    user, feature, count = count_rows(np.tile(known.user, len(every) // len(known)), every)
    return grids, _lists(user, len(known.ids), feature, np.sqrt(count))


class _Holdings:
    """Who holds each feature, and in what share of their records."""

    def __init__(self, shard: Records, grids: list[_GridFeatures]) -> None:
        block = (shard.seconds // (2 * _DAY)).astype(np.int64)
        sizes = np.diff(shard.start)
        holders, seats, shares = [np.zeros(1, dtype=np.int64)], [], []
        for size, grid_cells, stays in grids:
            place = _positions(grid_cells, size.of(shard.lat, shard.lon))
            rows = np.flatnonzero(place >= 0)
            stay = _positions(stays, block[rows] * len(grid_cells) + place[rows])
            for held, features in ((place[rows], grid_cells), (stay, stays)):
                feature, seat, count = count_rows(held[held >= 0], shard.user[rows[held >= 0]])
                holders.append(np.bincount(feature, minlength=len(features)))
                seats.append(seat)
                shares.append((count / sizes[seat]).astype(np.float32))
        self.seats, self.start = len(sizes), np.cumsum(np.concatenate(holders))
        self.seat, self.share = np.concatenate(seats), np.concatenate(shares)

    def totals(self) -> np.ndarray:
        """For each feature, its holders and the sum of their shares."""
        running = np.append(0, np.cumsum(np.ceil(self.share * _UNIT).astype(np.int64)))
        return np.array([np.diff(self.start), np.diff(running[self.start])])

    def scorer(self, known: Lists, mean_share: np.ndarray, useful: np.ndarray) -> Scorer:
        holders = np.diff(self.start)
        kept = np.repeat(useful, holders)
        holders *= useful
        value = np.log1p(self.share[kept] / np.repeat(mean_share, holders))
        start = np.append(0, np.cumsum(holders))
        return FeatureScorer(self.seats, known, (start, self.seat[kept], value))


def shortlist(known: Records, release: ShardedRelease, count: int) -> np.ndarray:
    """For each known user, the codes of the ``count`` released users most worth scoring.

    They share rare grid cells, at four sizes, or share one at about the same time. Ties go by the
    shuffle, so a short list is filled at random.
    """
    grids, features = _known_features(known)
    holdings = release.records.map(_Holdings, grids=grids).keep()
    holders, shares = holdings.map(_Holdings.totals).reduce()
    mean_share, useful = shares / _UNIT / release.users, holders <= _MOST_HOLDERS
    scorers = holdings.map(_Holdings.scorer, known=features, mean_share=mean_share, useful=useful)
    scorers = scorers.keep()
    del holdings
    return best_of_all(release, scorers, len(known.ids), count, "Shortlisting").codes
