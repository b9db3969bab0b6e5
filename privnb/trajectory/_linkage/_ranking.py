"""The best candidates of each known user, without ever holding a table of all pairs."""

import functools
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from privnb._reporting._progress import Progress
from privnb.trajectory._traces._arrays import slices
from privnb.trajectory._traces._shards import Seating, ShardedRelease, Shards

_BLOCK_SCORES = 1 << 17  # a block of scores stays in the processor's cache


class Scorer(ABC):
    """Scores known users against the ``seats`` released users of one shard."""

    seats: int

    @abstractmethod
    def rows(self, users: np.ndarray) -> np.ndarray:
        """One row for each of ``users`` and one column for each seat."""

    def blocks(self, users: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for block in slices(len(users), _BLOCK_SCORES // self.seats):
            yield block, self.rows(users[block])


class PairScorer(Scorer):
    """Calls ``score(shard, users, seats)`` pair by pair, so it can keep to a shortlist."""

    def __init__(self, shard: Any, score: Callable[..., np.ndarray], **shared: Any) -> None:
        self.seats = shard.users
        self.pairs = functools.partial(score, shard, **shared)

    def rows(self, users: np.ndarray) -> np.ndarray:
        seats = np.tile(np.arange(self.seats), len(users))
        return self.pairs(np.repeat(users, self.seats), seats).reshape(len(users), self.seats)


class Best(NamedTuple):
    """One row for each known user: candidates' codes and their scores, best first."""

    codes: np.ndarray
    scores: np.ndarray

    def first(self, count: int) -> "Best":
        order = np.lexsort([self.codes, -self.scores])[:, :count]
        return Best(*(np.take_along_axis(each, order, axis=1) for each in self))


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """``ties`` has an entry for each user whose last score is shared by unlisted candidates: for
    each shard, a compressed bitmap of the seats with that score."""

    best: Best
    seating: Seating
    ties: dict[int, tuple[bytes, ...]] = field(default_factory=dict)

    def standing(self, user: int, partners: np.ndarray, top: int) -> tuple[int, int, int]:
        """How many candidates beat the best of ``partners``, how many tie with it, and how many
        of those that tie are partners. All are 0 if no partner can be among the first ``top``."""
        codes, scores = self.best.codes[user], self.best.scores[user]
        listed = scores[(codes[:, None] == partners).any(axis=1)]
        if user in self.ties and not (listed > scores[-1]).any():
            maps = [np.frombuffer(zlib.decompress(each), np.uint8) for each in self.ties[user]]
            places = zip(self.seating.shard[partners], self.seating.seat[partners], strict=True)
            true = sum(int(maps[shard][seat // 8]) >> (7 - seat % 8) & 1 for shard, seat in places)
            tied = sum(int(np.bitwise_count(each).sum()) for each in maps)
            return (int((scores > scores[-1]).sum()), tied, int(true)) if true else (0, 0, 0)
        if not len(listed) or listed[0] < scores[:top][-1]:
            return 0, 0, 0
        tied, true = (int((each == listed[0]).sum()) for each in (scores, listed))
        return int((scores > listed[0]).sum()), tied, true


def _best_in_shard(scorer: Scorer, codes: np.ndarray, users: np.ndarray, count: int) -> Best:
    from privnb.trajectory._linkage._ranking_kernels import select

    shape = (len(users), min(count, scorer.seats))
    best = Best(np.empty(shape, dtype=np.int64), np.empty(shape))
    for block, scores in scorer.blocks(users):
        select(scores, codes, best.codes[block], best.scores[block])
    return best.first(count)


def _merge_best(one: Best, other: Best, count: int) -> Best:
    return Best(*map(np.hstack, zip(one, other, strict=True))).first(count)


def _ties_in_shard(scorer: Scorer, users: np.ndarray, last: np.ndarray) -> list[bytes]:
    return [
        zlib.compress(bitmap.tobytes(), 1)
        for block, scores in scorer.blocks(users)
        for bitmap in np.packbits(scores == last[block, None], axis=1)
    ]


def _score_in_shard(scorer: PairScorer, users: np.ndarray, seats: np.ndarray) -> np.ndarray:
    blocks = slices(len(users), _BLOCK_SCORES)
    return np.concatenate([np.empty(0), *(scorer.pairs(users[b], seats[b]) for b in blocks)])


def _in_steps(users: np.ndarray, shards: Shards, label: str) -> Iterator[np.ndarray]:
    size = max(len(users) // shards.most_steps + 1, shards.shortest_step)
    with Progress(label, total=len(users)) as progress:
        for step in slices(len(users), size):
            yield users[step]
            progress.advance(len(users[step]))


def best_of_all(
    release: ShardedRelease, scorers: Shards, users: int, count: int, label: str
) -> Best:
    merge, found = functools.partial(_merge_best, count=count), []
    for some in _in_steps(np.arange(users), scorers, label):
        by_shard = scorers.map(_best_in_shard, release.seating.codes, users=some, count=count)
        found.append(by_shard.reduce(merge))
    return Best(*map(np.vstack, zip(*found, strict=True)))


def rank_all(release: ShardedRelease, scorers: Shards, users: int, top: int) -> Ranking:
    """Score everyone. One candidate more than ``top`` shows whose ties run past the list."""
    best = best_of_all(release, scorers, users, top + 1, "Linking")
    if release.users <= top + 1:
        return Ranking(best, release.seating)
    overrun = np.flatnonzero(best.scores[:, top - 1] == best.scores[:, top])
    ties: dict[int, tuple[bytes, ...]] = {}
    for some in _in_steps(overrun, scorers, "Counting ties"):
        by_shard = scorers.map(_ties_in_shard, users=some, last=best.scores[some, top]).collect()
        ties.update(zip(some.tolist(), zip(*by_shard, strict=True), strict=True))
    return Ranking(best, release.seating, ties)


def rank_listed(release: ShardedRelease, scorers: Shards, codes: np.ndarray) -> Ranking:
    """Score each known user against their own row of ``codes``."""
    users, listed = codes.shape
    scores = [
        release.per_pair(scorers, _score_in_shard, some.repeat(listed), codes[some].ravel())
        for some in _in_steps(np.arange(users), scorers, "Linking")
    ]
    best = Best(codes, np.concatenate(scores).reshape(codes.shape)).first(listed)
    return Ranking(best, release.seating)
